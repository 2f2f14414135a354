"""Credentials with no mark of their own: a value's look and its label decide together."""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.secrets.labels import Label, Tie, is_account, user_before
from nightkeep.secrets.shaped import lines_with
from nightkeep.secrets.shapes import PASSWORD_CUES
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
    "key": (ID, WORDY, WORDY, WORDY),
    "pass": (WORDY, WORDY, WORDY, NEVER),
    "reset": (WORDY, WORDY, WORDY, NEVER),
    "wifi": (WORDY, WEAK, WORDY, WORDY),
    "network": (WORDY, WORDY, WORDY, WORDY),
    "login": (WORDY, WEAK, WORDY, WORDY),
    "user": (NEVER, WORDY, STRONG, NEVER),
}
_CUES_TO_REFUSE = ("@", "root", *sorted(cues(*_TO_REFUSE), key=lambda cue: (not cue.isascii(), len(cue))))
_WEAK_CUES_TO_MASK = (*PASSWORD_CUES, *cues("code", "wifi", "credentials"), "login", "log in")
# With no label at all, only a run of letters and digits, or of base64, is hidden.
_BARE_KEY = lazy(r"(?<![=#?&])(?=(?:[A-Za-z]*+\d++){3})[A-Za-z\d]{20,}|(?=.*[+=])[A-Za-z\d+/]{32,}=*")


def labelled_values(text: str, lowered: str, *, only_sure: bool) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each credential. `lowered` is the text in lower case."""
    if only_sure and not mentions(lowered, _CUES_TO_REFUSE):
        return
    surroundings = Surroundings(text)
    blocks = _blocks_with(PASSWORD_CUES if only_sure else _WEAK_CUES_TO_MASK, lowered)
    for first, end, look in sorted(set(candidates(text, blocks))):
        before = text[max(0, first - REACH) : first].rpartition("\n")[2]
        user = user_before(before)
        if before.endswith("/") and not user:
            continue  # part of a path
        labels = surroundings.labels(
            first, end, read_titles=look >= WORDY, only_entries=only_sure and not user
        )
        kind = _verdict(labels, look, user, only_sure)
        if kind is None and not only_sure:
            is_pair = look == STRONG and user and user[-1] != "/"
            kind = (
                "login"
                if is_pair
                else "key"
                if look == KEY and _BARE_KEY().fullmatch(text, first, end)
                else ""
            )
        if kind:
            is_key = kind in ("secret", "key") or (look == KEY and kind != "password")
            yield "key or token" if is_key else "login" if user else "password", first, end


def _blocks_with(label_cues: tuple[str, ...], text: str) -> list[tuple[int, int]]:
    """Each line with a cue, and what it may label: its table or list, or else the next line."""
    blocks, stop = [], 0
    for start, end in reversed(lines_with(label_cues, text)):
        if end >= stop:
            is_head = "|" in text[start:end] or text[start:end].rstrip("* \r").endswith((":", "："))
            found = text.find("\n\n" if is_head else "\n", end + 2)
            stop = len(text) if found < 0 else found
            blocks.append((start, stop))
    return blocks


def _verdict(labels: Iterator[Label | None], look: Look, user: str, only_sure: bool) -> str | None:
    """The kind of label that makes it a credential. Empty if a label denies it; None if no label decides."""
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
