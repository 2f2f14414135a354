"""The commands that read memory and its history: `search`, `get` and `log`."""

from __future__ import annotations

import re
import shlex
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from nightkeep.cli.common import (
    all_option,
    fields_of,
    flag,
    format_option,
    open_repo,
    overflows_screen,
    refuse_with_all,
    say,
    say_json,
    say_paragraphs,
    screen_lines,
    workspace_option,
)
from nightkeep.errors import NightkeepError
from nightkeep.search.query import SearchOptions, SearchResult, SearchResults, get_lines, search
from nightkeep.text.strings import one_line, plural, shared_length, shorten

if TYPE_CHECKING:
    from nightkeep.search.events import Event

_MOST_LISTED = {"added": 5, "reordered": 1}  # of one file in one commit, on a brief page
_MOST_REPEATS = 3
_MOST_FILES_NAMED = 3
_LEAD_CHARS = 24
_MARKER = re.compile(r"<!-- \S+:\S+ -->")  # says where a promotion came from
_KINDS = ("added", "reworded", "moved", "removed", "created", "renamed", "overwritten", "deleted")

at_option = click.option(
    "--at", metavar="REV", help="Memory as it was at this commit, or at the end of a YYYY-MM-DD."
)


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@at_option
@flag("--lost", "Search the entries that history held and memory no longer does.")
@workspace_option
@click.option(
    "-n", "--limit", type=click.IntRange(1, 1000), default=6, metavar="N", help="Results to show (6)."
)
@click.option(
    "--embeddings/--no-embeddings", default=None, help="Match by meaning too, whatever the config says."
)
@flag("--no-record", "Do not count this search as use when dreaming.")
@all_option
@format_option()
def search_command(
    words: tuple[str, ...], lost: bool, no_record: bool, everywhere: bool, output_format: str, **given: Any
) -> None:
    """Find entries in memory, uncommitted notes included.

    Any text is a query, and none is an operator. Put `--` before one that starts with a dash.

    \b
    Examples:
      nightkeep search "when do backups run"
      nightkeep search --at HEAD~20 ERR_CONN_RESET
      nightkeep search --lost "router password policy"
    """
    query, options = " ".join(words), SearchOptions(**given, lost=lost, record=not (no_record or everywhere))
    found = _search_all(query, options) if everywhere else search(open_repo(), query, options)
    if output_format == "json":
        optional = ["trimmed", "repository", *(() if lost else ("commit", "removed_on", "held_by"))]
        results = [fields_of(result, *optional) for result in found.results]
        say_json({"results": results, "skipped": found.skipped})
    elif found.results:
        say_paragraphs(_result_lines(result, len(found.workspaces) > 1) for result in found.results)
    elif lost:
        say("No lost entry matches.")
    else:
        say("No entry matches. `--lost` searches what memory once held.")
    if found.skipped:
        raise NightkeepError(f"not searched: {'; '.join(found.skipped)}", "The results leave that out.")


def _search_all(query: str, options: SearchOptions) -> SearchResults:
    from nightkeep.cli.everywhere import for_each  # it loads the set-up, which one search can do without

    refuse_with_all(workspace=options.workspaces)
    results, skipped = [], []
    for place, found, failure in for_each(lambda repo: search(repo, query, options)):
        results += [one._replace(repository=str(place.folder)) for one in found.results] if found else []
        skipped += [f"{place.shown}: {cause}" for cause in (found.skipped if found else [failure])]
    return SearchResults(sorted(results, key=lambda one: -one.score)[: options.limit], skipped, [])


def _result_lines(result: SearchResult, names_workspace: bool) -> Iterator[str]:
    span = f"{result.line}-{result.end}" if result.end > result.line else result.line
    workspace = f"  [{result.workspace}]" if names_workspace else ""
    heading = shorten(result.context.rpartition(" > ")[2], 60)
    path = f"{result.repository}/{result.path}" if result.repository else result.path
    yield f"{path}:{span}  {result.score:.2f}{workspace}  {heading}".rstrip()
    yield from (f"  | {line}" for line in result.text.split("\n"))
    if result.trimmed:
        yield f"  = not current: trimmed from MEMORY.md as {result.trimmed}"
    if result.held_by:
        how = f"by {result.commit[:10]} on {result.removed_on}" if result.commit else "but not committed"
        yield f"  = removed {how}; last held by {result.held_by[:10]}"


