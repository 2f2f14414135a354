"""What each entry of MEMORY.md is worth, by the model and the tests that a note's statements get."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from nightkeep.dream.cues import Cues, load_cues
from nightkeep.dream.expiry import end_of
from nightkeep.dream.features import Group, describe, note_features
from nightkeep.dream.model import durability_of, shipped_model
from nightkeep.dream.statements import NoteStatement, children_of, sections_of
from nightkeep.dream.withdrawal import reports_change, withdraws
from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.markdown.document import Document, Entry
from nightkeep.review.evidence import MAX_BLOCK_CHARS
from nightkeep.text.prose import plain, sentences, word_count
from nightkeep.text.similarity import coverage
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Workspace

MUST_KEEP = 0.5  # under what `dream` asks for: somebody chose to keep these, and doubt should spare them
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_RULE_KINDS = frozenset({"standing", "obligation", "preference", "instruction"})
_LONGEST_PERIOD_DAYS = 31  # after this long, "this month" and "until Friday" are over
_ONE_FACT_WORDS = 40  # an entry of more words says several things, and they do not all end together


class Rating(NamedTuple):
    entry: Entry
    worth: float  # 0 to 1
    is_must_keep: bool
    expired: str | None = None  # why, if its time is over
    superseded_by: Entry | None = None


def rate_entries(memory: Document, workspace: Workspace, snapshot: Snapshot, today: date) -> list[Rating]:
    """Return a rating for each text entry, in the file's order. What is over is no must-keep."""
    cues, profile = load_cues(snapshot, workspace.settings.dream.cues), workspace.settings.profile
    by_line: dict[int, float] = defaultdict(float)
    sections = sections_of(memory, cues)
    of_file = note_features(sections, (), cues)
    for section in sections:
        for statement, worth in _rated(section, of_file, cues):
            for line in range(statement.passage.line, statement.passage.last_line + 1):
                by_line[line] = max(by_line[line], worth)
    entries = [entry for entry in memory.entries if entry.kind == "text"]
    texts = [plain(profile.without_provenance(entry.text[:MAX_BLOCK_CHARS])) for entry in entries]
    settled = _settled_text(memory, snapshot, today)
    ratings = []
    for entry, text, successor in zip(entries, texts, _successors(texts, cues), strict=True):
        worth = max(by_line[line] for line in range(entry.line, entry.end + 1))
        is_new = memory.lines[entry.line - 1].strip() not in settled
        expired = _expiry(entry, text, today, cues, is_new=is_new)
        later = entries[successor] if successor else None
        ratings.append(Rating(entry, worth, worth >= MUST_KEEP and not (expired or later), expired, later))
    return ratings


def _rated(
    statements: list[NoteStatement], of_file: Group, cues: Cues
) -> Iterator[tuple[NoteStatement, float]]:
    for statement, features in zip(statements, describe(statements, of_file, cues), strict=True):
        yield statement, durability_of(shipped_model().log_odds(features))
        yield from _rated(children_of(statement, cues), of_file, cues)


def _successors(texts: list[str], cues: Cues) -> list[int | None]:
    """For each text, the first later one that withdraws it. They must share a rare term."""
    successors: list[int | None] = [None] * len(texts)
    holders: dict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(texts):
        terms, is_change = terms_of(text), reports_change(text, cues)
        rarest = sorted(filter(None, map(holders.get, sorted(terms))), key=len)[:3]
        for earlier in {number for numbers in rarest for number in numbers[-10:]}:
            is_possible = is_change or coverage(terms, terms_of(texts[earlier])) >= 0.45
            if is_possible and not successors[earlier] and withdraws(text, texts[earlier], cues):
                successors[earlier] = index
        for term in terms if word_count(text) <= _ONE_FACT_WORDS else ():
            holders[term].append(index)
    return successors


def _expiry(entry: Entry, text: str, today: date, cues: Cues, *, is_new: bool) -> str | None:
    first = sentences(text)[0] if text and word_count(text) <= _ONE_FACT_WORDS else ""
    end = end_of(_ASIDE.sub("", first), None, cues)
    if end is None or not (end.is_bound or cues.kinds_in(first) & _RULE_KINDS):
        return None  # outside a rule, "today" is mostly a mention
    if end.day:
        return f"it held only until {end.day}" if end.day < today else None
    written = _written(entry)
    if (today - written).days <= _LONGEST_PERIOD_DAYS if written else is_new:
        return None
    return f'it held only for a while ("{end.words}")'


def _settled_text(memory: Document, snapshot: Snapshot, today: date) -> str:
    """The file as it was a month ago, or as first committed: nothing shows that these entries are recent."""
    version = None
    for version in (
        versions_of(snapshot.repo, memory.path, "HEAD") if GitSnapshot.head(snapshot.repo).commit else ()
    ):
        if (
            version.commit
            and (today - date.fromtimestamp(version.commit.commit_time)).days > _LONGEST_PERIOD_DAYS
        ):
            break
    return (version.document_or_empty(memory.path) if version else memory).text


def _written(entry: Entry) -> date | None:
    """By the note that its marker names, or else by the date in its heading."""
    with suppress(ValueError):
        for place in (entry.text.partition("<!--")[2], *reversed(entry.headings)):
            if found := _DATE.search(place):
                return date.fromisoformat(found[0])
    return None
