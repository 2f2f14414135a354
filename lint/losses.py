"""What is said of a loss, and what to do about it. The rules decide that, and each front end words it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from nightkeep.delta.statements import Statement, entry_count
from nightkeep.loss.change import LOADED, NOTES, as_argument
from nightkeep.secrets.scan import find_secrets
from nightkeep.text.strings import plural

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
        return " ".join(
            _ADVICE[action].format(source=self._from, restore=self._restore) for action in self.actions
        )

    def for_an_alert(self) -> str:
        """Return the two answers that the owner can give. nightkeep cannot know which is right."""
        return (
            f"To bring it back, run `{self._restore}`. To confirm that it was meant, run "
            f"`nightkeep rewrite{self._from} --allow-large --yes -m Meant`, which moves it to the archive."
        )

    @property
    def _from(self) -> str:
        return f" --from {self.source[:10]}" if self.source else ""

    @property
    def _restore(self) -> str:
        # With --from, `restore` brings back all that was lost since, so the command names the file.
        what = f"{self._from} {as_argument(self.path)}" if self.source else ""
        return f"nightkeep restore{' --old-wording' if self.old_wording else ''}{what}"


def remedy_for(delta: FileDelta) -> Remedy:
    """Return what to do about a file's faults."""
    source = delta.change.source_of(delta.step)
    restore = Remedy(("restore",), delta.path, source)
    week = None if delta.weighing.is_wipe or delta.damage else delta.erosion
    if week and week.path == delta.path:
        return restore._replace(source=week.step.old.commit_id)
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
    is_wording_kept = bool(source) or delta.file.workspace.settings.edits == "refuse"
    return restore._replace(old_wording=is_wording_kept and bool(delta.diff.successors))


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
    week = None if delta.weighing.is_wipe else delta.erosion
    weighed = week or delta
    if not (extent := weighed.weighing.extent).is_wipe:
        return "a wipe"
    whose = "its" if weighed.path == delta.path else f"{weighed.path}'s"
    amount = f"{extent.share:.0%}" if extent.is_over_a_quarter else plural(round(extent.words), "word")
    return f"a wipe, with {amount} of {whose} information gone{' within a week' if week else ''}"


def lost_facts(delta: FileDelta) -> list[str]:
    """Return the facts that nothing states any more, those that are wholly gone first."""
    lost = sorted(delta.weighing.lost_facts, key=lambda each: each.share < 1)
    facts = [each.fact for each in lost]
    # A secret is known by its label, which may be in another part of the entry.
    has_secret = {item: any(find_secrets(item.block.text)) for item in {fact.statement for fact in facts}}
    texts = [fact.statement.block.text if has_secret[fact.statement] else fact.text for fact in facts]
    harmed = delta.damage.harmed if delta.damage else [loss.statement for loss in delta.faults]
    return list(dict.fromkeys(texts or (item.block.text for item in harmed)))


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
