"""The queue and the declined, as lists."""

from __future__ import annotations

from typing import Any

from nightkeep.cli.common import say, say_json
from nightkeep.cli.decision_report import print_requests, requests_json
from nightkeep.cli.night_report import places, proposal_json
from nightkeep.errors import Refusal
from nightkeep.review.branch import Promotion
from nightkeep.review.queue import Queue
from nightkeep.review.requests import open_requests
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import plural, printable, shorten
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.settings import now


def age_in_days(queue: Queue, promotion: Promotion) -> int:
    today = now(queue.workspace(promotion.proposal.workspace).settings).date()
    return max(0, (today - promotion.night).days)


def age(queue: Queue, promotion: Promotion) -> str:
    days = age_in_days(queue, promotion)
    return f"proposed {plural(days, 'day')} ago" if days else "proposed today"


def promotion_json(queue: Queue, promotion: Promotion) -> dict[str, Any]:
    return {
        **proposal_json(promotion.proposal),
        "text": mask_secrets(promotion.proposal.text),
        "proposed_on": str(promotion.night),
        "age_days": age_in_days(queue, promotion),
    }


def list_pending(queue: Queue, output_format: str) -> None:
    pending, waiting, requests = queue.having("pending"), queue.having("waiting"), open_requests(queue)
    if output_format == "json":
        say_json(
            {
                "proposals": [promotion_json(queue, item) for item in pending],
                "waiting": [promotion_json(queue, item) for item in waiting],
                "hand_overs": requests_json(requests),
            }
        )
        return
    for item in pending:
        proposal = item.proposal
        _say_line(f"{proposal.id}  {proposal.text}")
        _say_line(f"{'':14}{age(queue, item)}, score {proposal.score:.2f}, {places(proposal.sources)}")
        if proposal.corrects:
            _say_line(f"{'':14}corrects: {proposal.corrects}")
    if pending:
        say(f"\n{len(pending)} pending. Decide with `nightkeep accept ID...` and `nightkeep reject ID...`.")
    else:
        say("No proposal is pending. `nightkeep dream` looks for more.")
    if applied := len(waiting) - sum(len(request.additions) for request in requests):
        say(f"{applied} accepted and written, but not committed. `nightkeep review` in a terminal does that.")
    print_requests(requests)


def list_declined(queue: Queue, output_format: str) -> None:
    rows = [
        {**fact._asdict(), "text": mask_secrets(fact.text), "decision": queue.state(fact.id)}
        for fact in queue.declined()
    ]
    if output_format == "json":
        say_json({"declined": rows})
        return
    for row in rows:
        _say_line(f"{row['id']}  {row['decision']:<8}  {shorten(row['text'])}".rstrip())
    say("\n`nightkeep reject --lift ID` lets one be proposed again." if rows else "Nothing is declined.")


def print_message(queue: Queue) -> None:
    """Each agent must get its own workspace's message and no other."""
    here = queue.repo.relative(".")
    requests = open_requests(queue)
    chosen = [request for request in requests if request.workspace == here or len(queue.workspaces) == 1]
    if not chosen:
        waiting = " or ".join(request.workspace for request in requests)
        raise Refusal(
            "no message is waiting for this workspace's agent",
            f"Run this in {waiting}, with `nightkeep -C DIR`." if waiting else "",
        )
    if chosen[0].trust == "stale":
        raise HandOver(chosen[0].path, chosen[0].message, is_stale=True)
    say(mask_secrets(chosen[0].message))


def _say_line(line: str) -> None:
    say(printable(mask_secrets(line)))
