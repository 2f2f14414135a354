"""One file as tidying reads it. Each part is worked out on first use, so a sound file costs little.

A record is a run of entries that make no sense apart, and so leave a file together or not at all.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import cache, cached_property, lru_cache
from itertools import groupby, takewhile

from nightkeep.delta.diff import WIPE_SHARE
from nightkeep.delta.information import is_stock_text, terms_in
from nightkeep.delta.statements import statements
from nightkeep.dream.cues import Cues
from nightkeep.dream.light import rater_of
from nightkeep.dream.ranker import describe, durability_of, note_features
from nightkeep.dream.statements import Statement, Title, read_title, sections_of
from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.markdown.document import Block, Document, Entry
from nightkeep.review.evidence import MAX_BLOCK_CHARS, with_evidence
from nightkeep.review.proposal import Kind, Proposal, Source
from nightkeep.review.targets import tidy_proposal, wording_of
from nightkeep.secrets import find_secrets
from nightkeep.text.dates import NUMERIC_DATE, date_of, with_iso_dates
from nightkeep.text.prose import plain, word_count
from nightkeep.text.similarity import size_in_words
from nightkeep.text.strings import strip_comments
from nightkeep.workspace.discovery import Layout, MemoryFile

_MOST_WORDS = 30  # an entry of more words says several things, and they do not all end together
MUST_KEEP = 0.5  # under what `dream` asks for: somebody chose to keep these, and doubt should spare them
_LASTING_TITLES = frozenset(["personal_title", "lasting_title", "decision_title"])

Record = tuple[Entry, ...]

LEAD_IN = (":", "：", "**")
_FIELD = re.compile(r"[^\W\d][^:：\n]{0,30}(?:: |：)(.+)")
_DIGITS_OF_A_YEAR = re.compile(r"\d{4}")
_MOST_FIELD_WORDS = 12
_MOST_ITEM_WORDS = 4
_LEAST_FIELDS = 2 / 3
_START = 300  # characters, in which a date is looked for

_MOST_VERSIONS = 200  # a line that is older than these counts from the oldest of them
# A nightly backup commits the day that has just ended, so these hours around midnight belong to no day.
_EVENING, _SMALL_HOURS = timedelta(hours=2), timedelta(hours=5)


class Page:
    """A memory file on the day `today`."""

    def __init__(self, layout: Layout, file: MemoryFile, today: date) -> None:
        self.layout, self.file, self.today = layout, file, today
        self.settings = file.workspace.settings
        self.document = layout.snapshot.document_or_empty(file.path)
        self._rater = rater_of(layout.snapshot, file.workspace)
        self.cues = self._rater.cues
        self.ages = _Ages(layout.snapshot.repo, file.path)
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
        evidence: Sequence[Entry] = (),
    ) -> Iterator[Proposal]:
        """Yield the proposal and claim its lines, unless one of its entries is not free to go."""
        if not all(map(self.is_free, entries)) or any(entry.line in self._going for entry in evidence):
            return
        root = self.file.workspace.root
        if proposal := tidy_proposal(kind, root, self.document, entries, reason, why, text):
            self._going.update(entry.line for entry in entries)
            self.claimed.update(entry.line for entry in (*entries, *evidence))
            yield with_evidence(proposal, [(self.document, one.line, one.end) for one in evidence])

    def retire_in_parts(self, records: Iterable[Record], reason: str, why: str) -> Iterator[Proposal]:
        """Yield one proposal for those that are free to go, or several if no night may take so much."""
        part: list[Entry] = []
        for record in records:
            source = self.document.source(record[0].line, record[-1].end)
            if not all(map(self.is_free, record)) or any(find_secrets(source)):
                continue
            size = sum(map(_size_of, record))
            if self._taken + size > WIPE_SHARE * words_in(self.document):
                yield from self.propose(part, reason, why)
                part, self._taken = [], 0
            part += record
            self._taken += size
        yield from self.propose(part, reason, why)

    def is_free(self, entry: Entry) -> bool:
        """Return False for a template's text, a "Last updated" line, and what another proposal needs."""
        said = [self._words[block.line] for block in entry.blocks if block.line in self._words]
        return bool(said) and not any(map(is_stock_text, said)) and entry.line not in self.claimed

    def text_of(self, entry: Entry) -> str:
        """Return what an entry says, on one line, without markup or a promotion's scores."""
        return plain(self.settings.profile.without_provenance(entry.text)[:MAX_BLOCK_CHARS])

    def is_promoted_by_agent(self, entry: Entry) -> bool:
        text = strip_comments(entry.text).strip()
        return entry.blocks[0].opens_item and self.settings.profile.without_provenance(text) != text

    def titles_of(self, entry: Entry) -> list[Title]:
        """Return its headings, outermost first, without the title of the file."""
        above = (node.block for node in entry.nodes[0].ancestors if node.block.kind == "heading")
        return [read_title(one.text, self.cues) for one in above if one.level > 1 or one != self._title]

    def statements_of(self, entry: Entry) -> list[Statement]:
        """Return what it says as `dream` reads a note, the statements of its children included."""
        return [one for line in entry.span for one in self._statements.get(line, ())]

    def worth(self, entry: Entry) -> float:
        """Return the durability of its best statement."""
        return max(self._worth[entry.line : entry.end + 1])

    def says(self, entry: Entry, *kinds: str) -> bool:
        """Return whether the words of an entry, its labels included, have one of those cues."""
        return any(self.cues.read(one.own_text).has(*kinds) for one in self.statements_of(entry))

    def is_rule(self, entry: Entry) -> bool:
        """Return whether its own words, or its label, make it a rule, a lesson or a fact about a person."""
        return self.says(entry, "standing", "obligation", "preference", "personal") or any(
            one.label and one.label.kinds & _LASTING_TITLES for one in self.statements_of(entry)
        )

    def is_lasting(self, entry: Entry) -> bool:
        """Return whether it is a rule, or stands under a heading such as "Lessons". Those always stay."""
        return any(title.kinds & _LASTING_TITLES for title in self.titles_of(entry)) or self.is_rule(entry)

    def must_stay(self, entry: Entry) -> bool:
        return self.is_lasting(entry) or self.worth(entry) >= MUST_KEEP

    @cached_property
    def records(self) -> list[Record]:
        """Without the headers of tables, which go with their last row."""
        found = _records_in(self.document, self.cues)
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


