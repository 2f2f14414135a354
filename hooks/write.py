"""Checking a write before it lands, against the file on disk, so that uncommitted entries count."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nightkeep.delta.statements import only_appended
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, WorkingSnapshot, refuse_if_large, relative_to
from nightkeep.lint import Finding, Report
from nightkeep.lint.losses import describe
from nightkeep.lint.output import as_text
from nightkeep.lint.runner import LOSS_RULES, check_change
from nightkeep.loss.change import Change, Step, working_contents
from nightkeep.workspace.config import CONFIG_PATH, read_config
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.ledger import LEDGER_PATH

_KEEP = "Nothing was written. Read {path} again, and write it with all that it has now, plus your new lines."
_KEEP_MOST = (
    f"{_KEEP} To take out more than a few facts, first add them word for word to {{archive}}, and then write "
    "{path} without them. Or ask your operator to run `nightkeep trim`."
)
_REMEDIES = {
    "memory-append-only": _KEEP_MOST,
    "file-wiped": _KEEP_MOST,
    "note-overwritten": f"{_KEEP} Add to the end of a note.",
    "topic-overwritten": _KEEP_MOST,
    "secret": "Nothing was written. Leave the value out, and note where it is kept, such as a vault entry.",
    "dream-residue": "Nothing was written. Leave these lines out, and write the rest again.",
    "conflict-marker": "Nothing was written. Keep what both sides wrote, and leave the marker lines out.",
    "note-too-long": "It is saved all the same. From now on log only what changed, in two or three lines.",
}
_AVOIDING_DAMAGE = {
    "garbled": "Read and write it as UTF-8.",
    "cut-off": "If it is too long to write at once, edit only the lines that change.",
    "values-stripped": "In a shell, quote the here-document, as in <<'EOF'.",
    "placeholder": "Write out every entry, or edit only the lines that change.",
    "front-matter-lost": "Keep the fields between the two --- lines at the top.",
    "stale-copy": "It has changed since you read it.",
}
_ONLY_ADD = f"{_KEEP} Change no existing entry: to correct one, add a new entry that says so."
_ONLY_ADD_ENTRIES = "Nothing was written. Only add entries. If there is no room, tell your operator."
_MAKE_ROOM = (
    "Nothing was written. To make room, shorten entries and keep their facts, or replace or remove just the "
    "one entry that matters least. Only your operator may take out more, or empty the file."
)


class Verdict(NamedTuple):
    """What an agent is told about a call of its tools. With neither, the call goes ahead in silence."""

    refusal: str = ""
    advice: str = ""


def rule_on_write(repo: Repo, texts: Mapping[str, str], *, entries_taken: int | None = None) -> Verdict:
    """Return the verdict on a call that would leave these texts at these paths."""
    # Like the agents' tools, this replaces what UTF-8 cannot hold, such as half an emoji.
    reports = [
        check_write(repo, path, text.encode(errors="replace"), entries_taken=entries_taken)
        for path, text in texts.items()
    ]
    if refusals := [as_text(report) for report in reports if report.exit_code]:
        return Verdict("\n".join(refusals))
    return Verdict(advice="\n".join(as_text(report) for report in reports if report.findings))


def check_write(repo: Repo, typed_path: str, data: bytes, *, entries_taken: int | None = None) -> Report:
    """Return what is wrong with `data` as the next version of a file. Empty data stands for its deletion.

    A tool that works by entries, on a store that fills up, says how many of them it replaces or removes.
    """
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
    adds_a_link = data.count(b".md") > (on_disk or b"").count(b".md")  # maybe to a file of this very turn
    others = {} if is_append and not adds_a_link else working_contents(repo)
    old, new = Draft(head, {**context, path: on_disk}), Draft(head, {**others, **context, path: data})
    change = Change((Step(old, new.paths_changed_from(old)),), new, config, config, only=frozenset([path]))
    findings = check_change(change)
    archive = relative_to(file.workspace.root, file.workspace.archive_path(working))
    findings = list(_before_it_lands(findings, file, archive))
    if entries_taken is not None:
        findings = list(_for_a_small_store(findings, file, is_one_entry=entries_taken <= 1 and bool(data)))
    return Report(findings, f"the next version of {path}")


def _for_a_small_store(findings: list[Finding], file: MemoryFile, *, is_one_entry: bool) -> Iterator[Finding]:
    """One entry may always go, or a full store could never save again. The backup still weighs the loss."""
    is_strict = file.is_append_only and file.workspace.settings.edits == "refuse"
    for finding in findings:
        if finding.rule not in LOSS_RULES:
            yield finding
        elif is_strict or not is_one_entry:
            yield finding._replace(remedy=_ONLY_ADD_ENTRIES if is_strict else _MAKE_ROOM)


def _before_it_lands(findings: list[Finding], file: MemoryFile, archive: str) -> Iterator[Finding]:
    """Yield the findings as they apply to a write that has not happened: there is nothing to restore."""
    levels = file.workspace.settings.rules
    for finding in findings:
        if finding.is_small_edit or (finding.path != file.path and finding.rule in LOSS_RULES):
            continue
        # Even a note that a job writes afresh is refused, as that costs nothing here.
        if finding.rule == "note-overwritten" and levels.get(finding.rule) != "warning":
            finding = finding._replace(severity="error")
        if remedy := _remedy(finding, file):
            finding = finding._replace(remedy=remedy.format(path=file.inner_path, archive=archive))
        if finding.delta:
            finding = finding._replace(message=describe(finding.delta, has_happened=False), delta=None)
        # A refused flush would lose what the agent was saving.
        yield finding._replace(severity="warning") if finding.rule == "note-too-long" else finding


def _remedy(finding: Finding, file: MemoryFile) -> str | None:
    if finding.rule in LOSS_RULES and finding.severity != "error":
        return None if file.is_append_only else "If you meant to add to {path}, keep what it has now."
    if finding.rule == "memory-append-only" and file.workspace.settings.edits == "refuse":
        return _ONLY_ADD
    if finding.delta and finding.delta.damage:
        return f"{_KEEP} {_AVOIDING_DAMAGE[finding.delta.damage.kind]}"
    if finding.delta and (file.role == "archive" or finding.delta.is_emptied_memory):
        return f"{_KEEP} Only your operator may take out this much."
    return _REMEDIES.get(finding.rule)
