"""A progress bar on a terminal, for work that turns out to be slow."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

QUIET_SECONDS = 0.5

_Item = TypeVar("_Item")


def with_progress(items: Sequence[_Item], label: str) -> Iterator[_Item]:
    started = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - started >= QUIET_SECONDS and sys.stderr.isatty():
            from rich.console import Console  # slow to import, and most runs are over by now
            from rich.progress import track

            yield from track(items[done:], label, console=Console(stderr=True), transient=True)
            return
        yield item