@lru_cache(maxsize=8)
def words_in(document: Document) -> float:
    """Return how much information a file has."""
    return sum(map(_size_of, document.entries))


def _size_of(entry: Entry) -> float:
    return size_in_words(terms_in(wording_of(entry)))


def _records_in(document: Document, cues: Cues) -> Iterator[Record]:
    """Yield each entry alone, but together: a lead-in and what follows, steps, a table, a list of fields."""
    entries = (entry for entry in document.entries if entry.kind not in ("comment", "front-matter"))
    if document.delimiter_lines:  # there, the agent has drawn the bounds
        yield from ((entry,) for entry in entries)
        return
    for heading, group in groupby(entries, lambda entry: entry.nodes[0].parent):
        section = list(group)
        has_subject = heading and heading.block.level > 1 and not read_title(heading.block.text, cues).is_bare
        if has_subject and sum(map(_is_field, section)) >= _LEAST_FIELDS * len(section):
            yield tuple(section)
            continue
        record: list[Entry] = []
        for entry in section:
            if record and not _continues(document, record, entry):
                yield tuple(record)
                record = []
            record.append(entry)
        yield tuple(record)


def days_in(text: str) -> list[date]:
    """Return the whole dates near the start of a text. One in code or in a path is a name, and no date."""
    if not _DIGITS_OF_A_YEAR.search(text):
        return []
    words = re.sub(r"`[^`]*`", "", with_iso_dates(plain(text[:_START]), lambda _: True))
    return [day for found in NUMERIC_DATE().finditer(words) if (day := date_of(found))]


