"""Which facts a change takes out of memory, and whether they are so many that it is a wipe."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from posixpath import basename
from typing import NamedTuple

from nightkeep.damage.marks import is_mended
from nightkeep.delta.diff import WIPE_SHARE
from nightkeep.delta.information import (
    Entries,
    Information,
    LostFact,
    all_entries,
    is_blank,
    is_stock_text,
    new_entries,
    terms_in,
)
from nightkeep.delta.statements import FEW, Statement, entry_count
from nightkeep.loss.change import NOTES
from nightkeep.loss.elsewhere import kept_entries
from nightkeep.loss.file_losses import FileLosses
from nightkeep.text.similarity import coverage
from nightkeep.text.strings import encode, is_markdown
from nightkeep.workspace.discovery import Layout

# No small edit takes more than these, however large the file.
_MOST_WORDS = 400
_MOST_ENTRIES = 25
_FEW_WORDS = 24
_FEW_BYTES = 1000
_FEW_BYTES_SHARE = 0.08
_ONE_MEMORY_ENTRIES = 5  # the fact, its reason, how to apply it, and an example or two
_ONE_MEMORY_WORDS = 150
_SAME_SUBJECT = 0.2  # the share of an entry's words that its correction has


class Extent(NamedTuple):
    """How much of a file's information is gone. A fact that lost half of its words counts as half."""

    words: float
    all_words: float
    facts: float
    entries: int

    @property
    def share(self) -> float:
        return self.words / (self.all_words or 1)

    @property
    def is_over_a_quarter(self) -> bool:
        """In a short file a little is already a quarter. So one fact may always go, and a few up to half."""
        is_a_few = self.facts <= FEW and self.share <= 0.5 and (self.words <= _FEW_WORDS or self.entries == 1)
        return self.share > WIPE_SHARE and self.facts > 1 and not is_a_few

    @property
    def is_wipe(self) -> bool:
        return (
            self.is_over_a_quarter
            or self.words > _MOST_WORDS
            or min(self.facts, self.entries) > _MOST_ENTRIES
        )


