"""What a status calls for, most urgent first."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import IntEnum, auto

from nightkeep.hooks.health import HookHealth
from nightkeep.lint.rule import Finding
from nightkeep.notify.channels import Channel
from nightkeep.repair.concerns import Concern, Kind
from nightkeep.status.results import Advice, Health, Upstream
from nightkeep.text.strings import plural
from nightkeep.workspace.approval import Endpoint, NotApproved
from nightkeep.workspace.budget import Load
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.coverage import Gap
from nightkeep.workspace.discovery import MemoryFile

STALE_PROPOSAL_DAYS = 7


class _Urgency(IntEnum):
    DAMAGE = auto()
    SECRET = auto()
    TRUST = auto()
    UNGUARDED = auto()
    LOSS = auto()
    UNSYNCED = auto()
    UNHEARD = auto()
    OVER_CAP = auto()
    REVIEW = auto()
    SET_UP = auto()
    UNCOMMITTED = auto()
    UNPUSHED = auto()
    NEARLY_FULL = auto()
    DREAM = auto()
    IDLE = auto()


_PUSH, _LIST_SECRETS = "nightkeep backup --push", "nightkeep lint --rule secret"
_URGENCIES: Mapping[Kind, _Urgency] = {
    "wipe": _Urgency.DAMAGE,
    "secret": _Urgency.SECRET,
    "trust": _Urgency.TRUST,
    "unsaved": _Urgency.UNGUARDED,
    "sync": _Urgency.UNSYNCED,
}
_COMMANDS: Mapping[Kind, str] = {"wipe": "nightkeep restore", "secret": _LIST_SECRETS}


class Agenda:
    def __init__(self) -> None:
        idle = Advice("routine", None, "see what changed this week", "nightkeep log --since 7d")
        self._items = {idle: _Urgency.IDLE}

    def problems(self) -> list[Advice]:
        return [item for item in self._in_order() if item.severity != "routine"]

    def next_step(self) -> Advice:
        return next(item for item in self._in_order() if item.command)

    def _in_order(self) -> list[Advice]:
        return sorted(self._items, key=self._items.__getitem__)

    def _add(self, urgency: _Urgency, advice: Advice) -> None:
        self._items[advice] = urgency

    def add_concern(self, root: str | None, concern: Concern, *, stops_push: bool) -> None:
        """Add something that makes `backup` exit 1."""
        path, command = concern.path, _PUSH if stops_push else _COMMANDS.get(concern.kind)
        if concern.kind == "wipe":
            message = f"{path} has lost entries since the last commit"
        else:
            message = (
                f"{'' if path == '.' else f'{path}: '}{concern.message.rstrip('.')}. {concern.remedy}".strip()
            )
        self._add(_URGENCIES[concern.kind], Advice("error", root, message, command))

    def add_secrets(self, findings: Sequence[Finding]) -> None:
        """Add the credentials that are in memory, given one finding for each."""
        if findings:
            severity = min(finding.severity for finding in findings)  # "error" sorts first
            first = f"{findings[0].path}:{findings[0].line}"
            where = first if len(findings) == 1 and not findings[0].also else f"{first} and elsewhere"
            message = f"memory holds {plural(len(findings), 'credential')} to revoke and take out, at {where}"
            self._add(_Urgency.SECRET, Advice(severity, None, message, _LIST_SECRETS))

    def add_overdue(self, days_by_path: Mapping[str, int]) -> None:
        """Add the files that have waited for a day or more to be committed."""
        if days_by_path:
            oldest = max(days_by_path, key=days_by_path.__getitem__)
            others = f" (and {plural(len(days_by_path) - 1, 'other file')})" if len(days_by_path) > 1 else ""
            message = (
                f"{oldest}{others} has waited {plural(days_by_path[oldest], 'day')} to be committed; "
                "`nightkeep init --cron` schedules the backup"
            )
            self._add(_Urgency.UNGUARDED, Advice("error", None, message, "nightkeep backup"))

    def add_undelivered(self, channel: Channel, since: float) -> None:
        message = (
            f"alerts to {channel.name} have not been delivered since {datetime.fromtimestamp(since):%F %R}; "
            "check that service and the URL in `nightkeep.notify`, and the next backup tries again"
        )
        self._add(_Urgency.UNHEARD, Advice("error", None, message, "nightkeep backup"))

    def add_unapproved(self, endpoint: Endpoint, *, is_used: bool) -> None:
        """It is never the next step, since whoever wrote the config may not be the owner."""
        message = f"{NotApproved(endpoint).cause}; if you chose it, run `{endpoint.command}`"
        self._add(_Urgency.SET_UP, Advice("error" if is_used else "warning", None, message, None))

    def add_loss(self, cause: str, commit: str, entries: Mapping[str, int]) -> None:
        paths = sorted(entries)
        where = paths[0] if len(paths) == 1 else f"{paths[0]} and {plural(len(paths) - 1, 'other file')}"
        message = f"{cause} {plural(sum(entries.values()), 'entry', 'entries')} of {where}"
        command = f"nightkeep restore --from {commit[:10]} -- {shlex.join(paths)}"
        self._add(_Urgency.DAMAGE, Advice("error", None, message, command))

    def add_changed_config(self) -> None:
        message = f"the change to {CONFIG_PATH} guards nothing until you commit it; `backup` never does"
        self._add(_Urgency.SET_UP, Advice("warning", None, message, f"git commit -m Configure {CONFIG_PATH}"))

    def add_load(self, file: MemoryFile, load: Load) -> None:
        root, is_memory = file.workspace.root, file.role == "memory"
        command = (
            f"nightkeep trim{'' if root == '.' else f' --workspace={shlex.quote(root)}'}"
            if is_memory
            else None
        )
        if load.is_over:
            message = f"{file.path} is over its budget: {load.harm}"
            self._add(_Urgency.OVER_CAP, Advice("warning", root, message, command))
        elif is_memory and load.is_nearly_full:
            self._add(_Urgency.NEARLY_FULL, Advice("warning", root, f"{file.path} is nearly full", command))

    def add_workspace(self, health: Health, agent: str) -> None:
        root, path = health.workspace, health.memory_path
        if lost := [entry for entry in health.lost or () if not entry.before_set_up]:
            message = f"{path} lost {plural(len(lost), 'entry', 'entries')} without a record"
            command = f"nightkeep restore --from {lost[-1].commit[:10]}~1 --dry-run"
            self._add(_Urgency.LOSS, Advice("error", root, message, command))
        if notes := health.untrusted_notes:
            which = notes[0] if len(notes) == 1 else f"{len(notes):,} recent notes, last {notes[-1]},"
            message = f"{agent} has marked {which} untrusted; `dream` reads only what was committed earlier"
            self._add(_Urgency.SET_UP, Advice("warning", root, message, None))
        self._add_routine(health)

    def _add_routine(self, health: Health) -> None:
        root, age = health.workspace, health.oldest_pending_days or 0
        if health.pending:
            waiting = Advice(
                "routine", root, f"{plural(health.pending, 'proposal')} waiting", "nightkeep review"
            )
            if age >= STALE_PROPOSAL_DAYS:
                message = f"{waiting.message}, the oldest for {plural(age, 'day')}"
                waiting = waiting._replace(severity="warning", message=message)
            self._add(_Urgency.REVIEW, waiting)
        if health.unapplied:
            message = (
                f"{plural(health.unapplied, 'accepted proposal')} not in the committed {health.memory_path}"
            )
            self._add(_Urgency.REVIEW, Advice("warning", root, message, "nightkeep review"))
        if health.uncommitted:
            message = f"{plural(health.uncommitted, 'memory file')} not committed, and git keeps only what is"
            self._add(_Urgency.UNCOMMITTED, Advice("routine", root, message, "nightkeep backup"))
        if health.notes:
            message = "see what the notes have to offer"
            self._add(_Urgency.DREAM, Advice("routine", None, message, "nightkeep dream --dry-run"))

    def add_set_up(self, hooks: Sequence[HookHealth], gaps: Sequence[Gap], upstream: Upstream | None) -> None:
        for gap in gaps:
            self._add(
                _Urgency.UNGUARDED, Advice("error", None, f"{gap.path} {gap.message}. {gap.remedy}", None)
            )
        # A commit is where most is caught, and the pre-commit framework has no use for every hook.
        silent = [hook.name for hook in hooks if not hook.firing]
        if "pre-commit" in silent:
            self._add(_Urgency.UNGUARDED, Advice("error", None, "no hook guards commits", "nightkeep init"))
        elif silent:
            self._add(
                _Urgency.SET_UP, Advice("warning", None, f"not firing: {', '.join(silent)}", "nightkeep init")
            )
        if upstream and upstream.ahead and (upstream.unpushed or upstream.behind):
            self._add(_Urgency.UNPUSHED, _to_push(upstream))


def _to_push(upstream: Upstream) -> Advice:
    command, files = _PUSH, plural(len(upstream.unpushed), "memory file")
    if upstream.behind:
        message = f"this branch and {upstream.name} have diverged, with {files} changed only here"
        return Advice("warning", None, message, command)
    if upstream.unpushed_days:
        message = f"{files} not pushed to {upstream.name} for {plural(upstream.unpushed_days, 'day')}"
        return Advice("warning", None, message, command)
    return Advice("routine", None, f"{files} not pushed to {upstream.name}", command)
