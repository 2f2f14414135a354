"""The `status` command, and its result as one screen of at most 80 columns."""

import math
import shlex
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from statistics import median_high
from textwrap import fill

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from nightkeep.agents import all_profiles
from nightkeep.cli.common import (
    all_option,
    flag,
    format_option,
    open_repo,
    refuse_with_all,
    say_json,
    say_lines,
    start_folder,
    workspace_option,
)
from nightkeep.cli.everywhere import Outcome, for_each, under_its_name
from nightkeep.errors import NightkeepError
from nightkeep.hooks.install.claude_code import stranded_notice
from nightkeep.status.facts import WEEKS, Health, MemorySize, Status, memory_files
from nightkeep.status.survey import gather
from nightkeep.text.strings import log_safe, plural, shorten
from nightkeep.workspace.budget import NEARLY_FULL

_WIDTH = 80
_BARS = "▁▂▃▄▅▆▇"
_SHOWN = 3
_LONGEST_NAME = 18  # a longer one gets a line of its own
_LONGEST_WORD = 60
_TRUST = {
    "unrecorded": ("fine; no trust record limits edits", ""),
    "current": ("trusted; edits go through the agent", "green"),
    "stale": ("edited from outside; about to stop loading", "red"),
    "unknown": ("edited from outside; not known if this release of the agent minds", "yellow"),
    "untrusted": ("untrusted; no longer loaded", "red"),
    None: ("not checked", "red"),
}

_Rows = Iterator[list[str | Text]]  # the cells of each row of a section


@click.command()
@workspace_option
@flag("--strict", "Exit 1 if anything is marked as an error, for cron.")
@flag("--files", "List the files that count as memory instead.")
@all_option
@format_option()
def status(
    workspaces: tuple[str, ...], strict: bool, files: bool, everywhere: bool, output_format: str
) -> int:
    """Show the health of memory, and what to run next.

    It tries the hooks, and names any memory that is not guarded, saved or pushed. It changes nothing.

    \b
    Example:
      nightkeep status -w agents/research
    """
    if everywhere:
        refuse_with_all(workspace=workspaces, files=files)
        return _status_of_all(strict, output_format)
    if files:
        if strict:
            raise click.UsageError("--files checks nothing, so it cannot be used with --strict.")
        listed = memory_files(open_repo(), workspaces)
        if output_format == "json":
            say_json({"files": listed})
        else:
            say_lines(f"{file.role:<9}  {file.path}" for file in listed)
        return 0
    try:
        result = gather(open_repo(), workspaces, start_folder())
    except NightkeepError:
        if notice := stranded_notice():  # a renamed project has no memory, and this is why
            say_lines([f"{notice}."], err=True)
        raise
    if output_format == "json":
        say_json(result)
    else:
        _print_screen(result)
    if result.unchecked:
        cause = f"could not check everything: {'; '.join(result.unchecked)}"
        raise NightkeepError(cause, result.unchecked_remedy or "")
    return 1 if strict and result.errors else 0


def _status_of_all(strict: bool, output_format: str) -> int:
    outcomes = for_each(lambda repo: gather(repo, ()))
    if output_format == "json":
        say_json({"repositories": [each.as_json for each in outcomes]})
    else:
        say_lines(_table_lines(outcomes))
    if any(result.unchecked if result else place.is_guarded for place, result, _ in outcomes):
        return 2
    return int(strict and any(not result or result.errors for _, result, _ in outcomes))


def _table_lines(outcomes: Sequence[Outcome[Status]]) -> Iterator[str]:
    """Yield a row for each repository, and then what each one needs."""
    row = "{:<13}  {:>10}  {:>7}  {:<11}  {}".format
    yield row("Agent", "MEMORY.md", "Pending", "State", "Folder")
    needs: list[str] = []
    for place, result, failure in outcomes:
        workspaces = result.workspaces if result else []
        sizes = sorted((each.memory for each in workspaces if each.memory), key=lambda size: -size.share)
        if result:
            lines = [*(f"{one.severity}: {one.message}" for one in result.problems), *result.unchecked]
            state = "needs you" if result.errors or result.unchecked else "warning" if lines else "fine"
            lines += [f"Next: cd {shlex.quote(str(place.folder))} && {result.next}"] if lines else []
        else:
            state = "not checked" if place.is_guarded else "not guarded" if place.folder.is_dir() else "gone"
            lines = [] if state == "not guarded" else [str(failure)]
        pending = sum(each.pending or 0 for each in workspaces)
        yield row(place.title, _budget(next(iter(sizes), None)).plain, pending, state, place.shown)
        needs += under_its_name(place, lines)
    # For a folder that is gone, that command would be no cure: it would only forget the folder.
    if any(place.folder.is_dir() and not place.is_guarded for place, _, _ in outcomes):
        needs.append("Next: nightkeep init --all")
    yield from ["", *needs] if needs else []


