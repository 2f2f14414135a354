"""What is said of a loss, and what to do about it. The rules decide that, and each front end words it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.delta.statements import Statement, entry_count
from nightkeep.lint import Problem, Rule
from nightkeep.loss.change import LOADED, NOTES, as_argument
from nightkeep.secrets import find_secrets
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
_DAMAGE = {
    "garbled": "characters garbled in {entries}, as by a wrong encoding",
    "cut-off": "{entries} cut off in mid-sentence",
    "values-stripped": "code or numbers stripped from {entries}, as by an unquoted here-document",
    "placeholder": "a placeholder in place of {entries}",
    "front-matter-lost": "its front matter lost",
    "stale-copy": "an old copy written back, without the newest {entries}",
}
_RECORD = "Run `nightkeep check --fix`, which records this edit, then commit again."
_REDACT = "The operator can take a secret out: `{rewrite} --redact -m REASON`."
_SIGN_OFF = "If the edit is meant, the operator can record it: `{rewrite} -m REASON`."
_RESTORE = "Run `{restore}`, which puts the entries back and keeps what is new, then commit."
_STAGE_OVERFLOW = "If `lint --fix` moved the text, `git add` memory/overflow/ too. "
_EITHER = (
    "To bring it back, run `{restore}`. To confirm that it was meant, run "
    "`{rewrite} --allow-large --yes -m Meant`, which moves it to the archive."
)


class Remedy(NamedTuple):
    """What can be done about a loss."""

    path: str
    source: str  # the commit that still has it all, or "" for HEAD
    advice: str = _RESTORE
    old_wording: bool = False  # it has to come back beside the new

    def for_a_commit(self) -> str:
        """Return it in words, for someone whose files have changed already."""
        return self._with_commands(self.advice)

    def for_an_alert(self) -> str:
        """Return the two answers that the owner can give. nightkeep cannot know which is right."""
        return self._with_commands(_EITHER)

    def _with_commands(self, advice: str) -> str:
        restore, rewrite = "nightkeep restore", "nightkeep rewrite"
        if self.old_wording:
            restore += " --old-wording"
        if self.source:
            rewrite += f" --from {self.source[:10]}"
            # With --from, `restore` brings back all that was lost since, so the command names the file.
            restore += f" --from {self.source[:10]} {as_argument(self.path)}"
        return advice.format(restore=restore, rewrite=rewrite)


def wiped_files_rule(name: str, roles: tuple[Role, ...]) -> Rule:
    """Return the rule against wiping or damaging the freely edited files of these roles."""

    def weigh(deltas: Sequence[FileDelta]) -> Iterator[tuple[str, Problem]]:
        wanted = (delta for delta in deltas if delta.file.role in roles and not delta.file.is_append_only)
        for delta in {delta.path: delta for delta in wanted if delta.is_accident}.values():  # once in a merge
            keys = (
                tuple(loss.statement.key for loss in delta.unexplained) if delta.is_guarded else (delta.path,)
            )
            is_mild = delta.is_regenerated and not delta.erosion
            remedy = remedy_for(delta).for_a_commit()
            yield delta.path, Problem(1, describe(delta), remedy, keys, lost_facts(delta), is_mild, delta)

    return Rule(name, "error", roles, weigh=weigh, is_pinned=True)


def remedy_for(delta: FileDelta) -> Remedy:
    """Return what to do about a file's faults."""
    source = delta.change.source_of(delta.step)
    remedy = partial(Remedy, delta.path, source)
    if (week := _slow_wipe(delta)) and week.path == delta.path and not delta.damage:
        return Remedy(delta.path, week.step.old.commit_id)
    if not delta.file.is_append_only:
        first = _STAGE_OVERFLOW if b"overflow/" in delta.new.data else ""
        return remedy(
            f"{first}{_RESTORE} Add to the end of a note." if delta.file.role in NOTES else _RESTORE
        )
    are_secrets = all(_has_secret(loss.statement) for loss in delta.faults)
    if delta.is_small_edit and delta.change.is_uncommitted and not source:
        return remedy(f"{_RECORD} {_REDACT}" if are_secrets else _RECORD)
    if delta.faults[0].cause == "inserted":
        return remedy("Add new entries at the end of the file.")
    if are_secrets or (source and not delta.gone):
        return remedy(_REDACT if are_secrets else _SIGN_OFF)
    is_wording_kept = bool(source) or delta.file.workspace.settings.edits == "refuse"
    return remedy(old_wording=is_wording_kept and bool(delta.diff.successors))


