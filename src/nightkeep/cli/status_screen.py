"""A status as one screen of at most 80 columns."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from nightkeep.agents import profile_named
from nightkeep.status.notes import WEEKS
from nightkeep.status.results import Health, Status
from nightkeep.text.strings import log_safe, plural, shorten
from nightkeep.workspace.budget import NEARLY_FULL

WIDTH = 80
_BARS = "▁▂▃▄▅▆▇"
_TOO_LONG, _NO_NOTE = "█", "·"
_SHOWN = 3
_LONGEST_NAME = 18  # a longer one gets a line of its own
_LONGEST_WORD = 60
_COLUMNS = {"Notes": ">5", "First": "<10", "Last": "<10", "MEMORY.md": ">11", "Diary": ">6", "Pending": ">8"}
_COLOURS = {"error": "red", "warning": "yellow"}
_TRUST = {
    "unrecorded": ("fine; no trust record limits edits", ""),
    "current": ("trusted; edits go through the agent", "green"),
    "stale": ("edited from outside; about to stop loading", "red"),
    "untrusted": ("untrusted; no longer loaded", "red"),
    None: ("not checked", "red"),
}


def print_status(status: Status) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, WIDTH)
    lengths = f"Note length, {WEEKS} weeks to the last note ({_TOO_LONG} too long, {_NO_NOTE} no note)"
    sections = {
        lengths: _lengths(status.workspaces),
        "Noisiest lines in those weeks": _templates(status.workspaces),
        "Lost without a record": _losses(status.workspaces),
        "Set-up": _set_up(status),
        "Needs attention": _attention(status),
    }
    parts: list[RenderableType] = [Group(*_overview(status.workspaces))]
    for title, table in sections.items():
        if table.row_count:
            parts += ["", Text(title, "bold"), Padding(table, (0, 0, 0, 2), expand=False)]
    with console.capture() as screen:
        console.print(*parts, sep="\n")
        # Never wrapped, so that it can be pasted.
        console.print(Text.assemble("\nNext: ", Text(log_safe(status.next), "bold cyan")), soft_wrap=True)
        if all(problem.message != status.next_reason for problem in status.problems):
            console.print(_text(f"      ({status.next_reason})", "dim"))
    print("\n".join(line.rstrip() for line in screen.get().splitlines()))


def _text(words: str, style: str = "") -> Text:
    """Users' text is never markup, nor a control sequence."""
    return Text(" ".join(map(_folded, log_safe(words).split(" "))), style)


def _folded(word: str) -> str:
    """Break a path that is too long for a line, but only after a slash or a hyphen."""
    lines = [""]
    for part in re.split("(?<=[/_-])", word):
        if lines[-1] and cell_len(lines[-1] + part) > _LONGEST_WORD:
            lines.append("")
        lines[-1] += part
    return "\n".join(lines)


def _one_line(words: str) -> Text:
    return Text(log_safe(shorten(words)), no_wrap=True, overflow="ellipsis")


def _grid(*columns: Column) -> Table:
    return Table.grid(*columns, padding=(0, 2))


def _named_rows(rows: Sequence[tuple[Text, Text]]) -> Iterator[Text]:
    """Yield each row after its name, or below a long one."""
    width = max((name.cell_len for name, _ in rows if name.cell_len <= _LONGEST_NAME), default=0)
    for name, row in rows:
        if name.cell_len > width:
            yield name
            name = Text()
        yield Text.assemble(name, " " * (width - name.cell_len + 2), row)


def _overview(workspaces: Sequence[Health]) -> Iterator[Text]:
    def row(cells: Sequence[str], budget_style: str = "") -> Text:
        return Text("  ").join(
            Text(format(cell, shape), budget_style if title == "MEMORY.md" else "")
            for cell, (title, shape) in zip(cells, _COLUMNS.items(), strict=True)
        )

    rows = [(Text("Workspace", "bold"), Text(row(list(_COLUMNS)).plain, "bold"))]
    for health in workspaces:
        pending, diary, (budget, style) = health.pending, health.diary_bytes, _budget(health)
        cells = (
            f"{health.notes:,}",
            str(health.first_note or "-"),
            str(health.last_note or "-"),
            budget,
            "-" if diary is None else f"{math.ceil(diary / 1000):,} kB",
            "?" if pending is None else f"{pending} ({health.oldest_pending_days}d)" if pending else "0",
        )
        rows.append((_text(health.workspace), row(cells, style)))
    return _named_rows(rows)


def _budget(health: Health) -> tuple[str, str]:
    if (size := health.memory) is None:
        return "-", ""
    cap = "" if size.cap is None else f"/{round(size.cap / 1000, 1):g}k"
    style = "red" if size.share > 1 else "yellow" if size.share >= NEARLY_FULL else ""
    return f"{size.chars / 1000:.1f}k{cap}", style


