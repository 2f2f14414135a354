"""The tests that a statement must pass to be proposed, for one that somebody else has picked."""

from __future__ import annotations

from datetime import date

from nightkeep.dream.cues import load_cues, shipped_cues
from nightkeep.dream.deep import Gate
from nightkeep.dream.expiry import end_of
from nightkeep.dream.light import Note, light_sleep
from nightkeep.dream.screening import is_inert
from nightkeep.dream.withdrawal import withdraws
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import is_in_memory
from nightkeep.review.proposal import Source
from nightkeep.review.queue import Queue
from nightkeep.text.fingerprint import resembles
from nightkeep.text.secrets import may_hold_secret
from nightkeep.workspace.discovery import Layout, Workspace


def text_at(document: Document, source: Source) -> str:
    """Return those lines as one statement, with its heading in front where it needs that."""
    found = light_sleep(iter([Note(document, date.min)]), shipped_cues())
    return " ".join(
        one.text for one in found if one.source.line <= source.end and source.line <= one.source.end
    )


def objection(queue: Queue, workspace: Workspace, source: Source, text: str, today: date) -> Gate | None:
    """Return the first gate that stops `text`, taken from those lines of a committed note, or None."""
    cues = load_cues(queue.head, workspace.settings.dream.cues)
    days = {file.path: file.day for file in Layout(queue.head, queue.config).files(workspace) if file.day}
    day = days[source.path]
    paths = [path for path in days if day <= days[path] <= today]
    untrusted = workspace.settings.profile.untrusted_paths(queue.repo, workspace.root, paths)
    notes = (
        Note(doc, days[doc.path], doc.path not in untrusted)
        for doc in filter(None, map(queue.head.document, paths))
    )
    sightings = light_sleep(notes, cues)
    for one in sightings:
        if (
            one.noise
            and one.source.path == source.path
            and one.source.line <= source.end
            and source.line <= one.source.end
        ):
            return Gate("noise", False, f"dropped as noise: {one.noise}")
    if may_hold_secret(text) or not is_inert(text):
        return Gate("noise", False, "it holds a secret, markup or hidden characters")
    if end := end_of(text, day, cues):
        return Gate("expiry", False, f'it holds only for a while ("{end.words}")')
    for one in sightings:
        if not one.noise and (one.day, one.source) > (day, source) and withdraws(one.claim, text, cues):
            return Gate("superseded", False, f'a note of {one.day} says: "{one.text}"')
    if is_in_memory(text, queue.memory(workspace.root)):
        return Gate("memory", False, "MEMORY.md has it")
    if any(resembles(text, mark) for mark in queue.fingerprints(workspace.root)):
        return Gate("declined", False, "it, or something like it, was rejected or undone")
    return None
