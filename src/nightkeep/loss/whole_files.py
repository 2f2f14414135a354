"""What it means when a whole file is written afresh, or goes along with the link to it."""

from nightkeep.delta.statements import Statement
from nightkeep.loss.change import FREE_TO_GO
from nightkeep.loss.file_losses import FileLosses
from nightkeep.loss.weighing import Weighing
from nightkeep.markdown.inline import links_in
from nightkeep.text.templates import template_of
from nightkeep.workspace.discovery import Layout


def is_regenerated(delta: FileLosses) -> bool:
    """Return whether it is a job's file, or a topic file that has its old form with other values in it."""
    if delta.file.is_append_only or delta.file.role not in (*FREE_TO_GO, "topic"):
        return False
    if delta.file.role in FREE_TO_GO:
        return True
    if delta.file.workspace.settings.profile.is_index:
        return False
    old, new = (_form(items) for items in (delta.diff.before, delta.diff.after))
    went, came = (
        sum(len(item.words) for item in items) for items in (delta.diff.missing, delta.diff.arrived)
    )
    return came * 2 >= went and bool(old) and old[0] in new


def _form(items: list[Statement]) -> list[str]:
    return [template_of(item.label or item.words) for item in items if item.key[0] == "heading" or item.label]


def unlinks_a_wiped_file(delta: FileLosses) -> bool:
    """Return whether a link went along with the file that it led to. The two are then held together."""
    if not delta.is_guarded or not delta.change.is_uncommitted:
        return False
    old, new = delta.step.old, delta.change.new
    names = {link.target.rpartition("/")[2] for item in delta.gone for link in links_in(item.block.text)}
    paths = (path for path in delta.step.paths if path.rpartition("/")[2] in names and path != delta.path)
    files = filter(None, map(Layout(old, delta.change.old_config).locate, paths))
    return any(file.role == "linked" and Weighing(delta.between(old, new, file)).is_wipe for file in files)
