"""Light sleep: notes become statements, and the noise is counted and dropped."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from nightkeep.dream import screening
from nightkeep.dream.cues import Cues
from nightkeep.dream.durability import RECURRING, STATED, Evidence, durability, flaw, read_cues, weigh
from nightkeep.dream.statements import Item, Statement, is_group, outline, parts_of, statement_of
from nightkeep.dream.titles import read_title
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Source
from nightkeep.text.templates import template_of
from nightkeep.workspace.settings import Settings

TEMPLATE = "template"
UNTRUSTED = "note that OpenClaw marks untrusted"
_BOILERPLATE = Evidence(-0.8, "is repeated word for word, as a routine's output is")
_TEMPLATE_VARIANTS = 3  # two values may be a fact and its correction


class Note(NamedTuple):
    document: Document
    day: date
    is_trusted: bool = True


class Sighting(NamedTuple):
    """One statement, in one place."""

    text: str
    claim: str  # without topic or label: what restatements are compared by
    topic: str
    source: Source
    day: date
    evidence: tuple[Evidence, ...] = ()
    flaw: str | None = None
    noise: str | None = None
    durability: float = 0  # none at all with a flaw, or as noise

    def weighed(self, evidence: tuple[Evidence, ...]) -> Sighting:
        return self._replace(evidence=evidence, durability=0 if self.flaw else durability(evidence))


def light_sleep(notes: Iterator[Note], cues: Cues) -> list[Sighting]:
    sightings = [sighting for note in notes for sighting in _read_note(note, cues)]
    templates = [template_of(sighting.claim) for sighting in sightings]
    variants: dict[str, set[str]] = defaultdict(set)
    for sighting, template in zip(sightings, templates, strict=True):
        if "#" in template and len(variants[template]) < _TEMPLATE_VARIANTS:
            variants[template].add(sighting.claim)
    copies = Counter(sighting.claim for sighting in sightings)
    for index, (sighting, template) in enumerate(zip(sightings, templates, strict=True)):
        if len(variants.get(template, ())) >= _TEMPLATE_VARIANTS:
            sightings[index] = sighting._replace(noise=sighting.noise or TEMPLATE, durability=0)
        elif not sighting.noise and _is_boilerplate(sighting, copies[sighting.claim]):
            sightings[index] = sighting.weighed((*sighting.evidence, _BOILERPLATE))
    return sightings


def _is_boilerplate(sighting: Sighting, copies: int) -> bool:
    """People restate a fact in other words. What comes back letter for letter is mostly a job's output."""
    return copies >= 7 or (copies >= 3 and any(weight <= -0.9 for weight, _ in sighting.evidence))


def count_noise(sightings: Sequence[Sighting]) -> dict[str, dict[str, int]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sighting in sightings:
        if sighting.noise:
            counts[sighting.noise][sighting.source.path] += 1
    return {reason: dict(paths) for reason, paths in counts.items()}


def _read_note(note: Note, cues: Cues) -> Iterator[Sighting]:
    document = note.document
    reason = None if note.is_trusted else UNTRUSTED
    if reason or Settings().profile.is_transcript(document):
        barred = dict.fromkeys(range(1, len(document.lines) + 1), reason or screening.TRANSCRIPT)
    else:
        barred = screening.barred_lines(document, cues)
    # Real notes follow residue without a heading of their own, and must not take "Light Sleep" for one.
    headings = [block for block in document.blocks if block.kind == "heading"] if barred else []
    unfit = {block.text for block in headings if block.line in barred}
    last: tuple[object, list[Sighting]] = (None, [])
    items = list(outline(document.entries))
    for index, (item, titles) in enumerate(items, 1):
        shape = (item.raw, titles, item.is_quoted, item.has_attachment)
        is_simple = not item.children and item.line == item.end and item.line not in barred
        if is_simple and shape == last[0]:  # a job in a loop writes one line many thousand times
            yield from (
                found._replace(source=Source(document.path, item.line, item.end)) for found in last[1]
            )
            continue
        context = tuple(read_title(title, cues) for title in titles if title not in unfit)
        last = (is_simple and shape, list(_sight(statement_of(item, context, cues), note, barred, cues)))
        matters = index < len(items) and any(found.durability >= RECURRING for found in last[1])
        if matters and _retracts(items[index][0], cues):
            last = (
                None,
                [found._replace(flaw="the next entry takes it back", durability=0) for found in last[1]],
            )
        yield from last[1]


def _retracts(item: Item, cues: Cues) -> bool:
    return "retraction" in cues.kinds_in(item.raw[:120])


def _sight(statement: Statement, note: Note, barred: dict[int, str], cues: Cues) -> Iterator[Sighting]:
    """The whole statement, or its parts where only they can last."""
    item = statement.item
    source = Source(note.document.path, item.line, item.last_line)
    whole = Sighting(statement.text, statement.claim, statement.topic, source, note.day)
    if item.line not in barred and is_group(statement, cues):
        for part in parts_of(statement, cues):
            yield from _sight(part, note, barred, cues)
        return
    noise = next((barred[line] for line in range(source.line, source.end + 1) if line in barred), None)
    if noise is None:
        reading = read_cues(statement, cues)
        label = cues.kinds_in(statement.body[: -len(statement.claim)]) if statement.label else frozenset()
        noise = screening.screen(statement, reading.kinds | label, cues)
    if noise:
        yield whole._replace(noise=noise)
        return
    whole = whole._replace(flaw=flaw(statement, reading)).weighed(weigh(statement, reading))
    lasting: list[Sighting] = []
    if whole.durability < STATED and (item.children or not statement.is_part):
        for part in parts_of(statement, cues):
            lasting += [found for found in _sight(part, note, barred, cues) if found.durability >= STATED]
            if lasting and not item.children:
                break
    yield from lasting or [whole]
