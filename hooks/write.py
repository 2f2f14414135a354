"""Checking a write before it lands, against the file on disk, so that uncommitted entries count."""

from collections.abc import Iterator

from nightkeep.delta.statements import only_appended
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, WorkingSnapshot, refuse_if_large
from nightkeep.lint.losses import describe
from nightkeep.lint.rule import Finding, Report
from nightkeep.lint.runner import LOSS_RULES, check_change
from nightkeep.loss.change import Change, Step, working_contents
from nightkeep.workspace.config import CONFIG_PATH, read_config
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import LEDGER_PATH

_KEEP = "Nothing was written. Read {path} again, and write it with all that it has now, plus your new lines."
_KEEP_MOST = f"{_KEEP} Only your operator may take out more than a few entries, or all of them."
_REMEDIES = {
    "memory-append-only": _KEEP_MOST,
    "file-wiped": _KEEP_MOST,
    "note-overwritten": f"{_KEEP} Add to the end of a note.",
    "topic-overwritten": "If you meant to add to {path}, keep what it has now.",
    "secret": "Nothing was written. Leave the value out, and note where it is kept, such as a vault entry.",
    "dream-residue": "Nothing was written. Leave these lines out, and write the rest again.",
    "conflict-marker": "Nothing was written. Keep what both sides wrote, and leave the marker lines out.",
    "note-too-long": "It is saved all the same. From now on log only what changed, in two or three lines.",
}
_ONLY_ADD = f"{_KEEP} Change no existing entry: to correct one, add a new entry that says so."


def check_write(repo: Repo, typed_path: str, data: bytes) -> Report:
    """Return what is wrong with `data` as the next version of a file. Empty data stands for its deletion."""
    path, working, head = repo.relative(typed_path), WorkingSnapshot(repo), GitSnapshot.head(repo)
    config = read_config(head if head.file(CONFIG_PATH) else working)
    file = Layout(working, config).locate(path) or Layout(Draft(head, {path: data}), config).locate(path)
    if file is None or file.role == "state":
        return Report([], f"{path}, which is not a memory file")
    refuse_if_large(path, len(data))
    on_disk = working.read(path)
    # What makes the file memory may itself be uncommitted, and so may a record or the other half of a move.
    context = {name: working.read(name) for name in (file.workspace.memory_path(working), LEDGER_PATH)}
    is_append = only_appended(on_disk or b"", data) or not on_disk
    others = {} if is_append else working_contents(repo)
    old, new = Draft(head, {**context, path: on_disk}), Draft(head, {**others, **context, path: data})
    change = Change((Step(old, new.paths_changed_from(old)),), new, config, config, only=frozenset([path]))
    findings = check_change(change)
    if any(finding.is_small_edit for finding in findings):
        findings += _erosion(Change.between([head], new)._replace(only=change.only, old_config=config), old)
    return Report(list(_before_it_lands(findings, file)), f"the next version of {path}")


def _erosion(since_head: Change, on_disk: Draft) -> list[Finding]:
    """Return the finding for small edits that add up to a wipe within one turn.

    An edit that is made after a wipe does not answer for it, so the write itself must lose something more.
    """
    findings, earlier = (
        check_change(change, ("memory-append-only",))
        for change in (since_head, since_head._replace(new=on_disk))
    )
    lost, lost_earlier = (sum(len(f.delta.gone) for f in some if f.delta) for some in (findings, earlier))
    return findings if lost > lost_earlier else []


def _before_it_lands(findings: list[Finding], file: MemoryFile) -> Iterator[Finding]:
    """Yield the findings as they apply to a write that has not happened: there is nothing to restore."""
    for finding in findings:
        rule, remedy = finding.rule, _REMEDIES.get(finding.rule)
        if finding.is_small_edit or (finding.path != file.path and rule in LOSS_RULES):
            continue
        if finding.delta:
            finding = finding._replace(message=describe(finding.delta, has_happened=False), delta=None)
        # A refused flush would lose what the agent was saving.
        if rule in ("note-too-long", "topic-overwritten"):
            finding = finding._replace(severity="warning")
        elif rule == "note-overwritten" and file.workspace.settings.rules.get(rule) != "warning":
            finding = finding._replace(severity="error")
        elif rule == "memory-append-only" and finding.severity != "error":
            remedy = None
        elif rule == "memory-append-only" and file.workspace.settings.edits == "refuse":
            remedy = _ONLY_ADD
        yield finding._replace(remedy=remedy.format(path=file.inner_path) if remedy else finding.remedy)
