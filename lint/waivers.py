"""Committing a long note or residue as it is, with a ledger record that makes the error a warning.

A note gets one record however often it grows. That record covers every later version in a range of commits.
A staged version needs `check --fix` as well, so that the hook goes on refusing what nobody has looked at.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint.rule import WAIVABLE_RULES, Finding
from nightkeep.loss.change import Change
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import Waiver, content_hash

_REMEMBERED = 200


def is_waived(finding: Finding, change: Change) -> bool:
    """Return whether a ledger record makes this error a warning."""
    ledger, data = change.ledger, change.new.read(finding.path) or b""
    if ledger.waives(finding.rule, finding.path, data):
        return True
    return ledger.waives_onward(finding.rule, finding.path) and (
        not change.is_uncommitted or change.is_merge or content_hash(data) in _fixed_versions(change.new.repo)
    )


def waivers_for(findings: Iterable[Finding], change: Change) -> list[Waiver]:
    """Return the records that these findings need, and that the ledger lacks."""
    ledger, layout = change.ledger, Layout(change.new, change.old_config)
    waivers = {}
    for finding in findings:
        rule, path = finding.rule, finding.path
        if finding.severity == "error" and rule in WAIVABLE_RULES and not ledger.waives_onward(rule, path):
            file, content = layout.locate(path), content_hash(change.new.read(path) or b"")
            is_note = file is not None and not file.is_append_only
            waivers[path] = Waiver(path, content, WAIVABLE_RULES if is_note else (rule,), onward=is_note)
    return list(waivers.values())


def let_staged_versions_pass(staged: GitSnapshot, paths: Iterable[str]) -> None:
    hashes = [*_fixed_versions(staged.repo), *(content_hash(staged.read(path) or b"") for path in paths)]
    staged.repo.private_dir("fix")
    _file(staged.repo).write_text("\n".join(hashes[-_REMEMBERED:]))


def _fixed_versions(repo: Repo) -> list[str]:
    with suppress(OSError, ValueError):
        return _file(repo).read_text().split()
    return []


def _file(repo: Repo) -> Path:
    return repo.common_dir / "nightkeep" / "fix" / "waived"