def _lengths(workspaces: Sequence[Health]) -> Table:
    rows = []
    for health in workspaces:
        if written := sorted(health.note_lines.values()):
            by_age = {(max(health.note_lines) - day).days: n for day, n in health.note_lines.items()}
            bars = _bars([by_age.get(age) for age in reversed(range(7 * WEEKS))], health.max_note_lines)
            longest = f", longest {written[-1]:,}" if len(workspaces) == 1 else ""
            summary = f"  median {written[len(written) // 2]:,}{longest}"
            rows.append((_text(health.workspace), Text.assemble(*bars, summary)))
    table = _grid(Column(overflow="fold"))
    for line in _named_rows(rows) if len(workspaces) > 1 else (row for _, row in rows):
        table.add_row(line)
    return table


def _bars(lengths: Sequence[int | None], limit: int) -> Iterator[tuple[str, str]]:
    for length in lengths:
        if length is None:
            yield _NO_NOTE, "dim"
        elif length > limit:
            yield _TOO_LONG, "yellow"
        else:
            yield _BARS[max(math.ceil(length / limit * len(_BARS)) - 1, 0)], ""


def _templates(workspaces: Sequence[Health]) -> Table:
    table = _grid(Column(justify="right", no_wrap=True), Column(no_wrap=True), Column())
    found = [(template, health.workspace) for health in workspaces for template in health.templates]
    for template, root in sorted(found, key=lambda pair: -pair[0].times)[:_SHOWN]:
        example = f"[{root}] {template.example}" if len(workspaces) > 1 else template.example
        table.add_row(f"{template.times:,}×", f"on {plural(template.days, 'day')}", _one_line(example))
    return table


def _losses(workspaces: Sequence[Health]) -> Table:
    table = _grid(Column(overflow="fold"))
    for health in workspaces:
        if not health.lost:
            continue
        earlier = sum(1 for entry in health.lost if entry.before_set_up)
        share = f"{earlier:,} of them " if earlier < len(health.lost) else ""
        when = f", {share}before nightkeep was set up" if earlier else ""
        table.add_row(_text(f"{health.memory_path}: {plural(len(health.lost), 'entry', 'entries')}{when}"))
        for entry in health.lost[:_SHOWN]:
            table.add_row(_one_line(f"| {entry.commit[:10]} {entry.text}"))
    if table.row_count:
        table.add_row(Text("`nightkeep search --lost QUERY` finds them.", "dim"))
    return table


def _set_up(status: Status) -> Table:
    table = _grid(Column(no_wrap=True), Column(overflow="fold"))
    agents = dict.fromkeys(profile_named(health.agent).title for health in status.workspaces)
    for label, lines in {
        "Agent": [_text(", ".join(agents))] if agents else [],
        "Hooks": list(_hooks(status)),
        "Trust": list(_trust(status.workspaces)),
        "Remote": [_remote(status)],
    }.items():
        for number, line in enumerate(lines):
            table.add_row("" if number else label, line)
    return table


def _hooks(status: Status) -> Iterator[Text]:
    for (is_firing, detail), hooks in groupby(status.hooks, lambda hook: (hook.firing, hook.detail)):
        yield _text(f"{detail}: {', '.join(hook.name for hook in hooks)}", "green" if is_firing else "red")


def _trust(workspaces: Sequence[Health]) -> Iterator[Text]:
    shown = [h for h in workspaces if h.trust != "unrecorded" or profile_named(h.agent).has_trust_record]
    for state, (verdict, style) in _TRUST.items():
        if paths := [health.memory_path for health in shown if health.trust == state]:
            which = paths[0] if len(paths) == 1 else plural(len(paths), "MEMORY.md file")
            yield _text(f"{which}: {verdict}", style)


def _remote(status: Status) -> Text:
    if (upstream := status.upstream) is None:
        return Text("this branch has no upstream")
    counts = [
        f"{count:,} {side}"
        for count, side in ((upstream.ahead, "ahead"), (upstream.behind, "behind"))
        if count
    ]
    unpushed = f"; {plural(len(upstream.unpushed), 'memory file')} not pushed" if upstream.unpushed else ""
    return _text(
        f"{upstream.name}: {', '.join(counts) or 'up to date'}{unpushed}", "yellow" if counts else "green"
    )


def _attention(status: Status) -> Table:
    table = _grid(Column(no_wrap=True), Column(overflow="fold"))
    for problem in status.problems:
        table.add_row(Text(problem.severity, _COLOURS[problem.severity]), _text(problem.message))
    return table
