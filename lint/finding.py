"""A problem as it is reported: placed, rated, and safe to show."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from nightkeep.workspace.settings import Severity


class Finding(NamedTuple):
    rule: str
    severity: Severity
    path: str
    line: int
    message: str
    remedy: str
    excerpt: tuple[str, ...] = ()
    commit: str | None = None
    keys: tuple[Hashable, ...] = ()  # never shown: they may hold unmasked text


class Report(NamedTuple):
    findings: list[Finding]
    checked: str  # what was judged, in words, so that a pass is never mistaken for a skip

    @property
    def exit_code(self) -> int:
        return int(any(finding.severity == "error" for finding in self.findings))
