"""The tests that a statement must pass to be proposed, for one that somebody else has picked."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

from nightkeep.dream.cues import Cues, load_cues, shipped_cues
from nightkeep.dream.deep import novelty_gates
from nightkeep.dream.kept import kept_of
from nightkeep.dream.later import LaterNotes
from nightkeep.dream.light import TAKEN_BACK, Gate, Reader, Sighting, expiry_gate, light_sleep
from nightkeep.dream.model import shipped_model
from nightkeep.dream.notes import days_of_notes, read_notes
from nightkeep.dream.rem import set_beside
from nightkeep.dream.run import reviewed_in
from nightkeep.dream.screening import SECRET, TEMPLATE, barred_lines, holds_secret, made_inert, noise_in
from nightkeep.dream.statements import (
    NotePassage,
    NoteStatement,
    children_of,
    is_caption,
    sections_of,
    statement_of,
)
from nightkeep.dream.titles import read_title
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Source
from nightkeep.review.queue import Queue
from nightkeep.text.prose import plain
from nightkeep.text.templates import without_list_marker
from nightkeep.workspace.discovery import Layout, Workspace


def text_at(document: Document, source: Source) -> str:
    """Return those lines as one statement, with its heading in front where it needs that."""
    statements = _statements_at(document, source, shipped_cues())
    if not statements:  # a table's row, or a heading
        lines = document.lines[source.line - 1 : source.end]
        return plain(" ".join(without_list_marker(line).strip("#| ") for line in lines))
    first, *others = statements
    parts = [first.text, *(one.body if one.topic == first.topic else one.text for one in others)]
    return " ".join(
        [*(part if part.endswith(tuple(".!?;。！？；")) else f"{part};" for part in parts[:-1]), parts[-1]]
    )


def objection(queue: Queue, workspace: Workspace, source: Source, text: str, today: date) -> Gate | None:
    """Return the first gate that stops `text`, taken from those lines of a note on disk, or None.

    The ranker has no say. The gates "memory" and "pending" mean that the statement is there already.
    """
    layout = Layout(WorkingSnapshot(queue.repo), queue.config)
    cues, profile = load_cues(queue.head, workspace.settings.dream.cues), workspace.settings.profile
    file = layout.locate(source.path)
    day = (file and file.day) or today
    days = days_of_notes(layout, workspace, day, max(day, today)) | {source.path: day}
    [note] = read_notes(layout.snapshot, workspace, {source.path: day})
    barred = barred_lines(note, profile, cues)
    statements = _statements_at(note.document, source, cues) or [_as_statement(note.document, source, cues)]
    sightings = light_sleep(
        read_notes(layout.snapshot, workspace, days), Reader(cues, shipped_model(), profile)
    )
    said = [
        statement_of(NotePassage(words, 0, 0), (), cues) for words in (text, text_at(note.document, source))
    ]
    noises = [
        *(barred.get(line) for line in range(source.line, source.end + 1)),
        *(noise_in(statement, barred, cues) for statement in statements),
        *(one.noise for one in sightings if one.noise == TEMPLATE and _overlap(one.source, source)),
        *(noise_in(wording, {}, cues) for wording in said),
        *(SECRET for statement in (*statements, *said) if holds_secret(statement, cues)),
    ]
    if noise := next(filter(None, noises), None):
        return Gate("noise", False, f"dropped as noise: {noise}")

    titles = [title for statement in statements for title in statement.titles_and_label]
    ours = Sighting(text, text, "", source, day)
    wordings = [ours, *(Sighting(one.text, one.claim, one.topic, source, day) for one in statements)]
    later_notes = LaterNotes(sightings, cues)
    for wording in wordings:
        if gate := expiry_gate(wording.claim, titles, day, cues) or later_notes.objection(wording):
            return gate
    if taken_back := [
        one.objection for one in sightings if one.objection == TAKEN_BACK and _overlap(one.source, source)
    ]:
        return taken_back[0]
    reviewed = reviewed_in(queue, workspace.root)
    candidate = set_beside(wordings, kept_of(queue.head, workspace, reviewed.pending), cues)
    return next((gate for gate in novelty_gates(candidate, reviewed.declined) if not gate.is_open), None)


def corrected_entry(queue: Queue, workspace: Workspace, text: str) -> str | None:
    """Return the entry of MEMORY.md that `text` gives another value or withdraws, fit to be cited."""
    cues = load_cues(queue.head, workspace.settings.dream.cues)
    sighting = Sighting(text, text, "", Source("", 0, 0), date.min)
    corrects = set_beside([sighting], kept_of(queue.head, workspace), cues).corrects
    return made_inert(corrects.text) if corrects else None


def _statements_at(document: Document, source: Source, cues: Cues) -> list[NoteStatement]:
    """The statements on those lines: the children of one, if the lines leave out its own."""

    def within(statements: list[NoteStatement]) -> Iterator[NoteStatement]:
        for statement in statements:
            passage = statement.passage
            if source.line > passage.end or is_caption(statement, cues):
                yield from within(children_of(statement, cues))
            elif passage.line <= source.end:
                yield statement

    return [statement for section in sections_of(document, cues) for statement in within(section)]


def _as_statement(document: Document, source: Source, cues: Cues) -> NoteStatement:
    """Rows or code, which `dream` does not read, with their headings: these can end or bar them too."""
    above = [node for node in document.nodes if node.block.line <= source.line]
    titles = tuple(read_title(node.block.text, cues) for last in above[-1:] for node in last.ancestors)
    return statement_of(NotePassage(text_at(document, source), source.line, source.end), titles, cues)


def _overlap(ours: Source, theirs: Source) -> bool:
    return ours.path == theirs.path and ours.line <= theirs.end and theirs.line <= ours.end
