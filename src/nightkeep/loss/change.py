"""A change to check: a new snapshot, the ones it comes from, and the config that each rule must use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from posixpath import basename
from shlex import quote
from typing import NamedTuple

from nightkeep.delta.statements import only_appended
from nightkeep.errors import LimitError
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import Draft, GitSnapshot, WorkingSnapshot, join, parent_of
from nightkeep.workspace.config import Config, usable_config
from nightkeep.workspace.discovery import Layout, MemoryFile, Role
from nightkeep.workspace.ledger import LEDGER_PATH, Ledger, Record, read_ledger

NOTES: tuple[Role, ...] = ("note", "overflow")
TOPICS: tuple[Role, ...] = ("topic", "diary", "report")
LOADED: tuple[Role, ...] = ("loaded", "linked")
FREE_TO_GO: tuple[Role, ...] = ("scratch", "state", "report", "diary")  # so text that moves there is not kept


class Step(NamedTuple):
    """The difference from one parent."""

    old: GitSnapshot
    paths: list[str]

    @property
    def ledger(self) -> Ledger:
        """The parent's."""
        return read_ledger(self.old, skip_damaged=True)


class Change(NamedTuple):
    steps: tuple[Step, ...]  # one a parent; the first commit has an empty parent
    new: GitSnapshot
    config: Config  # the new side's
    old_config: Config  # for discovery, and for pinned rules
    base: GitSnapshot | None = None  # of a merge or a force push
    only: frozenset[str] | None = None  # check no other path
    # Today's files, which tell a note by its name. Asking an old commit would list all of its notes.
    today: Layout | None = None
    arriving: frozenset[str] = frozenset()  # the commits of the push or the range that it is checked in

    @classmethod
    def between(cls, parents: list[GitSnapshot], new: GitSnapshot, base: GitSnapshot | None = None) -> Change:
        config = usable_config(new)
        old_config = usable_config(parents[0]) if parents[0].commit else config
        steps = tuple(Step(parent, new.paths_changed_from(parent)) for parent in parents)
        return cls(steps, new, config, old_config, base)

    @property
    def is_merge(self) -> bool:
        return len(self.steps) > 1

    @property
    def is_uncommitted(self) -> bool:
        """Whether the new side is the index or a draft, and no commit yet."""
        return bool(self.new.edits)

    @property
    def is_rewind(self) -> bool:
        """A force push or a rebase, seen from the tip that it replaces."""
        return self.base is not None and not self.is_merge

    @property
    def ledger(self) -> Ledger:
        """The new side's. A damaged line is left for `ledger-rewritten` to report."""
        return read_ledger(self.new, skip_damaged=True)

    def added_records(self, step: Step) -> list[Record]:
        return self.ledger.added_since(step.ledger)

    def source_of(self, step: Step) -> str:
        """Return the commit that `restore` and `rewrite` must be pointed at, unless that is HEAD."""
        return "" if self.is_uncommitted and step is self.steps[0] else step.old.commit_id

    def own_paths(self) -> set[str]:
        """Those that differ from every parent: what a merge did itself."""
        paths = set(self.steps[0].paths).intersection(*(step.paths for step in self.steps[1:]))
        return paths if self.only is None else paths & self.only

    def written_files(self) -> list[MemoryFile]:
        """Return the memory files that the change itself added or changed."""
        return [*self._located(self.new, filter(self.new.file, sorted(self.own_paths())))]

    def altered_files(self, step: Step) -> Iterator[MemoryFile]:
        """Yield the parent's memory files that are not as they were, whole deleted workspaces included."""
        paths = (
            path
            for path in step.paths
            if self._is_wanted(step, path) and step.old.file(path) and not self._is_inherited(step, path)
        )
        return (file for file in self._located(step.old, paths) if file.role != "state")

    def edited_files(self) -> Iterator[tuple[Step, MemoryFile]]:
        """Yield the altered files that may have lost something, because they were not only appended to."""
        for step in self.steps:
            for file in self.altered_files(step):
                try:
                    old, new = (side.read_or_empty(file.path) for side in (step.old, self.new))
                except LimitError:
                    if file.is_append_only:
                        raise
                    continue  # deleting or shortening an outsize note must be possible
                if not (only_appended(old, new) if file.is_append_only else new.startswith(old)):
                    yield step, file

    def _located(self, snapshot: GitSnapshot, paths: Iterable[str]) -> Iterator[MemoryFile]:
        layout = Layout(snapshot, self.old_config)
        today = self.today if self.today and self.today.config == self.old_config else layout
        for path in paths:
            file = today.locate(path)
            if today is not layout and not (file and file.role in ("note", "memory")):
                file = layout.locate(path)
            if file:
                yield file

    def _is_inherited(self, step: Step, path: str) -> bool:
        """Return whether this parent left the file as the base had it, while the other history changed it."""
        if self.base is None or self.base.file(path) != step.old.file(path):
            return False
        return self.is_rewind or any(other.old.file(path) != step.old.file(path) for other in self.steps)

    def _is_wanted(self, step: Step, path: str) -> bool:
        if self.only is None or path in self.only:
            return True
        # A finding in a moved workspace bears the new path.
        name = basename(path).lower()
        return any(basename(other).lower() == name and not step.old.file(other) for other in self.only)

    def new_path(self, step: Step, file: MemoryFile) -> str:
        """Where a file now is: at its path, under another letter case, or in its moved workspace."""
        if self.new.file(file.path):
            return file.path
        arrivals = [path for path in step.paths if not step.old.file(path) and self.new.file(path)]
        for path in arrivals:
            if path.lower() == file.path.lower() and parent_of(path) == parent_of(file.path):
                return path
        root = file.workspace.root
        layouts = [Layout(self.new, config) for config in (self.old_config, self.config)]
        if self.new.children(join(root, "memory")) or any(
            other.role == "loaded" for other in layouts[0].files(file.workspace)
        ):
            return file.path
        candidates = [
            path
            for path in arrivals
            for layout in layouts
            if (moved := layout.locate(path)) and moved.inner_path == file.inner_path
        ]
        lines = set(step.old.read_or_empty(file.path).splitlines())
        return max(
            candidates,
            key=lambda path: len(lines.intersection(self.new.read_or_empty(path).splitlines())),
            default=file.path,
        )


def as_argument(path: str) -> str:
    """Return a path as it is typed in a shell."""
    return quote(f"./{path}" if path.startswith("-") else path)


def merge_base(parents: list[GitSnapshot]) -> GitSnapshot | None:
    """None for an ordinary commit; empty for unrelated histories."""
    if len(parents) < 2:
        return None
    repo = parents[0].repo
    base = repo.objects.merge_base_many([parent.commit.id for parent in parents if parent.commit])
    return GitSnapshot(repo, None if base is None else repo.commit(base))


def working_contents(repo: Repo) -> dict[str, bytes | None]:
    """Return the memory files and the ledger, where they differ from HEAD."""
    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    layouts = [Layout(side, usable_config(head)) for side in (head, working)]
    return {
        path: working.read(path)
        for path in uncommitted_paths(repo)
        if path == LEDGER_PATH
        or any((file := layout.locate(path)) and file.role != "state" for layout in layouts)
    }


def working_change(repo: Repo) -> Change:
    head = GitSnapshot.head(repo)
    return Change.between([head], Draft(head, working_contents(repo)))