@click.command()
@click.argument("target", metavar="PATH[:A-B]")
@at_option
@format_option()
def get(target: str, at: str | None, output_format: str) -> None:
    """Print a memory file or some of its lines, secrets masked.

    `:A-B` is lines A to B, `:A` is one line, and `:A-` is the rest of the file.

    \b
    Examples:
      nightkeep get memory/2026-03-14.md:4-12
      nightkeep get --at HEAD~5 MEMORY.md
    """
    lines = get_lines(open_repo(), target, at)
    if output_format == "json":
        say_json(lines)
    elif lines.end >= lines.line:
        say(lines.text.expandtabs(4))


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--since", metavar="WHEN", help="12h, 7d, 2w, 3mo, yesterday, YYYY-MM-DD, or a commit.")
@workspace_option
@format_option()
def log(words: tuple[str, ...], since: str | None, workspaces: tuple[str, ...], output_format: str) -> None:
    """Show what entered, changed in or left memory, and why.

    Newest first: + added, ~ reworded, > moved, - removed. An edit that was recorded with no person's say is
    marked AUTOMATIC, with the command that undoes it. With a QUERY, it is the history of one fact, in every
    wording that it has had.

    On a terminal, a log that is longer than the screen is summed up, above its latest commits. Piped output
    is always whole.

    \b
    Examples:
      nightkeep log --since 7d
      nightkeep log flour supplier
    """
    from nightkeep.search.log import read_log  # it loads the diff, which `search` does without

    found = read_log(open_repo(), " ".join(words) if words else None, since, workspaces)
    if output_format == "json":
        say_json(found)
    elif found.events:
        events = [event for event in found.events if not _MARKER.fullmatch(event.old or "")]
        page = list(_LogPage(is_brief=not words).paragraphs(events))
        say_paragraphs(_on_one_screen(page, events))
    elif words:
        say("No entry in these commits has those words.")
    else:
        say("Memory did not change in these commits.")
    if found.skipped:
        raise NightkeepError(f"not read: {'; '.join(found.skipped)}", "The log leaves that out.")


def _on_one_screen(page: list[list[str]], events: list[Event]) -> list[list[str]]:
    """Return the page if it fits. Else a summary, as much of its start as fits, and how to see the rest."""
    room, counts = screen_lines(), _summary(events)
    lines = [line for paragraph in page if paragraph != counts for line in ("", *paragraph)]
    if not overflows_screen(len(counts) + len(lines)):
        return page
    commits, days = {event.commit for event in events}, [event.time.date() for event in events]
    summary = [f"{plural(len(commits), 'commit')}, from {min(days)} to {max(days)}", *counts]
    losses = Counter(path for _, path in dict.fromkeys((e.commit, e.path) for e in events if e.is_loss))
    for path, count in losses.most_common(_MOST_FILES_NAMED):
        summary.append(f"{path} lost something in {plural(count, 'commit')}")
    shown = lines[: room - len(summary) - 3]
    command = shlex.join(["nightkeep", *sys.argv[1:]])
    return [
        [
            *summary,
            *shown,
            f"… and {len(lines) - len(shown):,} more lines. `{command} | less` shows them all.",
        ]
    ]