def _budget(size: MemorySize | None) -> Text:
    if not size:
        return Text("-")
    cap = "" if size.cap is None else f"/{round(size.cap / 1000, 1):g}k"
    style = "red" if size.share > 1 else "yellow" if size.share >= NEARLY_FULL else ""
    return Text(f"{size.chars / 1000:.1f}k{cap}", style)


def _print_screen(status: Status) -> None:
    sections = {
        f"Note length, {WEEKS} weeks to the last note (█ too long, · no note)": _note_lengths(
            status.workspaces
        ),
        "Noisiest lines in those weeks": _noisiest_lines(status.workspaces),
        "Lost without a record": _losses(status.workspaces),
        "Set-up": _set_up(status),
        "Needs attention": _problems(status),
    }
    console = Console(highlight=False)
    console.width = min(console.width, _WIDTH)
    with console.capture() as screen:
        console.print(*_overview(status.workspaces), sep="\n")
        for title, section in sections.items():
            if rows := list(section):
                labels = (Column(no_wrap=True) for _ in rows[0][:-1])  # only the last column wraps
                table = Table.grid(*labels, Column(overflow="fold"), padding=(0, 2))
                for row in rows:
                    table.add_row(*row)
                console.print(Text(f"\n{title}", "bold"), Padding.indent(table, 2))
        # The command is never wrapped, so that it can be pasted.
        console.print(Text.assemble("\nNext: ", (log_safe(status.next), "bold cyan")), soft_wrap=True)
        if all(problem.message != status.next_reason for problem in status.problems):
            console.print(_text(f"      ({status.next_reason})", "dim"))
    for line in screen.get().splitlines():
        print(line.rstrip())


def _overview(workspaces: Sequence[Health]) -> Iterator[Text]:
    """Yield the table of workspaces, line by line."""
    titles = "Notes  First       Last          MEMORY.md   Diary   Pending"
    rows = [(Text("Workspace", "bold"), Text(titles, "bold"))]
    for health in workspaces:
        budget = _budget(health.memory)
        diary = "-" if health.diary_bytes is None else f"{math.ceil(health.diary_bytes / 1000):,} kB"
        pending = "?" if health.pending is None else str(health.pending)
        if health.pending:
            pending += f" ({health.oldest_pending_days}d)"
        notes = f"{health.notes:5,}  {health.first_note or '-'!s:10}  {health.last_note or '-'!s:10}"
        row = Text.assemble(notes, (f"  {budget.plain:>11}", budget.style), f"  {diary:>6}  {pending:>8}")
        rows.append((_text(health.workspace), row))
    return _after_their_names(rows)


def _note_lengths(workspaces: Sequence[Health]) -> _Rows:
    """Yield a bar chart for each workspace that has recent notes, with one bar a day."""
    charts = []
    for health in workspaces:
        if not health.note_lines:
            continue
        chart, last_day = Text(), max(health.note_lines)
        for age in reversed(range(7 * WEEKS)):
            length = health.note_lines.get(last_day - timedelta(age))
            if length is None:
                chart.append("·", "dim")
            elif length > health.max_note_lines:
                chart.append("█", "yellow")
            else:
                height = math.ceil(length / health.max_note_lines * len(_BARS))
                chart.append(_BARS[max(height - 1, 0)])
        lengths = health.note_lines.values()
        chart.append(f"  median {median_high(lengths):,}")
        if len(workspaces) == 1:
            yield [chart + f", longest {max(lengths):,}"]
        else:
            charts.append((_text(health.workspace), chart))
    for line in _after_their_names(charts):
        yield [line]


