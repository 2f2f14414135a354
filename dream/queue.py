"""What commands other than review need to know of the queue. None of it imports scikit-learn."""

from __future__ import annotations

from datetime import date
from typing import NamedTuple

from nightkeep.dream.night import Proposal
from nightkeep.dream.review.forgetting import forget_entries
from nightkeep.dream.review.queue import Queue
from nightkeep.workspace.repository import Repo

__all__ = ["Pending", "forget_entries", "pending", "waiting"]


class Pending(NamedTuple):
    proposal: Proposal
    proposed_on: date


def pending(repo: Repo) -> list[Pending]:
    return [Pending(proposal, night) for proposal, night, _ in Queue(repo).having("pending")]


def waiting(repo: Repo) -> list[Pending]:
    """Accepted, and not yet in the committed MEMORY.md: usually handed to the agent."""
    return [Pending(proposal, night) for proposal, night, _ in Queue(repo).having("waiting")]
