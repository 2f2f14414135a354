"""An unattended commit that never stalls or loses: a refused file goes in, in the best form that passes."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from nightkeep.hooks.restore import repairs_for
from nightkeep.lint.catalog import read_config
from nightkeep.lint.change import Change, usable_config
from nightkeep.lint.finding import Finding
from nightkeep.lint.judge import LOSS_RULES, WAIVABLE_RULES, judge
from nightkeep.lint.removals import content_hash
from nightkeep.lint.secrets import find_secrets
from nightkeep.workspace.commits import commit_files, refuse_mid_operation
from nightkeep.workspace.config import CONFIG_PATH, ConfigError
from nightkeep.workspace.discovery import Layout, NoWorkspace
from nightkeep.workspace.document import Document
from nightkeep.workspace.draft import Draft, uncommitted_paths
from nightkeep.workspace.errors import LimitError, Refusal
from nightkeep.workspace.ledger import LEDGER_PATH, Record, new_record, with_records
from nightkeep.workspace.lock import exclusive
from nightkeep.workspace.repository import Repo
from nightkeep.workspace.snapshot import GitSnapshot, WorkingSnapshot, parent_of
from nightkeep.workspace.text import plural
from nightkeep.workspace.writer import keep_copy, write_file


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
        plan.leave_out_secrets()
        plan.put_back_losses()
        waivers = plan.waive_or_hold_the_rest()
        for path, data in plan.on_disk.items():
            if data is not None and plan.contents.get(path) != data:
                keep_copy(repo, path, data)
        files = {path: data for path, data in plan.contents.items() if data != plan.committed(path)}
        if not files:
            return Backup(None, [], plan.concerns)
        try:
            return Backup(_commit(plan, files, waivers), sorted(files), plan.concerns)
        except Refusal as refusal:  # a merge or a rebase is under way
            for path, data in files.items():
                keep_copy(repo, path, data or b"")
            return Backup(
                None, [], [*plan.concerns, Concern(".", f"not committed: {refusal.cause}", refusal.remedy)]
            )


def _commit(plan: _Plan, files: dict[str, bytes | None], waivers: list[Record]) -> str:
    repo, message = plan.head.repo, f"Back up {plural(len(files), 'memory file')}\n"
    refuse_mid_operation(repo)
    if waivers:
        # On disk first: a ledger that lagged behind HEAD would get the agent's next commit refused.
        write_file(repo, ".", LEDGER_PATH, lambda ledger: with_records(ledger, waivers))
        files[LEDGER_PATH] = with_records(plan.draft().read(LEDGER_PATH), waivers)
    return commit_files(repo, files, message, parent=str(plan.head.commit.id) if plan.head.commit else None)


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

    def draft(self) -> Draft:
        return Draft(self.head, self.contents)

    def _errors(self, rule_names: tuple[str, ...] = ()) -> list[Finding]:
        findings = judge(Change.between([self.head], self.draft()), rule_names)
        return [finding for finding in findings if finding.severity == "error"]

    def leave_out_secrets(self) -> None:
        flagged = {(finding.path, finding.line) for finding in self._errors(("secret",))}
        for path, data in self.on_disk.items():
            # No rule reads the Markdown beside the memory files, or the config.
            is_unjudged = not self.layouts[0].locate(path)
            if data is None or not (is_unjudged or any(path == other for other, _ in flagged)):
                continue
            document, old_lines = Document(data), set(Document(self.committed(path) or b"").lines)
            omitted: set[int] = set()
            for secret in find_secrets(document.text):
                first, last = (document.text.count("\n", 0, at) + 1 for at in (secret.start, secret.end - 1))
                if (path, first) in flagged or (is_unjudged and document.lines[first - 1] not in old_lines):
                    omitted.update(range(first, last + 1))
            if omitted:
                lines = enumerate(data.split(b"\n"), 1)
                self.contents[path] = b"\n".join(line for number, line in lines if number not in omitted)
                message = (
                    f"committed without {plural(len(omitted), 'line')} with a secret (line {min(omitted)})"
                )
                self.concerns.append(
                    Concern(path, message, "Take the secret out of the file, and revoke it.")
                )

    def put_back_losses(self) -> None:
        refused = {finding.path: finding for finding in self._errors(LOSS_RULES)}
        for repair in list(repairs_for(Change.between([self.head], self.draft()), may_reorder=True)):
            if finding := refused.get(repair.path):
                data = self.contents.get(repair.path)
                if data is None:
                    self.contents.pop(repair.path, None)
                else:
                    self.contents[repair.path] = repair.mend(data).data
                self.concerns.append(
                    Concern(repair.path, f"{finding.message}; git keeps it all", finding.remedy)
                )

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
            new_record(
                "waiver", path=path, content=content_hash(self.contents[path] or b""), rules=sorted(findings)
            )
            for path, findings in rules_of.items()
        ]
