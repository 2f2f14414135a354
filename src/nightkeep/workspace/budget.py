"""How much of MEMORY.md reaches the model, by the arithmetic of OpenClaw's own loader."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from nightkeep.errors import LimitError
from nightkeep.git.snapshot import Snapshot, join
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode, utf16_length
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.settings import Settings

NEARLY_FULL = 0.8

_LOADED_FIRST = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md")
_USER_CAP = 4_000
# OpenClaw puts this between the head and the tail, and takes its length out of the cap.
_NOTICE = (
    "\n\n[...truncated, read MEMORY.md for full content...]\n"
    "…(truncated MEMORY.md: kept {}+{} chars of {})…\n\n"
)


class Cut(NamedTuple):
    length: int  # in UTF-16 units, as is the cap
    cap: int
    lines: range  # 1-based lines that are lost in whole or in part; empty if the file fits

    @property
    def is_nearly_full(self) -> bool:
        return self.length >= self.cap * NEARLY_FULL


def memory_cut(document: Document, settings: Settings) -> Cut:
    text = document.text.rstrip()
    length, cap = utf16_length(text), settings.load_cap
    lost = range(0)
    if length > cap:
        head, tail = _kept_lengths(length, settings)
        units = text.encode("utf-16-le", "surrogatepass")
        before = units[: 2 * head].decode("utf-16-le", "surrogatepass")
        middle = units[2 * head : 2 * (length - tail)].decode("utf-16-le", "surrogatepass")
        first = (before + middle[: len(middle) - len(middle.lstrip())]).count("\n") + 1
        lost = range(first, first + middle.strip().count("\n") + 1)
    if settings.load_lines and (count := text.count("\n") + 1) > settings.load_lines:
        lost = range(min(lost.start or count, settings.load_lines + 1), count + 1)
    return Cut(length, cap, lost)


def loading_settings(snapshot: Snapshot, workspace: Workspace) -> Settings:
    """Its settings, with `load_cap` lowered to what the files loaded first leave of the total."""
    settings = workspace.settings
    left = settings.load_total
    for name in _LOADED_FIRST:
        with suppress(LimitError):  # OpenClaw does not read a file that large either
            text = decode(snapshot.read(join(workspace.root, name)) or b"")
            cap = min(settings.load_cap, _USER_CAP) if name == "USER.md" else settings.load_cap
            left -= min(utf16_length(text.rstrip()), cap, left)
    return settings._replace(load_cap=min(settings.load_cap, left))


def _kept_lengths(length: int, settings: Settings) -> tuple[int, int]:
    head = tail = 0
    for _ in range(3):  # the notice quotes both numbers, so its length depends on them
        room = max(0, settings.load_cap - len(_NOTICE.format(head, tail, length)))
        head = int(room * settings.load_head)
        tail = min(int(room * settings.load_tail), room - head)
    excess = head + tail + len(_NOTICE.format(head, tail, length)) - settings.load_cap
    return head, max(0, tail - max(0, excess))
