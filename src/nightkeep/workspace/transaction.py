"""Changing working files, the ledger and the current branch as one step.

    with Transaction(head) as transaction:
        transaction.write(root, path, edit)
        transaction.commit("Why", edits={path: edit}, records=[removal])
    transaction.commits, transaction.hand_overs

Working files are written first, then the branch moves once, and only then does the working ledger get the
records: one left behind by a commit that failed would let a later commit through.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import NamedTuple

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import ObjectStore, RefMoved, advance_head, refuse_mid_operation
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import File, GitSnapshot, WorkingSnapshot
from nightkeep.text.strings import decode, split_lines
from nightkeep.workspace.hand_over import Edit, HandOver, forget_edits
from nightkeep.workspace.ledger import (
    LEDGER_PATH,
    NoteRemoval,
    Record,
    Removal,
    dropped_records,
    new_lines,
    stamped,
    with_lines,
    with_records,
)
from nightkeep.workspace.writer import needs_hand_over, write_file

Editor = Callable[[bytes], bytes]  # gets b"" for a missing file

_ATTEMPTS = 10


class _PlannedCommit(NamedTuple):
    message: str
    files: Mapping[str, bytes | None]
    edits: Mapping[str, Editor]
    records: Sequence[Record]


class Transaction:
    """Commits as the `with` block ends. After an error, branch, index and files are as they were.

    With `amend`, the first commit takes the place of HEAD's.
    """

    def __init__(self, head: GitSnapshot, *, amend: bool = False, store: ObjectStore | None = None) -> None:
        self.commits: list[str | None] = []  # one for each call of `commit`; None if it changed nothing
        self.hand_overs: list[HandOver] = []
        self._head, self._repo, self._amend = head, head.repo, amend
        self._store = store or ObjectStore(head.repo)
        self._steps: list[_PlannedCommit] = []
        self._for_the_agent: list[tuple[str, str, Editor]] = []
        self._lock, self._rollback = ExitStack(), ExitStack()

    def __enter__(self) -> Transaction:
        refuse_mid_operation(self._repo)
        self._lock.enter_context(exclusive(self._repo))
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            with self._rollback:
                if error:
                    return
                self._commit_all()
                self._rollback.pop_all()
            catch_up_ledger(self._repo)
            forget_edits(self._repo, lambda item: self._is_settled(item.edit.path))
            for root, path, edit in self._for_the_agent:  # the agent's edit needs the record that now exists
                try:
                    write_file(self._repo, root, path, edit)
                except HandOver as hand_over:
                    self.hand_overs.append(hand_over)

    def write(self, workspace_root: str, path: str, edit: Editor, *, force: bool = False) -> bool:
        """Change a working file now, and return True.

        If only the agent may write it, return False: the change then goes into `hand_overs`, and the file
        is left out of the commits.
        """
        if not force and needs_hand_over(self._repo, workspace_root, path):
            self._for_the_agent.append((workspace_root, path, edit))
            return False
        is_new, tried = not (self._repo.root / path).exists(), []

        def noted(old: bytes) -> bytes:
            tried.append(Edit(path, old, edit(old)))
            return tried[-1].new

        if write_file(self._repo, workspace_root, path, noted, force=True):
            self._rollback.callback(self._unwrite, workspace_root, tried[-1], is_new=is_new)
        return True

    def commit(
        self,
        message: str,
        *,
        files: Mapping[str, bytes | None] | None = None,
        edits: Mapping[str, Editor] | None = None,
        records: Sequence[Record] = (),
    ) -> int:
        """Add a commit, and return its index in `commits`. It runs no hook and writes only the ledger.

        `files` are whole versions (None deletes), for the index too; if someone else commits first, RefMoved
        is raised. `edits` are made to the committed version and, apart, to the staged one, so that what the
        agent has staged stays staged; they are made again on top of someone else's commit.
        """
        if records and WorkingSnapshot(self._repo).is_link(LEDGER_PATH):
            raise Refusal(f"{LEDGER_PATH} is a symbolic link", "Make it a plain file.")
        self._steps.append(_PlannedCommit(message, files or {}, edits or {}, stamped(records)))
        return len(self._steps) - 1

    def _is_settled(self, path: str) -> bool:
        """Return whether the operator signed off a file's whole text, which outdates any hand-over of it."""
        return any(
            isinstance(record, Removal | NoteRemoval)
            and record.path == path
            and not getattr(record, "automatic", False)
            for step in self._steps
            if path in step.files
            for record in step.records
        )

    def _unwrite(self, workspace_root: str, written: Edit, *, is_new: bool) -> None:
        """Take a write back, after the commit has failed."""
        path = written.path
        if GitSnapshot.head(self._repo).commit_id in self.commits:
            return  # interrupted only after the branch had moved
        with suppress(NightkeepError):  # the agent has rewritten it meanwhile
            back = Edit(path, written.new, written.old)
            write_file(self._repo, workspace_root, path, back.applied_to, force=True)
            if is_new and not WorkingSnapshot(self._repo).read(path):
                (self._repo.root / path).unlink()

    def _commit_all(self) -> None:
        if not self._amend and not any(step.files for step in self._steps):
            for _ in range(_ATTEMPTS - 1):
                with suppress(RefMoved):
                    return self._commit_on(GitSnapshot.head(self._repo))
        return self._commit_on(self._head)

    def _commit_on(self, head: GitSnapshot) -> None:
        """Make the planned commits on top of `head`, and move the branch to the last of them."""
        if self._amend and head.commit is None:
            raise NightkeepError("there is no commit to amend")
        named = [path for step in self._steps for path in (*step.files, *step.edits)]
        self._store.look_up([*named, LEDGER_PATH] if self._steps else [])
        tip, changed, self.commits = head, set[str](), []
        for step in self._steps:
            files = self._stored(tip, step)
            is_amending = self._amend and not self.commits
            if not files and not is_amending:
                self.commits.append(None)
                continue
            last = tip.commit
            parents, author = [last.id] if last else [], None
            if last and is_amending:
                parents = last.parent_ids
                author = decode(last.read_raw()).partition("\nauthor ")[2].partition("\n")[0]
            tree = self._store.tree(last.tree if last else None, files)
            commit = self._store.commit(tree, parents, step.message, author=author)
            tip = GitSnapshot(self._repo, commit)
            changed.update(files)
            self.commits.append(str(commit.id))
        if tip is not head and tip.commit:
            staged = GitSnapshot.staged(self._repo, changed)
            to_stage = {path: self._to_stage(head, tip, staged, path) for path in changed}
            advance_head(head, tip.commit, staged, to_stage)

    def _stored(self, tip: GitSnapshot, step: _PlannedCommit) -> dict[str, File | None]:
        """Return the files that a step changes."""
        contents = dict(step.files)
        for path, edit in step.edits.items():
            old = tip.read_or_empty(path)
            if (new := edit(old)) != old:
                contents[path] = new
        if step.records and not self._was_taken_along(tip, step.records):
            ledger = contents[LEDGER_PATH] if LEDGER_PATH in contents else tip.read(LEDGER_PATH)
            contents[LEDGER_PATH] = with_records(ledger, step.records)
        for _, path, _ in self._for_the_agent:
            contents.pop(path, None)
        files = {p: None if data is None else self._store.blob(p, data) for p, data in contents.items()}
        return {path: file for path, file in files.items() if file != tip.file(path)}

    def _was_taken_along(self, tip: GitSnapshot, records: Sequence[Record]) -> bool:
        """Return whether the agent has committed our records, as it does just after they were staged."""
        added = tip.read_or_empty(LEDGER_PATH).removeprefix(self._head.read_or_empty(LEDGER_PATH))
        return with_records(b"", records) in added

    def _to_stage(self, head: GitSnapshot, tip: GitSnapshot, staged: GitSnapshot, path: str) -> File | None:
        """Return a committed file's new version for the index, with whatever the agent had staged in it."""
        if staged.file(path) in (None, head.file(path)) or any(path in step.files for step in self._steps):
            return tip.file(path)
        version = staged.read_or_empty(path)
        if path == LEDGER_PATH:
            # A staged line that the working file lacks was left by a run that was killed before it committed.
            working = set(split_lines(WorkingSnapshot(self._repo).text(path)))
            sound = with_lines(b"", (line for line in split_lines(decode(version)) if line in working))
            version = _caught_up(tip.read_or_empty(path), sound)
        for step in self._steps:
            version = step.edits[path](version) if path in step.edits else version
        return self._store.blob(path, version)


def catch_up_ledger(repo: Repo) -> None:
    """Give the working ledger the committed records that it lacks, as it does after a run was killed."""
    committed, working = GitSnapshot.head(repo).read_or_empty(LEDGER_PATH), WorkingSnapshot(repo)
    if not working.read_or_empty(LEDGER_PATH).startswith(committed) and not working.is_link(LEDGER_PATH):
        write_file(repo, ".", LEDGER_PATH, partial(_caught_up, committed))


def _caught_up(committed: bytes, ledger: bytes) -> bytes:
    """Return a ledger that has every committed record. If it lacked any, its own lines come last."""
    if not dropped_records(committed, ledger):
        return ledger
    return with_lines(committed, map(decode, new_lines(committed, ledger)))
