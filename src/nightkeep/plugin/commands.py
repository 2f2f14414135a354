"""The owner's /nightkeep command."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from nightkeep.errors import NightkeepError
from nightkeep.plugin.chat_state import ChatState, chat_state
from nightkeep.plugin.home import Home
from nightkeep.plugin.replies import Reply, briefly, quoted, with_hand_overs
from nightkeep.plugin.restoring import restore_from_chat
from nightkeep.plugin.turn_end import back_up
from nightkeep.review.deciding import Action, Choice, Outcome
from nightkeep.review.listing import ListedProposal
from nightkeep.search.events import Event
from nightkeep.text.strings import printable, strip_comments
from nightkeep.workspace.budget import cap_of, measure
from nightkeep.workspace.markers import ids_in

_HELP = """\
/nightkeep: how memory is, and the proposals by number
/nightkeep accept 1 3 (or 1-4, or all): add them to MEMORY.md
/nightkeep reject 2 (and your reason): never propose it again
/nightkeep undo (or undo 3, or an id): take a decision back
/nightkeep restore: bring back what was wiped
/nightkeep apply: have the agent make a change that waits for it
/nightkeep log (and words to look for): what changed in memory"""
_NUMBERS = re.compile(r"#?([0-9]{1,3})(?:-([0-9]{1,3}))?\.?")
_ID = re.compile(r"[0-9a-f]{4,40}")
_EVENTS_SHOWN = 15


def run_command(home: Home, words: str) -> Reply:
    """Return the reply to what the owner typed after /nightkeep."""
    verb, *rest = words.split() or ["status"]
    try:
        return _COMMANDS.get(verb.lower(), lambda *_: Reply(_HELP))(home, rest)
    except NightkeepError as error:
        return Reply(f"Not done: {quoted(error.cause)}. {_in_chat(error.remedy)}".strip())


def _status(home: Home, _: list[str]) -> Reply:
    concerns = briefly(list(back_up(home).values()))
    text = home.disk.text(home.workspace.memory_path(home.disk))
    size = measure(text, cap_of(home.disk, home.workspace))
    lines = [f"MEMORY.md: {size.summary}.", *(concerns or ["All memory is backed up."])]
    listing = home.memory.review()
    if any(item.workspace == home.root for item in listing.hand_overs):
        lines.append("A change waits for the agent. Send /nightkeep apply.")
    pending = {item.id: item for item in listing.proposals if item.workspace == home.root}
    with chat_state(home) as state:
        numbers = state.number(list(pending))
    cards = [_card(number, pending[name]) for name, number in numbers.items()]
    ending = (
        "Send /nightkeep accept or /nightkeep reject, with numbers." if cards else "No proposal is waiting."
    )
    return Reply("\n\n".join(["\n".join(lines), *cards, ending]))


def _card(number: int, proposal: ListedProposal) -> str:
    # Not "3.": a channel that renders Markdown would number the list afresh.
    source = proposal.sources[0]
    lines = [
        f"({number}) {quoted(proposal.text, 1000)}",
        f"`{printable(source.path)}:{source.line}`: {quoted(proposal.why)}",
    ]
    if proposal.source_text and proposal.text not in proposal.source_text:
        lines.append(f"The note says: {quoted(proposal.source_text, 1000)}")
    if proposal.corrects:
        lines.append(f"It corrects: {quoted(proposal.corrects)}")
    return "\n".join(lines)


def _decide(action: Action, home: Home, words: list[str]) -> Reply:
    with chat_state(home) as state:
        if [word.lower() for word in words] == ["all"] and action != "undo":
            pending = {item.id for item in home.memory.review().proposals}
            ids, reason = [name for name in state.listed if name in pending], ""  # only those that were shown
        else:
            ids, reason = _chosen(words, state) if words or action != "undo" else (state.decided, "")
        if not ids or (reason and action == "accept"):
            return Reply(f"Give the numbers that /nightkeep shows, as in /nightkeep {action} 1 3.")
        decided = home.memory.decide([Choice(action, name) for name in ids], reason=reason)
        outcomes = [item for item in decided.decisions if item.id.startswith(tuple(ids))]
        done = [item.id for item in outcomes if item.result not in ("refused", "unchanged")]
        if done:
            state.decided = [] if action == "undo" else done
    text = "\n".join(_outcome_text(action, item) for item in outcomes)
    return (
        with_hand_overs(home, text) if any(item.result == "handed-over" for item in outcomes) else Reply(text)
    )


def _chosen(words: list[str], state: ChatState) -> tuple[list[str], str]:
    """The ids that the first words name, and the words after those."""
    ids: list[str] = []
    for index, word in enumerate(words):
        parts = [part for part in word.lower().split(",") if part]
        if all(map(_NUMBERS.fullmatch, parts)):
            ids += [name for part in parts for name in _numbered(part, state)]
        elif _ID.fullmatch(parts[0]) and not ids:  # later on it may be a word of the reason, such as "added"
            ids.append(parts[0])
        elif word.lower() != "and":
            return ids, " ".join(words[index:])
    return ids, ""


def _numbered(word: str, state: ChatState) -> list[str]:
    numbers = [int(number) for number in re.findall("[0-9]+", word)]
    if not 1 <= numbers[0] <= numbers[-1] <= len(state.listed):
        raise NightkeepError(f"no proposal has the number {word}", "/nightkeep shows the numbers.")
    return state.listed[numbers[0] - 1 : numbers[-1]]


def _outcome_text(action: Action, outcome: Outcome) -> str:
    words = {"handed-over": "undone" if action == "undo" else "accepted", "lifted": "no longer rejected"}
    line = f"{words.get(outcome.result, outcome.result).capitalize()}: {quoted(outcome.text) or outcome.id}"
    return f"{line} ({quoted(outcome.detail)}) {_in_chat(outcome.remedy)}".strip() if outcome.detail else line


def _in_chat(remedy: str) -> str:
    remedy = remedy.replace("nightkeep review --list", "/nightkeep").replace("reject --lift", "undo")
    return re.sub(r"`nightkeep (?=accept|reject|undo|restore`)", "`/nightkeep ", remedy)


def _apply(home: Home, _: list[str]) -> Reply:
    reply = with_hand_overs(home, "")
    return reply if reply.text or reply.prompt else Reply("No change is waiting for the agent.")


def _log(home: Home, words: list[str]) -> Reply:
    query = " ".join(words) or None
    found = home.memory.log(query, since=None if query else "7d")
    events = [event for event in found.events if event.workspace == home.root and (query or event.guarded)]
    lines = briefly([_event_text(event) for event in events if event.kind != "created"], _EVENTS_SHOWN)
    lines += [f"Not read: {quoted(cause)}" for cause in found.skipped[:1]]
    nothing = "No entry has had those words." if query else "Long-term memory has not changed in seven days."
    return Reply("\n".join(lines) or nothing)


def _event_text(event: Event) -> str:
    texts = [text for text in dict.fromkeys([event.old, event.new]) if text]
    wordings = " → ".join(quoted(strip_comments(text).strip()) for text in texts)
    promotion = next((f"id {name}" for name in ids_in(event.new or "")), None)
    record = "recorded automatically" if event.automatic else event.reason or promotion
    line = f"{event.time:%b %d}, {event.kind} in `{printable(event.path)}`: {wordings}".removesuffix(": ")
    return f"{line} ({quoted(record)})" if record else line


_COMMANDS: dict[str, Callable[[Home, list[str]], Reply]] = {
    **dict.fromkeys(("status", "list", "review"), _status),
    "accept": partial(_decide, "accept"),
    "reject": partial(_decide, "reject"),
    "undo": partial(_decide, "undo"),
    "restore": lambda home, _: restore_from_chat(home),
    "apply": _apply,
    "log": _log,
}
