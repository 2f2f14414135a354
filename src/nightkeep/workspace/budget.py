"""How much of a file the agent's loader lets reach the model, and the archive for what does not fit."""

import re
from contextlib import suppress
from datetime import date
from itertools import dropwhile
from typing import NamedTuple

from nightkeep.agents.profile import Cap, Site
from nightkeep.errors import LimitError
from nightkeep.git.snapshot import Snapshot, join
from nightkeep.markdown.document import Document
from nightkeep.text.dates import ISO_DATE
from nightkeep.text.strings import encode
from nightkeep.workspace.discovery import Workspace

NEARLY_FULL = 0.8
FULL = 0.9  # promotions stop here, so that the agent has room to write

# For each unit, an encoding in which it is a fixed number of bytes.
_ENCODINGS = {"utf-16": ("utf-16-le", 2), "characters": ("utf-32-le", 4), "bytes": ("utf-8", 1)}


class Load(NamedTuple):
    """One text against its cap."""

    cap: Cap
    length: int  # in the cap's unit
    line_count: int
    unseen: range  # 1-based lines that the agent loses in whole or in part

    @property
    def share(self) -> float:
        """How full it is, by the tighter of the two limits. 0 where there is none."""
        pairs = ((self.length, self.cap.size), (self.line_count, self.cap.lines))
        return max((used / max(limit, 1) for used, limit in pairs if limit is not None), default=0)

    @property
    def is_over(self) -> bool:
        return self.share > 1

    @property
    def leaves_room(self) -> bool:
        return self.share <= FULL

    @property
    def is_nearly_full(self) -> bool:
        return self.share >= NEARLY_FULL

    @property
    def harm(self) -> str:
        """What being over the cap does."""
        if not self.unseen:
            return "the agent can save nothing more in it"
        first, last = self.unseen[0], self.unseen[-1]
        return f"the agent never sees {f'lines {first}-{last}' if first < last else f'line {first}'}"

    @property
    def summary(self) -> str:
        """Such as "20,310 characters against a cap of 20,000"."""
        size, lines = self.cap.size, self.cap.lines
        if lines and (size is None or self.line_count * size >= self.length * lines):
            return f"{self.line_count:,} lines against a cap of {lines:,}"
        counted = f"{self.length:,} {'bytes' if self.cap.unit == 'bytes' else 'characters'}"
        return counted if size is None else f"{counted} against a cap of {size:,}"


def cap_of(snapshot: Snapshot, workspace: Workspace, name: str = "MEMORY.md") -> Cap:
    """Return the cap on a file of this name: the profile's, with the config's `load_*` laid over it."""
    settings = workspace.settings
    cap = _own_cap(snapshot, workspace, name)
    total = settings.load_total or (settings.profile.total_cap if workspace.is_recognised else None)
    if name != "MEMORY.md" or total is None:
        return cap
    for other in settings.profile.loaded_first:
        with suppress(LimitError):  # the agent does not read a file that large either
            text = snapshot.text(join(workspace.root, other))
            limit = _own_cap(snapshot, workspace, other).size or cap.size or total
            total -= min(measure(text, cap._replace(size=None)).length, limit, total)
    return cap._replace(size=min(cap.size or total, total))


def _own_cap(snapshot: Snapshot, workspace: Workspace, name: str) -> Cap:
    settings = workspace.settings
    cap = settings.profile.configured_cap(Site(snapshot, workspace.root, workspace.home), name)
    if not workspace.is_recognised:
        cap = cap._replace(size=None, lines=None)
    if name != "MEMORY.md":
        return cap._replace(size=settings.user_cap) if name == "USER.md" and settings.user_cap else cap
    return cap._replace(
        size=settings.load_cap or cap.size,
        lines=settings.load_lines or cap.lines,
        head=cap.head if settings.load_head is None else settings.load_head,
        tail=cap.tail if settings.load_tail is None else settings.load_tail,
    )


def measure(text: str, cap: Cap) -> Load:
    """Return how a file's text fares under a cap."""
    if cap.skips_comments and (skipped := _comment_lines(text)):
        kept = [pair for pair in enumerate(text.split("\n"), 1) if pair[0] not in skipped]
        kept = list(dropwhile(lambda pair: not pair[1].strip(), kept))
        load = measure("\n".join(line for _, line in kept), cap._replace(skips_comments=False))
        lost = [kept[number - 1][0] for number in load.unseen]  # as the file numbers them
        return load._replace(cap=cap, unseen=range(lost[0], lost[-1] + 1) if lost else range(0))
    text = text.rstrip()
    encoding, width = _ENCODINGS[cap.unit]
    units = text.encode(encoding, "replace")
    length, count = len(units) // width, text.count("\n") + 1
    unseen = range(0)
    if cap.size is not None and length > cap.size and not cap.stops_saving:
        head, tail = _kept_lengths(length, cap.size, cap)
        before = units[: width * head].decode(encoding, "replace")
        middle = units[width * head : width * (length - tail)].decode(encoding, "replace")
        first = (before + middle[: len(middle) - len(middle.lstrip())]).count("\n") + 1
        unseen = range(first, first + middle.strip().count("\n") + 1)
    if cap.lines and count > cap.lines:
        unseen = range(min(unseen.start or count, cap.lines + 1), count + 1)
    return Load(cap, length, count, unseen)


def _comment_lines(text: str) -> set[int]:
    """Return the lines of the front matter, and of each comment that is a block of its own."""
    if "<!--" not in text and not text.startswith("---"):
        return set()
    try:
        blocks = Document(encode(text)).blocks
    except LimitError:  # the checks report that
        return set()
    return {
        number
        for block in blocks
        if block.kind == "front-matter"
        or (block.kind == "comment" and block.text.endswith("-->") and not (block.depth or block.quoted))
        for number in block.span
    }


def _kept_lengths(length: int, size: int, cap: Cap) -> tuple[int, int]:
    head = tail = 0
    for _ in range(3):  # the notice quotes both numbers, so its length depends on them
        room = max(0, size - len(cap.notice.format(head, tail, length)))
        head = int(room * cap.head)
        tail = min(int(room * cap.tail), room - head)
    excess = head + tail + len(cap.notice.format(head, tail, length)) - size
    return head, max(0, tail - max(0, excess))


# What does not fit goes to the archive, under titles that people, agents and `search` all read.
ARCHIVE_TITLE = "Entries trimmed from MEMORY.md, which may no longer be true"
NO_LONGER_TRUE = ("expired", "superseded")
_TITLE = rf"Trimmed on {ISO_DATE} as ([a-z ]*[a-z])"


def archive_title(reason: str, day: date) -> str:
    return f"Trimmed on {day} as {reason}"


def trim_reason(context: str) -> str:
    """Return the reason in the titles above an entry of the archive."""
    title = re.search(_TITLE, context)
    return title[1] if title else "old"
