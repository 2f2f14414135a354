"""What a backup needs a person for: whether that was said today, and what the last attempt failed on."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from nightkeep.git.local import exclusive, read_record, write_record
from nightkeep.git.remotes import last_pushed
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import digest, plural

Kind = Literal["wipe", "secret", "unsaved", "trust", "sync"]
Step = Literal["commit", "push"]

_MOST_WIPES = 5  # so that the alert for `rm -r memory` fits on a screen
_FAILURE_SECONDS = 7 * 86_400  # a step that has not been tried for this long is no longer in use


class Concern(NamedTuple):
    path: str
    message: str
    remedy: str
    kind: Kind
    is_new: bool = True  # not yet said today
    facts: tuple[str, ...] = ()  # the first of those that a wipe took, masked and shortened

    @property
    def key(self) -> str:
        """The same from run to run, although the message may change."""
        return f"{self.kind} {digest(self.path, 16)}"

    @property
    def with_facts(self) -> str:
        """The message and the facts, for a place that has only one line for them."""
        return f"{self.message}. Gone: {' | '.join(self.facts).rstrip('.')}" if self.facts else self.message

    def masked(self) -> Concern:
        return self._replace(message=mask_secrets(self.message))


def news(concerns: Sequence[Concern], checkout: Path) -> list[str]:
    """Return the lines for an agent's hook to show after a turn, about what has not been told yet."""
    lines = list(concern_lines([each for each in concerns if each.is_new]))
    return lines and [f"nightkeep needs you. Run its commands in {checkout}.", *lines]


def concern_lines(concerns: Sequence[Concern]) -> Iterator[str]:
    """Yield them as text. The files of one accident make one alert, with its answers said once."""
    wipes = sorted(
        (each for each in concerns if each.kind == "wipe"), key=lambda each: (each.path.count("/"), each.path)
    )
    shown = [
        *sorted(wipes[:_MOST_WIPES], key=lambda each: each.remedy),
        *(each for each in concerns if each.kind != "wipe"),
    ]
    for remedy, group in groupby(shown, lambda concern: concern.remedy):
        for concern in group:
            yield f"{concern.path}: {concern.message}"
            # With several files, the first one's facts are enough to tell what happened.
            yield from (
                f"  | {fact}" for fact in concern.facts if concern in wipes[: 1 if len(wipes) > 2 else 2]
            )
        yield f"  = help: {remedy}"
    if left_out := wipes[_MOST_WIPES:]:
        yield f"git also keeps {plural(len(left_out), 'other wiped file')}; `nightkeep lint` lists them all."


def marked_if_new(repo: Repo, concerns: list[Concern], today: date) -> list[Concern]:
    """Return the concerns with `is_new` set, and remember them. One that ends and comes back is new again."""
    untried = [concern.key for concern in last_failure(repo, "push")]
    new = first_today(repo, "told", [concern.key for concern in concerns], today, untried)
    return [concern._replace(is_new=concern.key in new) for concern in concerns]


def first_today(
    repo: Repo, listener: str, subjects: Collection[str], today: date, still_open: Collection[str]
) -> set[str]:
    """Return the subjects that a listener has not been told today, and count them all as told.

    Any other subject is forgotten, and so is news if it comes back, unless it is `still_open`.
    """
    with exclusive(repo):
        told = read_record(repo, listener)
        kept = {subject: told[subject] for subject in still_open if subject in told}
        write_record(repo, listener, kept | dict.fromkeys(subjects, str(today)))
    return {subject for subject in subjects if told.get(subject) != str(today)}


def remember_failure(repo: Repo, step: Step, concerns: Sequence[Concern]) -> None:
    """Keep, for `status`, the masked concerns that only trying a step can show. None means success."""
    failure = {"at": time.time(), "tip": _tip(repo, step), "concerns": list(concerns)} if concerns else {}
    write_record(repo, f"failed-{step}", failure)


def last_failure(repo: Repo, step: Step) -> list[Concern]:
    """Return why the last attempt at a step failed, unless someone has since done that step with git."""
    failure = read_record(repo, f"failed-{step}")
    with suppress(KeyError, TypeError):  # there is none, or it is damaged
        is_recent, tip = time.time() - failure["at"] < _FAILURE_SECONDS, _tip(repo, step)
        is_done_by_hand = tip != failure["tip"] and tip == _tip(repo, "commit")
        if is_recent and not is_done_by_hand:
            return [Concern(*fields)._replace(facts=()) for fields in failure["concerns"]]
    return []


def _tip(repo: Repo, step: Step) -> str:
    """Return the commit at the ref that a step moves."""
    if step == "push":
        return str(ref.target) if (ref := last_pushed(repo)) else ""
    return GitSnapshot.head(repo).commit_id
