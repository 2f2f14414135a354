"""Which facts a change takes out of memory, and whether they are so many that it is a wipe."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.agents.stock_text import is_stock_text
from nightkeep.delta.damage import is_aside
from nightkeep.delta.diff import WIPE_SHARE, diff
from nightkeep.delta.information import Entries, Information, LostFact, Terms, entries_of, terms_in
from nightkeep.delta.statements import FEW, Statement, bare_words, statements
from nightkeep.errors import LimitError
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import FREE_TO_GO, NOTES
from nightkeep.markdown.document import Document
from nightkeep.text.similarity import coverage
from nightkeep.workspace.discovery import Layout

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

MOST_WORDS = 250  # no small edit takes more, however large the file
MOST_FACTS = 40
_FEW_WORDS = 24
_SAME_SUBJECT = 0.2  # the share of an entry's words that its correction has


class Extent(NamedTuple):
    """How much of a file's information is gone. A fact that lost half of its words counts as half."""

    words: float
    all_words: float
    facts: float

    @property
    def share(self) -> float:
        return self.words / (self.all_words or 1)

    @property
    def is_over_a_quarter(self) -> bool:
        """In a short file a little is already a quarter. So one fact may always go, and a few up to half."""
        is_a_few = self.facts <= FEW and self.words <= _FEW_WORDS and self.share <= 0.5
        return self.share > WIPE_SHARE and self.facts > 1 and not is_a_few

    @property
    def is_wipe(self) -> bool:
        return self.is_over_a_quarter or self.words > MOST_WORDS or self.facts > MOST_FACTS


class Weighing:
    """The facts of a file's unexplained losses, less those that one entry still states.

    The file itself is searched first. That settles most edits, and other files are then never parsed.
    """

    def __init__(self, delta: FileDelta) -> None:
        self._delta = delta

    @property
    def loses_something(self) -> bool:
        return bool(self._lost_in_the_file and self.lost_facts)

    @cached_property
    def lost_facts(self) -> list[LostFact]:
        lost, delta = self._lost_in_the_file, self._delta
        for search in (self._not_written_elsewhere, self._not_kept_elsewhere):
            lost = search(lost) if lost and not delta.is_emptied_memory else lost
        return lost

    @cached_property
    def extent(self) -> Extent:
        return self.extent_of(self.lost_facts)

    @cached_property
    def is_wipe(self) -> bool:
        if not self._lost_in_the_file:
            return False
        if not any(item.is_body and item.key[0] != "hidden" for item in self._delta.diff.after):
            return bool(self.lost_facts)
        is_much = self.extent_of(self._lost_in_the_file).is_wipe and self.extent.is_wipe
        return is_much and not self._corrects_one_entry()

    def extent_of(self, lost: list[LostFact]) -> Extent:
        words, facts = sum(each.words for each in lost), sum(each.share for each in lost)
        return Extent(words, self._information.size if lost else 0, facts)

    def is_stated(self, text: str) -> bool:
        """Return whether an entry still has the words of some part of an old line."""
        terms = terms_in(text)
        places = (lambda: self._written_here, self._written_elsewhere, self._kept_elsewhere)
        return any(entries().hold(terms) for entries in places)

    @cached_property
    def _information(self) -> Information:
        before, is_note = self._delta.diff.before, self._delta.file.role in NOTES
        # In a note, a heading with nothing below it may be all that was logged.
        logged = (
            {
                item
                for item, following in zip(before, [*before[1:], None], strict=True)
                if is_note
                and item.block.level > 1
                and (following is None or 0 < following.block.level <= item.block.level)
            }
            if before
            else set()
        )
        return Information(item for item in before if item in logged or states_facts(item))

    @cached_property
    def _lost_in_the_file(self) -> list[LostFact]:
        delta, entries = self._delta, self._delta.diff
        missing, keys = set(entries.missing), {item.key for item in entries.after}
        went = [item for item, _, _ in delta.unexplained if item in missing and item.key not in keys]
        went = went if delta.is_emptied_memory else delta.not_moved(went)
        if not (lost := self._information.facts_in(went) if went else []):
            return []
        alike = {old: new.statement for old, new in entries.successors.items() if new.is_alike}
        present = {line for item in entries.after for line in item.lines}
        lost = [each for each in lost if (each.fact.statement.key[0], each.fact.line) not in present]
        lost = self._information.not_rephrased(lost, self._written_here, alike)
        return self._information.not_repeated(lost, Entries(_all_entries(entries.new))) if lost else []

    @cached_property
    def _written_here(self) -> Entries:
        entries = self._delta.diff
        return Entries(entries_of(entries.new, entries.after, _in_force(entries.arrived, entries.missing)))

    def _not_written_elsewhere(self, lost: list[LostFact]) -> list[LostFact]:
        return self._information.not_rephrased(lost, self._written_elsewhere(), {})

    def _not_kept_elsewhere(self, lost: list[LostFact]) -> list[LostFact]:
        return self._information.not_repeated(lost, self._kept_elsewhere())

    def _written_elsewhere(self) -> Entries:
        """Return the entries that the same change added to other memory."""
        delta, new = self._delta, self._delta.change.new
        return _written(delta.step.old, new, delta.receiving_paths)

    def _kept_elsewhere(self) -> Entries:
        """Return the entries of the archive, and of the files that this one links to. Notes never count."""
        delta, new = self._delta, self._delta.change.new
        layout = Layout(new, delta.change.old_config)
        paths = {
            delta.file.workspace.archive_path(new),
            *layout.links_from(delta.file._replace(path=delta.path)),
        }
        files = filter(None, map(layout.locate, sorted(paths - {delta.path})))
        return _kept(new, tuple(file.path for file in files if file.role not in (*NOTES, *FREE_TO_GO)))

    def _corrects_one_entry(self) -> bool:
        """Return whether all that is lost is of one entry, and another on its subject has taken its place."""
        items = {each.fact.statement for each in self.lost_facts}
        if len(items) > 1 or self.extent.words > MOST_WORDS:
            return False
        old = terms_in(items.pop().words)
        new = (terms_in(item.words) for item in self._delta.diff.arrived if item.key[0] != "hidden")
        return any(len(terms) * 2 >= len(old) and coverage(old, terms) >= _SAME_SUBJECT for terms in new)


