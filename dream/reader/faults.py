"""The reader's findings as `replace`, `merge` and `retire` proposals, if the lines bear them out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.endings import end_of
from nightkeep.dream.grounding import ungrounded
from nightkeep.dream.night import Sleep
from nightkeep.dream.propose import MAX_CHARS
from nightkeep.dream.reader import Replies
from nightkeep.dream.reader.ask_memory import UNTRUE
from nightkeep.dream.reader.prompt import Page, Stored, memory_pages, pages_of
from nightkeep.dream.screening import INJECTION, OUTSIDE, holds_secret, is_inert, noise_in
from nightkeep.dream.statements import LASTING, statement_of
from nightkeep.dream.tidy import TIDIED
from nightkeep.markdown.document import Entry
from nightkeep.review.evidence import with_evidence
from nightkeep.review.proposal import READER, Kind, Proposal, Source
from nightkeep.review.targets import entries_within, tidy_proposal, wording_of
from nightkeep.secrets import MASK
from nightkeep.text.dates import NUMERIC_DATE, has_year
from nightkeep.text.prose import plain, without_list_marker
from nightkeep.text.similarity import coverage, exchanged_words
from nightkeep.text.strings import squash
from nightkeep.text.words import NEGATIONS, names_in, terms_of, tokens, values_in, wording

_REPEATED_SHARE = 0.2  # of a repeat's terms, those that the copy which stays must have
_MERGED_SHARE = 0.5  # and of each merged entry's, those that the new one must keep
_BATCH_SHARE = 0.1  # of a file, in one `retire`. A whole diary might never fit a night's quarter

_PASSING_KINDS = ("event", "work", "passing", "period", "temporary")
_STANDING_KINDS = ("standing", "preference", "personal", "obligation")

_LIMITS = ("condition", "consent", "scope", "until", "before", "since", "ceasing")


class _Cited(NamedTuple):
    page: Page
    line: int

    @property
    def text(self) -> str:
        return plain(without_list_marker(self.page.lines[self.line]).lstrip("# "))

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(
            plain(self.page.lines.get(line, "").lstrip("#- ")) for line in self.page.above(self.line)
        )


def found_faults(sleep: Sleep, replies: Replies) -> list[Proposal]:
    """Return a proposal for each finding that still stands: untrue entries first, and then the shortest."""
    problems = [one for part in replies.said.get("parts", {}).values() for one in part["problems"]]
    if not problems or sleep.options.only == "new":
        return []
    cited = {path for problem in problems for path, _ in problem["evidence"]}
    days = {path: day for path, day in sleep.notes_since().items() if path in cited}
    tidied = {page.path: page for page in memory_pages(sleep)}
    pages = {page.path: page for page in pages_of(sleep, days)} | tidied
    found: list[Proposal] = []
    for problem in problems:
        path, marks = problem["place"]
        if (page := tidied.get(path)) and (place := page.find(marks)):
            found += _Finding(sleep, page, place, problem).proposals(pages)
    return sorted(found, key=lambda one: (one.reason not in UNTRUE, fmean(map(len, one.old))))


class _Finding:
    """One problem that the reader saw at a place in a page."""

    def __init__(self, sleep: Sleep, page: Page, place: Source, problem: Stored) -> None:
        self._sleep, self._page, self._problem, self._text = sleep, page, problem, problem["text"]
        entries = entries_within(page.document, place.line, place.end)
        # Markdown joins a line to the item above it. A finding about that line is not about the item.
        self._entries = [entry for entry in entries if entry.line >= place.line and _was_seen(page, entry)]

    def proposals(self, pages: dict[str, Page]) -> Iterable[Proposal]:
        if not self._entries:
            return ()
        if self._problem["reason"] in UNTRUE:
            found = [self._correction(list(self._evidence(pages)))]
        elif self._problem["reason"] == "repeated":
            found = [self._repeat(self._evidence(pages))]
        else:
            passing = [entry for entry in self._entries if _may_be_passing(entry, self._sleep)]
            found = [self._proposal("retire", batch) for batch in _batches(self._page, passing)]
        return filter(None, found)

    def _evidence(self, pages: dict[str, Page]) -> Iterator[_Cited]:
        for path, marks in self._problem["evidence"]:
            if not (page := pages.get(path)) or not (place := page.find(marks)):
                continue
            cited = _Cited(page, place.line)
            is_own = page is self._page and any(one.line <= place.line <= one.end for one in self._entries)
            noise = noise_in(statement_of(cited.text, self._sleep.cues, page.day, cited.titles), {})
            if not is_own and (page.role in TIDIED or noise not in (OUTSIDE, INJECTION)):
                yield cited

    def _correction(self, evidence: list[_Cited]) -> Proposal | None:
        """Return the `replace`, or else a `retire`, if the evidence is at least about the same thing."""
        page, entries, text = self._page, self._entries, self._text
        old, said = _text_of(entries), "\n".join(one.text for one in evidence)
        titles = (*entries[0].headings, *(title for one in evidence for title in one.titles))
        # Two entries of one file share a heading, whatever they are about.
        own = _Cited(page, entries[0].line).titles
        subjects = (
            title for one in evidence for title in one.titles[-1:] if one.page is not page or title not in own
        )
        if not terms_of(" ".join([*entries[0].headings[-1:], old])) & terms_of(" ".join([said, *subjects])):
            return None
        # Either it is the old entry with other values, or the evidence says it all.
        is_grounded = self._is_fit() and (
            _recombines(text, [old], said.split("\n"), titles, self._sleep.cues)
            or not ungrounded(text, said, titles, page.document.text)
        )
        is_change = squash(plain(text)) != squash(old)
        replacement = is_grounded and is_change and self._proposal("replace", entries, evidence)
        return replacement or self._proposal("retire", entries, evidence)

    def _repeat(self, evidence: Iterable[_Cited]) -> Proposal | None:
        """Return the `merge`, or else a `retire`. The copy that stays must be as sure to be read."""
        page, entries = self._page, self._entries
        twins = [one for one in evidence if one.page is page or one.page.role in ("memory", "loaded")]
        staying = {
            (one.page, entry.line): entry
            for one in twins
            for entry in entries_within(one.page.document, one.line, one.line)
        }
        old = _text_of(entries)
        kept = "\n".join(
            [*(" ".join([*one.titles[-1:], one.text]) for one in twins), _text_of(staying.values())]
        )
        if coverage(terms_of(old), terms_of(kept)) < _REPEATED_SHARE:
            return None
        beside = [one for (other, _), one in staying.items() if other is page and _was_seen(page, one)]
        if beside and self._is_merger(entries + beside):
            return self._proposal("merge", entries + beside)
        # By giving a text, the reader said that this copy has something of its own.
        return (
            self._proposal("retire", entries, twins) if not self._text or _keeps_details(kept, old) else None
        )

    def _is_merger(self, entries: list[Entry]) -> bool:
        text, old = self._text, _text_of(entries)
        titles = [title for entry in entries for title in entry.headings]
        lines = [number for entry in entries for number in entry.span]
        return (
            self._is_fit()
            and len(lines) == len(set(lines))
            and all(coverage(terms_of(each), terms_of(text)) >= _MERGED_SHARE for each in old.split("\n"))
            and _keeps_details(text, old)
            and _recombines(text, old.split("\n"), (), titles, self._sleep.cues)
        )

    def _is_fit(self) -> bool:
        """Return whether the reader's text may stand in memory."""
        if not 0 < len(self._text) <= MAX_CHARS or MASK in self._text or not is_inert(self._text):
            return False
        statement = statement_of(self._text, self._sleep.cues, self._sleep.day)
        return statement.own_text != "" and not noise_in(statement, {}) and not holds_secret(statement)

    def _proposal(self, kind: Kind, entries: list[Entry], evidence: Iterable[_Cited] = ()) -> Proposal | None:
        root, reason = self._sleep.workspace.root, self._problem["reason"]
        why = f"the reader says: {self._problem['why'] or reason}"
        text = "" if kind == "retire" else self._text
        proposal = tidy_proposal(kind, root, self._page.document, entries, reason, why, text)
        lines = [(one.page.document, one.line, one.line) for one in evidence]
        return proposal and with_evidence(proposal._replace(proposed_by=READER), lines)


