"""The weekly digest: what left memory, what waits for review, and what `status` would call an error."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.notify.channels import Message
from nightkeep.notify.messages import listed, message
from nightkeep.review.listing import list_queue
from nightkeep.search.events import Event
from nightkeep.search.log import read_log
from nightkeep.secrets.scan import mask_secrets
from nightkeep.status.facts import gather
from nightkeep.text.strings import plural

_MOST_HOURS = 9999  # that `log --since` takes


def weekly_digest(repo: Repo, since: float) -> Message | None:
    """Return the digest of the time since the last one, or None if there is nothing to say."""
    repo = Repo(repo.root)  # it covers every workspace, wherever the backup was started
    hours = min(math.ceil((time.time() - since) / 3600), _MOST_HOURS)
    paragraphs: list[str] = []
    for part in (_errors(repo), _losses(repo, hours), _proposals(repo)):
        try:
            paragraphs += part
        except NightkeepError as error:
            paragraphs.append(
                f"A part of this digest could not be made:\n{listed([mask_secrets(error.cause)])}"
            )
    return message(repo, "your week of memory", paragraphs) if paragraphs else None


def _errors(repo: Repo) -> Iterator[str]:
    status = gather(repo, ())
    errors = [problem.message for problem in status.problems if problem.severity == "error"]
    if lines := [*errors, *status.unchecked]:
        yield f"Needs attention:\n{listed(lines)}"


def _losses(repo: Repo, hours: int) -> Iterator[str]:
    events = read_log(repo, None, f"{hours}h", ()).events
    gone = [f"{event.path}: {event.old or f'the file was {event.kind}'}" for event in events if event.is_loss]
    command = f"`nightkeep log --since {math.ceil(hours / 24)}d` shows each change, and how to undo it."
    reworded = sum(map(_is_rewording, events))
    if gone:
        yield f"Left memory:\n{listed(gone)}"
    if reworded:
        yield f"Reworded: {plural(reworded, 'entry', 'entries')}."
    if gone or reworded:
        yield command


def _is_rewording(event: Event) -> bool:
    return event.guarded and event.kind == "reworded"


def _proposals(repo: Repo) -> Iterator[str]:
    if waiting := [proposal.text for proposal in list_queue(repo).proposals]:
        yield f"Waiting for `nightkeep review`:\n{listed(waiting)}"
