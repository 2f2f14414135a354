"""The API's `review`, `propose`, `handover` and the decisions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.dream.propose import Proposed
    from nightkeep.review.deciding import Choice, Decided
    from nightkeep.review.listing import DeclinedFact, QueueListing, Walk
    from nightkeep.review.waiting import WaitingHandOver


class Reviewing(Opened):
    def review(self) -> QueueListing:
        """Return the pending `proposals`, those accepted and `waiting`, and the `hand_overs`."""
        from nightkeep.review.listing import list_queue

        return list_queue(self._repo)

    def declined(self) -> list[DeclinedFact]:
        """Return the facts that were rejected, undone or reverted."""
        from nightkeep.review.listing import list_declined

        return list_declined(self._repo)

    def walk(self) -> Walk:
        """Return a cursor over the pending proposals, with their cards. Its `choices` are for `decide`."""
        from nightkeep.review.listing import Walk

        return Walk(self._repo)

    def decide(self, choices: Sequence[Choice], *, reason: str = "", force: bool = False) -> Decided:
        """Carry out any mix of choices. Return the `decisions`, each with its `result`, and `hand_overs`."""
        from nightkeep.review.deciding import decide

        return decide(self._repo, choices, reason=reason, force=force)

    def accept(self, *ids: str, everything: bool = False, force: bool = False) -> Decided:
        """Add proposals to MEMORY.md, each as a commit of its own. Return what `decide` does."""
        from nightkeep.review.deciding import Choice, decide_all

        if everything:
            return decide_all(self._repo, "accept", force=force)
        return self.decide([Choice("accept", name) for name in ids], force=force)

    def reject(self, *ids: str, everything: bool = False, reason: str = "", lift: bool = False) -> Decided:
        """Decline proposals, or with `lift` take that back for the ids. Return what `decide` does."""
        from nightkeep.review.deciding import Choice, decide_all

        if everything and not lift:
            return decide_all(self._repo, "reject", reason=reason)
        return self.decide([Choice("lift" if lift else "reject", name) for name in ids], reason=reason)

    def undo(self, *ids: str, reason: str = "", force: bool = False) -> Decided:
        """Take promotions out of MEMORY.md for good. Return what `decide` does."""
        from nightkeep.review.deciding import Choice

        return self.decide([Choice("undo", name) for name in ids], reason=reason, force=force)

    def propose(
        self, path: str, line: int, end: int | None = None, *, text: str | None = None, by: str = "agent"
    ) -> Proposed:
        """Queue lines of a note, or `text` as their wording. Return the `proposal`, unless it repeats one."""
        from nightkeep.dream.propose import propose
        from nightkeep.review.proposal import Source

        return propose(self._repo, Source(self._repo.relative(path), line, end or line), text=text, by=by)

    def handover(self, *, cancel: bool = False) -> list[WaitingHandOver]:
        """Return every change that waits for the agent, as one `message` for each file.

        Opened in a workspace below the repository's root, it gives only that workspace's. `cancel` first
        calls off those that are no decision on a proposal.
        """
        from nightkeep.review.waiting import hand_overs_here

        return hand_overs_here(self._repo, cancel=cancel)

    def message(self) -> str:
        """Return all that this workspace's agent is to be sent. Raises Refusal if nothing should be."""
        from nightkeep.review.waiting import message_here

        return message_here(self._repo)