def _was_seen(page: Page, entry: Entry) -> bool:
    """Return whether the reader was shown all of an entry."""
    numbers = entry.span
    worded = (number for number in numbers if any(map(str.isalnum, plain(page.document.lines[number - 1]))))
    return all(map(page.shown, worded))


def _batches(page: Page, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Yield the entries of each section together, and those of a large one in several runs."""
    most = len(page.document.text) * _BATCH_SHARE
    for _, section in groupby(entries, key=lambda entry: entry.headings):
        batch: list[Entry] = []
        for entry in section:
            if batch and sum(len(one.text) for one in (*batch, entry)) > most:
                yield batch
                batch = []
            batch.append(entry)
        yield batch


def _text_of(entries: Iterable[Entry]) -> str:
    return "\n".join(plain(wording_of(entry)) for entry in entries)


def _keeps_details(new: str, old: str) -> bool:
    """Return whether `new` has each name and number of `old`."""
    names = (name for line in old.split("\n") for name in names_in(line) if not name[0].isdigit())
    has_values = dict(values_in(old)).keys() <= dict(values_in(new)).keys()
    return has_values and all(name.lower() in new.lower() for name in names)


def _may_be_passing(entry: Entry, sleep: Sleep) -> bool:
    """Return whether it shows some sign of a time or an event, and does not read as a plain rule.

    This is a second opinion on what a reader calls a log or expired, since no other line can prove that.
    """
    cues, text = sleep.cues, wording_of(entry)
    above = [node.block.text for node in entry.nodes[0].ancestors]
    statement = statement_of(text, cues, sleep.day, above)
    reading = cues.read(statement.body)
    if end_of(statement.body, None, cues):
        return True
    if reading.has(*_STANDING_KINDS) and not reading.has("event"):
        return False
    if reading.has("event") or (_is_dated(text) and statement.mood != "personal"):
        return True
    if statement.mood in LASTING and not any(map(_is_dated, above)):
        return False
    return (
        reading.has(*_PASSING_KINDS)
        or any(map(_is_dated, above))
        or any(title.mood in ("log", "passing") for title in statement.titles_and_label)
    )


def _is_dated(text: str) -> bool:
    return bool(has_year(text) or NUMERIC_DATE().search(text))


def _recombines(
    text: str, kept: Sequence[str], evidence: Sequence[str], titles: Sequence[str], cues: Cues
) -> bool:
    """Return whether `text` is made of these lines. No negation or condition of the `kept` may go.

    A new fact must follow one source. A correction or a merge puts words of several lines together, so each
    word is traced to some line, and each number, negation and condition to the words beside it there.
    """
    lines = [*kept, *evidence]
    known = frozenset().union(*map(_words, [*lines, *titles]))
    values = {value for line in lines for value, _ in values_in(line)}
    bonds = set().union(*(_bonds(line, cues) for line in lines))
    limits = {bond for line in kept for bond in _bonds(line, cues) if not bond[0][0].isdigit()}
    return (
        _words(text) <= known
        and values.issuperset(value for value, _ in values_in(text))
        and limits <= _bonds(text, cues) <= bonds
        and not any(exchanged_words(wording(text), wording(line)) for line in lines)
    )


def _words(text: str) -> frozenset[str]:
    """Return its stems, without the pairs of Chinese characters that a new order makes."""
    return terms_of(text).intersection(wording(text).words)


def _bonds(text: str, cues: Cues) -> set[tuple[str, str]]:
    """Return each number with its unit, and each negation or condition with the word that it bears on."""
    found = set()
    for clause in re.split(r"[,;:.!?](?:\s|$)|[，；：。！？、()（）|]", text):
        words = tokens(clause)
        for index, (word, following) in enumerate(pairwise([*words, ""])):
            if word[0].isdigit() and terms_of(following):
                found.add((word, min(terms_of(following))))
            elif word in NEGATIONS or cues.read(word).has(*_LIMITS):
                borne = wording(" ".join(words[index + 1 :])).words[:1]
                found.add(("not" if word in NEGATIONS else word, "".join(borne)))
    return found
