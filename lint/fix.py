"""Stripping residue from notes, and moving the older entries of long ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import LimitError, Refusal
from nightkeep.git.commits import ObjectStore, stage_files, staged_files
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, Snapshot, WorkingSnapshot
from nightkeep.lint.files import select_files
from nightkeep.lint.notes import line_count, line_limit
from nightkeep.lint.overflow import pointer_line, split_note, with_moved
from nightkeep.lint.rules.conflict_marker import marker_lines
from nightkeep.lint.rules.dream_residue import without_residue
from nightkeep.markdown.document import Document
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import hand_over
from nightkeep.workspace.writer import needs_hand_over, write_file


class FixPlan(NamedTuple):
    edits: tuple[Edit, ...] = ()  # the companion comes first, so that no entry is ever in neither file
    summary: str = ""
    obstacle: str | None = None  # why the note cannot be fixed, or cannot be shortened


class Fix(NamedTuple):
    path: str
    state: Literal["planned", "written", "handed-over", "skipped"]
    summary: str
    diff: str = ""  # of a planned fix
    request: str = ""  # for the agent, if it must make the edits itself


def plan_fix(snapshot: Snapshot, file: MemoryFile, note: Document, *, force: bool = False) -> FixPlan:
    """Return the edits that strip a note's residue and bring it under its limit. Nothing is written.

    The companion is read from `snapshot`. `force` also moves the entries of a note that the agent distrusts.
    """
    settings = file.workspace.settings
    is_stripping = settings.rules.get("dream-residue") != "off"
    stripped = without_residue(note) if is_stripping else note
    limit = _exceeded_limit(file, stripped)
    if stripped is note and not limit:
        return FixPlan()
    if obstacle := _why_not_edit(snapshot, file, note):
        return FixPlan(obstacle=obstacle)
    edits, steps, new = [], [], stripped.data
    if stripped is not note:
        removed = (Counter(filter(str.strip, note.lines)) - Counter(stripped.lines)).total()
        steps.append(f"{plural(removed, 'line')} of residue stripped")
    if limit and not (obstacle := _why_not_move(snapshot, file, stripped, force)):
        new, moved = split_note(stripped, limit, pointer_line(file))
        if moved:
            path = file.overflow_path
            companion = snapshot.document_or_empty(path)
            edits.append(Edit(path, companion.data, with_moved(companion, Document(moved), stripped)))
            steps.append(f"{plural(line_count(Document(moved)), 'line')} moved to {path}")
        elif new != stripped.data:
            steps.append("extra blank lines dropped")
        if line_count(Document(new)) > limit:
            obstacle = "what is left of it holds secrets or front matter, which are never moved"
    if steps:
        edits.append(Edit(file.path, note.data, new))
    return FixPlan(tuple(edits), ", ".join(steps), obstacle)


def fix_files(repo: Repo, paths: Sequence[str], *, write: bool, force: bool) -> list[Fix]:
    """Return what became, or would become, of each note at or below `paths` that needs a fix."""
    snapshot, fixes = WorkingSnapshot(repo), []
    for file in select_files(snapshot, paths):
        try:
            note = snapshot.document(file.path) if file.role in ("note", "overflow") else None
            plan = plan_fix(snapshot, file, note, force=force) if note else FixPlan()
            if plan.obstacle:
                fixes.append(Fix(file.path, "skipped", plan.obstacle))
            if plan.edits:
                fixes.append(_apply(repo, file, plan, force) if write else _shown(file, plan))
        except (Refusal, LimitError) as error:
            fixes.append(Fix(file.path, "skipped", error.cause))
    return fixes


def _exceeded_limit(file: MemoryFile, note: Document) -> int | None:
    settings = file.workspace.settings
    limit = line_limit(note, settings)
    is_limited = file.role == "note" and settings.rules.get("note-too-long") != "off"
    return limit if is_limited and limit and line_count(note) > limit else None


def _why_not_edit(snapshot: Snapshot, file: MemoryFile, note: Document) -> str | None:
    if file.is_append_only:
        return "`protect:` makes it append-only, so it takes `nightkeep rewrite`"
    if snapshot.is_link(file.path):
        return "it is a link to another file"
    return "it holds an unfinished merge" if marker_lines(note) else None


def _why_not_move(snapshot: Snapshot, file: MemoryFile, note: Document, force: bool) -> str | None:
    repo, path, profile = snapshot.repo, file.overflow_path, file.workspace.settings.profile
    if b"\0" in note.data:
        return "it is not UTF-8 text, so its entries cannot be told apart"
    if any(snapshot.is_link(str(part)) for part in (path, *PurePosixPath(path).parents)):
        return f"{path} is behind a link"
    if repo.is_ignored(path) and not repo.is_ignored(file.path):
        return f"git ignores {path}, so entries moved there would drop out of history"
    if not force and trust_of(repo, file.workspace.root, file.path) == "untrusted":
        return (
            f"{profile.title} distrusts it, and would trust its entries in a new file "
            "(`nightkeep lint --fix --force` moves them anyway)"
        )
    return None


def _shown(file: MemoryFile, plan: FixPlan) -> Fix:
    return Fix(file.path, "planned", plan.summary, "\n".join(edit.diff() for edit in plan.edits))


def _apply(repo: Repo, file: MemoryFile, plan: FixPlan, force: bool) -> Fix:
    root = file.workspace.root
    if not force and any(needs_hand_over(repo, root, edit.path) for edit in plan.edits):
        requests = [hand_over(repo, root, edit).message for edit in plan.edits]
        return Fix(file.path, "handed-over", plan.summary, request="\n\n".join(requests))
    staged_note = staged_files(repo, [file.path]).get(file.path)
    for edit in plan.edits:
        write_file(repo, root, edit.path, edit.applied_to, force=force)
    if staged_note:
        # A staged note is replaced by its fix. The companion is always staged, or `commit -a` would miss it.
        is_staged = staged_note != GitSnapshot.head(repo).file(file.path)
        store = ObjectStore(repo)
        edits = plan.edits if is_staged else plan.edits[:-1]
        stage_files(repo, {edit.path: store.blob(edit.path, edit.new) for edit in edits})
    return Fix(file.path, "written", plan.summary)
