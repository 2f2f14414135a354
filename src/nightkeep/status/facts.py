"""Gathering what `status` reports. A part that cannot be checked is named, and the rest still is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from nightkeep.agents import trust_of, untrusted_paths
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.hooks.health import hook_health
from nightkeep.lint.files import lint_files
from nightkeep.lint.rule import Finding
from nightkeep.loss.history import dropped_by_resets
from nightkeep.notify.outbox import failing_channels
from nightkeep.repair.backup import gap_concern, open_concerns
from nightkeep.repair.concerns import last_failure
from nightkeep.review.queue import Queue
from nightkeep.secrets.scan import mask_secrets
from nightkeep.status.advice import Agenda
from nightkeep.status.history import missing_entries, recent_wipes, upstream_of
from nightkeep.status.notes import RecentNotes, recent_notes
from nightkeep.status.results import Health, ListedFile, MemorySize, Status
from nightkeep.status.uncommitted import days_waiting
from nightkeep.workspace.approval import unapproved_endpoints
from nightkeep.workspace.budget import cap_of, measure
from nightkeep.workspace.config import CONFIG_PATH, usable_config
from nightkeep.workspace.coverage import Gap, gaps
from nightkeep.workspace.discovery import Layout, MemoryFile, NoWorkspace, Workspace
from nightkeep.workspace.note_names import OUTSIDE_NOTE
from nightkeep.workspace.scope import chosen_roots, layout_at
from nightkeep.workspace.settings import now

_Fact = TypeVar("_Fact")


def memory_files(repo: Repo, folders: Sequence[str]) -> list[ListedFile]:
    """Return the files on disk that are guarded, saved and scanned, by workspace and path."""
    layout = layout_at(repo, None)
    roots = chosen_roots(repo, list(layout.folders.roots()), folders)
    files = (file for root in roots for file in layout.files(layout.workspace(root)))
    return [ListedFile(file.path, file.role, file.workspace.root) for file in files if file.role != "state"]


def gather(repo: Repo, folders: Sequence[str]) -> Status:
    """Return the state of the chosen workspaces and of the set-up, and what to do about it."""
    return _Gatherer(repo).status(folders)


class _Gatherer:
    def __init__(self, repo: Repo) -> None:
        self.repo, self.snapshot = repo, WorkingSnapshot(repo)
        self.layout = Layout(self.snapshot, usable_config(self.snapshot))
        self.head = Layout(GitSnapshot.head(repo), self.layout.config)
        self.agenda = Agenda()
        self.unchecked: dict[str, NightkeepError] = {}
        self.hooks = hook_health(repo)
        changed = uncommitted_paths(repo)
        self.changed = list(filter(None, map(self.layout.locate, changed)))
        if CONFIG_PATH in changed and GitSnapshot.head(repo).file(CONFIG_PATH):
            self.agenda.add_changed_config()
        queue = self.attempt(lambda: Queue(repo))
        self.pending = self.attempt(lambda: queue.having("pending")) if queue else None
        self.accepted = queue.having("waiting") if queue and self.pending is not None else []

    def attempt(self, find: Callable[[], _Fact]) -> _Fact | None:
        try:
            return find()
        except NightkeepError as error:
            self.unchecked[mask_secrets(error.cause)] = error
            return None

    def status(self, folders: Sequence[str]) -> Status:
        # One that was deleted from the disk is the one to worry about.
        known = {workspace.root: workspace for workspace in self.head.workspaces()}
        for workspace in self.layout.workspaces():
            if workspace.root not in known or self.layout.folders.home(workspace.root):
                known[workspace.root] = workspace
        found = [gap._replace(message=mask_secrets(gap.message)) for gap in gaps(self.repo)]
        if not known and not found:
            raise NoWorkspace
        roots = chosen_roots(self.repo, known, folders) if known else []
        workspaces = [self.health(known[root]) for root in roots]
        self.find_concerns(roots, found)
        self.find_damage(roots)
        self.find_local_faults()
        upstream = self.attempt(lambda: upstream_of(self.head))
        self.agenda.add_set_up(self.hooks, found, upstream)
        step = self.agenda.next_step()
        return Status(
            workspaces,
            self.hooks,
            upstream,
            found,
            problems=self.agenda.problems(),
            unchecked=list(self.unchecked),
            unchecked_remedy=next((error.remedy for error in self.unchecked.values()), None),
            next=step.command or "",
            next_reason=step.message,
        )

    def find_concerns(self, roots: Sequence[str], found: Sequence[Gap]) -> None:
        """Put on the agenda all that makes `backup` exit 1, old secrets, and memory that is overdue."""
        # The gaps are listed by themselves, since they may hide the only workspace.
        listed = {gap_concern(gap).masked() for gap in found}
        concerns = self.attempt(lambda: open_concerns(self.repo)) or []
        unpushed = last_failure(self.repo, "push")
        for concern in concerns:
            root = self.root_of(concern.path)
            if concern not in listed and root in (None, *roots):
                self.agenda.add_concern(root, concern, stops_push=concern in unpushed)
        self.agenda.add_secrets(self.attempt(lambda: self.secrets(roots)) or [])
        # What `backup` holds back has a concern of its own.
        paths = {file.path for file in self.changed if file.role != "state"} - {
            each.path for each in concerns
        }
        days = days_waiting(GitSnapshot.head(self.repo), sorted(paths))
        self.agenda.add_overdue({path: n for path, n in days.items() if n and self.root_of(path) in roots})

    def secrets(self, roots: Sequence[str]) -> list[Finding]:
        """Return a finding for each credential in the chosen workspaces."""
        try:
            findings = lint_files(self.snapshot, (), ("secret",)).findings
        except NoWorkspace:
            return []
        return [
            finding
            for finding in findings
            if any(self.root_of(path) in roots for path in (finding.path, *dict(finding.also)))
        ]

    def find_local_faults(self) -> None:
        """Put on the agenda what is amiss with this clone's own settings."""
        for channel, since in failing_channels(self.repo).items():
            self.agenda.add_undelivered(channel, since)
        config = self.layout.config
        is_used = any(each.embeddings.enabled for each in (config.defaults, *config.overrides.values()))
        for endpoint in unapproved_endpoints(self.repo, config):
            self.agenda.add_unapproved(endpoint, is_used=is_used)

    def find_damage(self, roots: Sequence[str]) -> None:
        """Put on the agenda what a reset or a commit took."""
        for cause, find in (
            ("a reset or rebase dropped", lambda: dropped_by_resets(self.repo)),
            ("a commit that went round the hook lost", lambda: recent_wipes(self.repo)),
        ):
            for commit, counts in self.attempt(find) or ():
                if entries := {path: n for path, n in counts.items() if self.root_of(path) in (None, *roots)}:
                    self.agenda.add_loss(cause, commit, entries)

    def root_of(self, path: str) -> str | None:
        file = self.head.locate(path) or self.layout.locate(path)
        return file.workspace.root if file else None

    def health(self, workspace: Workspace) -> Health:
        root, settings = workspace.root, workspace.settings
        today, memory_path = now(settings).date(), workspace.memory_path(self.snapshot)
        files = self.layout.files(workspace)
        notes = [file for file in files if file.role == "note"]
        days = {note.path: day for note in notes if (day := note.day)}
        dreamt = [path for path, day in days.items() if (today - day).days <= settings.dream.days]
        dreamt = [path for path in dreamt if not path.endswith(OUTSIDE_NOTE)]
        recent = self.attempt(lambda: recent_notes(self.snapshot, days, today, settings.profile))
        recent = recent or RecentNotes({}, [])
        diary = self.attempt(lambda: self.snapshot.read(workspace.diary_path(self.snapshot)))
        nights = [item.night for item in self.pending or () if item.workspace == root]
        is_hooked = any(hook.firing for hook in self.hooks)
        sizes = {file.role: self.size(file) for file in files if file.role in ("memory", "loaded")}
        health = Health(
            root,
            agent=settings.profile.name,
            notes=len(notes),
            first_note=min(days.values(), default=None),
            last_note=max(days.values(), default=None),
            note_lines=recent.lines_by_day,
            max_note_lines=settings.max_note_lines,
            templates=recent.templates,
            untrusted_notes=sorted(self.attempt(lambda: untrusted_paths(self.repo, root, dreamt)) or ()),
            memory_path=memory_path,
            memory=sizes.get("memory"),
            diary_bytes=None if diary is None else len(diary),
            pending=None if self.pending is None else len(nights),
            oldest_pending_days=max((today - min(nights)).days, 0) if nights else None,
            unapplied=sum(1 for item in self.accepted if item.workspace == root),
            lost=self.attempt(lambda: missing_entries(self.repo, workspace, is_hooked=is_hooked)),
            uncommitted=sum(1 for f in self.changed if f.workspace.root == root and f.role != "state"),
            trust=self.attempt(lambda: trust_of(self.repo, root, memory_path)),
        )
        self.agenda.add_workspace(health, settings.profile.title)
        return health

    def size(self, file: MemoryFile) -> MemorySize | None:
        """Return a loaded file's size against its cap, and put a full one on the agenda."""
        document = self.attempt(lambda: self.snapshot.document(file.path))
        if document is None:
            return None
        load = measure(document.text, cap_of(self.snapshot, file.workspace, file.cap_name))
        self.agenda.add_load(file, load)
        unseen = (load.unseen[0], load.unseen[-1]) if load.unseen else None
        return MemorySize(file.path, load.length, load.cap.size, unseen, round(load.share, 3))
