"""`review` in a terminal: showing each proposal's card and asking about it. Nothing is written here."""

import shutil
import textwrap

import click

from nightkeep.cli.common import say
from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.review.deciding import Choice
from nightkeep.review.listing import Card, ListedProposal, Walk
from nightkeep.review.proposal import places
from nightkeep.text.strings import plural, printable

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
    """Return the operator's choices, once all proposals are answered or they quit."""
    wording = None
    while len(walk.answers) < len(walk.pending):
        place, card = f"({len(walk.answers) + 1}/{len(walk.pending)})", walk.card(wording)
        _print_card(card, place)
        while (key := _key(place)) == "accept":
            try:
                walk.answer(Choice("accept", card.proposal.id, wording))
                break
            except Refusal as refusal:
                say(f"Cannot accept it: {printable(refusal.cause)}\n  = help: {refusal.remedy}")
        if key == "edit":
            wording = _edited(walk.queue.repo, card.proposal.text) or wording
            continue
        wording = None
        if key == "quit":
            break
        if key == "back":
            walk.back()
        elif key != "accept":
            walk.answer(Choice("reject", card.proposal.id) if key == "reject" else None)
    return walk.choices


def origin(proposal: ListedProposal) -> str:
    age = f"{plural(proposal.age_days, 'day')} ago" if proposal.age_days else "today"
    return f"proposed {age} by {proposal.proposed_by}"


def _key(place: str) -> str:
    """Ask until the answer is the start of one of the keys, and return that key."""
    while True:
        try:
            answer = input(f"\n{place} [a]ccept, [r]eject, [e]dit, [s]kip, [b]ack, [q]uit, [?] ")
        except EOFError:
            return "quit"
        typed = answer.strip().lower()
        for key in _KEYS:
            if typed and key.startswith(typed):
                return key
        say(_HELP)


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
    wording = " ".join(" ".join(lines).split()).removeprefix("- ")
    return None if wording == text else wording  # `text` is masked, and must not be saved so


def _print_card(card: Card, place: str) -> None:
    proposal, excerpts, load = card
    where = "" if proposal.workspace == "." else f"  {proposal.workspace}"
    say()
    _print_row("", f"{place}  {proposal.id}{where}  {origin(proposal)}", "cyan")
    say()
    _print_row("  ", proposal.text, "green")
    say()
    for excerpt in excerpts:
        _print_row("", f"{excerpt.source.path}:{excerpt.source.line}", "cyan")
        for number, line in excerpt.lines.items():
            if excerpt.is_cited(number):
                _print_row(f"{number:>4} > ", line[:_LINE_CHARS])
            else:
                _print_row(f"{number:>4} | ", line, "bright_black", max_lines=1)
    say()
    for label, text, colour in (
        ("Also in", places(proposal.sources[len(excerpts) :]), None),
        ("Why", proposal.why, None),
        ("Contradicts", proposal.corrects, "yellow"),
        ("Size", f"MEMORY.md would have {load.summary}", "red" if load.is_over else None),
    ):
        if text:
            _print_row(f"{label:<13}", text, colour)


def _print_row(label: str, text: str, colour: str | None = None, max_lines: int | None = None) -> None:
    """Print a label, and beside it the text, wrapped to the terminal's width."""
    width = max(20, shutil.get_terminal_size().columns - len(label))
    lines = textwrap.wrap(printable(text), width, max_lines=max_lines, placeholder="…")
    click.secho(label + f"\n{'':{len(label)}}".join(lines), fg=colour)