class _LogPage:
    """Lays out events by commit and file.

    A brief page starts with a summary. It only counts long runs of additions, the edits of notes, and what a
    job redoes each day.
    """

    def __init__(self, is_brief: bool) -> None:
        self.is_brief = is_brief
        self.width = max(shutil.get_terminal_size((120, 0)).columns, 60) - 8
        self.times_shown = Counter[tuple[str, str]]()

    def paragraphs(self, events: list[Event]) -> Iterator[list[str]]:
        """Yield the lines of the summary, of each commit, and of the count of routine edits."""
        if self.is_brief:
            yield _summary(events)
        routine: dict[str, list[Event]] = defaultdict(list)
        for (commit, time, subject), of_commit in groupby(events, lambda e: (e.commit, e.time, e.subject)):
            lines: list[str] = []
            for path, of_file in groupby(of_commit, lambda event: event.path):
                shown = [event for event in of_file if event.kind != "created" or not self.is_brief]
                if shown and self.is_brief and self._is_routine(shown[0]):
                    routine[path] += shown
                elif shown:
                    lines += self._file_lines(shown)
            if lines:
                yield [f"{time:%Y-%m-%d %H:%M}  {commit[:10]}  {shorten(subject, self.width - 22)}", *lines]
        if routine:
            counts = (
                f"  {path}  in {plural(len({event.commit for event in edits}), 'commit')}: {_counts(edits)}"
                for path, edits in sorted(routine.items())
            )
            yield ["Other edits, which `nightkeep log PATH` lists:", *counts]

    def _is_routine(self, first: Event) -> bool:
        """Return whether a commit's change of one file, given by its first event, only needs counting."""
        if first.guarded or first.kind == "deleted":
            return False
        return first.kind != "overwritten" or self._is_repeat(first.path, first.kind)

    def _is_another_tick(self, event: Event) -> bool:
        """Return whether only numbers changed, in an entry that has been shown doing so several times."""
        old, new = (re.sub(r"\d+", "0", text or "") for text in (event.old, event.new))
        return event.kind == "reworded" and old == new and self._is_repeat(event.path, old)

    def _is_repeat(self, path: str, what: str) -> bool:
        """Count one more showing of something in a file, and return whether that is too many."""
        self.times_shown[path, what] += 1
        return self.times_shown[path, what] > _MOST_REPEATS

    def _file_lines(self, events: list[Event]) -> Iterator[str]:
        """Yield what one commit did to one file: a title, its records, its entries, and how to undo it."""
        entries = list(filter(_is_of_entry, events))
        labels = [f"{e.kind} to {e.to}" if e.to else e.kind for e in events if not _is_of_entry(e)]
        if entries and self.is_brief and not events[0].guarded:
            labels.append(_counts(entries))
            entries = []
        yield f"  {events[0].path}  {': '.join(labels)}".rstrip()
        recorded = (event for event in events if event.reason is not None)
        yield from dict.fromkeys(
            f"    {'AUTOMATIC' if e.automatic else 'recorded'}: {e.reason}" for e in recorded
        )
        yield from self._entry_lines(entries)
        for event in events:
            if event.undo and (event.reason is not None or event.is_loss):
                yield f"    undo: {event.undo}"
                break

    def _entry_lines(self, events: list[Event]) -> Iterator[str]:
        seen = Counter[str]()
        only_counted = []
        for event in events:
            old, new, width = event.old or "", event.new or "", self.width
            kind = "reordered" if event.kind == "moved" and not event.to else event.kind
            seen[kind] += 1
            is_one_too_many = kind in _MOST_LISTED and seen[kind] > _MOST_LISTED[kind]
            if self.is_brief and (is_one_too_many or self._is_another_tick(event)):
                only_counted.append(event)
            elif event.kind == "reworded":
                old, new = _from_difference(old, new, width)
                yield f"    ~ {shorten(old, width)}"
                yield f"      {shorten('→ ' + new, width)}"
            elif event.kind == "moved":
                where = f" (to {event.to})" if event.to else " (within the file)"
                yield f"    > {shorten(old, max(width - len(where), 40))}{where}"
            else:
                yield f"    {'-' if old else '+'} {shorten(old or new, width)}"
        if only_counted:
            yield f"    and {_counts(only_counted, 'more ')}"


def _is_of_entry(event: Event) -> bool:
    """Return whether it is about an entry, and not about a whole file."""
    return bool(event.old or event.new)


def _summary(events: list[Event]) -> list[str]:
    lines = []
    if entries := [event for event in events if event.guarded and _is_of_entry(event)]:
        lines.append(f"Entries: {_counts(entries)}")
    if files := [event for event in events if not _is_of_entry(event)]:
        lines.append(f"Files: {_counts(files)}")
    if automatic := {(event.commit, event.path) for event in events if event.automatic}:
        lines.append(f"To look over: {plural(len(automatic), 'AUTOMATIC record')}")
    return lines


def _counts(events: list[Event], more: str = "") -> str:
    counts = Counter[str](event.kind for event in events)
    return ", ".join(f"{counts[kind]:,} {more}{kind}" for kind in _KINDS if kind in counts)


def _from_difference(old: str, new: str, width: int) -> tuple[str, str]:
    """Return two wordings, cut to start just before their first difference if they are too long to fit."""
    old, new = one_line(old), one_line(new)
    same = shared_length(old, new)
    if max(len(old), len(new)) <= width - 2 or same < width // 2:
        return old, new
    start = old.find(" ", same - _LEAD_CHARS, same) + 1 or same - _LEAD_CHARS
    return f"…{old[start:]}", f"…{new[start:]}"
