"""How a proposal is laid out for a terminal: as a card, and as a few lines of a list."""

import shutil
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import click

from nightkeep.cli.common import say
from nightkeep.review.listing import Card, ListedProposal
from nightkeep.review.proposal import places
from nightkeep.text.strings import plural, printable, shorten

_LINE_CHARS = 700
_OLD_LISTED = 5
_NARROWEST_FOR_TWO = 80  # columns
_ARCHIVED = "(nothing: it moves to the archive)"


def list_lines(proposal: ListedProposal) -> Iterator[str]:
    """Yield its lines, which are not wrapped, so that `grep` finds a whole entry."""
    indent, old = " " * 14, proposal.old[:_OLD_LISTED]
    change = [f"old: {shorten(text, _LINE_CHARS)}" for text in old]
    if more := len(proposal.old) - len(old):
        change.append(f"and {more:,} more, which `nightkeep review` shows")
    if proposal.kind != "retire":
        change.append(f"new: {proposal.text}" if proposal.targets else proposal.text)
    yield f"{proposal.id}  {change[0]}"
    yield from (indent + line for line in change[1:])
    if proposal.targets:
        yield f"{indent}{_origin(proposal)}, for {places(proposal.targets)}: {proposal.why}"
    else:
        yield f"{indent}{_origin(proposal)}, from {places(proposal.sources)}"
    if proposal.proof:
        speaker = places(proposal.sources[:1]) if proposal.targets else "the note"
        yield f"{indent}{speaker} says: {shorten(proposal.proof, 400)}"
    if proposal.corrects and not proposal.targets:
        yield f"{indent}corrects: {proposal.corrects}"


def print_card(card: Card, place: str) -> None:
    proposal, excerpts, load = card
    where = "" if proposal.workspace == "." else f"  {proposal.workspace}"
    say()
    _print_row("", f"{place}  {proposal.kind}  {proposal.id}{where}  {_origin(proposal)}", "cyan")
    say()
    if proposal.targets:
        _print_old_and_new(proposal)
    else:
        _print_row("  ", proposal.text, "green")
    say()
    for excerpt in excerpts:
        _print_row("", f"{excerpt.source.path}:{excerpt.source.line}", "cyan")
        for number, line in excerpt.lines.items():
            if excerpt.is_cited(number):
                _print_row(f"{number:>4} > ", line[:_LINE_CHARS])
            else:
                _print_row(f"{number:>4} | ", line, "bright_black", is_one_line=True)
    if excerpts:
        say()
    path = proposal.targets[0].path if proposal.targets else "MEMORY.md"
    for label, text, colour in (
        ("Also in", places(proposal.sources[len(excerpts) :]) if excerpts else "", None),
        ("Why", proposal.why, None),
        ("Contradicts", "" if proposal.targets else proposal.corrects, "yellow"),
        ("Size", f"{path} would have {load.summary}", "red" if load.is_over else None),
    ):
        if text:
            _print_row(f"{label:<13}", text, colour)


def _origin(proposal: ListedProposal) -> str:
    age = f"{plural(proposal.age_days, 'day')} ago" if proposal.age_days else "today"
    return f"proposed {age} by {proposal.proposed_by}"


def _print_old_and_new(proposal: ListedProposal) -> None:
    """Print them in two columns, or one above the other if those would be too narrow to read."""
    title, new = f"Old, at {places(proposal.targets)}", proposal.text
    if proposal.kind == "retire":
        new = _ARCHIVED
    columns = shutil.get_terminal_size().columns
    is_stacked = columns < _NARROWEST_FOR_TWO
    width = max(20, columns - 3 if is_stacked else (columns - 6) // 2)
    left, right = _column(title, proposal.old, width, "red"), _column("New", [new], width, "green")
    if is_stacked:
        rows = [*left, "", *right]
    else:
        rows = [f"{one or ' ' * width} | {other}" for one, other in zip_longest(left, right, fillvalue="")]
    for row in rows:
        click.echo(f"  {row}")


def _column(title: str, entries: Sequence[str], width: int, colour: str) -> list[str]:
    """Return coloured lines that each fill the width."""
    lines = [(line, "cyan") for line in _wrapped(title, width)]
    for entry in entries:
        wrapped = enumerate(_wrapped(entry, width - 2))
        lines += ((f"{' ' if index else '-'} {line}", colour) for index, line in wrapped)
    return [click.style(line + " " * (width - _cells(line)), fg=shade) for line, shade in lines]


def _print_row(label: str, text: str, colour: str | None = None, *, is_one_line: bool = False) -> None:
    """Print a label, and beside it the text, wrapped to the terminal's width."""
    lines = _wrapped(text, max(20, shutil.get_terminal_size().columns - len(label) - 1))
    if is_one_line and lines[1:]:
        lines = [f"{lines[0]}…"]
    click.secho(label + f"\n{'':{len(label)}}".join(lines), fg=colour)


def _wrapped(text: str, width: int) -> list[str]:
    """`textwrap` counts characters, and a Chinese one fills two cells."""
    lines, used = [""], 0
    for char in printable(text):
        if used + _cells(char) > width:
            full, _, word = (lines[-1] + char).rpartition(" ")
            lines[-1:] = [full.rstrip(), word] if full.strip() else [lines[-1], char]
            used = _cells(lines[-1])
        else:
            lines[-1] += char
            used += _cells(char)
    return lines


def _cells(text: str) -> int:
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
