"""The reader's findings as `replace`, `merge` and `retire` proposals, if the lines bear them out."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

from nightkeep.dream.grounding import ungrounded
from nightkeep.dream.night import Sleep
from nightkeep.dream.picks import MAX_CHARS
from nightkeep.dream.reader.ask_memory import UNTRUE, memory_pages
from nightkeep.dream.reader.calls import Replies
from nightkeep.dream.reader.pages import Page, pages_of
from nightkeep.dream.reader.passing import may_be_passing
from nightkeep.dream.reader.recombining import recombines
from nightkeep.dream.screening import INJECTION, OUTSIDE, days_of_notes, holds_secret, is_inert, noise_in
from nightkeep.dream.statements import Statement, read_title
from nightkeep.markdown.document import Entry
from nightkeep.review.evidence import with_evidence
from nightkeep.review.proposal import READER, Kind, Proposal, Source
from nightkeep.review.targets import entries_within, one_line, tidy_proposal
from nightkeep.secrets.scan import MASK
from nightkeep.text.prose import plain
from nightkeep.text.similarity import coverage
from nightkeep.text.strings import squash
from nightkeep.text.templates import without_list_marker
from nightkeep.text.words import names_in, terms_of, values_in
from nightkeep.workspace.discovery import Layout

_REPEATED_SHARE = 0.2  # of a repeat's terms, those that the copy which stays must have
_MERGED_SHARE = 0.5  # and of each merged entry's, those that the new one must keep
_BATCH_SHARE = 0.1  # of a file, in one `retire`. A whole diary might never fit a night's quarter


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


def found_faults(layout: Layout, sleep: Sleep, replies: Replies) -> list[Proposal]:
    """Return a proposal for each finding that still stands: untrue entries first, and then the shortest."""
    problems = [one for part in replies.said.get("parts", {}).values() for one in part["problems"]]
    if not problems or sleep.options.only == "new":
        return []
    faults = _Faults(layout, sleep, {path for one in problems for path, _ in one["evidence"]})
    found = [proposal for problem in problems for proposal in faults.proposals(problem)]
    return sorted(found, key=lambda one: (one.reason not in UNTRUE, fmean(map(len, one.old))))


class _Faults:
    def __init__(self, layout: Layout, sleep: Sleep, cited: set[str]) -> None:
        self._layout, self._sleep, self._cues = layout, sleep, sleep.rater.cues
        self._tidied = {page.path: page for page in memory_pages(layout, sleep)}
        days = days_of_notes(layout, sleep.workspace, sleep.day.min, sleep.day)
        days = {path: day for path, day in days.items() if path in cited}
        notes = pages_of(layout.snapshot, sleep.workspace, self._cues, days)
        self._pages = {page.path: page for page in notes} | self._tidied

    def proposals(self, problem: dict[str, Any]) -> Iterator[Proposal]:
        path, marks = problem["place"]
        if not (page := self._tidied.get(path)) or not (place := page.find(marks)):
            return
        entries = [
            one for one in entries_within(page.document, place.line, place.end) if _was_seen(page, one)
        ]
        evidence = [one for cited in problem["evidence"] if (one := self._evidence(cited, page, entries))]
        if not entries:
            return
        if problem["reason"] in UNTRUE:
            found = [self._correction(page, entries, evidence, problem)]
        elif problem["reason"] == "repeated":
            found = [self._repeat(page, entries, evidence, problem)]
        else:
            passing = [one for one in entries if may_be_passing(one, self._sleep.rater, page.note.day)]
            found = [self._proposal("retire", page, batch, [], problem) for batch in _batches(page, passing)]
        yield from filter(None, found)

    def _evidence(self, stored: list[Any], own: Page, entries: Sequence[Entry]) -> _Cited | None:
        path, marks = stored
        if not (page := self._pages.get(path)) or not (place := page.find(marks)):
            return None
        if page is own and any(entry.line <= place.line <= entry.end for entry in entries):
            return None
        cited = _Cited(page, place.line)
        titles = tuple(read_title(title, self._cues) for title in cited.titles)
        noise = noise_in(Statement(cited.text, self._cues, place, page.note.day, titles), {})
        return None if noise in (OUTSIDE, INJECTION) and path not in self._tidied else cited

    def _correction(
        self, page: Page, entries: list[Entry], evidence: list[_Cited], problem: dict[str, Any]
    ) -> Proposal | None:
        """Return the `replace`, or else a `retire`, if the evidence is at least about the same thing."""
        old, text = _text_of(entries), problem["text"]
        said = "\n".join(one.text for one in evidence)
        titles = (*entries[0].headings, *(title for one in evidence for title in one.titles))
        # Two entries of one file share a heading, whatever they are about.
        own = set(_Cited(page, entries[0].line).titles)
        subjects = (set(one.titles[-1:]) - (own if one.page is page else set()) for one in evidence)
        about = " ".join([said, *(title for titles in subjects for title in titles)])
        if not terms_of(" ".join([*entries[0].headings[-1:], old])) & terms_of(about):
            return None
        # Either it is the old entry with other values, or the evidence says it all.
        is_grounded = self._is_fit(text, page) and (
            recombines(text, [old], said.split("\n"), titles, self._cues)
            or not ungrounded(text, said, titles, page.document.text)
        )
        is_change = squash(plain(text)) != squash(old)
        replacement = (
            is_grounded and is_change and self._proposal("replace", page, entries, evidence, problem)
        )
        return replacement or self._proposal("retire", page, entries, evidence, problem)

    def _repeat(
        self, page: Page, entries: list[Entry], evidence: list[_Cited], problem: dict[str, Any]
    ) -> Proposal | None:
        """Return the `merge`, or else a `retire`. The copy that stays must be as sure to be read."""
        twins = [one for one in evidence if one.page is page or self._is_loaded(one.page)]
        staying = {
            (one.page, entry.line): entry
            for one in twins
            for entry in entries_within(one.page.document, one.line, one.line)
        }
        old, text = _text_of(entries), problem["text"]
        kept = "\n".join(
            [*(" ".join([*one.titles[-1:], one.text]) for one in twins), _text_of([*staying.values()])]
        )
        if coverage(terms_of(old), terms_of(kept)) < _REPEATED_SHARE:
            return None
        if not text:
            return self._proposal("retire", page, entries, twins, problem)
        both = [
            *entries,
            *(one for (other, _), one in staying.items() if other is page and _was_seen(page, one)),
        ]
        if len(both) > len(entries) and _are_apart(both) and self._is_merger(text, page, both):
            return self._proposal("merge", page, both, [], problem)
        # By giving a text, the reader said that this copy has something of its own.
        return self._proposal("retire", page, entries, twins, problem) if _keeps_details(kept, old) else None

    def _is_merger(self, text: str, page: Page, entries: list[Entry]) -> bool:
        old, titles = _text_of(entries), tuple(title for entry in entries for title in entry.headings)
        shares = (coverage(terms_of(_text_of([entry])), terms_of(text)) for entry in entries)
        return (
            self._is_fit(text, page)
            and min(shares) >= _MERGED_SHARE
            and _keeps_details(text, old)
            and recombines(text, old.split("\n"), (), titles, self._cues)
        )

    def _is_loaded(self, page: Page) -> bool:
        file = self._layout.locate(page.path)
        return bool(file and file.role in ("memory", "loaded"))

    def _is_fit(self, text: str, page: Page) -> bool:
        if not 0 < len(text) <= MAX_CHARS or MASK in text or not is_inert(text):
            return False
        statement = Statement(text, self._cues, Source(page.path, 0, 0), page.note.day)
        return statement.own_text != "" and not noise_in(statement, {}) and not holds_secret(statement)

    def _proposal(
        self, kind: Kind, page: Page, entries: list[Entry], evidence: list[_Cited], problem: dict[str, Any]
    ) -> Proposal | None:
        root, reason = self._sleep.workspace.root, problem["reason"]
        why = f"the reader says: {problem['why'] or reason}"
        text = "" if kind == "retire" else problem["text"]
        proposal = tidy_proposal(kind, root, page.document, entries, reason, why, text)
        lines = [(one.page.document, one.line, one.line) for one in evidence]
        return proposal and with_evidence(proposal._replace(proposed_by=READER), lines)


def _was_seen(page: Page, entry: Entry) -> bool:
    """Return whether the reader was shown all of an entry."""
    numbers = range(entry.line, entry.end + 1)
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


def _are_apart(entries: Sequence[Entry]) -> bool:
    numbers = [number for entry in entries for number in range(entry.line, entry.end + 1)]
    return len(numbers) == len(set(numbers))


def _text_of(entries: Sequence[Entry]) -> str:
    return "\n".join(plain(one_line(entry)) for entry in entries)


def _keeps_details(new: str, old: str) -> bool:
    """Return whether `new` has each name and number of `old`."""
    names = (name for line in old.split("\n") for name in names_in(line) if not name[0].isdigit())
    has_values = dict(values_in(old)).keys() <= dict(values_in(new)).keys()
    return has_values and all(name.lower() in new.lower() for name in names)
