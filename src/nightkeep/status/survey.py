"""One look at a repository: the facts that `status` reports, and what to do about each.

A part that cannot be checked is named, and the rest is still checked.
"""

import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Literal, TypeVar, get_args

from nightkeep.agents import trust_of, untrusted_paths
from nightkeep.agents.hermes import plugin_faults
from nightkeep.errors import NightkeepError
from nightkeep.git.local import Memo, reader_failing_since
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.install import claude_code
from nightkeep.hooks.install.scripts import HookHealth, hook_health
from nightkeep.lint.files import credentials_on_disk
from nightkeep.loss.history import dropped_by_resets, files_lost_lately
from nightkeep.notify import failing_channels
from nightkeep.repair.backup import gap_concern, open_concerns
from nightkeep.repair.concerns import Concern, last_failure
from nightkeep.review.queue import Queue
from nightkeep.secrets import mask_secrets
from nightkeep.status.facts import (
    UNKNOWN_AGENT,
    Advice,
    AdviceLevel,
    Health,
    MemorySize,
    Status,
    Upstream,
    days_waiting,
    extras_of,
    missing_entries,
    recent_notes,
    upstream_of,
)
from nightkeep.text.strings import plural
from nightkeep.workspace.approval import NotApproved, unapproved_endpoints
from nightkeep.workspace.budget import cap_of, measure
from nightkeep.workspace.config import CONFIG_PATH, usable_config
from nightkeep.workspace.coverage import gaps
from nightkeep.workspace.discovery import OUTSIDE_NOTE, Layout, MemoryFile, NoWorkspace, Workspace, locate_in
from nightkeep.workspace.scope import chosen_roots

STALE_PROPOSAL_DAYS = 7
_BACKUP, _PUSH, _LIST_SECRETS = "nightkeep backup", "nightkeep backup --push", "nightkeep lint --rule secret"
_COMMAND_FOR_CONCERN = {"wipe": "nightkeep restore", "secret": _LIST_SECRETS}

# What advice can be about, the most urgent first. Each kind of a backup's concerns is one of these.
_Topic = Literal[
    "wipe",
    "secret",
    "trust",
    "unsaved",
    "old loss",
    "sync",
    "alerts",
    "over cap",
    "review",
    "set-up",
    "uncommitted",
    "unpushed",
    "nearly full",
    "dream",
    "idle",
]
_READER_PATIENCE_DAYS = 2  # one bad night is usual for a hosted model
_Fact = TypeVar("_Fact")


def gather(repo: Repo, folders: Sequence[str], project: Path | None = None) -> Status:
    """Return the state of the chosen workspaces and of the set-up, and what to do about it.

    `project` is where the agent runs, if that is not in the repository.
    """
    return Survey(repo, folders).status(project)