def opening_day(text: str) -> date | None:
    """Return the date that a text starts with, as the entries and headings of a log do."""
    words = with_iso_dates(plain(text[:_START]), lambda _: True).lstrip("[(（【 ")
    found = NUMERIC_DATE().match(words)
    return date_of(found) if found else None


def row_day(row: Entry) -> date | None:
    """Return the date that fills one of a table row's first two cells."""
    cells = [plain(cell) for cell in row.text.strip("| ").split("|")[:2]]
    return next(filter(None, (opening_day(cell) for cell in cells if len(cell.split()) <= 3)), None)


def _is_field(entry: Entry) -> bool:
    """Return whether it is a label with a short value, or only a few words that complete its heading."""
    text = plain(entry.text[:_START])
    if field := _FIELD.fullmatch(text):
        return word_count(field[1]) <= _MOST_FIELD_WORDS
    return entry.kind == "text" and word_count(text) <= _MOST_ITEM_WORDS and not text.endswith((".", "。"))


def _continues(document: Document, record: list[Entry], entry: Entry) -> bool:
    first, last = record[0], record[-1]
    if entry.kind == "row":
        return not row_day(entry)
    if entry.kind != "text":  # code or a table, which the text above it explains
        return True
    is_lead_in = not first.blocks[0].depth and first.text.endswith(LEAD_IN)
    is_listed = entry.blocks[0].opens_item or entry.blocks[0].quoted
    return is_listed and (is_lead_in or (document.is_step(last) and document.is_step(entry)))


class _Ages:
    """When a file's entries were written. Its history is read only as far back as a question needs."""

    def __init__(self, repo: Repo, path: str) -> None:
        self._repo, self._path = repo, path
        self._text = cache(self._text_in)

    def there_by(self, entry: Entry) -> date | None:
        """Return a day by which it had been written. It may be older."""
        time = _written_at(commit) if (commit := self._first_with(_first_line(entry))) else None
        return time.date() if time else None

    def written_on(self, entry: Entry, phrase: str) -> date | None:
        """Return the very day on which an entry, and a phrase in it, were written, if that is known.

        They were written between a commit and the one before it, so both must point to one day.
        """
        if not (commit := self._first_with(words := _first_line(entry))):
            return None
        parent = before(commit)
        start, end = _written_at(parent), _written_at(commit)
        if not (start and end) or self._is_taken_over(words, phrase, parent, commit):
            return None
        start = start.astimezone(end.tzinfo)
        if start.date() == end.date():
            return end.date()
        day = (start + _EVENING).date()
        return day if day == (end - _SMALL_HOURS).date() else None

    def _is_taken_over(self, words: str, phrase: str, parent: GitSnapshot, commit: GitSnapshot) -> bool:
        """Return whether they were only reworded in this commit, or copied from an older file."""
        if self._text(commit).count(phrase) <= self._text(parent).count(phrase):
            return True
        return self._repo.run("grep", "-qIF", "-e", words, parent.commit_id, "--").returncode != 1

    def _first_with(self, words: str) -> GitSnapshot | None:
        """Return the commit since which the file has had them."""
        holders = [None, *takewhile(lambda commit: words in self._text(commit), self._versions)]
        return holders[-1]

    @cached_property
    def _versions(self) -> list[GitSnapshot]:
        repo = self._repo
        names = commit_ids(repo, "HEAD", paths=[self._path], limit=_MOST_VERSIONS)
        return [GitSnapshot.at(repo, name) for name in names]

    def _text_in(self, commit: GitSnapshot) -> str:
        with suppress(NightkeepError):  # an old version may be too large to read
            return commit.text(self._path)
        return ""


def _written_at(snapshot: GitSnapshot) -> datetime | None:
    """Return the author's time, which a rebase keeps."""
    with suppress(ValueError, OverflowError, OSError):  # git stores whatever a broken clock says
        if commit := snapshot.commit:
            return datetime.fromtimestamp(
                commit.author.time, timezone(timedelta(minutes=commit.author.offset))
            )
    return None


def _first_line(entry: Entry) -> str:
    """Return the words by which an entry is found in older versions of the file."""
    return entry.text.partition("\n")[0].partition("<!--")[0].strip()
