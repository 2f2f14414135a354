"""`review` in a terminal: showing each proposal's card and asking about it. Nothing is written here."""

import click

from nightkeep.cli.cards import list_lines, print_card
from nightkeep.cli.common import say, say_lines
from nightkeep.errors import Refusal
from nightkeep.git.repository import Repo
from nightkeep.review.deciding import Action, Choice
from nightkeep.review.groups import group_of
from nightkeep.review.listing import Walk
from nightkeep.text.strings import printable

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


def ask_about_each(walk: Walk) -> list[Choice]:
    """Return the operator's choices, once all proposals are answered or they quit."""
    wording = None
    while len(walk.answers) < len(walk.pending):
        place, card = f"({len(walk.answers) + 1}/{len(walk.pending)})", walk.card(wording)
        name, left = card.proposal.id, walk.left_in_group
        if walk.opens_group:
            say_lines(["", group_of(card.proposal).title(left)])
        print_card(card, place)
        unfit = {"edit": card.proposal.kind == "retire", "group": left == 1}
        keys = {key: help for key, help in _HELP.items() if not unfit.get(key)}
        while (key := _key(place, keys)) == "accept" and not _answer(walk, Choice("accept", name, wording)):
            pass
        if key == "edit":
            wording = _edited(walk.repo, card.proposal.text) or wording
            continue
        if key == "group" and not _ask_about_group(walk, wording):
            continue
        wording = None
        if key == "quit":
            break
        if key == "back":
            walk.back()
        elif key in ("reject", "skip"):
            walk.answer(Choice("reject", name) if key == "reject" else None)
    return walk.choices


def _ask_about_group(walk: Walk, wording: str | None) -> bool:
    """Return whether the rest of the group was answered. `wording` is for the first of them."""
    members = walk.rest_of_group(wording)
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
    wording = " ".join(" ".join(lines).split()).removeprefix("- ")
    return None if wording == text else wording  # `text` is masked, and must not be saved so
