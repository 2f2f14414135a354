"""The entries of MEMORY.md that could go, those least worth loading first.

They are rated by the model and the tests that `dream` uses for a note's statements.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from datetime import date
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from nightkeep.delta.statements import statements
from nightkeep.dream.cues import load_cues
from nightkeep.dream.expiry import end_of
from nightkeep.dream.ranker import describe, durability_of, note_features, shipped_model
from nightkeep.dream.statements import FeatureGroup, Statement, sections_of
from nightkeep.dream.withdrawal import LaterStatements, corrects, reports_change
from nightkeep.errors import LimitError
from nightkeep.git.history import versions_of
from nightkeep.lint.notes import MIN_REPEATS
from nightkeep.lint.rule import Subject
from nightkeep.lint.rules import promoted_junk
from nightkeep.lint.rules.duplicate_entry import duplicates
from nightkeep.markdown.document import Document, Entry
from nightkeep.markdown.inline import links_in
from nightkeep.markdown.promotions import PROMOTION_MARKER
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.dates import ISO_DATE, day_of, has_year
from nightkeep.text.prose import sentences, word_count
from nightkeep.text.similarity import overlap
from nightkeep.text.templates import find_templates
from nightkeep.text.words import terms_of

Reason = Literal["expired", "superseded", "repeated", "promoted junk", "passing status", "low value"]
CLEAR_REASONS: tuple[Reason, ...] = get_args(Reason)[:4]

_MUST_KEEP = 0.5  # under what `dream` asks for: somebody chose to keep these, and doubt should spare them
_PASSING = 0.15
_LEAD_IN = (":", "：", "**")
_MAX_ENTRIES = 20_000
_MOST_WORDS = 30  # an entry of more words says several things, and they do not all end together
_SAME_MATTER = 0.3
_RECENT_DAYS = 180
_LONGEST_PERIOD_DAYS = 31  # after this long, "this month" and "until Friday" are over


class Pick(NamedTuple):
    entries: tuple[Entry, ...]  # several, where one makes no sense without the others
    reason: Reason
    detail: str
    needs_a_person: bool = False  # `--yes` does not take it


def rank_entries(memory: Subject, today: date) -> list[Pick]:
    """Return those with a clear reason to go, and then the others that are no must-keep, by their worth."""
    document = memory.document
    if len(document.entries) > _MAX_ENTRIES:
        raise LimitError(
            f"{memory.file.path} has over {_MAX_ENTRIES:,} entries, which is more than `trim` ranks",
            "Drop the copies with `nightkeep rewrite --tidy`, or cut it down with `rewrite --edit`.",
        )
    ranking = _Ranking(memory, today)
    clear: dict[int, Pick] = {}
    for pick in (*ranking.expired(), *ranking.superseded(), *ranking.repeated_or_junk()):
        clear.setdefault(pick.entries[0].line, pick)
    picks = sorted([*clear.values(), *ranking.by_worth(clear)], key=lambda pick: pick.needs_a_person)
    return [pick for pick in picks if all(_may_move(memory, entry) for entry in pick.entries)]


def _may_move(memory: Subject, entry: Entry) -> bool:
    """Return False for a "Last updated" line, and for a secret, which would be committed anew."""
    is_fact = statements(memory.document, memory.settings.mutable_sections, list(entry.blocks))
    return bool(is_fact) and not any(find_secrets(memory.document.source(entry.line, entry.end)))


class _Ranking:
    """The text entries of one file, and the worth of each. Both are by the entry's first line."""

    def __init__(self, memory: Subject, today: date) -> None:
        self._memory, self._today, document = memory, today, memory.document
        cues = load_cues(memory.snapshot, memory.settings.dream.cues)
        self._entries = {entry.line: entry for entry in document.entries if entry.kind == "text"}
        entry_at = {
            line: entry for entry in self._entries.values() for line in range(entry.line, entry.end + 1)
        }
        self._worth: dict[int, float] = dict.fromkeys(self._entries, 0)
        # Only an entry of one short statement can be over as a whole.
        self._simple: dict[Statement, Entry] = {}
        sections = sections_of(document, today, cues)
        of_file = note_features(sections)
        for section in sections:
            for said in _rated(section, of_file):
                for entry in filter(None, map(entry_at.get, range(said.place.line, said.source.end + 1))):
                    self._worth[entry.line] = max(self._worth[entry.line], durability_of(said.log_odds))
                    is_whole = (said.source.line, said.source.end) == (
                        entry.line,
                        entry.end,
                    ) and not said.items
                    is_short = word_count(said.body) <= _MOST_WORDS and not entry.text.endswith(_LEAD_IN)
                    if is_whole and is_short and not document.is_step(entry):
                        self._simple[said] = entry
        self._corrections: set[int] = set()

    def expired(self) -> Iterator[Pick]:
        settled = _settled_text(self._memory, self._today)
        for said, entry in self._simple.items():
            first = re.sub(r"[(（][^()（）]*[)）]", "", "".join(sentences(said.body)[:1]))
            end = end_of(first, None, said.cues)
            # Outside a rule, "today" is mostly a mention.
            is_rule = said.cues.read(first).has("standing", "obligation", "preference", "instruction")
            if end is None or not (end.is_bound or is_rule):
                continue
            if end.day:
                is_over, detail = end.day < self._today, f"it held only until {end.day}"
            else:
                written, detail = _written(entry), f'it held only for a while ("{end.words}")'
                is_settled = self._memory.document.lines[entry.line - 1].strip() in settled
                is_over = (self._today - written).days > _LONGEST_PERIOD_DAYS if written else is_settled
            if is_over:
                yield Pick((entry,), "expired", detail, self._is_must_keep(entry) and not has_year(said.body))

    def superseded(self) -> Iterator[Pick]:
        """Only the same sentence in the same section, with a word such as "now", is certain to correct."""
        later_entries = LaterStatements(self._simple)
        # Many lines that differ only in their numbers are a log, which goes by its worth.
        series = find_templates([said.raw for said in self._simple], MIN_REPEATS)
        logged = {index for indexes in series.values() for index in indexes}
        for index, (old, entry) in enumerate(self._simple.items()):
            for new in () if index in logged else later_entries.superseding(old, old):
                is_beside, is_announced = new.titles == old.titles, reports_change(new)
                # A heading such as "Updates" names no subject, so a change under it may be about any.
                is_update = is_announced and all(title.is_bare for title in new.titles[-1:])
                if (is_beside or is_update) and overlap(
                    terms_of(old.claim), terms_of(new.claim)
                ) >= _SAME_MATTER:
                    is_certain = is_beside and is_announced and corrects(new, old.claim)
                    self._corrections.add(new.place.line)
                    yield Pick((entry,), "superseded", f"line {new.place.line} corrects it", not is_certain)
                    break

    def repeated_or_junk(self) -> Iterator[Pick]:
        document = self._memory.document
        for copy in duplicates(document, self._memory.settings, reworded=True):
            if (copy.is_beside or copy.is_needless) and not document.is_step(copy.entry):
                detail = f"line {copy.original.line} says {'as much' if copy.is_reworded else 'the same'}"
                yield Pick(
                    (copy.entry,), "repeated", detail, self._is_must_keep(copy.entry) and not copy.is_needless
                )
        for problem in promoted_junk.RULE.check(self._memory):
            if entry := self._entries.get(problem.line):
                yield Pick((entry,), "promoted junk", problem.message, self._is_must_keep(entry))

    def by_worth(self, clear: Container[int]) -> list[Pick]:
        """Return the entries that have no clear reason to go, and need not stay, the least worth first."""
        rest = {line: worth for line, worth in self._worth.items() if line not in clear}
        by_section = defaultdict(list)
        for line, worth in rest.items():
            by_section[self._entries[line].headings].append(worth)
        section_worth = {headings: fmean(worths) for headings, worths in by_section.items()}
        picks = {}
        for group in _groups(self._memory.document):
            entries = tuple(entry for entry in group if entry.line not in clear)
            own = [entry for entry in entries if entry.line in rest]
            if not own or any(map(self._must_stay, own)):
                continue
            # Half of its rank is its section's: a terse line among rules is a rule too.
            worth = (max(rest[entry.line] for entry in own) + section_worth[group[0].headings]) / 2
            if any(link.kind != "mention" for entry in entries for link in links_in(entry.text)):
                picks[Pick(entries, "low value", "but it leads to another file")] = 1.0
            elif worth < _PASSING:
                picks[Pick(entries, "passing status", "it reads as news, not as a lasting fact")] = worth
            else:
                picks[Pick(entries, "low value", "it may last, but the rest matters more")] = worth
        return sorted(picks, key=picks.__getitem__)

    def _is_must_keep(self, entry: Entry) -> bool:
        return self._worth[entry.line] >= _MUST_KEEP

    def _must_stay(self, entry: Entry) -> bool:
        """A must-keep stays, and so does a correction, and a promotion that the operator chose recently."""
        is_promoted = PROMOTION_MARKER.search(entry.text)
        is_recent = is_promoted and (self._today - (_written(entry) or self._today)).days <= _RECENT_DAYS
        return bool(is_recent) or self._is_must_keep(entry) or entry.line in self._corrections


