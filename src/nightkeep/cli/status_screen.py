"""A status as one screen of at most 80 columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from nightkeep.status.advice import Advice
from nightkeep.status.facts import Health, Status
from nightkeep.status.notes import WEEKS
from nightkeep.text.strings import log_safe, plural, shorten

WIDTH = 80
_BARS = "▁▂▃▄▅▆▇"
_TOO_LONG, _NO_NOTE = "█", "·"
_SHOWN = 3
_COLOURS = {"error": "red", "warning": "yellow", "routine": ""}
_TRUST = {
    "unrecorded": ("no trust record found", ""),
    "current": ("trusted; edits go through the agent", "green"),
    "stale": ("edited from outside; about to stop loading", "red"),
    "untrusted": ("untrusted; no longer loaded", "red"),
    None: ("not checked", "red"),
}


def print_status(status: Status, advice: Sequence[Advice]) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, WIDTH)
    is_shared = len(status.workspaces) > 1
    sections = {
        f"Note length, {WEEKS} weeks to the last note ({_TOO_LONG} too long, {_NO_NOTE} no note)": _lengths(
            status, is_shared
        ),
        "Noisiest lines in those weeks": _templates(status, is_shared),
        "Lost without a record": _losses(status),
        "Set-up": _set_up(status),
        "Needs attention": _attention(advice),
    }
    parts: list[RenderableType] = [_overview(status.workspaces)]
    for title, table in sections.items():
        if table.row_count:
            parts += ["", Text(title, "bold"), Padding(table, (0, 0, 0, 2), expand=False)]
    with console.capture() as screen:
        console.print(*parts, sep="\n")
        step = next(item for item in advice if item.command)
        # Never wrapped, so that it can be pasted.
        console.print(Text.assemble("\nNext: ", _text(step.command or "", "bold cyan")), soft_wrap=True)
        if step.severity == "routine":
            console.print(_text(f"      ({step.message})", "dim"))
    print("\n".join(line.rstrip() for line in screen.get().splitlines()))


def _text(words: str, style: str = "") -> Text:
    """Users' text is never markup, nor a control sequence."""
    return Text(log_safe(words), style)


def _one_line(words: str) -> Text:
    return Text(log_safe(shorten(words)), no_wrap=True, overflow="ellipsis")


def _grid(*columns: Column) -> Table:
    return Table.grid(*columns, padding=(0, 2))


def _overview(workspaces: Sequence[Health]) -> Table:
    table = Table(Column("Workspace", overflow="fold"), box=None, pad_edge=False, header_style="bold")
    for title in ("Notes", "First", "Last", "MEMORY.md", "Diary", "Pending"):
        table.add_column(title, justify="left" if title in ("First", "Last") else "right", no_wrap=True)
    for health in workspaces:
        ages, diary = health.proposal_ages, health.diary_bytes
        table.add_row(
            _text(health.workspace.root),
            f"{health.notes:,}",
            str(health.first_day or "-"),
            str(health.last_day or "-"),
            _budget(health),
            "-" if diary is None else f"{math.ceil(diary / 1000):,} kB",
            "?" if ages is None else f"{len(ages)} ({ages[0]}d)" if ages else "0",
        )
    return table


def _budget(health: Health) -> Text:
    if (cut := health.cut) is None:
        return Text("-")
    style = "red" if cut.unseen else "yellow" if cut.is_nearly_full else ""
    return Text(f"{cut.length / 1000:.1f}k/{round((cut.cap.size or 0) / 1000, 1):g}k", style)


def _lengths(status: Status, is_shared: bool) -> Table:
    table = _grid(*[Column(overflow="fold")] * is_shared, Column(no_wrap=True), Column(no_wrap=True))
    for health in status.workspaces:
        lengths = list(health.recent.lines_by_day.values())
        if written := sorted(length for length in lengths if length is not None):
            bars = Text.assemble(*_bars(lengths, health.workspace.settings.max_note_lines))
            summary = f"median {written[len(written) // 2]:,}" + f", longest {written[-1]:,}" * (
                not is_shared
            )
            table.add_row(*[_text(health.workspace.root)] * is_shared, bars, summary)
    return table


def _bars(lengths: Sequence[int | None], limit: int) -> Iterator[tuple[str, str]]:
    for length in lengths:
        if length is None:
            yield _NO_NOTE, "dim"
        elif length > limit:
            yield _TOO_LONG, "yellow"
        else:
            yield _BARS[max(math.ceil(length / limit * len(_BARS)) - 1, 0)], ""


def _templates(status: Status, is_shared: bool) -> Table:
    table = _grid(Column(justify="right", no_wrap=True), Column(no_wrap=True), Column())
    found = [(t, health.workspace.root) for health in status.workspaces for t in health.recent.templates]
    for template, root in sorted(found, key=lambda pair: -pair[0].times)[:_SHOWN]:
        example = f"[{root}] {template.example}" if is_shared else template.example
        table.add_row(f"{template.times:,}×", f"on {plural(template.days, 'day')}", _one_line(example))
    return table


def _losses(status: Status) -> Table:
    table = _grid(Column(overflow="fold"))
    for health in status.workspaces:
        if not health.lost:
            continue
        earlier = len(health.lost) - len(health.lost_under_guard)
        share = f"{earlier:,} of them " if health.lost_under_guard else ""
        when = f", {share}before nightkeep was set up" if earlier else ""
        table.add_row(_text(f"{health.memory_path}: {plural(len(health.lost), 'entry', 'entries')}{when}"))
        for entry in health.lost[:_SHOWN]:
            table.add_row(_one_line(f"| {entry.commit[:10]} {entry.text}"))
    if table.row_count:
        table.add_row(Text("`nightkeep search --lost QUERY` finds them.", "dim"))
    return table


def _set_up(status: Status) -> Table:
    table = _grid(Column(no_wrap=True), Column(overflow="fold"))
    for (is_firing, detail), hooks in groupby(status.hooks, lambda hook: (hook.is_firing, hook.detail)):
        names = ", ".join(hook.name for hook in hooks)
        table.add_row(
            "" if table.row_count else "Hooks", _text(f"{detail}: {names}", "green" if is_firing else "red")
        )
    label = "OpenClaw"
    for state, (verdict, style) in _TRUST.items():
        if paths := [health.memory_path for health in status.workspaces if health.trust == state]:
            which = paths[0] if len(paths) == 1 else plural(len(paths), "MEMORY.md file")
            table.add_row(label, _text(f"{which}: {verdict}", style))
            label = ""
    return table


def _attention(advice: Sequence[Advice]) -> Table:
    table = _grid(Column(no_wrap=True), Column(overflow="fold"))
    for item in advice:
        if item.severity != "routine":
            table.add_row(Text(item.severity, _COLOURS[item.severity]), _text(item.message))
    return table
