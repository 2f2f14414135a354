"""After a turn: backing up, and what the owner should hear about."""

from __future__ import annotations

import time
from typing import Literal

from nightkeep.agents import trust_of
from nightkeep.plugin.chat_state import PROPOSALS, chat_state
from nightkeep.plugin.home import Home
from nightkeep.plugin.replies import briefly, quoted
from nightkeep.repair.concerns import Concern
from nightkeep.text.strings import plural, printable
from nightkeep.workspace.discovery import NoWorkspace

Presence = Literal["present", "reachable", "absent"]

_DAY = 86_400


def end_turn(home: Home, owner: Presence, *, had_hand_over: bool) -> str | None:
    """Back up, and return the notice for the owner, if any. Each subject comes up at most once a day."""
    try:
        concerns = back_up(home)
    except NoWorkspace:  # a new agent, with no memory yet
        return None
    if owner == "absent":
        return None
    # Proposals can wait for the owner's own turn: a job at night must not ring a phone for them.
    waiting = _proposals_waiting(home) if owner == "present" else {}
    with chat_state(home) as state:
        now = time.time()
        state.told = {subject: when for subject, when in state.told.items() if now - when < _DAY}
        news = {subject: text for subject, text in (concerns | waiting).items() if subject not in state.told}
        state.told |= dict.fromkeys(news, now)
    lines = briefly(list(news.values()))
    if had_hand_over and any(item.workspace == home.root for item in home.memory.handover()):
        lines.append("The agent has not made the whole change. Send /nightkeep apply to ask it again.")
    return "nightkeep: " + "\n".join(lines) if lines else None


def back_up(home: Home) -> dict[str, str]:
    """Back up, and return a line for each of this agent's files that needs a person, by a name for it."""
    concerns = [concern for concern in home.memory.backup().concerns if home.holds(concern.path)]
    wiped = {concern.path for concern in concerns if concern.kind == "wipe"}
    lines = {
        f"{concern.kind} {concern.path}": _concern_text(home, concern)
        for concern in concerns
        if not (concern.kind == "trust" and concern.path in wiped)
    }
    with chat_state(home) as state:  # a concern that ends and comes back is news again
        state.told = {subject: when for subject, when in state.told.items() if subject in (*lines, PROPOSALS)}
    return lines


def _concern_text(home: Home, concern: Concern) -> str:
    is_stale = concern.kind == "trust" and trust_of(home.repo, home.root, concern.path) == "stale"
    remedy = (
        "Send /nightkeep restore to put it right." if is_stale or concern.kind == "wipe" else concern.remedy
    )
    return f"`{printable(concern.path)}`: {quoted(concern.message)}. {remedy}"


def _proposals_waiting(home: Home) -> dict[str, str]:
    pending = [item for item in home.memory.review().proposals if item.workspace == home.root]
    text = f"{plural(len(pending), 'proposal')} for MEMORY.md to look over. Send /nightkeep to see them."
    return {PROPOSALS: text} if pending else {}
