"""One file as tidying reads it. Each part is worked out on first use, so a sound file costs little."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property

from nightkeep.agents.stock_text import is_stock_text
from nightkeep.delta.diff import WIPE_SHARE
from nightkeep.delta.information import terms_in
from nightkeep.delta.statements import statements
from nightkeep.dream.light import rater_of
from nightkeep.dream.ranker import describe, durability_of, note_features
from nightkeep.dream.statements import Statement, Title, read_title, sections_of
from nightkeep.dream.tidy.ages import Ages
from nightkeep.dream.tidy.records import LEAD_IN, Record, records_in
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Entry
from nightkeep.review.evidence import MAX_BLOCK_CHARS, with_evidence
from nightkeep.review.proposal import Kind, Proposal, Source
from nightkeep.review.targets import one_line, tidy_proposal
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.prose import plain, word_count
from nightkeep.text.similarity import size_in_words
from nightkeep.text.strings import strip_comments
from nightkeep.workspace.discovery import Layout, MemoryFile

_MOST_WORDS = 30  # an entry of more words says several things, and they do not all end together


class Page:
    """A memory file on the day `today`."""

    def __init__(self, layout: Layout, file: MemoryFile, today: date) -> None:
        self.layout, self.file, self.today = layout, file, today
        self.settings = file.workspace.settings
        self.document = layout.snapshot.document_or_empty(file.path)
        self._rater = rater_of(layout.snapshot, file.workspace)
        self.cues = self._rater.cues
        self.ages = Ages(layout.snapshot.repo, file.path)
        self.claimed: set[int] = set()  # the lines that a proposal takes out or rests on
        self._going: set[int] = set()
        self._taken = 0.0  # the words that parts have taken of one night's share

    def propose(
        self,
        entries: Sequence[Entry],
        reason: str,
        why: str,
        *,
        kind: Kind = "retire",
        text: str = "",
        evidence: Iterable[Entry] = (),
    ) -> Iterator[Proposal]:
        """Yield the proposal and claim its lines, unless one of its entries is not free to go."""
        proof = [(self.document, entry.line, entry.end) for entry in evidence]
        if (
            not entries
            or not all(map(self.is_free, entries))
            or any(line in self._going for _, line, _ in proof)
        ):
            return
        root = self.file.workspace.root
        if proposal := tidy_proposal(kind, root, self.document, entries, reason, why, text):
            self._going.update(entry.line for entry in entries)
            self.claimed.update(entry.line for entry in entries)
            self.claimed.update(line for _, line, _ in proof)
            yield with_evidence(proposal, proof)

    def retire_in_parts(self, records: Iterable[Record], reason: str, why: str) -> Iterator[Proposal]:
        """Yield one proposal for those that are free to go, or several if no night may take so much."""
        part: list[Entry] = []
        for record in records:
            source = self.document.source(record[0].line, record[-1].end)
            if not all(map(self.is_free, record)) or any(find_secrets(source)):
                continue
            size = sum(map(_size_of, record))
            if self._taken + size > WIPE_SHARE * self._size:
                yield from self.propose(part, reason, why)
                part, self._taken = [], 0
            part += record
            self._taken += size
        yield from self.propose(part, reason, why)

    def is_free(self, entry: Entry) -> bool:
        """Return False for a template's text, a "Last updated" line, and what another proposal needs."""
        lines = [block.line for block in entry.blocks]
        is_own = any(line in self._words for line in lines) and not any(
            is_stock_text(self._words[line]) for line in lines if line in self._words
        )
        return is_own and entry.line not in self.claimed

    def text_of(self, entry: Entry) -> str:
        """Return what an entry says, on one line, without markup or a promotion's scores."""
        return plain(self.settings.profile.without_provenance(entry.text)[:MAX_BLOCK_CHARS])

    def first_line(self, entry: Entry) -> str:
        """Return the words by which an entry is found in older versions of the file."""
        return entry.text.partition("\n")[0].partition("<!--")[0].strip()

    def is_promoted_by_agent(self, entry: Entry) -> bool:
        text = strip_comments(entry.text).strip()
        return entry.blocks[0].opens_item and self.settings.profile.without_provenance(text) != text

    def titles_of(self, entry: Entry) -> list[Title]:
        """Return its headings, outermost first, without the title of the file."""
        above = (node.block for node in entry.nodes[0].ancestors if node.block.kind == "heading")
        return [read_title(one.text, self.cues) for one in above if one.level > 1 or one != self._title]

    def statements_of(self, entry: Entry) -> list[Statement]:
        """Return what it says as `dream` reads a note, the statements of its children included."""
        return [one for line in range(entry.line, entry.end + 1) for one in self._statements.get(line, ())]

    def worth(self, entry: Entry) -> float:
        """Return the durability of its best statement."""
        return max(self._worth[entry.line : entry.end + 1])

    @cached_property
    def records(self) -> list[Record]:
        """Without the headers of tables, which go with their last row."""
        found = records_in(self.document, self.cues)
        return list(filter(None, (tuple(one for one in each if one.kind != "header-row") for each in found)))

    @cached_property
    def simple(self) -> dict[Statement, Entry]:
        """The entries that are one short statement and a whole record. Only those can be over as a whole."""
        simple = {}
        for entry, *others in self.records:
            if others or entry.kind != "text" or entry.text.endswith(LEAD_IN):
                continue
            said = self.statements_of(entry)
            if len(said) == 1 and word_count(said[0].body) <= _MOST_WORDS:
                simple[said[0]] = entry
        return simple

    @cached_property
    def _size(self) -> float:
        return sum(map(_size_of, self.document.entries))

    @cached_property
    def _title(self) -> Block | None:
        return next((block for block in self.document.blocks if block.kind == "heading"), None)

    @cached_property
    def _words(self) -> dict[int, str]:
        return {one.block.line: one.words for one in statements(self.document)}

    @cached_property
    def _siblings(self) -> list[list[Statement]]:
        """The statements that stand side by side: under one heading, under one parent, or in a table."""
        groups = sections_of(self.document, self.today, self.cues)
        rows = defaultdict(list)
        for entry in self.document.entries:
            if entry.kind == "row":
                place, titles = Source(self.file.path, entry.line, entry.end), tuple(self.titles_of(entry))
                rows[entry.headings].append(
                    Statement(entry.text.strip("| "), self.cues, place, self.today, titles)
                )
        groups += rows.values()
        for group in groups:  # which grows meanwhile
            groups += [one.children() for one in group if one.items]
        return groups

    @cached_property
    def _statements(self) -> dict[int, list[Statement]]:
        by_line = defaultdict(list)
        for group in self._siblings:
            for one in group:
                by_line[one.place.line].append(one)
        return by_line

    @cached_property
    def _worth(self) -> list[float]:
        """That of the best statement on each line."""
        return list(self._rater.remembered("worth", self.document, None, self._rate_lines))

    def _rate_lines(self) -> list[float]:
        of_file, worth = note_features(self._siblings), [0.0] * (len(self.document.lines) + 1)
        for group in self._siblings:
            for one, features in describe(group, of_file).items():
                log_odds, _ = self._rater.model.rate(features)
                worth[one.place.line] = max(worth[one.place.line], durability_of(log_odds))
        return worth


def _size_of(entry: Entry) -> float:
    return size_in_words(terms_in(one_line(entry)))
