"""What it means when a whole file is written afresh, or goes along with the link to it."""

from nightkeep.delta.diff import diff
from nightkeep.delta.statements import Statement
from nightkeep.loss.change import FREE_TO_GO, NOTES
from nightkeep.loss.file_losses import FileLosses
from nightkeep.loss.weighing import Weighing
from nightkeep.markdown.inline import links_in
from nightkeep.text.templates import template_of
from nightkeep.workspace.discovery import Layout

_FRESH_LINES = 4


def is_regenerated(delta: FileLosses) -> bool:
    """Return whether it is a job's file, or one that was written afresh as jobs do.

    That is a note or a topic file that is now mostly new text: at least half as much as went or, in a topic
    file, under its old title. The files of an index are its memories, and never count.
    """
    file, entries = delta.file, delta.diff
    profile = file.workspace.settings.profile
    if delta.is_guarded or file.role in FREE_TO_GO:
        return not delta.is_guarded
    if file.role in NOTES and profile.is_transcript(delta.old):
        return True
    arrived, after = entries.arrived, entries.after
    if file.role == "note":  # `check --fix` moves the start of a long one out
        overflow = diff(
            *(side.document_or_empty(file.overflow_path) for side in (delta.step.old, delta.change.new))
        )
        arrived, after = [*arrived, *overflow.arrived], [*after, *overflow.arrived]
    went, came, has = (sum(len(item.words) for item in items) for items in (entries.missing, arrived, after))
    if profile.is_index or came * 2 < has or sum(len(item.lines) for item in arrived) < _FRESH_LINES:
        return False
    return came * 2 >= went or (
        file.role == "topic" and not set(_headings(entries.before)[:3]).isdisjoint(_headings(entries.after))
    )


def _headings(items: list[Statement]) -> list[str]:
    return [template_of(item.words) for item in items if item.key[0] == "heading"]


def unlinks_a_wiped_file(delta: FileLosses) -> bool:
    """Return whether a link went along with the file that it led to. The two are then held together."""
    if not delta.is_guarded or not delta.change.is_uncommitted:
        return False
    old, new = delta.step.old, delta.change.new
    names = {link.target.rpartition("/")[2] for item in delta.gone for link in links_in(item.block.text)}
    paths = (path for path in delta.step.paths if path.rpartition("/")[2] in names and path != delta.path)
    files = filter(None, map(Layout(old, delta.change.old_config).locate, paths))
    return any(file.role == "linked" and Weighing(delta.between(old, new, file)).is_wipe for file in files)
