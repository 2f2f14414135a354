"""What MEMORY.md already says, in pieces of each size that a note could repeat."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.light import Sighting
from nightkeep.dream.withdrawal import withdraws
from nightkeep.git.snapshot import Snapshot
from nightkeep.loss.statements import is_mutable_heading
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import MAX_BLOCK_CHARS
from nightkeep.review.proposal import Proposal
from nightkeep.text.prose import plain, sentences
from nightkeep.text.similarity import clash, contradicts, is_other_fact, overlap, shared_words
from nightkeep.text.words import Wording, terms_of, wording
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.settings import Settings

if TYPE_CHECKING:
    from nightkeep.dream.neighbours import Neighbour

_REPEATS = 0.5
REPEATS_IN_MEANING = 0.66
_SHORT_SECTION_CHARS = 500


class Kept(NamedTuple):
    text: str
    heading: str = ""
    can_be_corrected: bool = False  # one statement, outside the sections that are edited in place
    is_pending: bool = False  # not in MEMORY.md yet, but proposed

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.text) | wording(self.heading).terms


def kept_of(snapshot: Snapshot, workspace: Workspace, pending: Sequence[Proposal] = ()) -> list[Kept]:
    """Return what MEMORY.md says, what `trim` has moved out of it, and what is proposed for it."""
    memory = snapshot.document_or_empty(workspace.memory_path(snapshot))
    archive = snapshot.document_or_empty(workspace.archive_path(snapshot))
    return [
        *kept_in(memory, workspace.settings),
        *(kept._replace(can_be_corrected=False) for kept in kept_in(archive, workspace.settings)),
        *(Kept(proposal.text, is_pending=True) for proposal in pending),
    ]


def kept_in(memory: Document, settings: Settings) -> list[Kept]:
    first_of_each: dict[str, Kept] = {}
    for kept in _pieces(memory, settings):
        if kept.text:
            first_of_each.setdefault(kept.text, kept)
    return list(first_of_each.values())


def _pieces(memory: Document, settings: Settings) -> Iterator[Kept]:
    for headings, entries in groupby(memory.entries, key=lambda entry: entry.headings):
        heading = plain(headings[-1][:200]) if headings else ""
        is_fixed = not is_mutable_heading(heading, settings)
        section = []
        for entry in entries:
            blocks = [block.text[:MAX_BLOCK_CHARS] for block in entry.blocks if block.kind in ("text", "row")]
            texts = [plain(settings.profile.without_provenance(block)) for block in blocks]
            for text in texts:
                yield Kept(text, heading, is_fixed)
                if len(said := sentences(text)) > 1:
                    yield from (Kept(sentence, heading, is_fixed) for sentence in said)
            if len(texts) > 1:
                yield Kept(" ".join(texts)[:MAX_BLOCK_CHARS], heading)
            section += texts
        if sum(map(len, section)) <= _SHORT_SECTION_CHARS:
            yield Kept(" ".join(section), heading)


def find_in_kept(
    sighting: Sighting, nearest: Sequence[tuple[Neighbour, Kept]], cues: Cues
) -> tuple[Kept | None, Kept | None]:
    """The entry that it repeats, or else the one that it corrects."""
    ours = wording(sighting.claim, cues.negations)
    corrects = None
    others: list[str] = []
    # Single statements first: a whole section holds the words of a correction too.
    for near, entry in sorted(nearest, key=lambda pair: not (pair[1].can_be_corrected or pair[1].is_pending)):
        theirs = wording(_without_label(entry.text, ours), cues.negations)
        if not entry.can_be_corrected and any(text in entry.text for text in others):
            continue
        if entry.can_be_corrected and sighting.reports_change and withdraws(sighting.claim, entry.text, cues):
            corrects = corrects or entry
        elif entry.can_be_corrected and contradicts(ours, theirs, replaces=True):
            replaces = "replacing" in cues.kinds_in(sighting.claim)
            if contradicts(ours, theirs, replaces=replaces) and _is_about(sighting, entry):
                corrects = corrects or entry
        elif not is_near(near, ours, theirs):
            continue
        elif not is_other_fact(ours, theirs) or (near.meaning and not clash(ours, theirs)):
            return entry, None
        others.append(entry.text)
    return None, corrects


def is_near(near: Neighbour, ours: Wording, theirs: Wording) -> bool:
    """Near enough to be a repeat. People trim and reword as they keep, so this errs toward yes."""
    # A long text holds many words by chance.
    excess = min(3, max(0, len(theirs.terms) / (len(ours.terms) or 1) - 2))
    if near.meaning or near.held >= _REPEATS + 0.08 * excess:
        return True
    shared = shared_words(ours, theirs)
    if shared >= 4:
        return near.holds >= 0.6 or overlap(ours.terms, theirs.terms) >= 0.38
    is_whole_rule = theirs.terms <= ours.terms and (shared >= 3 or (shared >= 2 and theirs.is_command))
    return is_whole_rule and ours.negated == theirs.negated


def _is_about(sighting: Sighting, entry: Kept) -> bool:
    """A bare "Port is 22" under a heading corrects only an entry about the same thing."""
    is_bare = bool(sighting.topic) and len(wording(sighting.claim).words) < 4
    return not is_bare or not terms_of(sighting.topic).isdisjoint(entry.terms)


def _without_label(text: str, ours: Wording) -> str:
    """An entry may have a topic or "Correction:" in front that the note's own words lack."""
    label, _, rest = text.partition(": ")
    return rest if len(rest) > len(label) and ours.terms.isdisjoint(terms_of(label)) else text