def states_facts(item: Statement) -> bool:
    """Return whether it is information: no heading, comment, front matter, passing status or template text."""
    is_ours = item.is_body and item.key[0] != "hidden" and not item.is_mutable
    return is_ours and not is_blank(item) and not is_stock_text(item.words)


def is_blank(item: Statement) -> bool:
    """Return whether it is a template's place for a fact, as "(your notes)" and "Name: [name]" are."""
    value = item.words.removeprefix(item.label).lstrip(":： |")
    is_hint = is_aside(value) and not any(map(str.isdigit, value)) and len(terms_in(value)) <= 8
    return item.key[0] == "live" and (is_hint or (not value and item.block.opens_item))


def _in_force(arrived: list[Statement], missing: list[Statement]) -> Iterator[Statement]:
    """Yield the new statements, except a code block that holds lines which were entries."""
    was_live = {words for item in missing for form, words in item.lines if form == "live"}
    for item in arrived:
        if item.key[0] != "code" or was_live.isdisjoint(bare_words(words) for _, words in item.lines):
            yield item


def _all_entries(document: Document) -> Iterator[Terms]:
    items = statements(document)
    return entries_of(document, items, (item for item in items if item.key[0] != "code"))


# The files that one change lost ask the same question, and there may be hundreds of them.


@lru_cache(maxsize=4)
def _written(old: GitSnapshot, new: GitSnapshot, paths: frozenset[str]) -> Entries:
    entries: list[Terms] = []
    for path in sorted(paths):
        with suppress(LimitError):
            delta = diff(old.document_or_empty(path), new.document_or_empty(path))
            entries += entries_of(delta.new, delta.after, _in_force(delta.arrived, delta.missing))
    return Entries(entries)


@lru_cache(maxsize=4)
def _kept(snapshot: GitSnapshot, paths: tuple[str, ...]) -> Entries:
    entries: list[Terms] = []
    for path in paths:
        with suppress(LimitError):
            entries += _all_entries(snapshot.document_or_empty(path))
    return Entries(entries)
