"""Whether one call of the agent's file tools may go ahead."""

from itertools import count
from typing import Any, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.agents.openclaw.plugin import Home, is_loaded_if_trusted
from nightkeep.agents.openclaw.plugin.file_tools import texts_after
from nightkeep.agents.openclaw.state import knows_trust_rule
from nightkeep.errors import Refusal
from nightkeep.git.local import keep_copy
from nightkeep.hooks.write import check_write
from nightkeep.lint.output import as_text
from nightkeep.text.strings import printable
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import OUTSIDE_NOTE, MemoryFile

_REFUSED = "nightkeep refused this write, and nothing was changed."


class Origin(NamedTuple):
    """What OpenClaw goes by when it decides whether to trust a write."""

    trigger: str | None = None  # "memory" in the flush before a compaction
    is_owner: bool | None = None  # None in a cron job, which is trusted
    outside_tool: str | None = None
    release: str | None = None  # OpenClaw's own

    @property
    def doubt(self) -> str | None:
        """Why OpenClaw would not trust this turn's writes, if it would not."""
        if self.outside_tool:
            return f"This turn has read outside content ({printable(self.outside_tool)})"
        if self.is_owner is False:
            return (
                "This turn is a heartbeat" if self.trigger == "heartbeat" else "This turn is not your owner's"
            )
        return None


def rule_on(
    home: Home, tool: str, params: dict[str, Any], paths: dict[str, str], origin: Origin
) -> dict[str, str | None]:
    """Return the `refusal` of a call that must not run, or else any `advice` for the agent to hear later.

    `paths` has each typed path that is memory, with that file's path in the workspace.
    """
    is_flush = origin.trigger == "memory"
    try:
        # A flush can write to no other file, and what it saves would otherwise be lost.
        if not is_flush and knows_trust_rule(origin.release):
            for inner_path in paths.values():
                _require_trust_kept(home, inner_path, origin)
        texts = texts_after(tool, params, paths, lambda name: home.disk.text(home.path_of(name)), is_flush)
    except Refusal as refusal:
        return {"refusal": f"{_REFUSED} {refusal.cause}.\n{refusal.remedy}", "advice": None}
    results = {inner_path: text.encode(errors="replace") for inner_path, text in texts.items()}
    reports = [check_write(home.repo, inner_path, data) for inner_path, data in results.items()]
    if refused := [as_text(report) for report in reports if report.exit_code]:
        return {"refusal": "\n".join([_REFUSED, *refused]), "advice": None}
    for inner_path, data in results.items():
        if _relies_on_trust(home.file(inner_path)):  # a wipe in this very turn would leave no other copy
            keep_copy(home.repo, home.path_of(inner_path), data)
    advice = "\n".join(as_text(report) for report in reports if report.findings)
    return {"refusal": None, "advice": f"About your last write to memory:\n{advice}" if advice else None}


def _relies_on_trust(file: MemoryFile) -> bool:
    """Return whether OpenClaw loads the file, or promotes from it, only while it trusts it."""
    return is_loaded_if_trusted(file) or (file.role == "note" and not file.path.endswith(OUTSIDE_NOTE))


def _require_trust_kept(home: Home, inner_path: str, origin: Origin) -> None:
    """Raise Refusal, naming a safe place for the text, if the write would make the file untrusted."""
    file = home.file(inner_path)
    if not _relies_on_trust(file):
        return
    trust, is_loaded = trust_of(home.repo, home.root, file.path), is_loaded_if_trusted(file)
    harm = (
        f"make OpenClaw stop {'loading' if is_loaded else 'promoting from'} {printable(inner_path)} for good"
    )
    today = f"memory/{now(file.workspace.settings).date()}"
    if origin.doubt and trust != "untrusted":
        raise Refusal(
            f"{origin.doubt}, so the write would {harm}",
            f"Add the text to {today}{OUTSIDE_NOTE} instead, which is saved and searched like any note. "
            "If it must last, say so in your reply: your owner can ask for it in a turn of its own.",
        )
    if trust == "stale":
        names = (f"{today}-{number}.md" if number > 1 else f"{today}.md" for number in count(1))
        note = next(name for name in names if trust_of(home.repo, home.root, home.path_of(name)) != "stale")
        cure = " Then tell your owner to send `/nightkeep restore`." if is_loaded else ""
        raise Refusal(
            f"The file was changed by something other than your file tools, so the write would {harm}",
            f"Add the text to {note} instead.{cure}",
        )
