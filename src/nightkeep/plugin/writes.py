"""Whether one call of the agent's file tools may go ahead."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import Refusal
from nightkeep.lint.output import as_text
from nightkeep.plugin.file_tools import appended, edited, patched
from nightkeep.plugin.home import Home, is_loaded_if_trusted
from nightkeep.text.strings import decode, printable
from nightkeep.workspace.discovery import MemoryFile
from nightkeep.workspace.settings import now
from nightkeep.workspace.writer import keep_copy

_OUTSIDE_NOTE = "-outside.md"


class Origin(NamedTuple):
    """What OpenClaw goes by when it decides whether to trust a write."""

    trigger: str | None = None
    is_owner: bool | None = None  # None in a cron job, which is trusted
    outside_tool: str | None = None

    @property
    def is_flush(self) -> bool:
        return self.trigger == "memory"

    @property
    def doubt(self) -> str | None:
        if self.outside_tool:
            return f"This turn has read outside content ({printable(self.outside_tool)})"
        if self.is_owner is False:
            return (
                "This turn is a heartbeat" if self.trigger == "heartbeat" else "This turn is not your owner's"
            )
        return None


class Write(NamedTuple):
    tool: str
    params: Mapping[str, Any]
    paths: Mapping[str, str]  # each typed path that is memory, and that file's path in the workspace
    origin: Origin


class Ruling(NamedTuple):
    refusal: str | None = None
    advice: str | None = None  # about a write that goes ahead


def rule_on(home: Home, write: Write) -> Ruling:
    """Return why the call must not run, or else what the agent should hear later."""
    try:
        # A flush can write to no other file, and what it saves would otherwise be lost.
        if not write.origin.is_flush:
            for inner_path in write.paths.values():
                _require_trust_kept(home, inner_path, write.origin)
        results = _results(home, write)
    except Refusal as refusal:
        return Ruling(
            f"nightkeep refused this write, and nothing was changed. {refusal.cause}.\n{refusal.remedy}"
        )
    reports = [home.memory.check_write(inner_path, data) for inner_path, data in results.items()]
    if refused := [as_text(report) for report in reports if report.exit_code]:
        return Ruling("\n".join(["nightkeep refused this write, and nothing was changed.", *refused]))
    for inner_path, data in results.items():
        if _relies_on_trust(home.file(inner_path)):  # a wipe in this very turn would leave no other copy
            keep_copy(home.repo, home.path_of(inner_path), data)
    advice = [as_text(report) for report in reports if report.findings]
    return Ruling(advice="\n".join(["About your last write to memory:", *advice]) if advice else None)


def _results(home: Home, write: Write) -> dict[str, bytes]:
    def read(inner_path: str) -> str:
        return decode(home.read(inner_path))

    if write.tool == "apply_patch":
        texts = patched(write.params["input"], write.paths, read)
    else:
        (path,), content = write.paths.values(), write.params.get("content")
        if write.tool == "edit":
            texts = {path: edited(read(path), write.params.get("edits"))}
        elif isinstance(content, str):
            texts = {path: appended(read(path), content) if write.origin.is_flush else content}
        else:
            raise Refusal("`content` is not text", "Give the whole text of the file.")
    return {path: text.encode(errors="replace") for path, text in texts.items()}


def _relies_on_trust(file: MemoryFile) -> bool:
    """OpenClaw treats any other file alike, whether it trusts it or not."""
    return is_loaded_if_trusted(file) or (file.role == "note" and not file.path.endswith(_OUTSIDE_NOTE))


def _require_trust_kept(home: Home, inner_path: str, origin: Origin) -> None:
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
            f"Add the text to {today}{_OUTSIDE_NOTE} instead, which is saved and searched like any note. "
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
