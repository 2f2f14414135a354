"""Asking about each proposal in turn. Nothing is written until the last answer."""

from __future__ import annotations

import click
from rich.console import Console

from nightkeep.cli.common import say
from nightkeep.cli.review_card import card
from nightkeep.errors import Refusal
from nightkeep.review.branch import Promotion
from nightkeep.review.deciding import Choice
from nightkeep.review.draft import Draft
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import printable

_KEYS = ("accept", "reject", "edit", "skip", "back", "quit")
_HELP = """\
a - accept: add it to MEMORY.md
r - reject: never propose it again
e - edit its wording, and decide then
s - skip: leave it for another day
b - back to the one before
q - quit, and carry out the answers so far (Ctrl-C drops them)"""


def walk(queue: Queue) -> list[Choice]:
    pending, console = queue.having("pending"), Console(highlight=False)
    answers: list[Choice | None] = []
    draft = Draft(queue)
    while len(answers) < len(pending):
        promotion = pending[len(answers)]
        key, wording = _ask(console, draft, promotion, f"({len(answers) + 1}/{len(pending)})")
        if key == "quit":
            break
        if key == "back":
            del answers[-1:]
            draft = _draft_with(queue, answers)
        elif key == "skip":
            answers.append(None)
        else:
            answers.append(Choice("accept" if key == "accept" else "reject", promotion.proposal.id, wording))
    return [answer for answer in answers if answer]


def _ask(console: Console, draft: Draft, promotion: Promotion, place: str) -> tuple[str, str | None]:
    proposal, wording = promotion.proposal, None
    console.print(*card(draft, promotion, place), sep="\n")
    while True:
        key = _key(place)
        if key == "edit":
            wording = _edited(draft.queue, wording or proposal.text) or wording
            shown = promotion._replace(proposal=proposal._replace(text=wording or proposal.text))
            console.print(*card(draft, shown, place), sep="\n")
        elif key != "accept" or _fits(draft, proposal, wording):
            return key, wording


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


def _fits(draft: Draft, proposal: Proposal, wording: str | None) -> bool:
    try:
        if draft.add(proposal, wording):
            return True
        say("MEMORY.md says this already. Skip it, reject it, or reword it.")
    except Refusal as refusal:
        say(f"Cannot accept it: {printable(mask_secrets(refusal.cause))}\n  = help: {refusal.remedy}")
    return False


def _edited(queue: Queue, text: str) -> str | None:
    """In the editor that git would use."""
    editor = queue.repo.run("var", "GIT_EDITOR").stdout.decode().strip() or None
    hint = "# Reword the entry above. It becomes one line. Lines that start with '# ' are dropped."
    try:
        saved = click.edit(f"{text}\n\n{hint}\n", editor=editor, extension=".md", require_save=False)
    except click.ClickException as error:
        say(error.format_message())
        return None
    lines = [line for line in (saved or "").split("\n") if not line.startswith("# ")]
    return " ".join(" ".join(lines).split()).removeprefix("- ")


def _draft_with(queue: Queue, answers: list[Choice | None]) -> Draft:
    draft = Draft(queue)
    for answer in answers:
        if answer and answer.action == "accept":
            _fits(draft, queue.promotions[answer.id].proposal, answer.wording)
    return draft
