"""Credentials that have no mark of their own: the verdict comes from a value's look and its label together."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from nightkeep.secrets.labels import Label, Tie, is_account, user_before
from nightkeep.secrets.surroundings import REACH, Surroundings
from nightkeep.secrets.values import Look, candidates
from nightkeep.secrets.vocabulary import cues
from nightkeep.text.strings import lazy, mentions

PLAIN, WEAK, ID, WORDY, STRONG, KEY = Look
NEVER = KEY + 1
_UNMOVED = (NEVER,) * len(Tie)

# The least look that a kind of label needs, for each tie: named, paired, stated, near.
_TO_REFUSE = {
    "password": (PLAIN, WORDY, WORDY, NEVER),
    "secret": (ID, STRONG, KEY, NEVER),
    "credentials": (STRONG, WORDY, STRONG, NEVER),
    "key": (KEY, NEVER, NEVER, NEVER),
    "pass": (STRONG, NEVER, NEVER, NEVER),
    "reset": (NEVER, NEVER, STRONG, NEVER),
    "wifi": (NEVER, STRONG, NEVER, NEVER),
    "login": (NEVER, WORDY, NEVER, NEVER),
    "user": (NEVER, STRONG, NEVER, NEVER),
}
# Each is at most its counterpart above, so that all that is refused is masked.
_TO_MASK = {
    "password": (PLAIN, PLAIN, PLAIN, WEAK),
    "secret": (ID, WORDY, WORDY, WORDY),
    "credentials": (WORDY, WEAK, WORDY, WORDY),
    "code": (PLAIN, PLAIN, PLAIN, PLAIN),
    "key": (WORDY, WORDY, WORDY, WORDY),
    "pass": (WORDY, WORDY, WORDY, NEVER),
    "reset": (WORDY, WORDY, WORDY, NEVER),
    "wifi": (WORDY, WEAK, WORDY, WORDY),
    "login": (WORDY, WEAK, WORDY, WORDY),
    "user": (NEVER, WORDY, STRONG, NEVER),
}
# With no label at all, only an unbroken run of letters and digits is hidden.
_BARE_KEY = lazy(r"(?<![=#?&])(?=(?:[A-Za-z]*+\d++){3})[A-Za-z\d]{20,}")


def labelled_values(text: str, *, only_sure: bool) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each."""
    surroundings = Surroundings(text)
    only_mixed = only_sure and not mentions(text.lower(), cues("password"))
    for first, end, look in candidates(text, only_mixed=only_mixed):
        if look < WORDY and not mentions(surroundings.nearby(first, end), _cues_for(look, only_sure)):
            continue
        before = text[max(0, first - REACH) : first].rpartition("\n")[2]
        user = user_before(before)
        if before.endswith("/") and not user:
            continue  # part of a path
        may_be_bare = not only_sure and (look == KEY or bool(user))
        labels = surroundings.labels(first, end, may_parse=look >= WORDY, only_entries=only_sure and not user)
        kind = _verdict(labels, look, user, only_sure)
        if kind is None and may_be_bare:
            is_pair = user and look == STRONG and user[-1] != "/"
            kind = "login" if is_pair else "key" if _BARE_KEY().fullmatch(text, first, end) else ""
        if kind:
            is_key = kind in ("secret", "key") or (look == KEY and kind != "password")
            yield "key or token" if is_key else "login" if user else "password", first, end


@cache
def _cues_for(look: Look, only_sure: bool) -> tuple[str, ...]:
    """Those of the labels that could make such a value a credential."""
    least = _TO_REFUSE if only_sure else _TO_MASK
    return cues("pass", *(kind for kind in least if look >= min(least[kind])))


def _verdict(labels: Iterator[Label | None], look: Look, user: str, only_sure: bool) -> str | None:
    """The kind of the label that makes it a credential. Empty if a label says it is none; None if none speaks."""
    if is_account(user) and look in (WORDY, STRONG):
        return "login"
    is_paired = user and look != ID and (look < KEY or " " in user or is_account(user))
    verdict = None
    for place, label in enumerate(labels):
        if label is None:
            continue
        kind, tie = label.kind, Tie.PAIRED if is_paired and label.tie != Tie.NAMED else label.tie
        if look >= (_TO_REFUSE if only_sure else _TO_MASK).get(kind, _UNMOVED)[tie]:
            return kind
        # A nearer, harmless label overrules those farther off. Only "id" is trusted enough to unmask.
        if tie == Tie.NAMED and (kind == "id" or (only_sure and kind in ("thing", "user"))):
            return ""
        if (kind == "id" and place == 0) or (kind == "thing" and tie == Tie.NAMED):
            verdict = ""
    return verdict
