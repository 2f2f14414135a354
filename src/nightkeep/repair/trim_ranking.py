"""The entries of MEMORY.md that could go, those least worth loading first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from nightkeep.dream.rating import MUST_KEEP, Rating, rate_entries
from nightkeep.errors import LimitError
from nightkeep.lint.duplicates import exact_duplicates, needless_copies, reworded_duplicates
from nightkeep.lint.rule import Subject
from nightkeep.lint.rules import promoted_junk
from nightkeep.loss.statements import statements
from nightkeep.markdown.document import Document, Entry
from nightkeep.markdown.links import links_in
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.prose import word_count
from nightkeep.text.similarity import overlap
from nightkeep.text.strings import strip_comments
from nightkeep.text.words import terms_of
from nightkeep.workspace.markers import PROMOTION_MARKER
from nightkeep.workspace.note_names import day_of

Reason = Literal["expired", "superseded", "repeated", "promoted junk", "passing status", "low value"]
CLEAR_REASONS: tuple[Reason, ...] = get_args(Reason)[:4]

_LEAD_IN = (":", "：", "**")
_DAY = re.compile(r"(?<!^)(?<![\d(（-])(?:\d{4}-)?\d\d-\d\d")  # that it tells of, not one that dates it
_YEAR = re.compile(r"20\d\d")
_FIELD = re.compile(r"[^:： ]{1,16}[:：].{1,24}")
_MAX_ENTRIES = 20_000
_MOST_WORDS = 30
_SAME_MATTER = 0.3
_SAME_SENTENCE = 0.6
_RECENT_DAYS = 180
_PASSING = 0.15
_OWN_SHARE = 0.5  # of an entry's rank. The rest is its section's: a terse line among rules is one too


class Pick(NamedTuple):
    entries: tuple[Entry, ...]  # several, where one makes no sense without the others
    reason: Reason
    detail: str
    worth: float
    is_must_keep: bool = False  # then only a person may choose it


def rank_entries(memory: Subject, today: date) -> list[Pick]:
    """Return those with a clear reason to go, and then the others that are no must-keep, by their worth."""
    document = memory.document
    if len(document.entries) > _MAX_ENTRIES:
        raise LimitError(
            f"{memory.file.path} has over {_MAX_ENTRIES:,} entries, which is more than `trim` ranks",
            "Drop the copies with `nightkeep rewrite --tidy`, or cut it down with `rewrite --edit`.",
        )
    ratings = rate_entries(document, memory.file.workspace, memory.snapshot, today)
    rated = {rating.entry.line: rating for rating in ratings}
    clear: dict[int, Pick] = {}
    for pick in _clear_picks(memory, rated):
        clear.setdefault(pick.entries[0].line, pick)
    corrected = [rated[line] for line, pick in clear.items() if pick.reason == "superseded"]
    corrections = {rating.superseded_by.line for rating in corrected if rating.superseded_by}
    by_section = defaultdict(list)
    for rating in ratings:
        if rating.entry.line not in clear:
            by_section[rating.entry.headings].append(rating.worth)
    section_worth = {headings: fmean(worths) for headings, worths in by_section.items()}

    others = []
    for group in _groups(document):
        entries = tuple(entry for entry in group if entry.line not in clear)
        own = [rated[entry.line] for entry in entries if entry.line in rated]
        if not own or any(_must_stay(rating, today) or rating.entry.line in corrections for rating in own):
            continue
        worth = _OWN_SHARE * max(r.worth for r in own) + (1 - _OWN_SHARE) * section_worth[group[0].headings]
        if any(link.kind != "mention" for entry in entries for link in links_in(entry.text)):
            others.append(Pick(entries, "low value", "but it leads to another file", 1))
        elif worth < _PASSING:
            others.append(Pick(entries, "passing status", "it reads as news, not as a lasting fact", worth))
        else:
            others.append(Pick(entries, "low value", "it may last, but the rest matters more", worth))
    picks = [*clear.values(), *sorted(others, key=lambda pick: pick.worth)]
    picks.sort(key=lambda pick: pick.is_must_keep)
    return [pick for pick in picks if all(_may_move(memory, entry) for entry in pick.entries)]


def _may_move(memory: Subject, entry: Entry) -> bool:
    """Not a "Last updated" line, which is about the file, nor a secret, which would be committed anew."""
    is_fact = statements(memory.document, memory.settings, list(entry.blocks))
    return bool(is_fact) and not any(find_secrets(memory.document.source(entry.line, entry.end)))


def _clear_picks(memory: Subject, rated: dict[int, Rating]) -> Iterator[Pick]:
    document, settings = memory.document, memory.settings
    # Of a long entry or a list of steps, only a part would be over.
    simple = [r for r in rated.values() if _is_one_statement(r.entry) and not document.is_step(r.entry)]
    # Where the reason is a guess from a few words, an entry that is worth keeping is left to a person.
    for old in simple:
        if old.expired:
            is_doubtful = old.worth >= MUST_KEEP and not _YEAR.search(strip_comments(old.entry.text))
            yield Pick((old.entry,), "expired", old.expired, old.worth, is_doubtful)
    for old in simple:
        later = old.superseded_by
        if (
            later
            and not document.is_step(later)
            and (likeness := _likeness(old.entry, later)) >= _SAME_MATTER
        ):
            is_doubtful = old.worth >= MUST_KEEP and likeness < _SAME_SENTENCE
            yield Pick((old.entry,), "superseded", f"line {later.line} corrects it", old.worth, is_doubtful)
    needless = {entry.line for entry in needless_copies(document, settings)}
    for copy in exact_duplicates(document, settings):
        if (rating := rated.get(copy.entry.line)) and not document.is_step(copy.entry):
            may_matter = rating.is_must_keep and copy.entry.line not in needless
            yield Pick((copy.entry,), "repeated", f"line {copy.original.line} says the same", 0, may_matter)
    for copy in reworded_duplicates(document, settings):
        shorter, longer = sorted((copy.entry, copy.original), key=lambda entry: len(entry.text))
        if (rating := rated.get(shorter.line)) and not document.is_step(shorter):
            detail = f"line {longer.line} says as much"
            yield Pick((shorter,), "repeated", detail, rating.worth, rating.is_must_keep)
    for problem in promoted_junk.RULE.check(memory):
        if rating := rated.get(problem.line):
            yield Pick((rating.entry,), "promoted junk", problem.message, rating.worth, rating.is_must_keep)


def _must_stay(rating: Rating, today: date) -> bool:
    """Of an entry with no clear reason to go. A recent promotion is the operator's own verdict."""
    marker = PROMOTION_MARKER.search(rating.entry.text)
    noted = marker and (day_of(marker["source"].rpartition(":")[0]) or today)
    return rating.worth >= MUST_KEEP or bool(noted and (today - noted).days <= _RECENT_DAYS)


