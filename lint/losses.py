"""What is said of a loss, and what to do about it. The rules decide that, and each front end words it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from nightkeep.delta.statements import FEW, Statement, entry_count
from nightkeep.loss.change import LOADED, MAX_LOST_FILES, NOTES, TOPICS, as_argument
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Role

if TYPE_CHECKING:
    from nightkeep.loss.file_delta import FileDelta

_WHAT_HAPPENED = {
    "reworded": "reworded",
    "removed": "removed",
    "moved": "moved out of order",
    "switched-off": "switched off by a comment or a fence",
    "unprotected": "put under a mutable heading",
    "dropped": "dropped from a status section (see `mutable_sections`)",
    "inserted": "added above the end of the file",
}
_ADVICE = {
    "record": "Run `nightkeep check --fix`, which records this edit, then commit again.",
    "redact": "The operator can take a secret out: `nightkeep rewrite{source} --redact -m REASON`.",
    "sign-off": "If the edit is meant, the operator can record it: `nightkeep rewrite{source} -m REASON`.",
    "append": "Add new entries at the end of the file.",
    "restore": "Run `{restore}`, which puts the entries back and keeps what is new, then commit.",
    "stage-overflow": "If `lint --fix` moved the text, `git add` memory/overflow/ too.",
    "add-to-note": "Add to the end of a note.",
}
Action = Literal["record", "redact", "sign-off", "append", "restore", "stage-overflow", "add-to-note"]


class Remedy(NamedTuple):
    """What can be done about a loss."""

    actions: tuple[Action, ...]
    path: str
    source: str = ""  # the commit that still has it all, unless that is HEAD
    old_wording: bool = False  # it has to come back beside the new

    def for_a_commit(self) -> str:
        """Return it in words, for someone whose files have changed already."""
        source = f" --from {self.source[:10]}" if self.source else ""
        # With --from, `restore` brings back all that was lost since, so the command names the file.
        what = f"{source} {as_argument(self.path)}" if source else ""
        restore = f"nightkeep restore{' --old-wording' if self.old_wording else ''}{what}"
        return " ".join(_ADVICE[action].format(source=source, restore=restore) for action in self.actions)


def remedy_for(delta: FileDelta) -> Remedy:
    """Return what to do about a file's faults."""
    source = delta.change.source_of(delta.step)
    restore = Remedy(("restore",), delta.path, source)
    if delta.file.role in NOTES and not delta.file.is_append_only:
        first: tuple[Action, ...] = ("stage-overflow",) if b"overflow/" in delta.new.data else ()
        return restore._replace(actions=(*first, "restore", "add-to-note"))
    if not delta.file.is_append_only:
        return restore
    are_secrets = all(any(find_secrets(loss.statement.block.text)) for loss in delta.faults)
    if delta.is_small_edit and delta.change.is_uncommitted and not source:
        return restore._replace(actions=("record", "redact") if are_secrets else ("record",))
    if delta.faults[0].cause == "inserted":
        return restore._replace(actions=("append",))
    if are_secrets or (source and not delta.gone):
        return restore._replace(actions=("redact" if are_secrets else "sign-off",))
    if delta.is_wipe and not delta.extent.is_wipe and delta.erosion:
        return restore._replace(source=delta.erosion.step.old.commit_id)
    is_wording_kept = bool(source) or delta.file.workspace.settings.edits == "refuse"
    return restore._replace(old_wording=is_wording_kept and bool(delta.diff.successors))


def describe(delta: FileDelta, *, has_happened: bool = True) -> str:
    """Return what a file lost, or before a write what it would lose."""
    verb, new = "was" if has_happened else "would be", delta.change.new
    if not delta.file.is_append_only:
        subject = "note" if delta.file.role in NOTES else "file"
        return f"the {subject} {verb} {fate_of(delta)}, which loses {plural(len(lost_lines(delta)), 'line')}"
    if delta.is_wipe and not delta.new.text.strip():
        is_link, exists = new.is_link(delta.path), new.file(delta.path)
        fate = "made a symbolic link" if is_link else "emptied" if exists else "deleted or renamed"
        return f"the file {verb} {fate}, which loses {counted([loss.statement for loss in delta.faults])}"
    groups: dict[str, list[Statement]] = {cause: [] for cause in _WHAT_HAPPENED}
    for item, cause, _ in delta.faults:
        groups["reworded" if cause == "removed" and item in delta.diff.successors else cause].append(item)
    summary = "; ".join(
        f"{counted(items)} {_WHAT_HAPPENED[cause]}" for cause, items in groups.items() if items
    )
    if not delta.is_wipe:
        return summary
    if not delta.extent.is_wipe and delta.erosion:
        gone, total, *_ = delta.erosion.extent
        share = f"{gone:,} of {plural(total, 'entry', 'entries')}"
        return f"{summary}: a wipe, since {share} are now gone within a week"
    if delta.extent.is_over_a_quarter and entry_count(delta.gone) <= FEW:  # long entries, or many children
        return f"{summary}: a wipe, since {delta.extent.lines:,} of {delta.extent.all_lines:,} lines are gone"
    return f"{summary}: a wipe"


def counted(items: list[Statement]) -> str:
    kinds = [item.block.kind for item in items]
    counts = [(entry_count(items), "entry", "entries"), (kinds.count("heading"), "heading", "")]
    return " and ".join(plural(*count) for count in counts if count[0]) or plural(len(kinds), "comment")


def fate_of(delta: FileDelta) -> str:
    """Return what became of a wiped file that may be edited freely."""
    if any(item.is_body for item in delta.diff.after):
        return "wiped" if delta.file.role in LOADED else "overwritten"
    return "emptied" if delta.change.new.file(delta.path) else "deleted"


def lost_lines(delta: FileDelta) -> list[str]:
    return [line for item in delta.gone for line in item.block.text.split("\n")]


def wiped_files(deltas: Sequence[FileDelta], roles: Sequence[Role]) -> list[FileDelta]:
    """Return the freely edited files of these roles that were wiped, each once even in a merge."""
    wanted = (delta for delta in deltas if delta.file.role in roles and not delta.file.is_append_only)
    return list({delta.path: delta for delta in wanted if delta.is_wipe}.values())


def files_lost_together(deltas: Sequence[FileDelta]) -> list[FileDelta]:
    """Return the wiped notes and topic files that together make an error, if there are more than a few.

    Jobs rewrite topic files, so one of those counts only if it was deleted or emptied.
    """
    wiped = wiped_files(deltas, (*NOTES, *TOPICS))
    lost = [delta for delta in wiped if delta.file.role in NOTES or fate_of(delta) != "overwritten"]
    return lost if len(lost) > MAX_LOST_FILES else []
