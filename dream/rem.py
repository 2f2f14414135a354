"""REM sleep: restatements become one candidate, and each is compared with what is already kept.

TF-IDF, and embeddings if asked for, find the texts that are alike. `relate` then says what they are.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from itertools import groupby
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nightkeep.delta.statements import is_mutable_heading
from nightkeep.dream.endings import ANNOUNCING, supersedes
from nightkeep.dream.statements import Gate, Statement, read_title
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.progress import with_progress
from nightkeep.review.evidence import MAX_BLOCK_CHARS
from nightkeep.review.proposal import Proposal
from nightkeep.search.embeddings import Embedder
from nightkeep.text.prose import plain, sentences
from nightkeep.text.similarity import REPEATS, Likeness, overlap, relate, size_in_words
from nightkeep.text.words import exact_stems, terms_of, wording
from nightkeep.workspace.config import Settings
from nightkeep.workspace.discovery import Workspace

SHORTLIST = 1000
EMBEDDED = 300
NEAREST_KEPT = 8
_NEAREST_STATEMENTS = 40
_RESTATES, _RESTATES_IN_MEANING = 0.55, 0.72
_REPEATS, _REPEATS_IN_MEANING = 0.5, 0.66
_SHORT_SECTION_CHARS = 500


class Kept(NamedTuple):
    """A piece of MEMORY.md, of its archive or of the queue, that a note could repeat."""

    text: str
    heading: str = ""
    can_be_corrected: bool = False  # one statement, outside the sections that are edited in place
    is_pending: bool = False  # not in MEMORY.md yet, but proposed

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.text) | terms_of(self.heading)


class _Nearness(NamedTuple):
    """How near a text is to a claim."""

    share_of_ours: float  # of the claim's weight, that which the text has too
    share_of_theirs: float
    meaning: float  # by embeddings: 0 is chance for the model, and 1 is the same

    @property
    def restates(self) -> Likeness:
        """In what the two are so alike that they may be one candidate."""
        if self.meaning >= _RESTATES_IN_MEANING:
            return "meaning"
        shares = self.share_of_ours, self.share_of_theirs
        return "words" if sum(shares) / 2 >= _RESTATES and min(shares) >= 0.4 else None

    def repeats(self, text: str, other: str) -> Likeness:
        """Return in what the claim `text` is like enough to repeat the `other`. It errs toward alike."""
        if self.meaning:
            return "meaning"
        ours, theirs = terms_of(text), terms_of(other)
        excess = min(3, max(0, len(theirs) / len(ours) - 2))  # a long text has many words by chance
        shared = size_in_words(theirs.intersection(wording(text).words))
        is_alike = (
            self.share_of_ours >= _REPEATS + 0.08 * excess
            or (shared >= 4 and (self.share_of_theirs >= 0.6 or overlap(ours, theirs) >= 0.38))
            or (theirs <= ours and size_in_words(exact_stems(other)) >= 3)
        )
        return "words" if is_alike else None


@dataclass
class Candidate:
    """One fact, with each statement that says it."""

    statements: list[Statement]  # the best wording first
    is_picked: bool = False  # by somebody who read the notes, so the ranker has no say
    nearest_kept: Mapping[Kept, _Nearness | None] = field(default_factory=dict)
    unmerged: dict[Statement, _Nearness] = field(default_factory=dict)  # near, but not so as to merge

    # Deep sleep fills these in.
    proposal: Proposal = field(init=False)
    mentions: int = 0  # days on which it was written, and searches that returned it
    contexts: int = 0  # distinct days and queries
    gates: tuple[Gate, ...] = ()

    @property
    def best(self) -> Statement:
        return self.statements[0]

    @property
    def repeats(self) -> Kept | None:
        return self._comparison[0]

    @cached_property
    def corrects(self) -> Kept | None:
        """Every candidate is asked this, and few are asked what they repeat, which is slower."""
        return self._comparison[1] if any(map(self._supersedes, self.nearest_kept)) else None

    def overlaps(self, other: "Candidate") -> bool:
        """Return whether a reader would take the two for one statement said twice."""
        return any(
            _is_repeat(one.best, said.claim, said.subject, alike_in)
            for one, two in ((self, other), (other, self))
            for said in one.unmerged.keys() & two.statements
            if (alike_in := one.unmerged[said].repeats(one.best.claim, said.claim))
        )

    def _supersedes(self, kept: Kept) -> bool:
        if not kept.can_be_corrected:
            return False
        heading, text = _heading_and_claim(kept, self.best)
        return supersedes(self.best, text, heading, (*ANNOUNCING, "replacing"))

    @cached_property
    def _comparison(self) -> tuple[Kept | None, Kept | None]:
        """The entry that it repeats, or else the one that it corrects."""
        best, corrected, other_facts = self.best, None, list[str]()
        # Single statements come first, since a whole section has the words of a correction too.
        for kept in sorted(self.nearest_kept, key=lambda one: not (one.can_be_corrected or one.is_pending)):
            if not kept.can_be_corrected and any(text in kept.text for text in other_facts):
                continue
            heading, text = _heading_and_claim(kept, best)
            alike_in = near.repeats(best.claim, kept.text) if (near := self.nearest_kept[kept]) else None
            if self._supersedes(kept):
                corrected = corrected or kept
            elif _is_repeat(best, text, heading, alike_in):
                return kept, None
            elif not alike_in:
                continue
            other_facts.append(kept.text)
        return None, corrected


def _heading_and_claim(kept: Kept, statement: Statement) -> tuple[str, str]:
    """An entry may have a topic or "Correction:" in front that the note's own words lack."""
    heading, _, text = kept.text.partition(": ")
    if len(text) <= len(heading) or terms_of(heading) & terms_of(statement.claim):
        heading, text = kept.heading, kept.text
    title = read_title(heading, statement.cues)
    return "" if title.is_bare else title.topic, text