def _is_one_statement(entry: Entry) -> bool:
    words = strip_comments(entry.text)
    return len(entry.nodes) == 1 and word_count(words) <= _MOST_WORDS and not words.endswith(_LEAD_IN)


def _likeness(entry: Entry, later: Entry) -> float:
    """0 for a long entry that touches on many things, and for a field or a log line under another heading."""
    ours, theirs = (strip_comments(side.text) for side in (entry, later))
    is_log = entry.headings != later.headings and (_DAY.search(ours) or _FIELD.fullmatch(ours))
    return 0 if is_log or word_count(theirs) > 2 * _MOST_WORDS else overlap(terms_of(ours), terms_of(theirs))


def _groups(document: Document) -> Iterator[list[Entry]]:
    """Each entry by itself, but a lead-in with what it introduces, and numbered steps together."""
    group: list[Entry] = []
    for entry in document.entries:
        if entry.kind == "comment":
            continue
        if group and not _continues(document, group, entry):
            yield group
            group = []
        group.append(entry)
    if group:
        yield group


def _continues(document: Document, group: list[Entry], entry: Entry) -> bool:
    first, last = group[0], group[-1]
    if entry.headings != first.headings or document.is_divided(last.end, entry.line):
        return False
    if entry.kind != "text":  # code or a table, which the text above it explains
        return True
    is_lead_in = not first.blocks[0].depth and first.text.endswith(_LEAD_IN)
    return entry.blocks[0].opens_item and (is_lead_in or (document.is_step(last) and document.is_step(entry)))
