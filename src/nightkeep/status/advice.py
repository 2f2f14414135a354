"""What a status calls for, most urgent first."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from nightkeep.status.facts import Health, Status
from nightkeep.text.strings import plural

STALE_PROPOSAL_DAYS = 7


class Advice(NamedTuple):
    urgency: int  # the lowest comes first
    severity: Literal["error", "warning", "routine"]
    workspace: str | None
    message: str
    command: str | None


def advise(status: Status) -> list[Advice]:
    """Never empty: when all is well, the next thing to do is to dream."""
    advice = [item for health in status.workspaces for item in _for_workspace(health)]
    if silent := [hook.name for hook in status.hooks if not hook.is_firing]:
        # A commit is where most is caught, and the pre-commit framework has no use for every hook.
        severity: Literal["error", "warning"] = "error" if "pre-commit" in silent else "warning"
        message = "no hook guards commits" if severity == "error" else f"not firing: {', '.join(silent)}"
        advice.append(Advice(2 if severity == "error" else 6, severity, None, message, "nightkeep init"))
    advice.append(Advice(9, "routine", None, "see what the notes have to offer", "nightkeep dream --dry-run"))
    return sorted(advice, key=lambda item: item.urgency)


def _for_workspace(health: Health) -> Iterator[Advice]:
    root, cut = health.workspace.root, health.cut
    for path in health.damaged:
        message = f"{path} has lost entries since the last commit"
        yield Advice(0, "error", root, message, "nightkeep restore")
    if health.trust == "untrusted":
        message = f"OpenClaw no longer loads {health.memory_path}; see docs/openclaw.md"
        yield Advice(1, "error", root, message, None)
    if health.trust == "stale":
        message = (
            f"{health.memory_path} was edited from outside, and OpenClaw will stop loading it at the agent's "
            "next write; put back what the agent last wrote (docs/openclaw.md)"
        )
        yield Advice(1, "error", root, message, None)
    if lost := health.lost_under_guard:
        message = f"{health.memory_path} lost {plural(len(lost), 'entry', 'entries')} without a record"
        yield Advice(
            3, "error", root, message, f"nightkeep restore --from {lost[-1].commit[:10]}~1 --dry-run"
        )
    if cut and cut.unseen:
        lines = f"lines {cut.unseen[0]}-{cut.unseen[-1]}" if len(cut.unseen) > 1 else f"line {cut.unseen[0]}"
        message = f"{health.memory_path} is over its budget: the agent never sees {lines}"
        yield Advice(4, "warning", root, message, _lint(health.memory_path))
    elif cut and cut.is_nearly_full:
        yield Advice(8, "warning", root, f"{health.memory_path} is nearly full", _lint(health.memory_path))
    if ages := health.proposal_ages:
        is_late = ages[0] >= STALE_PROPOSAL_DAYS
        since = f", the oldest for {plural(ages[0], 'day')}" if is_late else ""
        message = f"{plural(len(ages), 'proposal')} waiting{since}"
        yield Advice(5, "warning" if is_late else "routine", root, message, "nightkeep review")
    if health.unapplied:
        message = f"{plural(health.unapplied, 'accepted proposal')} not in the committed {health.memory_path}"
        yield Advice(5, "warning", root, message, "nightkeep review")
    if health.uncommitted:
        message = f"{plural(health.uncommitted, 'memory file')} not committed, and git keeps only what is"
        yield Advice(7, "routine", root, message, "nightkeep backup")


def _lint(path: str) -> str:
    return f"nightkeep lint {shlex.quote(path if not path.startswith('-') else f'./{path}')}"
