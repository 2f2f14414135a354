"""REM sleep: restatements become one candidate, and each is compared with what is already kept.

TF-IDF, and embeddings if asked for, find the texts that are alike. `relate` then says what they are.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nightkeep.delta.statements import is_mutable_heading
from nightkeep.dream.light import Rater
from nightkeep.dream.statements import Gate, Statement, read_title
from nightkeep.dream.withdrawal import ANNOUNCING, supersedes
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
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


@dataclass
class Candidate:
    """One fact, with each statement that says it."""

    statements: list[Statement]  # the best wording first
    is_picked: bool = False  # by somebody who read the notes, so the ranker has no say
    repeats: Kept | None = None
    corrects: Kept | None = None
    look_alikes: dict[Statement, Likeness] = field(default_factory=dict)  # alike, but not so as to merge

    # Deep sleep fills these in.
    proposal: Proposal = field(init=False)
    mentions: int = 0  # days on which it was written, and searches that returned it
    contexts: int = 0  # distinct days and queries
    gates: tuple[Gate, ...] = ()

    @property
    def best(self) -> Statement:
        return self.statements[0]

    def overlaps(self, other: "Candidate") -> bool:
        """Return whether a reader would take the two for one statement said twice."""
        return any(
            _is_repeat(one.best, said.claim, said.subject, one.look_alikes[said])
            for one, two in ((self, other), (other, self))
            for said in one.look_alikes.keys() & two.statements
        )

    def compare(self, nearest: Iterable[tuple[Kept, Likeness]]) -> None:
        """Find the entry that it repeats, or else the one that it corrects."""
        best, other_facts = self.best, list[str]()
        # Single statements come first, since a whole section has the words of a correction too.
        for kept, alike_in in sorted(
            nearest, key=lambda near: not (near[0].can_be_corrected or near[0].is_pending)
        ):
            if not kept.can_be_corrected and any(text in kept.text for text in other_facts):
                continue
            heading, text = _heading_and_claim(kept, best)
            if kept.can_be_corrected and supersedes(best, text, heading, (*ANNOUNCING, "replacing")):
                self.corrects = self.corrects or kept
            elif _is_repeat(best, text, heading, alike_in):
                self.repeats, self.corrects = kept, None
                return
            elif not alike_in:
                continue
            other_facts.append(kept.text)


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
        *(Kept(proposal.text, is_pending=True) for proposal in pending),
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


class _Neighbour(NamedTuple):
    index: int  # type: ignore[assignment]  # hides tuple.index
    share_of_ours: float  # of our text's weight, that which the neighbour has too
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
        """Return in what `text` is like enough to repeat the neighbour, `other`. It errs toward alike."""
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


class _TextSpace:
    """The claims of the notes and then the kept texts, with each term weighted by how rare it is here."""

    def __init__(self, claims: list[str], kept: Sequence[Kept], embedder: Embedder | None) -> None:
        # This takes about a second, which only a night with something to compare should pay.
        from sklearn.feature_extraction.text import TfidfVectorizer

        terms = [*map(terms_of, claims), *(entry.terms for entry in kept)]
        self._weights = TfidfVectorizer(analyzer=sorted, norm=None).fit_transform(terms)
        self._holders = self._weights.sign().T.tocsr()
        self._totals = np.maximum(1, self._weights.sum(axis=1).A1)
        self._vectors, self._chance = np.zeros((len(terms), 0)), 0.0
        if embedder:
            # The claims past the first few keep a vector of zeros, which is like nothing.
            rows = [row for row in range(len(terms)) if not EMBEDDED <= row < len(claims)]
            vectors = embedder.embed(claims[:EMBEDDED] + [entry.text for entry in kept])
            self._vectors = np.zeros((len(terms), vectors.shape[1]), np.float32)
            self._vectors[rows] = vectors
            self._chance = max(embedder.chance_likeness, 0)

    def neighbours(self, row: int, among: slice, most: int) -> list[_Neighbour]:
        """Return the texts that are nearest to a claim, numbered from the start of `among`."""
        shared = (self._weights[row] @ self._holders).toarray()[0, among]
        ours, theirs = (shared / self._totals[row]).round(6), (shared / self._totals[among]).round(6)
        meanings = (self._vectors[among] @ self._vectors[row] - self._chance) / (1 - self._chance)
        meanings[meanings < _REPEATS_IN_MEANING] = 0
        near = np.flatnonzero((ours >= 0.18) & (np.maximum(ours, theirs) >= 0.3) | (meanings > 0))
        order = np.argsort(-(1.5 * ours + theirs + 2 * meanings)[near], kind="stable")
        return [
            _Neighbour(index, ours[index], theirs[index], meanings[index]) for index in near[order[:most]]
        ]


def rem_sleep(
    statements: Sequence[Statement], kept: Sequence[Kept], rater: Rater, embedder: Embedder | None = None
) -> Iterator[Candidate]:
    """Yield candidates for the most durable statements, and for any that are to be explained."""
    by_wording = defaultdict(list)
    for statement in sorted(statements, key=lambda statement: -statement.log_odds):
        if statement.is_candidate and terms_of(statement.claim):
            by_wording[statement.claim, statement.topic].append(statement)
    if not by_wording:
        return
    copies = list(by_wording.values())
    space = _TextSpace([claim for claim, _ in by_wording], kept, embedder)
    in_notes, in_kept = slice(len(copies)), slice(len(copies), None)
    taken = set()
    for row, own in enumerate(copies):
        if row in taken or not (row < SHORTLIST or any(rater.is_wanted(one.text) for one in own)):
            continue
        taken.add(row)
        candidate, best = Candidate(list(own)), own[0]
        # Each restatement is compared with the best wording itself, so that no chain drifts away from it.
        for near in space.neighbours(row, in_notes, _NEAREST_STATEMENTS):
            other = copies[near.index][0]
            if near.index not in taken and _restates(best, other, near.restates):
                taken.add(near.index)
                candidate.statements += copies[near.index]
            elif alike_in := near.repeats(best.claim, other.claim):
                candidate.look_alikes[other] = alike_in
        candidate.compare(
            (kept[near.index], near.repeats(best.claim, kept[near.index].text))
            for near in space.neighbours(row, in_kept, NEAREST_KEPT)
        )
        yield candidate


def _restates(ours: Statement, theirs: Statement, alike_in: Likeness) -> bool:
    if not alike_in:
        return False
    relation = relate(ours.claim, theirs.claim, (ours.subject, theirs.subject), alike_in, ours.cues.negations)
    # A statement that withdraws a rule has most of its words, and is no support for it.
    return relation == "same" and not supersedes(ours, theirs.claim) and not supersedes(theirs, ours.claim)