def describe(delta: FileDelta, *, has_happened: bool = True) -> str:
    """Return what a file lost, or before a write what it would lose."""
    verb, new = "was" if has_happened else "would be", delta.change.new
    if delta.damage:
        harm = _DAMAGE[delta.damage.kind].format(entries=counted(delta.damage.harmed))
        others = [item for item in delta.gone if item.is_entry and item not in set(delta.damage.harmed)]
        return f"the file {verb} damaged: {harm}" + (f", and {counted(others)} gone" if others else "")
    if not delta.file.is_append_only:
        subject = "note" if delta.file.role in NOTES else "file"
        lost = f"the {subject} {verb} {fate_of(delta)}, which loses {plural(len(lost_lines(delta)), 'line')}"
        return lost if delta.weighing.is_wipe else f"{_by_cause(delta)}: {_why_a_wipe(delta)}"
    if delta.is_wipe and not delta.new.text.strip():
        is_link, exists = new.is_link(delta.path), new.file(delta.path)
        fate = "made a symbolic link" if is_link else "emptied" if exists else "deleted or renamed"
        return f"the file {verb} {fate}, which loses {counted([loss.statement for loss in delta.faults])}"
    return f"{_by_cause(delta)}: {_why_a_wipe(delta)}" if delta.is_accident else _by_cause(delta)


def _by_cause(delta: FileDelta) -> str:
    groups: dict[str, list[Statement]] = {cause: [] for cause in _WHAT_HAPPENED}
    for item, cause, _ in delta.faults:
        groups["reworded" if cause == "removed" and item in delta.diff.successors else cause].append(item)
    return "; ".join(f"{counted(items)} {_WHAT_HAPPENED[cause]}" for cause, items in groups.items() if items)


def _why_a_wipe(delta: FileDelta) -> str:
    if not delta.is_wipe:
        return "a file that it linked to was wiped"
    week = _slow_wipe(delta)
    weighed = week or delta
    if not (extent := weighed.weighing.extent).is_wipe:
        return "a wipe"
    whose = "its" if weighed.path == delta.path else f"{weighed.path}'s"
    amount = f"{extent.share:.0%}" if extent.is_over_a_quarter else plural(round(extent.words), "word")
    return f"a wipe, with {amount} of {whose} information gone{' within a week' if week else ''}"


def _slow_wipe(delta: FileDelta) -> FileDelta | None:
    """Return the week's losses, if they are a wipe and this change by itself is none."""
    return None if delta.weighing.is_wipe else delta.erosion


def lost_facts(delta: FileDelta) -> tuple[str, ...]:
    """Return the facts that nothing states any more, those that are wholly gone first."""
    facts = [each.fact for each in sorted(delta.weighing.lost_facts, key=lambda each: each.share < 1)]
    # A secret is known by its label, which may be in another part of the entry.
    with_secret = set(filter(_has_secret, {fact.statement for fact in facts}))
    texts = [fact.statement.block.text if fact.statement in with_secret else fact.text for fact in facts]
    harmed = delta.damage.harmed if delta.damage else [loss.statement for loss in delta.faults]
    return tuple(dict.fromkeys(texts or (item.block.text for item in harmed)))


def _has_secret(statement: Statement) -> bool:
    return any(find_secrets(statement.block.text))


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
    lost = {*delta.gone, *(each.fact.statement for each in delta.weighing.lost_facts)}
    return [line for item in delta.diff.before if item in lost for line in item.block.text.split("\n")]
