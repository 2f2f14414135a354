"""`lint --fix`: stripping residue from notes, and moving the older entries of a long one to overflow/."""

import posixpath
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple
from urllib.parse import quote

from nightkeep.agents import trust_of
from nightkeep.errors import LimitError, Refusal
from nightkeep.git.commits import ObjectStore, stage_files
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, Snapshot, WorkingSnapshot
from nightkeep.lint.files import select_files
from nightkeep.lint.rules.conflict_marker import marker_lines
from nightkeep.lint.rules.dream_residue import without_residue
from nightkeep.lint.rules.note_too_long import line_count, line_limit
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.splice import Splice, spliced, without_lines
from nightkeep.secrets import unwaived_secrets
from nightkeep.text.strings import encode, line_end_of, plural
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.hand_over import Edit, hand_over
from nightkeep.workspace.writer import needs_hand_over, write_file

_POINTER = "Earlier entries of this note: "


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
    stripped = note if settings.rules.get("dream-residue") == "off" else without_residue(note)
    is_limited = file.role == "note" and settings.rules.get("note-too-long") != "off"
    limit = line_limit(stripped, settings) if is_limited else None
    if limit and line_count(stripped) <= limit:
        limit = None
    if stripped is note and not limit:
        return FixPlan()
    if obstacle := _why_not_edit(snapshot, file, note):
        return FixPlan(obstacle=obstacle)
    edits, steps, new = [], [], stripped.data
    if stripped is not note:
        removed = (Counter(filter(str.strip, note.lines)) - Counter(stripped.lines)).total()
        steps.append(f"{plural(removed, 'line')} of residue stripped")
    if limit and not (obstacle := _why_not_move(snapshot, file, stripped, force)):
        new, moved = split_note(stripped, limit, _pointer_line(file))
        if moved:
            path = file.overflow_path
            companion = snapshot.document_or_empty(path)
            edits.append(Edit(path, companion.data, _with_moved(companion, Document(moved), stripped)))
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
            if plan.edits and write:
                fixes.append(_apply(repo, file, plan, force))
            elif plan.edits:
                fixes.append(Fix(file.path, "planned", plan.summary, "\n".join(map(Edit.diff, plan.edits))))
        except (Refusal, LimitError) as error:
            fixes.append(Fix(file.path, "skipped", error.cause))
    return fixes


def _why_not_edit(snapshot: Snapshot, file: MemoryFile, note: Document) -> str | None:
    if file.is_append_only:
        return "`protect:` makes it append-only, so it takes `nightkeep rewrite`"
    if snapshot.is_link(file.path):
        return "it is a link to another file"
    return "it holds an unfinished merge" if marker_lines(note) else None


def _why_not_move(snapshot: Snapshot, file: MemoryFile, note: Document, force: bool) -> str | None:
    repo, path, profile = snapshot.repo, file.overflow_path, file.profile
    if b"\0" in note.data:
        return "it is not UTF-8 text, so its entries cannot be told apart"
    if snapshot.resolve(path) != path:
        return f"{path} is behind a link"
    if repo.is_ignored(path) and not repo.is_ignored(file.path):
        return f"git ignores {path}, so entries moved there would drop out of history"
    if not force and trust_of(repo, file.workspace.root, file.path) == "untrusted":
        return (
            f"{profile.title} distrusts it, and would trust its entries in a new file "
            "(`nightkeep lint --fix --force` moves them anyway)"
        )
    return None


def _apply(repo: Repo, file: MemoryFile, plan: FixPlan, force: bool) -> Fix:
    root = file.workspace.root
    if not force and any(needs_hand_over(repo, root, edit.path) for edit in plan.edits):
        requests = [hand_over(repo, root, edit).message for edit in plan.edits]
        return Fix(file.path, "handed-over", plan.summary, request="\n\n".join(requests))
    index = GitSnapshot.staged(repo, [file.path])
    for edit in plan.edits:
        write_file(repo, root, edit.path, edit.applied_to, force=force)
    if index.file(file.path):
        # A staged note is replaced by its fix. The companion is always staged, or `commit -a` would miss it.
        store = ObjectStore(repo)
        edits = plan.edits if index.edits else plan.edits[:-1]
        stage_files(repo, {edit.path: store.blob(edit.path, edit.new) for edit in edits})
    return Fix(file.path, "written", plan.summary)