def _is_repeat(statement: Statement, text: str, heading: str, alike_in: Likeness) -> bool:
    """People leave details out as they keep a fact, so a paraphrase with further details is a repeat too."""
    claim, subject, negations = statement.claim, statement.subject, statement.cues.negations
    if relate(claim, text, (subject, heading), alike_in, negations) in REPEATS:
        return True
    return bool(alike_in) and relate(text, claim, (heading, subject), alike_in, negations) == "narrower"


def kept_of(snapshot: Snapshot, workspace: Workspace, pending: Sequence[Proposal] = ()) -> list[Kept]:
    """Return what MEMORY.md says, what `trim` has moved out of it, and what is proposed for it."""
    memory = snapshot.document_or_empty(workspace.memory_path(snapshot))
    archive = snapshot.document_or_empty(workspace.archive_path(snapshot))
    pieces = [
        *kept_in(memory, workspace.settings),
        *(kept._replace(can_be_corrected=False) for kept in kept_in(archive, workspace.settings)),
        *(Kept(one.text, is_pending=True) for one in pending if one.kind != "retire"),
    ]
    return [kept for kept in dict.fromkeys(pieces) if kept.text]


def kept_in(memory: Document, settings: Settings) -> Iterator[Kept]:
    """Yield its text in pieces of each size: sentences, blocks, entries and short sections."""
    for headings, entries in groupby(memory.entries, key=lambda entry: entry.headings):
        heading = plain(headings[-1][:200]) if headings else ""
        is_fixed = not is_mutable_heading(heading, settings.mutable_sections)
        section = []
        for entry in entries:
            blocks = [block.text[:MAX_BLOCK_CHARS] for block in entry.blocks if block.kind in ("text", "row")]
            texts = [plain(settings.profile.without_provenance(block)) for block in blocks]
            for text in texts:
                yield from (Kept(piece, heading, is_fixed) for piece in (text, *sentences(text)))
            if len(texts) > 1:
                yield Kept(" ".join(texts)[:MAX_BLOCK_CHARS], heading)
            section += texts
        if len(section) > 1 and sum(map(len, section)) <= _SHORT_SECTION_CHARS:
            yield Kept(" ".join(section), heading)


def tfidf(norm: str | None = "l2") -> Any:
    """Return a vectorizer for sets of terms."""
    # Only a night with something to compare should pay for this import. scipy.stats would be a third of it.
    with _put_off("scipy.stats"):
        from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=sorted, norm=norm)


@contextmanager
def _put_off(name: str) -> Iterator[None]:
    """Give whatever imports a module meanwhile a stand-in, which loads the real one when it is used."""

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    class StandIn(ModuleType):
        def __getattr__(self, attribute: str) -> Any:
            withdraw()
            return getattr(import_module(name), attribute)

    sys.modules.setdefault(name, stand_in := StandIn(name))
    try:
        yield
    finally:
        withdraw()


