"""`trim`: accepting at once some of the `retire` proposals that `dream` would make for MEMORY.md."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from nightkeep.dream.tidy import MAX_ENTRIES, NO_ROOM, retirements
from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.file_losses import removal_record
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.review.targets import found_in, leaving, retired, words_of
from nightkeep.search.censor import masked_lines
from nightkeep.search.events import undo_command
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import decode, digest, plural
from nightkeep.workspace.archive import Leaving, archived
from nightkeep.workspace.budget import Load, cap_of, measure
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.scope import chosen_roots, layout_at
from nightkeep.workspace.transaction import Editor, Transaction

WELL_UNDER = 0.7  # of the cap, which leaves room for weeks of promotions before the next warning
# `--yes` acts only on the reasons that were right 9 times in 10 on real files: see docs/trim.md.
SURE_REASONS = ("repeated", "residue", "log")


class TrimEntry(NamedTuple):
    id: str  # stays the same while the rest of the file changes
    path: str
    line: int
    end: int
    heading: str
    text: str
    reason: str
    detail: str
    is_guess: bool  # a model's opinion, and no plain reason
    chosen: bool  # moved; in a dry run, what `--yes` would move
    lines: Sequence[int] = ()  # where each of its entries starts; others may stand between them


class TrimmedFile(NamedTuple):
    path: str
    archive: str
    before: str  # its size against its cap, in words
    after: str
    had_room: bool
    fits: bool  # well under the cap, once the chosen entries are gone


class Trim(NamedTuple):
    entries: list[TrimEntry]  # all that could go, those least worth loading first
    files: list[TrimmedFile]
    commit: str | None = None
    undo: str | None = None  # a command
    hand_overs: Sequence[HandOver] = ()


def trim(repo: Repo, folders: Sequence[str], ids: Collection[str] | None, *, dry_run: bool) -> Trim:
    """Return the ranking, after moving the entries with these ids or, given none, just enough to fit."""
    layout = layout_at(repo, None)
    roots = chosen_roots(repo, [workspace.root for workspace in layout.workspaces()], folders)
    workspaces = [one for one in map(layout.workspace, roots) if one.uses_memory_md(layout.snapshot)]
    if roots and not workspaces:
        layout.workspace(min(roots)).require_memory_md(layout.snapshot)
    located = (layout.locate(workspace.memory_path(layout.snapshot)) for workspace in workspaces)
    spared = Queue(repo).spared() if repo.head else set()
    plans = [_TrimPlan(layout, file, ids, spared) for file in located if file]
    result = Trim([entry for plan in plans for entry in plan.entries()], [plan.summary() for plan in plans])
    if set(ids or ()) - {entry.id for entry in result.entries}:
        raise Refusal(
            "MEMORY.md has changed since its entries were listed; nothing was moved", "Run this again."
        )
    plans = [plan for plan in plans if plan.chosen]
    if dry_run or not plans:
        return result

    head = GitSnapshot.head(repo)
    for plan in plans:
        if not all(found_in(head.document_or_empty(plan.file.path), pick) for pick in plan.chosen):
            raise Refusal(
                f"some of these entries of {plan.file.path} are in no commit, "
                "so moving them could not be undone",
                "Run `nightkeep backup`, then this again.",
            )
    with Transaction(head) as transaction:
        # Where only the agent may write the archive, nothing leaves until it has: trim is then run again.
        plans = [plan for plan in plans if plan.write(transaction)]
        counts = Counter(pick.reason for plan in plans for pick in plan.chosen for _ in pick.targets)
        reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
        reason = f"Trim {plural(counts.total(), 'entry', 'entries')}: {reasons}"
        edits, records = dict[str, Editor](), []
        for plan in plans:
            old, settings = head.document_or_empty(plan.file.path), plan.file.workspace.settings
            edits |= {old.path: plan.trimmed, plan.archive: plan.archived}
            if record := removal_record(old.path, old, Document(plan.trimmed(old.data)), settings, reason):
                records.append(record)
        transaction.commit(f"{reason}\n", edits=edits, records=records)
    commit = transaction.commits[0]
    # What is handed over leaves in a later commit, whose undo `log` will show.
    handed_over = {hand_over.path for hand_over in transaction.hand_overs}
    paths = [plan.file.path for plan in plans if plan.file.path not in handed_over]
    undo = commit and (undo_command(commit, paths) if paths else "nightkeep handover --cancel")
    return result._replace(commit=commit, undo=undo, hand_overs=transaction.hand_overs)


class _TrimPlan:
    """What leaves one MEMORY.md, as it is on disk. The edits fit the committed and staged versions too."""

    def __init__(
        self, layout: Layout, file: MemoryFile, ids: Collection[str] | None, spared: set[str]
    ) -> None:
        snapshot, workspace = layout.snapshot, file.workspace
        self.file, self.archive = file, workspace.archive_path(snapshot)
        self._archive_on_disk = snapshot.read_or_empty(self.archive)
        self._document = snapshot.document_or_empty(file.path)
        if b"\0" in self._document.data:
            raise NightkeepError(
                f"{file.path} is not all UTF-8, so its entries cannot be told apart",
                "`nightkeep lint` shows where, and how to convert it.",
            )
        if len(self._document.entries) > MAX_ENTRIES:
            raise LimitError(
                f"{file.path} has over {MAX_ENTRIES:,} entries, which is more than `trim` ranks",
                "Drop the copies with `nightkeep rewrite --tidy`, or cut it down with `rewrite --edit`.",
            )
        self._cap, self._today = cap_of(snapshot, workspace), workspace.today
        found = retirements(layout, file, self._today)
        self._picks = [pick for pick in found if spared.isdisjoint(words_of(pick.marks))]
        self.chosen = self._enough() if ids is None else [p for p in self._picks if _id(p) in ids]

    def entries(self) -> list[TrimEntry]:
        shown, chosen = masked_lines(self._document), set(map(_id, self.chosen))
        return [
            TrimEntry(
                _id(pick),
                self.file.path,
                pick.targets[0].line,
                pick.targets[-1].end,
                mask_secrets(Leaving(self._document, found_in(self._document, pick), pick.reason).place),
                "\n".join(line for target in pick.targets for line in shown[target.line - 1 : target.end]),
                pick.reason,
                mask_secrets(pick.why),
                pick.reason == NO_ROOM,
                _id(pick) in chosen,
                [target.line for target in pick.targets],
            )
            for pick in self._picks
        ]

    def summary(self) -> TrimmedFile:
        before, after = self._load([]), self._load(self.chosen)
        return TrimmedFile(
            self.file.path,
            self.archive,
            before.summary,
            after.summary,
            before.share <= WELL_UNDER,
            after.share <= WELL_UNDER,
        )

    def write(self, transaction: Transaction) -> bool:
        """Return whether the archive on disk now has the entries. Only then are they taken out."""
        root, on_disk = self.file.workspace.root, self._archive_on_disk
        if self.archived(on_disk) != on_disk and not transaction.write(root, self.archive, self.archived):
            return False
        transaction.write(root, self.file.path, self.trimmed)
        return True

    def trimmed(self, data: bytes) -> bytes:
        return retired(Document(data, self.file.path), self.chosen, self.file.delimiter)

    def archived(self, data: bytes) -> bytes:
        return archived(Document(data, self.archive), leaving(self._document, self.chosen), self._today)

    def _enough(self) -> list[Proposal]:
        """Return what `--yes` takes: the fewest sure picks that bring the file well under its cap."""
        sure = [pick for pick in self._picks if pick.reason in SURE_REASONS]
        if self._cap.size is None and self._cap.lines is None:
            return sure
        counts = range(len(sure))
        return sure[: bisect_left(counts, True, key=lambda n: self._load(sure[:n]).share <= WELL_UNDER)]

    def _load(self, gone: list[Proposal]) -> Load:
        return measure(decode(retired(self._document, gone, self.file.delimiter)), self._cap)


def _id(pick: Proposal) -> str:
    """Unlike the proposal's own id, it tells apart the same words in two places."""
    return digest(" ".join([pick.target_path, *pick.marks]), 12)