def _noisiest_lines(workspaces: Sequence[Health]) -> _Rows:
    found = [(template, health.workspace) for health in workspaces for template in health.templates]
    for template, root in sorted(found, key=lambda pair: -pair[0].times)[:_SHOWN]:
        example = f"[{root}] {template.example}" if len(workspaces) > 1 else template.example
        times = Text(f"{template.times:,}×", justify="right")
        yield [times, f"on {plural(template.days, 'day')}", _cut_to_fit(example)]


def _losses(workspaces: Sequence[Health]) -> _Rows:
    for health in workspaces:
        if lost := health.lost:
            earlier = sum(entry.before_set_up for entry in lost)
            share = f"{earlier:,} of them " if earlier < len(lost) else ""
            when = f", {share}before nightkeep was set up" if earlier else ""
            yield [_text(f"{health.memory_path}: {plural(len(lost), 'entry', 'entries')}{when}")]
            for entry in lost[:_SHOWN]:
                yield [_cut_to_fit(f"| {entry.commit[:10]} {entry.text}")]
    if any(health.lost for health in workspaces):
        yield [Text("`nightkeep search --lost QUERY` finds them.", "dim")]


def _set_up(status: Status) -> _Rows:
    if agents := dict.fromkeys(health.agent_title for health in status.workspaces):
        yield ["Agent", ", ".join(agents)]

    label = "Hooks"  # only on the first of its rows
    for (is_firing, detail), hooks in groupby(status.hooks, lambda hook: (hook.firing, hook.detail)):
        names = ", ".join(hook.name for hook in hooks)
        yield [label, _text(f"{detail}: {names}", "green" if is_firing else "red")]
        label = ""

    label = "Trust"
    with_record = {profile.name for profile in all_profiles() if profile.has_trust_record}
    shown = [h for h in status.workspaces if h.trust != "unrecorded" or h.agent in with_record]
    for trust, (verdict, style) in _TRUST.items():
        if paths := [health.memory_path for health in shown if health.trust == trust]:
            which = paths[0] if len(paths) == 1 else plural(len(paths), "MEMORY.md file")
            yield [label, _text(f"{which}: {verdict}", style)]
            label = ""

    if upstream := status.upstream:
        sides = {"ahead": upstream.ahead, "behind": upstream.behind}
        counts = ", ".join(f"{count:,} {side}" for side, count in sides.items() if count)
        unpushed = (
            f"; {plural(len(upstream.unpushed), 'memory file')} not pushed" if upstream.unpushed else ""
        )
        style = "yellow" if counts else "green"
        yield ["Remote", _text(f"{upstream.name}: {counts or 'up to date'}{unpushed}", style)]
    else:
        yield ["Remote", "this branch has no upstream"]

    extras = (f"{name} {'on' if is_on else 'off'}" for name, is_on in status.extras._asdict().items())
    yield ["Extras", ", ".join(extras)]


def _problems(status: Status) -> _Rows:
    for problem in status.problems:
        yield [
            Text(problem.severity, "red" if problem.severity == "error" else "yellow"),
            _text(problem.message),
        ]


def _after_their_names(rows: Sequence[tuple[Text, Text]]) -> Iterator[Text]:
    """Yield each row after its name, or below its name if that is long."""
    width = max((name.cell_len for name, _ in rows if name.cell_len <= _LONGEST_NAME), default=0)
    for name, row in rows:
        if name.cell_len > width:
            yield name
            name = Text()
        yield Text.assemble(name, " " * (width - name.cell_len + 2), row)


def _text(text: str, style: str = "") -> Text:
    """Return text that may wrap. What a user wrote is never taken for markup or a control sequence."""
    # A path that is too long for a line is broken at its hyphens, where rich would break it anywhere.
    words = (fill(word, _LONGEST_WORD, break_long_words=False) for word in log_safe(text).split(" "))
    return Text(" ".join(words), style)


def _cut_to_fit(words: str) -> Text:
    """Return text that is cut off at the edge of the screen."""
    return Text(log_safe(shorten(words)), no_wrap=True, overflow="ellipsis")
