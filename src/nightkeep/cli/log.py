from __future__ import annotations

import re
import shutil
from collections import Counter, defaultdict
from itertools import groupby
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json, workspace_option
from nightkeep.errors import NightkeepError
from nightkeep.search.progress import showing_progress
from nightkeep.text.strings import plural, shared_length, shorten

if TYPE_CHECKING:
    from nightkeep.search.events import Event

_MOST_ADDED = 5
_MOST_REPEATS = 3
_LEAD_CHARS = 24
_MARKER = re.compile(r"<!-- \S+:\S+ -->")  # says where a promotion came from


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--since", metavar="WHEN", help="12h, 7d, 2w, 3mo, yesterday, YYYY-MM-DD, or a commit.")
@workspace_option
@format_option()
def log(words: tuple[str, ...], since: str | None, folders: tuple[str, ...], output_format: str) -> None:
    """Show what entered, changed in or left memory, and why.

    Newest first: + added, ~ reworded, > moved, - removed. An edit that was recorded with no person's say is
    marked AUTOMATIC, with the command that undoes it. With a QUERY, it is the history of one fact, in every
    wording that it has had.

    \b
    Examples:
      nightkeep log --since 7d
      nightkeep log flour supplier
    """
    with showing_progress():
        found = open_memory().log(" ".join(words) if words else None, since=since, workspaces=folders)
    if output_format == "json":
        say_json(found)
    elif found.events:
        say(_Page(is_brief=not words).of(found.events))
    else:
        say(
            "No entry in these commits has those words."
            if words
            else "Memory did not change in these commits."
        )
    if found.skipped:
        raise NightkeepError(f"not read: {'; '.join(found.skipped)}", "The log leaves that out.")


class _Page:
    """When brief, it counts additions, the edits of notes, and what a job redoes each day."""

    def __init__(self, *, is_brief: bool) -> None:
        self._is_brief = is_brief
        self._width = max(shutil.get_terminal_size((120, 0)).columns, 60) - 8
        self._times_shown = Counter[tuple[str, str]]()
        self._left_out: dict[str, list[Event]] = defaultdict(list)

    def of(self, events: list[Event]) -> str:
        events = [event for event in events if not _MARKER.fullmatch(event.old or "")]
        commits = [self._commit(list(group)) for _, group in groupby(events, lambda event: event.commit)]
        parts = [self._summary(events), *commits, self._rest()] if self._is_brief else commits
        return "\n\n".join(filter(None, parts))

    def _summary(self, events: list[Event]) -> str:
        entries = [event for event in events if event.guarded and (event.old or event.new)]
        files = [event for event in events if not (event.old or event.new)]
        lines = [
            f"{name}: {_counts(some)}" for name, some in (("Entries", entries), ("Files", files)) if some
        ]
        if automatic := {(event.commit, event.path) for event in events if event.automatic}:
            lines.append(f"To look over: {plural(len(automatic), 'AUTOMATIC record')}")
        return "\n".join(lines)

    def _commit(self, events: list[Event]) -> str:
        lines = []
        for path, group in groupby(events, lambda event: event.path):
            own = [event for event in group if event.kind != "created" or not self._is_brief]
            if own and self._is_brief and self._is_routine(own):
                self._left_out[path] += own
            elif own:
                lines += self._file(own)
        first = events[0]
        title = (
            f"{first.time:%Y-%m-%d %H:%M}  {first.commit[:10]}  {shorten(first.subject, self._width - 22)}"
        )
        return "\n".join([title, *lines]) if lines else ""

    def _is_routine(self, events: list[Event]) -> bool:
        first = events[0]
        if first.guarded or first.kind == "deleted":
            return False
        return first.kind != "overwritten" or self._is_repeat(first.path, first.kind)

    def _is_repeat(self, path: str, what: str) -> bool:
        self._times_shown[path, what] += 1
        return self._times_shown[path, what] > _MOST_REPEATS

    def _rest(self) -> str:
        lines = [
            f"  {path}  in {plural(len({event.commit for event in events}), 'commit')}: {_counts(events)}"
            for path, events in sorted(self._left_out.items())
        ]
        return "\n".join(["Other edits, which `nightkeep log PATH` lists:", *lines]) if lines else ""

    def _file(self, events: list[Event]) -> list[str]:
        entries = [event for event in events if event.old or event.new]
        notes = [f"{e.kind} to {e.to}" if e.to else e.kind for e in events if not (e.old or e.new)]
        is_counted = self._is_brief and not events[0].guarded
        notes += [_counts(entries)] if is_counted and entries else []
        lines = [f"  {events[0].path}  {': '.join(notes)}".rstrip()]
        records = dict.fromkeys(
            (event.automatic, event.reason) for event in events if event.reason is not None
        )
        lines += [
            f"    {'AUTOMATIC' if is_automatic else 'recorded'}: {why}" for is_automatic, why in records
        ]
        lines += [] if is_counted else self._entries(entries)
        losses = (event for event in events if event.reason is not None or event.is_loss)
        if undo := next((event.undo for event in losses if event.undo), None):
            lines.append(f"    undo: {undo}")
        return lines

    def _entries(self, events: list[Event]) -> list[str]:
        reordered = [event for event in events if event.kind == "moved" and not event.to]
        added = [event for event in events if event.kind == "added"]
        minor = [*reordered[1:], *added[_MOST_ADDED:], *filter(self._is_another_tick, events)]
        counted = set(map(id, minor)) if self._is_brief else set()
        lines = []
        for event in (event for event in events if id(event) not in counted):
            old, new = event.old or "", event.new or ""
            if event.kind == "reworded":
                old, new = _from_difference(old, new, self._width)
                lines += [f"    ~ {shorten(old, self._width)}", f"      {shorten('→ ' + new, self._width)}"]
            elif event.kind == "moved":
                where = f" (to {event.to})" if event.to else " (within the file)"
                lines.append(f"    > {shorten(old, max(self._width - len(where), 40))}{where}")
            else:
                lines.append(f"    {'-' if old else '+'} {shorten(old or new, self._width)}")
        rest = [event for event in events if id(event) in counted]
        return [*lines, f"    and {_counts(rest, 'more ')}"] if rest else lines

    def _is_another_tick(self, event: Event) -> bool:
        """A counter that has been shown ticking already."""
        old, new = (re.sub(r"\d+", "0", text or "") for text in (event.old, event.new))
        return event.kind == "reworded" and old == new and self._is_repeat(event.path, old)


def _counts(events: list[Event], more: str = "") -> str:
    counts = Counter[str](event.kind for event in events)
    order = ("added", "reworded", "moved", "removed", "created", "renamed", "overwritten", "deleted")
    return ", ".join(f"{counts[kind]:,} {more}{kind}" for kind in order if kind in counts)


def _from_difference(old: str, new: str, width: int) -> tuple[str, str]:
    """Two long wordings, from just before where they part."""
    old, new = " ".join(old.split()), " ".join(new.split())
    same = shared_length(old, new)
    if max(len(old), len(new)) <= width - 2 or same < width // 2:
        return old, new
    start = old.find(" ", same - _LEAD_CHARS, same) + 1 or same - _LEAD_CHARS
    return f"…{old[start:]}", f"…{new[start:]}"