def _rated(siblings: list[Statement], of_file: FeatureGroup) -> Iterator[Statement]:
    """Yield each statement and then its children, with their log-odds."""
    for statement, features in describe(siblings, of_file).items():
        statement.log_odds = shipped_model().log_odds(features)
        yield statement
        yield from _rated(statement.children(), of_file)


def _settled_text(memory: Subject, today: date) -> str:
    """Return the file as it was a month ago, or as first committed. Its entries count as old."""
    repo, path, version = memory.snapshot.repo, memory.file.path, None
    for version in versions_of(repo, path, "HEAD") if repo.head else ():
        day = date.fromtimestamp(version.commit.commit_time) if version.commit else today
        if (today - day).days > _LONGEST_PERIOD_DAYS:
            break
    return (version.document_or_empty(path) if version else memory.document).text


def _written(entry: Entry) -> date | None:
    """Return the day of the note that its marker names, or else the date in its heading."""
    marker = PROMOTION_MARKER.search(entry.text)
    noted = marker and marker["source"] and day_of(marker["source"].rpartition(":")[0])
    places = " ".join([entry.text.partition("<!--")[2], *reversed(entry.headings)])
    found = re.search(ISO_DATE, places)
    return noted or (day_of(found[0]) if found else None)


def _groups(document: Document) -> Iterator[list[Entry]]:
    """Yield each entry by itself, but a lead-in with what it introduces, and numbered steps together."""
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
