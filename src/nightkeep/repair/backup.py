"""An unattended commit that never stalls or loses: a refused file goes in, in the best form that passes."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from nightkeep.errors import LimitError, Refusal
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import Draft, GitSnapshot, parent_of
from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.rule import Finding
from nightkeep.lint.rules.secret import is_waived
from nightkeep.lint.runner import LOSS_RULES, WAIVABLE_RULES, check_change
from nightkeep.loss.change import Change
from nightkeep.markdown.document import Document
from nightkeep.repair.restore import Repair, mended, repairs_for, uncommitted_repairs
from nightkeep.text.secrets import find_secrets, mask_secrets
from nightkeep.text.strings import decode, encode, plural
from nightkeep.workspace.config import CONFIG_PATH, ConfigError, read_config, usable_config
from nightkeep.workspace.discovery import Layout, NoWorkspace
from nightkeep.workspace.ledger import LEDGER_PATH, Record, Waiver, content_hash
from nightkeep.workspace.transaction import commit_on_record
from nightkeep.workspace.writer import exclusive, keep_copy


class Concern(NamedTuple):
    path: str
    message: str
    remedy: str


class Backup(NamedTuple):
    commit: str | None
    paths: list[str]
    concerns: list[Concern]  # what needs a person


def back_up(repo: Repo) -> Backup:
    with exclusive(repo):
        plan = _Plan(repo)
        plan.put_back_losses(uncommitted_repairs(plan.change()))
        if plan.leave_out_secrets():  # a line that went with a secret may have been an old entry's
            plan.put_back_losses(list(repairs_for(plan.change(), may_reorder=True)))
        waivers = plan.waive_or_hold_the_rest()
        plan.report_overwritten_notes()
        files = {path: data for path, data in plan.contents.items() if plan.is_changed(path)}
        commit = None
        try:
            if files:
                commit = commit_on_record(
                    plan.head, files, waivers, f"Back up {plural(len(files), 'memory file')}\n"
                )
        except Refusal as refusal:  # a merge or a rebase is under way
            plan.concerns.append(Concern(".", f"not committed: {refusal.cause}", refusal.remedy))
            plan.contents, files = {}, {}
        for path, data in plan.on_disk.items():
            if data is not None and plan.contents.get(path) != data:
                keep_copy(repo, path, encode(mask_secrets(decode(data))))
        return Backup(commit, sorted(files), plan.concerns)


class _Plan:
    def __init__(self, repo: Repo) -> None:
        self.head, self.working = GitSnapshot.head(repo), WorkingSnapshot(repo)
        self.concerns: list[Concern] = []
        self.on_disk: dict[str, bytes | None] = {}
        config = usable_config(self.head if self.head.file(CONFIG_PATH) else self.working)
        self.layouts = [Layout(side, config) for side in (self.working, self.head)]
        if not any(layout.has_workspace() for layout in self.layouts):
            raise NoWorkspace
        for path in uncommitted_paths(repo):
            try:
                if self._belongs(path):
                    self.on_disk[path] = self._read(path)
            except (LimitError, ConfigError, Refusal) as error:
                self.concerns.append(Concern(path, f"not committed: {error.cause}", error.remedy))
        self.contents = dict(self.on_disk)

    def _belongs(self, path: str) -> bool:
        """Memory, and the Markdown beside it. A changed config is for a person to commit."""
        if path == CONFIG_PATH:
            return not self.head.file(path) and bool(read_config(self.working))
        if file := next(filter(None, (layout.locate(path) for layout in self.layouts)), None):
            return file.role != "state"
        return path == LEDGER_PATH or (path.endswith(".md") and self.layouts[0].is_workspace(parent_of(path)))

    def _read(self, path: str) -> bytes | None:
        if self.working.is_link(path):
            raise Refusal("it is a symbolic link", "Commit the link yourself, or make it a plain file.")
        document = self.working.document(path)
        if document and path.endswith(".md"):
            _ = document.blocks  # refuse this file alone, if it is past a limit
        return document.data if document else None

    def committed(self, path: str) -> bytes | None:
        with suppress(LimitError):
            return self.head.read(path)
        return b""

    def is_changed(self, path: str) -> bool:
        data, committed = self.contents[path], self.committed(path)
        if data is None or committed is None or data is self.on_disk[path]:
            return data != committed
        return content_hash(data) != content_hash(committed)  # git may convert a mended file's line ends

    def change(self) -> Change:
        return Change.between([self.head], Draft(self.head, self.contents))

    def _errors(self, rule_names: tuple[str, ...] = ()) -> list[Finding]:
        return [finding for finding in check_change(self.change(), rule_names) if finding.severity == "error"]

    def leave_out_secrets(self) -> bool:
        flagged = {finding.path for finding in self._errors(("secret",))}
        found = False
        for path, data in self.contents.items():
            # No rule reads the Markdown beside the memory files, or the config.
            if data is not None and (path in flagged or not self.layouts[0].locate(path)):
                cleaned = without_new_secrets(Document(data, path), Document(self.committed(path) or b""))
                if cleaned != data:
                    self.contents[path], found = cleaned, True
                    message = "the lines that hold a secret are left out"
                    self.concerns.append(
                        Concern(path, message, "Take the secret out of the file, and revoke it.")
                    )
        return found

    def put_back_losses(self, repairs: list[Repair]) -> None:
        for path, finding in {finding.path: finding for finding in self._errors(LOSS_RULES)}.items():
            own = [repair for repair in repairs if repair.path == path]
            if own and (self.contents.get(path) is not None or len(own) > 1):
                self.contents[path] = mended(own, self.contents.get(path) or b"").data
            elif self.contents.pop(path, None) is not None:
                self.concerns.append(Concern(path, f"not committed: {finding.message}", finding.remedy))
                continue
            self.concerns.append(Concern(path, f"{finding.message}; git keeps it all", finding.remedy))

    def report_overwritten_notes(self) -> None:
        """A few pass the guard, and nobody would otherwise see its warning."""
        for finding in check_change(self.change(), ("note-overwritten",)):
            before = str(self.head.commit.id)[:10] if self.head.commit else ""
            remedy = f"If that was a mistake, run `nightkeep restore --from {before}`."
            self.concerns.append(Concern(finding.path, finding.message, remedy))

    def waive_or_hold_the_rest(self) -> list[Record]:
        # Holding one file back can turn a move into a loss in another, so go on until all is sound.
        while held := [f for f in self._errors() if f.rule not in WAIVABLE_RULES and f.path in self.contents]:
            for finding in {finding.path: finding for finding in held}.values():
                del self.contents[finding.path]
                self.concerns.append(
                    Concern(finding.path, f"not committed: {finding.message}", finding.remedy)
                )
        rules_of: dict[str, dict[str, Finding]] = {}
        for finding in self._errors(WAIVABLE_RULES):
            rules_of.setdefault(finding.path, {}).setdefault(finding.rule, finding)
        for path, findings in rules_of.items():
            self.concerns += [
                Concern(path, f"committed on the record: {f.message}", f.remedy) for f in findings.values()
            ]
        return [
            Waiver(path, content_hash(self.contents[path] or b""), tuple(sorted(findings)))
            for path, findings in rules_of.items()
        ]


def without_new_secrets(new: Document, old: Document) -> bytes:
    known = {old.text[start:end] for _, start, end in find_secrets(old.text)}
    omitted: set[int] = set()
    line, position = 1, 0
    for _, start, end in find_secrets(new.text):
        line, position = line + new.text.count("\n", position, start), start
        if new.text[start:end] in known or is_waived(new.lines[line - 1]):
            continue
        omitted.update(range(line, line + new.text.count("\n", start, end - 1) + 1))
        # The rest of a wrapped item would otherwise join the entry above it.
        if (block := new.block_at(line)) and block.opens_item and block.line == line:
            omitted.update(range(block.line, block.end + 1))
    return b"\n".join(text for number, text in enumerate(new.data.split(b"\n"), 1) if number not in omitted)