def split_note(note: Document, limit: int, pointer: str) -> tuple[bytes, bytes]:
    """Return the note at `limit` lines or as near as it can come, and what moved out of it.

    Entries and tables move whole, oldest first. Each side keeps the headings of its entries.
    """
    nodes = [node for node in note.nodes if node.block.opens_entry and node.block.kind != "row"]
    starts = [1, *(node.block.line for node in nodes[1:]), len(note.lines) + 1]
    spans = {node: range(start, stop) for node, (start, stop) in zip(nodes, pairwise(starts), strict=False)}
    top = [] if note.delimiter_lines else list(takewhile(_is_top, nodes[:2]))
    pinned = _pinned_lines(note)
    staying = _with_headings([*top, *(node for node in nodes if not pinned.isdisjoint(spans[node]))])
    spare_blanks = _spare_blanks(note)

    # A cut is an index into `nodes`: those before it move, unless they are staying.
    def lines_besides(kept: Iterable[Node]) -> set[int]:
        return spare_blanks.union(*(spans[node] for node in spans.keys() - _with_headings(kept)))

    def moved_before(cut: int) -> list[Node]:
        return [node for node in nodes[:cut] if node not in staying]

    def note_from(cut: int) -> bytes:
        kept = [*staying, *nodes[cut:]]
        insertions = {}
        if moved_before(cut) and _POINTER not in note.text:
            above, below = [""] if top else [], [""] if len(kept) > len(top) else []
            insertions[top[-1].block.end if top else 0] = [*above, pointer, *below]
        data = spliced(note, Splice(insertions, lines_besides(kept)))
        # The agent may be about to finish the last line.
        return data.rstrip(b"\r\n") if not note.text.endswith("\n") and cut < len(nodes) else data

    later_cuts = (cut for cut in range(len(top) + 1, len(nodes)) if not _leads_in(nodes[cut - 1]))
    cuts = [0, *later_cuts, len(nodes)]
    # Find the first cut at which the note fits. Prefer the next heading, if that leaves half the limit.
    fits = bisect_left(cuts, True, hi=len(cuts) - 1, key=lambda cut: note_from(cut).count(b"\n") <= limit)
    cut = cuts[fits]
    section = next((later for later in cuts[fits:-1] if nodes[later].block.kind == "heading"), cut)
    if cut and note_from(section).count(b"\n") * 2 >= limit:
        cut = section
    moved = moved_before(cut)
    return note_from(cut), without_lines(note, lines_besides(moved)) if moved else b""


def _with_moved(companion: Document, moved: Document, note: Document) -> bytes:
    """Return the companion with the moved entries at its end.

    A run that is killed between its two writes leaves them in both files. That shows only while the note has
    no pointer yet. Later, the same lines may have been written again, so they are all kept.
    """
    is_unfinished = _POINTER not in note.text and moved.lines[: len(companion.lines)] == companion.lines
    if is_unfinished or not companion.text.strip():
        return spliced(Document(b""), Splice({0: moved.lines}), line_end_of(moved.data))
    return spliced(companion, Splice({len(companion.lines): ["", *moved.lines]}))


def _pointer_line(file: MemoryFile) -> str:
    """Return the line that links a note to its companion."""
    root, folder = file.workspace.root, posixpath.dirname(file.path)
    name, link = (quote(encode(posixpath.relpath(file.overflow_path, start))) for start in (root, folder))
    return f"{_POINTER}[{name}]({link})"


def _is_top(node: Node) -> bool:
    """The front matter and the title stay above the pointer."""
    return node.block.kind == "front-matter" or node.block.level == 1


def _pinned_lines(note: Document) -> set[int]:
    """Return the lines that never move: the pointer, and secrets, which would count as new elsewhere."""
    pointers = {number for number, line in enumerate(note.lines, 1) if _POINTER in line}
    return pointers.union(*(found.lines for found in unwaived_secrets(note.text)))


def _spare_blanks(note: Document) -> set[int]:
    """Return the blank lines that are below a blank line, except in code."""
    pairs = enumerate(pairwise(["", *note.lines]), 1)
    return {number for number, pair in pairs if not "".join(pair).strip() and not note.block_at(number)}


def _leads_in(node: Node) -> bool:
    """Return whether a node introduces what follows it, so that no cut may fall right after it."""
    is_label = not node.children and node.block.text.rstrip("* ").endswith((":", "："))
    return node.block.kind == "heading" or is_label


def _with_headings(nodes: Iterable[Node]) -> set[Node]:
    return {node for own in nodes for node in (*own.ancestors, own)}