class Survey:
    """One look at a repository. Each `check_` method gives advice on one part of it."""

    def __init__(self, repo: Repo, folders: Sequence[str], *, in_full: bool = True) -> None:
        """Unless `in_full`, it leaves out two slow facts that need nobody: repeated lines and old losses."""
        self.in_full = in_full
        self.repo, self.disk, self.head = repo, WorkingSnapshot(repo), GitSnapshot.head(repo)
        self.folders, config = folders, usable_config(self.disk)
        self.layout, self.head_layout = Layout(self.disk, config), Layout(self.head, config)
        self.urgency: dict[Advice, int] = {}  # 0 is the most urgent
        self.unchecked: dict[str, str] = {}  # why a part could not be checked, and the remedy
        self.note_cache = Memo(repo, "prose")  # of recent notes, masked
        self.probes = ThreadPoolExecutor()  # trying a hook starts another Python, which can run meanwhile
        self.git_hooks = self.probes.submit(hook_health, repo)
        self.gaps = [gap._replace(message=mask_secrets(gap.message)) for gap in gaps(repo)]
        self.changed_paths = uncommitted_paths(repo)
        changed = map(self.layout.locate, self.changed_paths)
        self.changed = [file for file in changed if file and file.role != "state"]
        self.queue = queue = self.attempt(lambda: Queue(repo))
        self.pending = self.attempt(lambda: queue.having("pending")) if queue else None
        self.accepted = queue.having("waiting") if queue and self.pending is not None else []

        # HEAD's workspaces count too, since one that was deleted from the disk is the one to worry about.
        known = {workspace.root: workspace for workspace in self.head_layout.workspaces()}
        for workspace in self.layout.workspaces():
            if workspace.root not in known or self.layout.folders.home(workspace.root):
                known[workspace.root] = workspace
        if not known and not self.gaps:
            raise NoWorkspace
        self.chosen = {root: known[root] for root in chosen_roots(repo, known, folders)} if known else {}

    def status(self, project: Path | None) -> Status:
        claude_hooks = self.probes.submit(claude_code.hook_health, self.repo, project or self.repo.folder)
        workspaces = list(map(self.health, self.chosen.values()))
        self.note_cache.save(has_seen_all=self.in_full and not self.folders)
        self.check_waiting(workspaces)
        concerns = self.attempt(self.check_concerns) or []
        self.attempt(self.check_secrets)
        self.check_overdue(concerns)
        self.check_history()
        self.check_set_up()
        self.check_reader()
        hooks = self.attempt(lambda: self.check_claude_code(claude_hooks.result())) or []
        upstream = self.attempt(self.check_upstream)
        self.advise("idle", "routine", "see what changed this week", "nightkeep log --since 7d")

        advice = sorted(self.urgency, key=self.urgency.__getitem__)
        command, reason = next((each.command, each.message) for each in advice if each.command)
        return Status(
            workspaces,
            self.git_hooks.result() + hooks,
            upstream,
            self.gaps,
            problems=[each for each in advice if each.severity != "routine"],
            unchecked=list(self.unchecked),
            unchecked_remedy=next(iter(self.unchecked.values()), None),
            next=command,
            next_reason=reason,
            extras=extras_of(self.repo),
        )

    def attempt(self, find: Callable[[], _Fact]) -> _Fact | None:
        """Return what `find` does. If it fails, note why and return None."""
        try:
            return find()
        except NightkeepError as error:
            self.unchecked[mask_secrets(error.cause)] = error.remedy
            return None

    def advise(
        self,
        topic: _Topic,
        level: AdviceLevel,
        message: str,
        command: str | None = None,
        root: str | None = None,
    ) -> None:
        self.urgency[Advice(level, root, message, command)] = get_args(_Topic).index(topic)

    def root_of(self, path: str) -> str | None:
        file = locate_in([self.head_layout, self.layout], path)
        return file.workspace.root if file else None

    def is_hooked(self) -> bool:
        return any(hook.firing for hook in self.git_hooks.result())

    def is_chosen(self, path: str) -> bool:
        """Return whether a path is in a chosen workspace, or in none."""
        return self.root_of(path) in (None, *self.chosen)

    def check_concerns(self) -> Sequence[Concern]:
        """Report and return all that makes `backup` exit 1."""
        concerns, unpushed = open_concerns(self.repo, self.gaps), last_failure(self.repo, "push")
        # `check_set_up` reports the gaps, since they may hide the only workspace.
        of_gaps = {gap_concern(gap).masked() for gap in self.gaps}
        for concern in concerns:
            if concern in of_gaps or not self.is_chosen(concern.path):
                continue
            if concern.kind == "wipe":
                message = f"{concern.path} has lost entries since the last commit"
            else:
                where = "" if concern.path == "." else f"{concern.path}: "
                message = f"{where}{concern.message.rstrip('.')}. {concern.remedy}".strip()
            command = _PUSH if concern in unpushed else _COMMAND_FOR_CONCERN.get(concern.kind)
            self.advise(concern.kind, "error", message, command, self.root_of(concern.path))
        return concerns

    def check_secrets(self) -> None:
        """Report the credentials in the chosen workspaces, old ones included."""
        with suppress(NoWorkspace):
            findings = credentials_on_disk(self.repo)
            findings = [f for f in findings if any(map(self.is_chosen, [f.path, *dict(f.also)]))]
            if findings:
                first, *others = findings
                where = f"{first.path}:{first.line}{' and elsewhere' if others or first.also else ''}"
                message = (
                    f"memory holds {plural(len(findings), 'credential')} to revoke and take out, at {where}"
                )
                level = min(finding.severity for finding in findings)  # "error" sorts first
                self.advise("secret", level, message, _LIST_SECRETS)

    def check_overdue(self, concerns: Sequence[Concern]) -> None:
        """Report the files that have waited a day or more to be committed, unless they have a concern."""
        paths = {file.path for file in self.changed} - {concern.path for concern in concerns}
        waiting = days_waiting(self.head, sorted(paths))
        if overdue := [path for path, days in waiting.items() if days and self.is_chosen(path)]:
            oldest = max(overdue, key=waiting.__getitem__)
            others = f" (and {plural(len(overdue) - 1, 'other file')})" if len(overdue) > 1 else ""
            message = (
                f"{oldest}{others} has waited {plural(waiting[oldest], 'day')} to be committed; "
                "`nightkeep init --cron` schedules the backup"
            )
            self.advise("unsaved", "error", message, _BACKUP)

    def check_history(self) -> None:
        """Report what a reset or a commit has lost lately, with the commit to restore it from."""
        wipes = files_lost_lately(self.repo, past_the_guard=True)
        losses = {
            "a reset or rebase dropped": self.attempt(lambda: dropped_by_resets(self.repo)),
            "a commit that went round the hook lost": self.attempt(lambda: list(wipes)),
        }
        for cause, holders in losses.items():
            for commit, entries in holders or ():
                if paths := sorted(filter(self.is_chosen, entries)):
                    count = plural(sum(entries[path] for path in paths), "entry", "entries")
                    others = f" and {plural(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
                    command = f"nightkeep restore --from {commit[:10]} -- {shlex.join(paths)}"
                    self.advise("wipe", "error", f"{cause} {count} of {paths[0]}{others}", command)

    def check_set_up(self) -> None:
        """Report a config that is not in force, failing alerts, unapproved servers, gaps and silent hooks."""
        if CONFIG_PATH in self.changed_paths and self.head.file(CONFIG_PATH):
            message = f"the change to {CONFIG_PATH} guards nothing until you commit it; `backup` never does"
            self.advise("set-up", "warning", message, f"git commit -m Configure {CONFIG_PATH}")
        for channel, since in failing_channels(self.repo).items():
            when = datetime.fromtimestamp(since)
            message = (
                f"alerts to {channel.name} have not been delivered since {when:%F %R}; "
                "check that service and the URL in `nightkeep.notify`, and the next backup tries again"
            )
            self.advise("alerts", "error", message, _BACKUP)
        config = self.layout.config
        is_used = any(each.embeddings.enabled for each in config.all_settings)
        for endpoint in unapproved_endpoints(self.repo, config):
            # Approving is never the next step, since whoever wrote the config may not be the owner.
            message = f"{NotApproved(endpoint).cause}; if you chose it, run `{endpoint.command}`"
            self.advise("set-up", "error" if is_used else "warning", message)
        for gap in self.gaps:
            self.advise("unsaved", "error", f"{gap.path} {gap.message}. {gap.remedy}")
        # A commit is where most is caught, and the pre-commit framework has no use for every hook.
        silent = [hook.name for hook in self.git_hooks.result() if not hook.firing]
        if "pre-commit" in silent:
            self.advise("unsaved", "error", "no hook guards commits", "nightkeep init")
        elif silent:
            self.advise("set-up", "warning", f"not firing: {', '.join(silent)}", "nightkeep init")
        for message, command in plugin_faults(self.repo):  # a cron job may do the backups instead
            self.advise("set-up", "warning", message, command)

    def check_reader(self) -> None:
        """Report a reader that fails. Once it is an error, the weekly digest tells the owner too."""
        if extras_of(self.repo).reader and (since := reader_failing_since(self.repo)):
            message = f"the reader has failed since {since}, so `dream` misses facts; running it shows why"
            is_lasting = (date.today() - since).days >= _READER_PATIENCE_DAYS
            self.advise("set-up", "error" if is_lasting else "warning", message, "nightkeep dream")

    def check_claude_code(self, hooks: list[HookHealth]) -> list[HookHealth]:
        """Report those of Claude Code's hooks that are silent, and memory that a rename stranded."""
        if silent := [hook.name for hook in hooks if not hook.firing]:
            message = f"Claude Code's hooks are not firing: {', '.join(silent)}"
            self.advise("unsaved", "error", message, claude_code.INIT_COMMAND)
        if hooks and (notice := claude_code.stranded_notice()):
            self.advise("set-up", "warning", notice)
        return hooks

    def check_upstream(self) -> Upstream | None:
        """Report memory that is not pushed, and return the state of the branch."""
        upstream = upstream_of(self.head_layout)
        if upstream and upstream.ahead:
            name, days = upstream.name, upstream.unpushed_days
            files = plural(len(upstream.unpushed), "memory file")
            if upstream.behind:
                message = f"this branch and {name} have diverged, with {files} changed only here"
                self.advise("unpushed", "warning", message, _PUSH)
            elif upstream.unpushed:
                age = f" for {plural(days, 'day')}" if days else ""
                self.advise(
                    "unpushed", "warning" if days else "routine", f"{files} not pushed to {name}{age}", _PUSH
                )
        return upstream

    def health(self, workspace: Workspace) -> Health:
        """Return the state of one workspace, and report what it calls for."""
        root, settings = workspace.root, workspace.settings
        today, memory_path = workspace.today, workspace.memory_path(self.disk)
        files = self.layout.files(workspace)
        notes = [file for file in files if file.role == "note"]
        days = {note.path: day for note in notes if (day := note.day)}
        dreamt = [
            path
            for path, day in days.items()
            if (today - day).days <= settings.dream.days and not path.endswith(OUTSIDE_NOTE)
        ]
        recent = self.attempt(
            lambda: recent_notes(self.disk, notes, today, self.note_cache if self.in_full else None)
        )
        note_lines, templates = recent or ({}, [])
        diary = self.attempt(lambda: self.disk.read(workspace.diary_path(self.disk)))
        nights = [item.night for item in self.pending or () if item.workspace == root]
        sizes = {file.role: self.size(file) for file in files if file.role in ("memory", "loaded")}
        health = Health(
            root,
            agent=settings.profile.name if workspace.is_recognised else UNKNOWN_AGENT,
            notes=len(notes),
            first_note=min(days.values(), default=None),
            last_note=max(days.values(), default=None),
            note_lines=note_lines,
            max_note_lines=settings.max_note_lines,
            templates=templates,
            untrusted_notes=sorted(self.attempt(lambda: untrusted_paths(self.repo, root, dreamt)) or ()),
            memory_path=memory_path,
            memory=sizes.get("memory"),
            diary_bytes=None if diary is None else len(diary),
            pending=None if self.pending is None else len(nights),
            oldest_pending_days=max((today - min(nights)).days, 0) if nights else None,
            unapplied=sum(item.workspace == root for item in self.accepted),
            lost=self.attempt(
                lambda: missing_entries(self.repo, workspace, self.is_hooked, in_full=self.in_full)
            ),
            uncommitted=sum(file.workspace.root == root for file in self.changed),
            trust=self.attempt(lambda: trust_of(self.repo, root, memory_path)),
        )
        self.check_health(health, settings.profile.title)
        return health

    def check_waiting(self, workspaces: Sequence[Health]) -> None:
        """Report what waits for `review` and `backup`. They act on every workspace, so all are counted."""
        if self.pending and any(health.pending for health in workspaces):
            days = max(health.oldest_pending_days or 0 for health in workspaces)
            age = f", the oldest for {plural(days, 'day')}" if days >= STALE_PROPOSAL_DAYS else ""
            message = f"{plural(len(self.pending), 'proposal')} waiting{age}"
            roots = {item.workspace for item in self.pending}
            root = roots.pop() if len(roots) == 1 else None
            self.advise("review", "warning" if age else "routine", message, "nightkeep review", root)
        if any(health.uncommitted for health in workspaces):
            message = f"{plural(len(self.changed), 'memory file')} not committed, and git keeps only what is"
            self.advise("uncommitted", "routine", message, _BACKUP)

    def check_health(self, health: Health, agent: str) -> None:
        root, path = health.workspace, health.memory_path
        if lost := [entry for entry in health.lost or () if not entry.before_set_up]:
            message = f"{path} lost {plural(len(lost), 'entry', 'entries')} without a record"
            command = f"nightkeep restore --from {lost[-1].commit[:10]}~1 --dry-run"
            self.advise("old loss", "error", message, command, root)
        if notes := health.untrusted_notes:
            which = notes[0] if len(notes) == 1 else f"{len(notes):,} recent notes, last {notes[-1]},"
            message = f"{agent} has marked {which} untrusted; `dream` reads only what was committed earlier"
            self.advise("set-up", "warning", message, root=root)
        if health.unapplied:
            message = f"{plural(health.unapplied, 'accepted proposal')} not in the committed {path}"
            self.advise("review", "warning", message, "nightkeep review", root)
        if health.notes:
            self.advise("dream", "routine", "see what the notes have to offer", "nightkeep dream --dry-run")

    def size(self, file: MemoryFile) -> MemorySize | None:
        """Return a loaded file's size against its cap, and report one that is full."""
        document = self.attempt(lambda: self.disk.document(file.path))
        if document is None:
            return None
        load = measure(document.text, cap_of(self.disk, file.workspace, file.cap_name))
        root, trim = file.workspace.root, None
        if file.role == "memory":
            trim = "nightkeep trim" if root == "." else f"nightkeep trim --workspace={shlex.quote(root)}"
        if load.is_over:
            self.advise("over cap", "warning", f"{file.path} is over its budget: {load.harm}", trim, root)
        elif trim and load.is_nearly_full:
            self.advise("nearly full", "warning", f"{file.path} is nearly full", trim, root)
        unseen = (load.unseen[0], load.unseen[-1]) if load.unseen else None
        return MemorySize(file.path, load.length, load.cap.size, unseen, round(load.share, 3))
