"""Moving entries out of MEMORY.md, word for word, to its archive."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint.rule import Subject
from nightkeep.loss.removal_records import removal_record
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import line_numbers, without_lines
from nightkeep.repair.trim_ranking import CLEAR_REASONS, Pick, Reason, rank_entries
from nightkeep.search.censor import masked_lines
from nightkeep.search.events import undo_command
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import decode, encode, plural
from nightkeep.workspace.archive import Leaving, archived, lines_with_markers
from nightkeep.workspace.budget import Load, cap_of, measure
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.ledger import Removal
from nightkeep.workspace.scope import chosen_roots, layout_at
from nightkeep.workspace.transaction import Transaction

WELL_UNDER = 0.7  # of the cap, which leaves room for weeks of promotions before the next warning


class TrimEntry(NamedTuple):
    id: str  # stays the same while the rest of the file changes
    path: str
    line: int
    end: int
    heading: str
    text: str
    reason: Reason
    detail: str
    is_guess: bool  # a model's opinion, and no plain reason
    chosen: bool  # moved; in a dry run, what `--yes` would move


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
    located = (layout.locate(layout.workspace(root).memory_path(layout.snapshot)) for root in roots)
    plans = [_TrimPlan(layout, file, ids) for file in located if file]
    result = Trim([entry for plan in plans for entry in plan.entries()], [plan.summary() for plan in plans])
    if set(ids or ()) - {entry.id for entry in result.entries}:
        raise Refusal(
            "MEMORY.md has changed since its entries were listed; nothing was moved", "Run this again."
        )
    plans = [plan for plan in plans if plan.chosen]
    if dry_run or not plans:
        return result

    head = GitSnapshot.head(repo)
    if missing := [plan.file.path for plan in plans if not plan.is_committed(head)]:
        raise Refusal(
            f"some of these entries of {missing[0]} are in no commit, so moving them could not be undone",
            "Run `nightkeep backup`, then this again.",
        )
    with Transaction(head) as transaction:
        # Where only the agent may write the archive, nothing leaves until it has: trim is then run again.
        plans = [plan for plan in plans if plan.write(transaction)]
        edits = {plan.file.path: plan.trimmed for plan in plans}
        edits |= {plan.archive: plan.archived for plan in plans}
        counts = Counter(pick.reason for plan in plans for pick in plan.chosen)
        reasons = ", ".join(f"{count} {reason}" for reason, count in counts.items())
        reason = f"Trim {plural(counts.total(), 'entry', 'entries')}: {reasons}"
        records = [record for plan in plans if (record := plan.record(head, reason))]
        transaction.commit(f"{reason}\n", edits=edits, records=records)
    commit = transaction.commits[0]
    # What is handed over leaves in a later commit, whose undo `log` will show.
    handed_over = {hand_over.path for hand_over in transaction.hand_overs}
    paths = [plan.file.path for plan in plans if plan.file.path not in handed_over]
    undo = commit and (undo_command(commit, paths) if paths else "nightkeep handover --cancel")
    return result._replace(commit=commit, undo=undo, hand_overs=transaction.hand_overs)


class _TrimPlan:
    """What leaves one MEMORY.md, as it is on disk. The edits fit the committed and staged versions too."""

    def __init__(self, layout: Layout, file: MemoryFile, ids: Collection[str] | None) -> None:
        snapshot, workspace = layout.snapshot, file.workspace
        self.file, self.archive = file, workspace.archive_path(snapshot)
        self._archive_on_disk = snapshot.read(self.archive) or b""
        self._document = snapshot.document_or_empty(file.path)
        if b"\0" in self._document.data:
            raise NightkeepError(
                f"{file.path} is not all UTF-8, so its entries cannot be told apart",
                "`nightkeep lint` shows where, and how to convert it.",
            )
        self._cap, self._today = cap_of(snapshot, workspace), now(workspace.settings).date()
        self._picks = rank_entries(Subject(file, self._document, snapshot), self._today)
        self._ids = _entry_ids(self._document)
        self.chosen = self._enough() if ids is None else [p for p in self._picks if self._id(p) in ids]

    def entries(self) -> list[TrimEntry]:
        shown, chosen = masked_lines(self._document), set(self.chosen)
        return [
            TrimEntry(
                self._id(pick),
                self.file.path,
                pick.entries[0].line,
                pick.entries[-1].end,
                mask_secrets(self._leaving(pick).place),
                "\n".join(line for entry in pick.entries for line in shown[entry.line - 1 : entry.end]),
                pick.reason,
                mask_secrets(pick.detail),
                pick.reason not in CLEAR_REASONS,
                pick in chosen,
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

    def is_committed(self, head: GitSnapshot) -> bool:
        committed = set(_entry_ids(head.document_or_empty(self.file.path)).values())
        return all(self._ids[entry.line] in committed for pick in self.chosen for entry in pick.entries)

    def write(self, transaction: Transaction) -> bool:
        """Return whether the archive on disk now has the entries. Only then are they taken out."""
        root, on_disk = self.file.workspace.root, self._archive_on_disk
        if self.archived(on_disk) != on_disk and not transaction.write(root, self.archive, self.archived):
            return False
        transaction.write(root, self.file.path, self.trimmed)
        return True

    def record(self, head: GitSnapshot, reason: str) -> Removal | None:
        old = head.document_or_empty(self.file.path)
        new = Document(self.trimmed(old.data), old.path)
        return removal_record(self.file.path, old, new, self.file.workspace.settings, reason)

    def trimmed(self, data: bytes) -> bytes:
        return self._without(Document(data, self.file.path), self.chosen)

    def archived(self, data: bytes) -> bytes:
        picks = sorted(self.chosen, key=lambda pick: pick.entries[0].line)
        return archived(Document(data, self.archive), list(map(self._leaving, picks)), self._today)

    def _leaving(self, pick: Pick) -> Leaving:
        return Leaving(self._document, pick.entries, pick.reason)

    def _enough(self) -> list[Pick]:
        """Return what `--yes` takes: the fewest picks that bring the file well under its cap."""
        allowed = [pick for pick in self._picks if not pick.needs_a_person]
        if self._cap.size is None and self._cap.lines is None:
            return [pick for pick in allowed if pick.reason in CLEAR_REASONS]
        counts = range(len(allowed))
        return allowed[: bisect_left(counts, True, key=lambda n: self._load(allowed[:n]).share <= WELL_UNDER)]

    def _load(self, gone: list[Pick]) -> Load:
        return measure(decode(self._without(self._document, gone)), self._cap)

    def _id(self, pick: Pick) -> str:
        ids = " ".join(self._ids[entry.line] for entry in pick.entries)
        return sha256(encode(f"{self.file.path} {ids}")).hexdigest()[:12]

    def _without(self, document: Document, gone: Iterable[Pick]) -> bytes:
        wanted = {self._ids[entry.line] for pick in gone for entry in pick.entries}
        ids = _entry_ids(document)
        numbers = {
            n
            for entry in document.entries
            if ids[entry.line] in wanted
            for n in lines_with_markers(document, entry)
        }
        for node in reversed(document.nodes):  # the headings that this leaves bare, apart from the title
            if node.block.level > 1 and node.children and all(c.block.line in numbers for c in node.children):
                numbers.update(line_numbers([node.block]), _rule_below(document, node.last_line))
        return without_lines(document, numbers, delimiter=self.file.delimiter) if numbers else document.data


def _entry_ids(document: Document) -> dict[int, str]:
    """Return, by first line, what names each entry in any version of the file: place, words, copy number."""
    ids, copies = {}, Counter[str]()
    for entry in document.entries:
        words = f"{entry.headings} {document.source(entry.line, entry.end)}"
        copies[words] += 1
        ids[entry.line] = f"{words} {copies[words]}"
    return ids


def _rule_below(document: Document, line: int) -> list[int]:
    """Return the line of the `---` that ends a section, if there is one."""
    for number, text in enumerate(document.lines[line:], line + 1):
        if text.strip():
            return [number] if text.strip() == "---" and not document.block_at(number) else []
    return []
