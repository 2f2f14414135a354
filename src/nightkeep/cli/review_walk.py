"""Showing each proposal's card and asking about it. Nothing is written until the last answer."""

from __future__ import annotations

from collections.abc import Iterator

import click
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nightkeep.cli.common import say
from nightkeep.cli.decision_report import origin
from nightkeep.errors import Refusal
from nightkeep.review.deciding import Choice
from nightkeep.review.listing import Card, Excerpt, Walk
from nightkeep.review.proposal import places
from nightkeep.text.strings import printable

_LINE_CHARS = 700
_KEYS = ("accept", "reject", "edit", "skip", "back", "quit")
_HELP = """\
a - accept: add it to MEMORY.md
r - reject: never propose it again
e - edit its wording, and decide then
s - skip: leave it for another day
b - back to the one before
q - quit, and carry out the answers so far (Ctrl-C drops them)"""


def ask_about_each(walk: Walk) -> list[Choice]:
    console, wording = Console(highlight=False), None
    while walk.answered < walk.total:
        place, card = f"({walk.answered + 1}/{walk.total})", walk.card(wording)
        console.print(*_rendered(card, place), sep="\n")
        while (key := _key(place)) == "accept" and not _accepted(walk, wording):
            pass
        if key == "quit":
            break
        wording = _edited(walk, card.proposal.text) or wording if key == "edit" else None
        if step := {"reject": walk.reject, "skip": walk.skip, "back": walk.back}.get(key):
            step()
    return walk.choices


def _key(place: str) -> str:
    while True:
        try:
            typed = (
                input(f"\n{place} [a]ccept, [r]eject, [e]dit, [s]kip, [b]ack, [q]uit, [?] ").strip().lower()
            )
        except EOFError:
            return "quit"
        if key := next((key for key in _KEYS if typed and key.startswith(typed)), None):
            return key
        say(_HELP)


def _accepted(walk: Walk, wording: str | None) -> bool:
    try:
        walk.accept(wording)
    except Refusal as refusal:
        say(f"Cannot accept it: {printable(refusal.cause)}\n  = help: {refusal.remedy}")
        return False
    return True


def _edited(walk: Walk, text: str) -> str | None:
    """Return the new wording, or None if there is none."""
    hint = "# Reword the entry above. It becomes one line. Lines that start with '# ' are dropped."
    try:
        saved = click.edit(f"{text}\n\n{hint}\n", editor=walk.editor, extension=".md", require_save=False)
    except click.ClickException as error:
        say(error.format_message())
        return None
    lines = [line for line in (saved or "").split("\n") if not line.startswith("# ")]
    wording = " ".join(" ".join(lines).split()).removeprefix("- ")
    return None if wording == text else wording  # `text` is masked, and must not be saved so


def _rendered(card: Card, place: str) -> Iterator[RenderableType]:
    proposal = card.proposal
    where = "" if proposal.workspace == "." else f"  {proposal.workspace}"
    yield ""
    yield _text(f"{place}  {proposal.id}{where}  {origin(proposal)}", "bold cyan")
    yield Padding(_text(proposal.text, "bold green"), (1, 2), expand=False)
    for excerpt in card.excerpts:
        yield _text(f"{excerpt.source.path}:{excerpt.source.line}", "cyan")
        yield _numbered(excerpt)
    yield ""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value, style in (
        ("Also in", places(proposal.sources[len(card.excerpts) :]), ""),
        ("Why", proposal.why, ""),
        ("Contradicts", proposal.corrects or "", "yellow"),
        ("Size", card.size, "" if card.fits else "red"),
    ):
        if value:
            grid.add_row(label, _text(value, style))
    yield grid


def _numbered(excerpt: Excerpt) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", min_width=6, no_wrap=True)
    grid.add_column(overflow="fold")
    for number, text in excerpt.lines.items():
        is_cited = excerpt.source.line <= number <= excerpt.source.end
        style = "" if is_cited else "dim"
        line = _text(text[:_LINE_CHARS], style)
        line.no_wrap, line.overflow = (False, "fold") if is_cited else (True, "ellipsis")
        grid.add_row(Text(f"{number} {'>' if is_cited else '|'}", style), line)
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