class _TextSpace:
    """The claims of the notes and then the kept texts, with each term weighted by how rare it is here."""

    def __init__(self, claims: list[str], kept: Sequence[Kept], embedder: Embedder | None) -> None:
        terms = [*map(terms_of, claims), *(entry.terms for entry in kept)]
        self._weights = tfidf(norm=None).fit_transform(terms)
        self._claims, self._holders = len(claims), self._weights.tocsc()
        self._totals = np.maximum(1, self._weights.sum(axis=1).A1)
        self._vectors, self._chance = np.zeros((len(terms), 0)), 0.0
        if embedder:
            # The claims past the first few keep a vector of zeros, which is like nothing.
            rows = [row for row in range(len(terms)) if not EMBEDDED <= row < len(claims)]
            vectors = embedder.embed(claims[:EMBEDDED] + [entry.text for entry in kept])
            self._vectors = np.zeros((len(terms), vectors.shape[1]), np.float32)
            self._vectors[rows] = vectors
            self._chance = max(embedder.chance_likeness, 0)

    def neighbours(self, row: int) -> tuple[dict[int, _Nearness], dict[int, _Nearness]]:
        """Return the claims and the kept texts that are nearest to a claim, each by its index."""
        own = slice(*self._weights.indptr[row : row + 2])
        shared = np.zeros(len(self._totals))
        # scipy's own product takes far longer to set up than to do.
        for term, weight in zip(self._weights.indices[own], self._weights.data[own], strict=True):
            shared[self._holders.indices[self._holders.indptr[term] : self._holders.indptr[term + 1]]] += (
                weight
            )
        ours, theirs = (shared / self._totals[row]).round(6), (shared / self._totals).round(6)
        meanings = (self._vectors @ self._vectors[row] - self._chance) / (1 - self._chance)
        meanings[meanings < _REPEATS_IN_MEANING] = 0
        near = np.flatnonzero((ours >= 0.18) & (np.maximum(ours, theirs) >= 0.3) | (meanings > 0))
        near = near[np.argsort(-(1.5 * ours + theirs + 2 * meanings)[near], kind="stable")]

        def described(rows: NDArray[np.intp], first: int) -> dict[int, _Nearness]:
            measures = (measure[rows].tolist() for measure in (ours, theirs, meanings))
            return dict(zip((rows - first).tolist(), map(_Nearness, *measures), strict=True))

        claims, kept = near[near < self._claims], near[near >= self._claims]
        return described(claims[:_NEAREST_STATEMENTS], 0), described(kept[:NEAREST_KEPT], self._claims)


def rem_sleep(
    statements: Sequence[Statement],
    kept: Sequence[Kept],
    embedder: Embedder | None = None,
    wanted: Set[Statement] = frozenset(),
) -> Iterator[Candidate]:
    """Yield candidates for the most durable statements, and for those that are `wanted` to be explained."""
    by_wording = defaultdict(list)
    for statement in sorted(statements, key=lambda statement: -statement.log_odds):
        if statement.is_candidate and terms_of(statement.claim):
            by_wording[statement.claim, statement.topic].append(statement)
    if not by_wording:
        return
    copies = list(by_wording.values())
    space = _TextSpace([claim for claim, _ in by_wording], kept, embedder)
    rows = [row for row, own in enumerate(copies) if row < SHORTLIST or not wanted.isdisjoint(own)]
    taken = set()
    for row in with_progress(rows, "Comparing statements"):
        if row in taken:
            continue
        taken.add(row)
        claims, nearest = space.neighbours(row)
        candidate = Candidate([*copies[row]], nearest_kept={kept[index]: nearest[index] for index in nearest})
        # Each restatement is compared with the best wording itself, so that no chain drifts away from it.
        for index, near in claims.items():
            if index not in taken and _restates(candidate.best, copies[index][0], near.restates):
                taken.add(index)
                candidate.statements += copies[index]
            else:
                candidate.unmerged[copies[index][0]] = near
        yield candidate


def _restates(ours: Statement, theirs: Statement, alike_in: Likeness) -> bool:
    if not alike_in:
        return False
    relation = relate(ours.claim, theirs.claim, (ours.subject, theirs.subject), alike_in, ours.cues.negations)
    # A statement that withdraws a rule has most of its words, and is no support for it.
    return relation == "same" and not supersedes(ours, theirs.claim) and not supersedes(theirs, ours.claim)
