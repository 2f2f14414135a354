"""Gathering what `status` reports. A part that cannot be checked is named, and the rest still is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple, TypeVar

from nightkeep.agents import trust_of
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.hooks.health import HookHealth, hook_health
from nightkeep.loss.history import LostEntry, unrecorded_losses
from nightkeep.repair.restore import working_repairs
from nightkeep.review.queue import Queue
from nightkeep.search.censor import masked
from nightkeep.status.notes import RecentNotes, recent_notes
from nightkeep.workspace.budget import Load, cap_of, measure
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.scope import chosen_roots, layout_at
from nightkeep.workspace.settings import now

_Fact = TypeVar("_Fact")


class Health(NamedTuple):
    workspace: Workspace
    memory_path: str
    notes: int
    first_day: date | None
    last_day: date | None
    recent: RecentNotes
    cut: Load | None  # None without a MEMORY.md
    diary_bytes: int | None
    proposal_ages: list[int] | None  # in days, oldest first
    unapplied: int  # accepted proposals that are not in the committed MEMORY.md yet
    lost: list[LostEntry] | None  # newest first
    lost_under_guard: list[LostEntry]  # those of `lost` that went after nightkeep was set up
    damaged: list[str]  # working files that lack something which HEAD has
    uncommitted: int
    trust: str | None


class Status(NamedTuple):
    workspaces: list[Health]
    hooks: list[HookHealth]
    unchecked: list[NightkeepError]  # why a fact above is None


def gather(repo: Repo, folders: Sequence[str]) -> Status:
    layout = layout_at(repo, None)
    # One that was deleted from the disk is the one to worry about.
    known = {
        w.root: w
        for side in (Layout(GitSnapshot.head(repo), layout.config), layout)
        for w in side.workspaces()
    }
    gatherer = _Gatherer(layout)
    workspaces = [gatherer.health(known[root]) for root in chosen_roots(repo, known, folders)]
    return Status(workspaces, gatherer.hooks, list(gatherer.unchecked.values()))


class _Gatherer:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.snapshot, self.repo = layout, layout.snapshot, layout.snapshot.repo
        self.unchecked: dict[str, NightkeepError] = {}
        queue = self.attempt(lambda: Queue(self.repo))
        self.queue = self.attempt(lambda: queue.having("pending")) if queue else None
        self.accepted = queue.having("waiting") if queue and self.queue is not None else []
        self.repairs = self.attempt(lambda: working_repairs(self.repo, None)) or []
        self.hooks = hook_health(self.repo)
        self.unguarded = self._commits_before_set_up()
        self.changed = uncommitted_paths(self.repo)

    def attempt(self, find: Callable[[], _Fact]) -> _Fact | None:
        try:
            return find()
        except NightkeepError as error:
            self.unchecked[error.cause] = error
            return None

    def health(self, workspace: Workspace) -> Health:
        root, today = workspace.root, now(workspace.settings).date()
        memory_path = workspace.memory_path(self.snapshot)
        notes = [file for file in self.layout.files(workspace) if file.role == "note"]
        days = sorted(filter(None, (note.day for note in notes)))
        diary = self.attempt(lambda: self.snapshot.read(workspace.diary_path(self.snapshot)))
        nights = [item.night for item in self.queue or () if item.proposal.workspace == root]
        lost = self.attempt(lambda: self._lost(workspace))
        changed = filter(None, map(self.layout.locate, self.changed))
        return Health(
            workspace,
            memory_path,
            notes=len(notes),
            first_day=days[0] if days else None,
            last_day=days[-1] if days else None,
            recent=self.attempt(lambda: recent_notes(self.snapshot, notes, today)) or RecentNotes({}, []),
            cut=self.attempt(lambda: self._cut(workspace, memory_path)),
            diary_bytes=None if diary is None else len(diary),
            proposal_ages=None
            if self.queue is None
            else [max((today - day).days, 0) for day in sorted(nights)],
            unapplied=sum(item.proposal.workspace == root for item in self.accepted),
            lost=lost,
            lost_under_guard=[entry for entry in lost or () if entry.commit not in self.unguarded],
            damaged=sorted({repair.path for repair in self.repairs if repair.workspace == root}),
            uncommitted=sum(file.workspace.root == root and file.role != "state" for file in changed),
            trust=self.attempt(lambda: trust_of(self.repo, root, memory_path)),
        )

    def _cut(self, workspace: Workspace, path: str) -> Load | None:
        document = self.snapshot.document(path)
        if document is None and self.snapshot.is_link(path):
            raise NightkeepError(
                f"{path} is a link to something outside the repository, which nothing guards",
                "Put the file itself in the repository.",
            )
        return measure(document.text, cap_of(self.snapshot, workspace)) if document else None

    def _lost(self, workspace: Workspace) -> list[LostEntry]:
        self.repo.require_history()
        return [entry._replace(text=masked(entry.text)) for entry in unrecorded_losses(self.repo, workspace)]

    def _commits_before_set_up(self) -> set[str]:
        """Most histories are full of edits from before the guard, and those need nobody's attention."""
        if self.repo.head is None:
            return set()
        if touching := self.repo.git_text("rev-list", "HEAD", "--", CONFIG_PATH).split():
            return set(self.repo.git_text("rev-list", f"{touching[-1]}^@", "--").split())
        # A guard with no config at all has left no sign of when it came.
        if any(hook.is_firing for hook in self.hooks) and self.snapshot.read(CONFIG_PATH) is None:
            return set()
        return set(self.repo.git_text("rev-list", "HEAD", "--").split())
