"""Proposals in a terminal: their lines in a list, their cards, and asking about each. Nothing is written."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import click
from rich.cells import cell_len, set_cell_size

from nightkeep.cli.common import say, say_lines
from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.review.deciding import Action, Choice
from nightkeep.review.listing import Card, ListedProposal, Walk
from nightkeep.review.proposal import group_of, places
from nightkeep.text.strings import one_line, plural, printable, shorten

_LINE_CHARS = 700
_OLD_LISTED = 5
_NARROWEST_FOR_TWO = 80  # columns
_ARCHIVED = "(nothing: it moves to the archive)"
_HELP = {
    "accept": "a - accept: make this change",
    "reject": "r - reject: never propose it again",
    "edit": "e - edit its wording, and decide then",
    "skip": "s - skip: leave it for another day",
    "group": "g - group: see the rest of this kind from this source, and answer for all of them",
    "back": "b - back to the one before",
    "quit": "q - quit, and carry out the answers so far (Ctrl-C drops them)",
}
_GROUP_HELP = {
    "accept": "a - accept them all",
    "reject": "r - reject them all",
    "skip": "s - skip them all",
    "back": "b - back to deciding one by one",
}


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


def _print_card(card: Card, place: str) -> None:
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
    title, new = (
        f"Old, at {places(proposal.targets)}",
        _ARCHIVED if proposal.kind == "retire" else proposal.text,
    )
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
    return [click.style(set_cell_size(line, width), fg=shade) for line, shade in lines]


def _print_row(label: str, text: str, colour: str | None = None, *, is_one_line: bool = False) -> None:
    """Print a label, and beside it the text, wrapped to the terminal's width."""
    lines = _wrapped(text, max(20, shutil.get_terminal_size().columns - len(label) - 1))
    if is_one_line and lines[1:]:
        lines = [f"{lines[0]}…"]
    click.secho(label + f"\n{'':{len(label)}}".join(lines), fg=colour)


def _wrapped(text: str, width: int) -> list[str]:
    """`textwrap` counts characters, and a Chinese one fills two cells."""
    lines = [""]
    for char in printable(text):
        if cell_len(lines[-1] + char) > width:
            full, _, word = (lines[-1] + char).rpartition(" ")
            lines[-1:] = [full.rstrip(), word] if full.strip() else [lines[-1], char]
        else:
            lines[-1] += char
    return lines


# Asking about each card


def ask_about_each(walk: Walk) -> list[Choice]:
    """Return the operator's choices, once all proposals are answered or they quit."""
    wording = None
    while (index := len(walk.answers)) < len(walk.pending):
        place, card = f"({index + 1}/{len(walk.pending)})", walk.card(wording)
        name, group = card.proposal.id, group_of(card.proposal)
        later = [one for one in walk.pending[index + 1 :] if group_of(one) == group]
        if group not in map(group_of, walk.pending[:index]):
            say_lines(["", group.title(len(later) + 1)])
        _print_card(card, place)
        unfit = {"edit": card.proposal.kind == "retire", "group": not later}
        keys = {key: help for key, help in _HELP.items() if not unfit.get(key)}
        while (key := _key(place, keys)) == "accept" and not _answer(walk, Choice("accept", name, wording)):
            pass
        match key:
            case "edit":
                wording = _edited(walk.repo, card.proposal.text) or wording
                continue
            case "group" if not _ask_about_group(walk, [card.proposal, *later], wording):
                continue
            case "reject":
                walk.answer(Choice("reject", name))
            case "skip":
                walk.answer(None)
            case "back":
                walk.back()
            case "quit":
                break
        wording = None
    return walk.choices


def _ask_about_group(walk: Walk, members: list[ListedProposal], wording: str | None) -> bool:
    """Return whether the rest of the group was answered. `wording` is for the first of them."""
    say_lines(["", *(line for member in members for line in list_lines(member))])
    if (key := _key(f"All {len(members):,}:", _GROUP_HELP)) not in ("accept", "reject", "skip"):
        return False
    action: Action = "accept" if key == "accept" else "reject"
    for member in members:
        choice = Choice(action, member.id, wording if member is members[0] else None)
        if key == "skip" or not _answer(walk, choice, member.id):
            walk.answer(None)
    return True


def _answer(walk: Walk, choice: Choice, name: str = "it") -> bool:
    try:
        walk.answer(choice)
    except Refusal as refusal:
        say(f"Cannot accept {name}: {printable(refusal.cause)}\n  = help: {refusal.remedy}")
        return False
    return True


def _key(place: str, keys: dict[str, str]) -> str:
    """Ask until the answer is the start of one of the keys, and return that key."""
    offered = ", ".join(f"[{key[0]}]{key[1:]}" for key in keys)
    while True:
        try:
            answer = input(f"\n{place} {offered}, [?] ")
        except EOFError:
            return "quit"
        typed = answer.strip().lower()
        for key in keys:
            if typed and key.startswith(typed):
                return key
        say_lines(keys.values())


def _edited(repo: Repo, text: str) -> str | None:
    """Open git's editor, and return the new wording, or None if there is none."""
    editor = repo.run("var", "GIT_EDITOR").stdout.decode().strip() or None
    hint = "# Reword the entry above. It becomes one line. Lines that start with '# ' are dropped."
    try:
        saved = click.edit(f"{text}\n\n{hint}\n", editor=editor, extension=".md", require_save=False)
    except click.ClickException as error:
        say(error.format_message())
        return None
    lines = [line for line in (saved or "").split("\n") if not line.startswith("# ")]
    wording = one_line(" ".join(lines)).removeprefix("- ")
    return None if wording == text else wording  # `text` is masked, and must not be saved so
