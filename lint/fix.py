"""`lint --fix`: stripping residue from notes, and moving the older entries of long ones."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from nightkeep.agents.openclaw.residue import residue_lines
from nightkeep.agents.openclaw.trust import trust_of
from nightkeep.errors import Refusal
from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.files import select_files
from nightkeep.lint.notes import line_count, line_limit
from nightkeep.lint.overflow import overflow_path, split_note, with_moved
from nightkeep.lint.rules.conflict_marker import marker_lines
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import request_for
from nightkeep.workspace.writer import needs_hand_over, write_file


class Fix(NamedTuple):
    file: MemoryFile
    state: Literal["planned", "written", "handed-over", "skipped"]
    summary: str
    edits: tuple[Edit, ...] = ()  # the companion comes first, so that no entry is ever in neither file
    request: str = ""  # for the agent, if it must make the edits itself


def fix_files(snapshot: WorkingSnapshot, paths: Sequence[str], *, write: bool, force: bool) -> Iterator[Fix]:
    files = [file for file in select_files(snapshot, paths) if file.role in ("note", "overflow")]
    for file in files:
        for fix in _plan(snapshot, file, force):
            yield _apply(snapshot, fix, force) if write and fix.edits else fix


def _plan(snapshot: WorkingSnapshot, file: MemoryFile, force: bool) -> Iterator[Fix]:
    note = snapshot.document(file.path)
    if note is None:
        return
    is_stripping = file.workspace.settings.rules.get("dream-residue") != "off"
    stripped = without_residue(note) if is_stripping else note
    limit = _exceeded_limit(file, stripped)
    if stripped is note and not limit:
        return
    if reason := _why_not_edit(snapshot, file, note):
        yield Fix(file, "skipped", reason)
        return
    steps = [] if stripped is note else [f"{plural(len(residue_lines(note)), 'line')} of residue stripped"]
    edits, new = [], stripped.data
    if limit and (reason := _why_not_move(snapshot, file, stripped, force)):
        yield Fix(file, "skipped", reason)
    elif limit:
        new, moved = split_note(stripped, limit)
        if moved:
            path = overflow_path(file.path)
            companion = snapshot.read(path) or b""
            edits.append(Edit(path, companion, with_moved(companion, moved)))
            steps.append(f"{plural(line_count(Document(moved)), 'line')} moved to {path}")
        elif new != stripped.data:
            steps.append("extra blank lines dropped")
    if steps:
        yield Fix(file, "planned", ", ".join(steps), (*edits, Edit(file.path, note.data, new)))


def _exceeded_limit(file: MemoryFile, note: Document) -> int | None:
    settings = file.workspace.settings
    limit = line_limit(note, settings)
    is_limited = file.role == "note" and settings.rules.get("note-too-long") != "off"
    return limit if is_limited and limit and line_count(note) > limit else None


def _why_not_edit(snapshot: WorkingSnapshot, file: MemoryFile, note: Document) -> str | None:
    if file.is_append_only:
        return "`protect:` makes it append-only, so it takes `nightkeep rewrite`"
    if snapshot.is_link(file.path):
        return "it is a link to another file"
    return "it holds an unfinished merge" if marker_lines(note) else None


def _why_not_move(snapshot: WorkingSnapshot, file: MemoryFile, note: Document, force: bool) -> str | None:
    repo, path = snapshot.repo, overflow_path(file.path)
    if b"\0" in note.data:
        return "it is not UTF-8 text, so its entries cannot be told apart"
    if snapshot.is_link(path) or snapshot.is_link(posixpath.dirname(path)):
        return f"{path} is behind a link"
    if repo.is_ignored(path) and not repo.is_ignored(file.path):
        return f"git ignores {path}, so entries moved there would drop out of history"
    if not force and trust_of(repo, file.workspace.root, file.path) == "untrusted":
        return "OpenClaw distrusts it, and would trust its entries in a new file (--force moves them anyway)"
    return None


def _apply(snapshot: WorkingSnapshot, fix: Fix, force: bool) -> Fix:
    repo, root = snapshot.repo, fix.file.workspace.root
    if not force and any(needs_hand_over(repo, root, edit.path) for edit in fix.edits):
        requests = (
            request_for(posixpath.relpath(path, root), old, new)
            for path, old, new in map(Edit.masked, fix.edits)
        )
        return fix._replace(state="handed-over", request="\n\n".join(requests))
    try:
        for edit in fix.edits:
            write_file(repo, root, edit.path, edit.applied_to, force=force)
    except Refusal as refusal:
        return Fix(fix.file, "skipped", refusal.cause)
    return fix._replace(state="written")


def strippable_lines(document: Document) -> set[int]:
    """With bare CRs for line ends, a whole note is one line to git, and must not go with its residue."""
    return {number for number in residue_lines(document) if "\r" not in document.lines[number - 1].strip()}


def without_residue(document: Document) -> Document:
    # Stripping a block can bring the two halves of another together.
    while residue := strippable_lines(document):
        document = Document(without_lines(document, residue), document.path)
    return document
