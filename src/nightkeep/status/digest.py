"""The weekly digest: what left memory, what waits for review, and what `status` would call an error."""

import math
import time
from collections.abc import Iterator
from itertools import groupby

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.notify import listed
from nightkeep.review.listing import ListedProposal, list_queue
from nightkeep.review.proposal import in_groups, places
from nightkeep.search.log import read_log
from nightkeep.secrets import mask_secrets
from nightkeep.status.survey import gather
from nightkeep.text.strings import plural, shorten

_MOST_HOURS = 9999  # that `log --since` takes


def weekly_digest(repo: Repo, since: float) -> list[str]:
    """Return the paragraphs of the digest of the time since the last one. There may be none."""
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
    return paragraphs


def _errors(repo: Repo) -> Iterator[str]:
    status = gather(repo, ())
    if lines := status.errors + status.unchecked:
        yield f"Needs attention:\n{listed(lines)}"


def _losses(repo: Repo, hours: int) -> Iterator[str]:
    events = read_log(repo, None, f"{hours}h", ()).events
    gone = [f"{event.path}: {event.old or f'the file was {event.kind}'}" for event in events if event.is_loss]
    reworded = sum(event.guarded and event.kind == "reworded" for event in events)
    if gone:
        yield f"Left memory:\n{listed(gone)}"
    if reworded:
        yield f"Reworded: {plural(reworded, 'entry', 'entries')}."
    if gone or reworded:
        yield f"`nightkeep log --since {math.ceil(hours / 24)}d` shows each change, and how to undo it."


def _proposals(repo: Repo) -> Iterator[str]:
    pending = in_groups(list_queue(repo).proposals)
    for kind, alike in groupby(pending, lambda proposal: proposal.kind):  # so that no kind hides another
        to_do = "" if kind == "add" else f", to {kind}"
        yield f"Waiting for `nightkeep review`{to_do}:\n{listed([*map(_in_one_line, alike)])}"


def _in_one_line(proposal: ListedProposal) -> str:
    """Each part is cut short by itself, so that a long entry leaves room for what replaces it."""
    source = places(proposal.sources[:1])
    if not proposal.targets:
        return f"{shorten(proposal.text, 170)} ({source})"
    if proposal.kind == "retire":
        more = f" and {len(proposal.old) - 1:,} more" if proposal.old[1:] else ""
        change = shorten(proposal.text, 90) + more
    else:
        change = f"{shorten(' + '.join(proposal.old), 55)} → {shorten(proposal.text, 55)}"
    return f"{change} ({source}: {shorten(proposal.proof or proposal.why, 55)})"
