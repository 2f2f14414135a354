"""A progress bar for work that turns out to be slow. Only the command line asks for one."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

QUIET_SECONDS = 0.5

_Item = TypeVar("_Item")
_is_wanted = ContextVar("is_wanted", default=False)


@contextmanager
def showing_progress(is_wanted: bool = True) -> Iterator[None]:
    token = _is_wanted.set(is_wanted)
    try:
        yield
    finally:
        _is_wanted.reset(token)


def announce(slow_step: str) -> None:
    if _is_wanted.get():
        print(slow_step, file=sys.stderr)


def with_progress(items: Sequence[_Item], label: str) -> Iterator[_Item]:
    started = time.monotonic()
    for done, item in enumerate(items):
        if _is_wanted.get() and time.monotonic() - started >= QUIET_SECONDS and sys.stderr.isatty():
            from rich import console, progress  # slow to import, and most runs are over by now

            with showing_progress(False):  # a bar for the work on one item would draw over this one
                yield from progress.track(
                    items[done:], label, console=console.Console(stderr=True), transient=True
                )
            return
        yield item