class Weighing:
    """The facts of a file's unexplained losses, less those that one entry still states.

    The file itself is searched first. That settles most edits, and other files are then never parsed.
    """

    def __init__(self, losses: FileLosses) -> None:
        self._losses, self._diff, self._file = losses, losses.diff, losses.file

    @property
    def loses_something(self) -> bool:
        """Whether a statement that held information has changed or gone."""
        return any(map(states_facts, self._losses.vanished))

    @cached_property
    def lost_facts(self) -> list[LostFact]:
        losses, lost = self._losses, self._lost_in_the_file
        if not lost or losses.is_emptied_memory:
            return lost
        information = self._information
        lost = information.not_rephrased(lost, losses.written.outside_notes, {})
        # A note tells of the same things in passing, so it must repeat a fact. Older notes never count.
        spans_commits = (
            losses.change.is_uncommitted and losses.old_side.commit_id != losses.new_side.commit_id
        )
        if lost and not spans_commits:
            lost = information.not_repeated(lost, losses.written.in_notes)
        return lost and information.not_repeated(lost, self._kept_elsewhere)

    @cached_property
    def extent(self) -> Extent:
        return self._extent_of(self.lost_facts)

    @cached_property
    def is_wipe(self) -> bool:
        if not self._losses.vanished or self._is_plainly_little():
            return False
        if self._losses.is_emptied:
            return bool(self.lost_facts) and not self._forgets_one_memory()
        # Each search for the facts is slower than the one before, and can only leave less.
        return (
            self._extent_of(self._information.facts_in(self._losses.vanished)).is_wipe
            and self._extent_of(self._lost_in_the_file).is_wipe
            and self.extent.is_wipe
            and not self._corrects_one_entry()
        )

    def _extent_of(self, lost: list[LostFact]) -> Extent:
        words, facts = sum(each.words for each in lost), sum(each.share for each in lost)
        entries = len({each.fact.statement for each in lost})
        return Extent(words, self._information.size if lost else 0, facts, entries)

    def is_gone(self, item: Statement) -> bool:
        """Return whether a statement was taken out, and no entry states most of it."""
        return item in self._gone

    def is_stated(self, text: str) -> bool:
        """Return whether an entry still has the words of some part of an old line."""
        terms = terms_in(text)
        return (
            self._written_here.hold(terms)
            or self._losses.written.outside_notes.hold(terms)
            or self._kept_elsewhere.hold(terms)
        )

    @cached_property
    def _gone(self) -> set[Statement]:
        lost = {each.fact.statement for each in self.lost_facts if each.share > 0.5}
        return {item for item in self._losses.gone if item in lost or (item.is_mutable and item.is_body)}

    @cached_property
    def _holders(self) -> list[Statement]:
        """The old statements that hold information."""
        before = self._diff.before
        logged = set(_bare_headings(before)) if self._file.role in NOTES else set()
        residue = self._file.profile.residue_lines(self._diff.old)
        return [
            item
            for item in before
            if (item in logged or states_facts(item)) and item.block.line not in residue
        ]

    @cached_property
    def _information(self) -> Information:
        return Information(self._holders)

    def _is_plainly_little(self) -> bool:
        """Return whether so few bytes went that no count of words could make a wipe of it. Most edits do."""
        went = [len(encode(item.words)) for item in self._losses.vanished]
        if sum(went) > _FEW_BYTES or len(went) > _MOST_ENTRIES:
            return False
        keys = {item.key for item in self._holders}
        return sum(went) < _FEW_BYTES_SHARE * sum(len(encode(words)) for _, words in keys)

    @cached_property
    def _lost_in_the_file(self) -> list[LostFact]:
        losses, entries = self._losses, self._diff
        went = losses.vanished if losses.is_emptied_memory else losses.not_moved(losses.vanished)
        if len(went) > FEW:  # fewer are small anyway, and the test is slow
            arrived = {item.words for item in entries.arrived}
            went = [item for item in went if not is_mended(item.block.text, arrived)]
        if not (lost := self._information.facts_in(went) if went else []):
            return []
        present = {line for item in entries.after for line in item.lines}
        lost = [each for each in lost if (each.fact.statement.form, each.fact.line) not in present]
        events = [each for each in lost if each.fact.statement in self._replaced_events]
        others = [each for each in lost if each.fact.statement not in self._replaced_events]
        lost = events + self._information.not_rephrased(others, self._written_here, entries.alike)
        return lost and self._information.not_repeated(lost, Entries(all_entries(entries.new)))

    @cached_property
    def _written_here(self) -> Entries:
        return Entries(new_entries(self._diff))

    @cached_property
    def _replaced_events(self) -> set[Statement]:
        """In a note, like lines with other numbers are other events, if many are or all."""
        if self._file.role not in NOTES:
            return set()
        replaced = {old for old, new in self._diff.successors.items() if lost_numbers(old, new.statement)}
        is_all = all(item in replaced for item in self._diff.before if item.is_body)
        return replaced if is_all or len(replaced) > FEW else set()

    @cached_property
    def _kept_elsewhere(self) -> Entries:
        change = self._losses.change
        return kept_entries(
            Layout(change.new, change.old_config), self._file._replace(path=self._losses.path)
        )

    def _forgets_one_memory(self) -> bool:
        """Return whether a short file went with its line in the index. Such agents keep one fact in each."""
        file, new = self._file, self._losses.new_side
        is_topic = file.role in ("linked", "topic") and not file.is_append_only
        if not (is_topic and file.profile.is_index) or new.file(file.path):
            return False
        is_listed = basename(file.path) in new.text(file.workspace.memory_path(new))
        deleted = [path for path in self._losses.step.paths if is_markdown(path) and not new.file(path)]
        body = [item for item in self._diff.before if item.is_body]
        is_short = entry_count(body) <= _ONE_MEMORY_ENTRIES and self.extent.words <= _ONE_MEMORY_WORDS
        return is_short and not is_listed and len(deleted) <= FEW

    def _corrects_one_entry(self) -> bool:
        """Return whether all that is lost is of one entry, and another on its subject has taken its place."""
        if self.extent.entries > 1 or self.extent.words > _MOST_WORDS:
            return False
        old = terms_in(self.lost_facts[0].fact.statement.words)
        new = (terms_in(item.words) for item in self._diff.arrived if item.form != "hidden")
        return any(len(terms) * 2 >= len(old) and coverage(old, terms) >= _SAME_SUBJECT for terms in new)


def states_facts(item: Statement) -> bool:
    """Return whether it is information: no heading, comment, front matter, status or template text."""
    is_ours = item.is_body and item.form != "hidden" and not item.is_mutable
    return is_ours and not is_blank(item) and not is_stock_text(item.words)


def _bare_headings(items: list[Statement]) -> Iterator[Statement]:
    """Yield the headings with nothing below them. In a note, such a heading is all that was logged."""
    for item, following in zip_longest(items, items[1:]):
        if item.block.level > 1 and (following is None or 0 < following.block.level <= item.block.level):
            yield item


def lost_numbers(old: Statement, new: Statement) -> set[str]:
    """Return the numbers that a like line lacks. In a log, it is then another event and no rewording."""
    return set(re.findall(r"\d+", old.words)) - set(re.findall(r"\d+", new.words))
