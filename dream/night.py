"""One workspace's night: Light, REM and Deep sleep, what they found, and its entry in DREAMS.md.

Nothing is written here.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from datetime import date, timedelta
from functools import cached_property, partial
from typing import Literal, NamedTuple

from nightkeep.dream.deep import Gates, best_first, score, why
from nightkeep.dream.light import Light, light_sleep, rater_of
from nightkeep.dream.ranker import RECURRING
from nightkeep.dream.rem import Candidate, Kept, kept_in, kept_of, rem_sleep
from nightkeep.dream.screening import Note, days_of_notes, read_notes
from nightkeep.dream.statements import Statement
from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.review.branch import proposal_line
from nightkeep.review.evidence import source_stands
from nightkeep.review.proposal import Proposal, Source
from nightkeep.search.embeddings import load_embedder
from nightkeep.search.query import searches
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import plural, printable
from nightkeep.text.words import FUNCTION_WORDS
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import Layout, Workspace

NEAR_MISSES = 5
_NOISY_NOTES_NAMED = 3
_SETTLED = {"memory": "already in MEMORY.md", "pending": "awaiting review", "declined": "rejected before"}
MAX_THEMES = 5
_MIN_THEME_DAYS = 2
_NAME = re.compile(r"(?<=[^\W_] )[A-ZÀ-ÞА-Я]\w{2,}\b(?![./-]\w)")
_TOPIC_WORD = re.compile(r"[\u3400-\u9fff]{2,6}|(?<![./\w-])[^\W\d_\u3400-\u9fff]{3,20}(?![./-]?\w)")


class DreamOptions(NamedTuple):
    dry_run: bool = False
    backfill: bool = False  # read every note, however old
    as_of: date | None = None
    limit: int | None = None  # proposals a night, for each workspace
    embeddings: bool = False
    apply: bool = False  # then accept everything pending
    only: Literal["new", "tidy"] | None = None  # only `add`, or only the other kinds
    reader: str | None = None  # in place of git config's `nightkeep.reader`; "" for none


class NearMiss(NamedTuple):
    text: str
    source: Source
    reason: str


class Night(NamedTuple):
    workspace: str
    day: date
    notes_read: int
    proposals: tuple[Proposal, ...]  # best first
    themes: tuple[str, ...]
    near_misses: tuple[NearMiss, ...]
    noise: Mapping[str, Mapping[str, int]]  # why statements were dropped, then how many from each note
    why_nothing: str = ""  # for a night without proposals


class Sleep:
    """The notes of one night, and the candidates among them. The notes are read on first use."""

    def __init__(
        self,
        layout: Layout,
        workspace: Workspace,
        options: DreamOptions,
        is_wanted: Callable[[str], bool] = lambda text: False,
    ) -> None:
        """`is_wanted` names the texts that are kept after Light sleep, however they are rated."""
        settings, self.is_wanted = workspace.settings, is_wanted
        self.layout, self.workspace, self.options = layout, workspace, options
        self.day = options.as_of or now(settings).date()
        self.rater = rater_of(layout.snapshot, workspace)
        self.cues = self.rater.cues
        reach = (self.day - date.min).days
        self.first_day = self.day - timedelta(reach if options.backfill else min(reach, settings.dream.days))
        takes_facts = workspace.uses_memory_md(layout.snapshot)
        self.notes = self.notes_since(self.first_day) if takes_facts else {}

    def notes_since(self, first: date = date.min) -> dict[str, date]:
        return days_of_notes(self.layout, self.workspace, first, self.day)

    def read(self, days: dict[str, date]) -> Iterator[Note]:
        return read_notes(self.layout.snapshot, self.workspace, days)

    @cached_property
    def light(self) -> Light:
        return light_sleep(
            self.read(self.notes), self.rater, lambda one: one.has_a_say or self.is_wanted(one.text)
        )

    @cached_property
    def themes(self) -> tuple[str, ...]:
        """The names and heading words that different statements use on the most days."""
        days: dict[str, set[date]] = defaultdict(set)
        spellings: dict[str, str] = {}
        # What is no candidate is status, whose names come back every day and mean nothing.
        for statement in {one.claim: one for one in self.light.statements if one.is_candidate}.values():
            for word in _NAME.findall(statement.claim) + _TOPIC_WORD.findall(statement.topic):
                days[word.lower()].add(statement.day)
                spellings.setdefault(word.lower(), word)
        themes = [
            spellings[word]
            for word in sorted(days.keys() - FUNCTION_WORDS, key=lambda word: (-len(days[word]), word))
            if len(days[word]) >= _MIN_THEME_DAYS and not self.cues.kinds_in(word)
        ]
        return tuple(themes[:MAX_THEMES])

    def empty_night(self) -> Night:
        """Return the night as it is before anything is proposed."""
        # An overflow file is a part of its note.
        count = sum(file.role == "note" for file in filter(None, map(self.layout.locate, self.notes)))
        return Night(self.workspace.root, self.day, count, (), self.themes, (), self.light.noise)

    def candidates(
        self,
        limit: int,
        pending: Sequence[Proposal],
        declined: Sequence[str],
        wanted: Set[Statement] = frozenset(),
    ) -> Iterator[Candidate]:
        """Yield each candidate with its score and its gates, the best first. `declined` has fingerprints.

        If some statements are `wanted`, the candidates that have no bearing on their gates may be left out.
        """
        snapshot, repo, root = self.layout.snapshot, self.layout.snapshot.repo, self.workspace.root
        embedder, embeddings = None, self.workspace.settings.embeddings
        if self.options.embeddings or embeddings.enabled:
            embedder = load_embedder(repo, embeddings)
            embedder.embed([])  # a model that does not work is an error on a quiet night too
        recalls = defaultdict(list)  # by the name of the note, which its overflow file shares
        for recall in (*self.rater.profile.recalls(repo, root), *searches(repo, root)):
            if recall.last_day is None or recall.last_day <= self.day:
                recalls[posixpath.basename(recall.path)].append(recall)

        is_past = isinstance(snapshot, GitSnapshot) and snapshot.commit != repo.head
        stands = partial(source_stands, snapshot=snapshot if is_past else WorkingSnapshot(repo))
        gates = Gates(self.light.statements, declined, limit, stands, self._predates)
        found = list(
            rem_sleep(self.light.statements, kept_of(snapshot, self.workspace, pending), embedder, wanted)
        )
        asked = [one for one in found if not wanted.isdisjoint(one.statements)]

        def matters(other: Candidate) -> bool:
            """Once the night is over, a candidate can only hold back another that says much the same."""
            return not (wanted and gates.is_night_over) or any(
                one is other or one.overlaps(other) for one in asked
            )

        ranked = best_first(found, lambda one: score(one, root, self.day, self.themes, recalls), matters)
        return gates.in_order(filter(matters, ranked))

    def _predates(self, source: Source, entry: Kept) -> bool:
        """Whether MEMORY.md got the entry after the note was last changed. Then the note is the stale one."""
        snapshot = self.layout.snapshot
        if not isinstance(snapshot, GitSnapshot) or snapshot.commit is None:
            return False
        then = next(versions_of(snapshot.repo, source.path, snapshot.commit.id))
        memory = then.document_or_empty(self.workspace.memory_path(then))
        return all(kept.text != entry.text for kept in kept_in(memory, self.workspace.settings))


def plan_night(
    sleep: Sleep, limit: int, pending: Sequence[Proposal] = (), declined: Sequence[str] = ()
) -> Night:
    """Return up to `limit` new proposals, with the nearest misses and the noise. Nothing is written."""
    proposals: list[Proposal] = []
    misses: list[NearMiss] = []
    settled: Counter[str] = Counter()
    for candidate in sleep.candidates(limit, pending, declined):
        proposal, closed = candidate.proposal, [gate for gate in candidate.gates if not gate.is_open]
        if not closed:
            proposals.append(proposal._replace(why=why(candidate, sleep.rater.model)))
        elif seen := [gate.name for gate in closed if gate.name in _SETTLED]:  # so it is no miss
            settled[seen[0]] += 1
        elif len(misses) < NEAR_MISSES and all(gate.name != "secret" for gate in closed):
            misses.append(NearMiss(mask_secrets(proposal.text), proposal.sources[0], closed[0].detail))
        if len(misses) == NEAR_MISSES and (len(proposals) >= limit or proposal.score < RECURRING):
            break
    return sleep.empty_night()._replace(
        proposals=tuple(proposals),
        near_misses=tuple(misses),
        why_nothing="" if proposals else _why_nothing(sleep, settled, limit),
    )


def _why_nothing(sleep: Sleep, settled: Counter[str], limit: int) -> str:
    settings = sleep.workspace.settings
    if sleep.options.only == "tidy" or not (sleep.notes or settings.profile.has_daily_notes):
        return "nothing in memory is plainly out of date or repeated"
    if limit < 1:
        return "there is no room for another proposal"
    if not sleep.notes:
        since = f" from the last {plural(settings.dream.days, 'day')} (--backfill reads older ones)"
        return f"there is no committed daily note{'' if sleep.options.backfill else since}"
    counts = {"noise": sum(map(Counter.total, sleep.light.noise.values()))}
    counts |= {words: settled[gate] for gate, words in _SETTLED.items()}
    known = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    total = plural(sleep.light.total, "statement")
    return f"of {total}, none is both lasting and new" + (f" ({known})" if known else "")


def diary_text(night: Night) -> str:
    """Return the night's entry for DREAMS.md."""
    lines = [f"## nightkeep, {night.day}", "", f"- Read {plural(night.notes_read, 'note')}."]
    if night.themes:
        lines.append(f"- Themes: {', '.join(night.themes)}")
    lines += map(proposal_line, night.proposals)
    # A file's name is the one text here that no filter has seen.
    lines += [f"- Noise, {printable(line).replace('<', '&lt;')}" for line in noise_summary(night)]
    return "\n".join(lines)


def noise_summary(night: Night) -> list[str]:
    """Return a line for each kind of noise, with the notes that gave most of it."""
    lines = []
    for reason, counts in sorted(night.noise.items(), key=lambda item: (-sum(item[1].values()), item[0])):
        worst = [path for path, _ in Counter(counts).most_common(_NOISY_NOTES_NAMED)]
        more = f" and {plural(len(counts) - len(worst), 'more note')}" if len(counts) > len(worst) else ""
        names = ", ".join(map(posixpath.basename, worst))
        lines.append(f"{reason}: {sum(counts.values()):,}, from {names}{more}")
    return lines
