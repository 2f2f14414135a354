"""What it means when a whole file goes or is written afresh: a job's output, a forgotten memory, or a wipe."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nightkeep.delta.statements import FEW, Statement, entry_count
from nightkeep.loss.change import FREE_TO_GO
from nightkeep.markdown.inline import links_in
from nightkeep.text.templates import template_of
from nightkeep.workspace.discovery import Layout, MemoryFile

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

_ONE_MEMORY_ENTRIES = 5  # the fact, its reason, how to apply it, and an example or two
_ONE_MEMORY_WORDS = 150


def is_regenerated(delta: FileDelta) -> bool:
    """Return whether it is a job's file, or a topic file that has its old form with other values in it."""
    if delta.file.is_append_only or delta.file.role not in (*FREE_TO_GO, "topic"):
        return False
    if delta.file.role in FREE_TO_GO:
        return True
    if delta.file.workspace.settings.profile.is_index or delta.damage:
        return False
    old, new = (_form(items) for items in (delta.diff.before, delta.diff.after))
    went, came = (
        sum(len(item.words) for item in items) for items in (delta.diff.missing, delta.diff.arrived)
    )
    return came * 2 >= went and bool(old) and old[0] in new


def _form(items: list[Statement]) -> list[str]:
    return [template_of(item.label or item.words) for item in items if item.key[0] == "heading" or item.label]


def is_one_memory_forgotten(delta: FileDelta) -> bool:
    """Return whether a short file went with its line in the index. Such agents keep one fact in each file."""
    file, new = delta.file, delta.change.new
    if not file.workspace.settings.profile.is_index or file.is_append_only or new.file(file.path):
        return False
    name = file.path.rpartition("/")[2]
    if file.role not in ("linked", "topic") or name in new.text(file.workspace.memory_path(new)):
        return False
    deleted = [path for path in delta.step.paths if path.lower().endswith(".md") and not new.file(path)]
    body = [item for item in delta.diff.before if item.is_body]
    is_short = entry_count(body) <= _ONE_MEMORY_ENTRIES and delta.weighing.extent.words <= _ONE_MEMORY_WORDS
    return is_short and len(deleted) <= FEW


def unlinks_a_wiped_file(delta: FileDelta) -> bool:
    """Return whether a link went along with the file that it led to. The two are then held together."""
    if not delta.is_guarded or not delta.change.is_uncommitted:
        return False
    old, new = delta.step.old, delta.change.new
    names = {link.target.rpartition("/")[2] for item in delta.gone for link in links_in(item.block.text)}
    paths = (path for path in delta.step.paths if path.rpartition("/")[2] in names and path != delta.path)
    files = filter(None, map(Layout(old, delta.change.old_config).locate, paths))
    return any(file.role == "linked" and delta.between(old, new, file).is_wipe_by_itself for file in files)


def memory_file_of(delta: FileDelta) -> MemoryFile | None:
    """Return the MEMORY.md of the file's workspace, unless it is that file."""
    old = delta.step.old
    path = delta.file.workspace.memory_path(old)
    is_other = path != delta.file.path and old.file(path) and delta.file.role not in FREE_TO_GO
    return Layout(old, delta.change.old_config).locate(path) if is_other else None
