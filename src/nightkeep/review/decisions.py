"""What has been decided about each proposal, whether through nightkeep or through plain git.

No one trace survives everything. The ledger has what nightkeep was told; trailers show a promotion that
was merged and then reverted; the diary shows one that a squash left out.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from nightkeep.git.snapshot import GitSnapshot
from nightkeep.review.commit_message import PROMOTION_ID
from nightkeep.review.diary_entry import proposals_named
from nightkeep.review.promotion import wording_in
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.strings import decode
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.ledger import Decision, read_ledger
from nightkeep.workspace.markers import PROMOTION_TRAILER, ids_in

State = Literal[
    "pending",
    "waiting",  # accepted, and not yet in the committed MEMORY.md
    "kept",
    "rejected",
    "undone",
    "removed",  # reverted, or left out of a merge
    "lifted",
]
DECLINED: tuple[State, ...] = ("rejected", "undone", "removed")


class Fact(NamedTuple):
    id: str
    workspace: str
    text: str  # empty if only the ledger knows it


class Decisions:
    def __init__(self, head: GitSnapshot, workspaces: Mapping[str, Workspace]) -> None:
        self.head = head
        self.workspaces = workspaces
        self.records = read_ledger(head).decisions

    @cached_property
    def kept(self) -> dict[str, str]:
        """The workspace of each promotion that HEAD holds."""
        return {
            promotion_id: root
            for root, workspace in self.workspaces.items()
            for promotion_id in ids_in(decode(self.head.read(workspace.memory_path(self.head)) or b""))
        }

    @cached_property
    def in_diary(self) -> dict[str, Fact]:
        return {
            promotion_id: Fact(promotion_id, root, text)
            for root, workspace in self.workspaces.items()
            for promotion_id, text in proposals_named(
                decode(self.head.read(workspace.diary_path(self.head)) or b"")
            ).items()
        }

    @cached_property
    def commits(self) -> dict[str, list[str]]:
        """The commits of HEAD's history that bear each promotion's trailer, newest first."""
        if self.head.commit is None:
            return {}
        repo, found = self.head.repo, dict[str, list[str]]()
        search = ("--fixed-strings", f"--grep={PROMOTION_TRAILER}: ", str(self.head.commit.id), "--")
        for name in repo.git_text("rev-list", *search).split():
            for promotion_id in set(PROMOTION_ID.findall(decode(repo.commit(name).raw_message))):
                found.setdefault(promotion_id, []).append(name)
        return found

    @property
    def ids(self) -> set[str]:
        return {*self.records, *self.kept, *self.in_diary, *self.commits}

    def state(self, promotion_id: str, *, is_queued: bool) -> State:
        """Of an id that is on the branch, or that left some trace."""
        record = self.records.get(promotion_id)
        decision = record.decision if record else None
        if decision == "undone":
            return "undone"
        if promotion_id in self.kept:
            return "kept"
        if decision == "rejected":
            return "rejected"
        if len(self.commits.get(promotion_id, ())) > (record.promotions if record else 0):
            return "removed"
        if is_queued:
            return "waiting" if decision == "accepted" else "pending"
        return "lifted" if decision == "lifted" else "removed"

    def fact(self, promotion_id: str) -> Fact | None:
        if promotion_id in self.in_diary:
            return self.in_diary[promotion_id]
        versions = [self.head] if promotion_id in self.kept else []
        versions += [GitSnapshot.at(self.head.repo, name) for name in self.commits.get(promotion_id, ())]
        for version in versions:
            for root, workspace in self.workspaces.items():
                if wording := wording_in(version.document(workspace.memory_path(version)), promotion_id):
                    return Fact(promotion_id, root, wording[0])
        record = self.records.get(promotion_id)
        return Fact(promotion_id, record.workspace, "") if record else None

    def fingerprints(self, fact: Fact) -> list[str]:
        marks = self.records[fact.id].fingerprints if fact.id in self.records else ()
        return list(dict.fromkeys([*marks, *([fingerprint(fact.text)] if fact.text else [])]))

    def record(self, fact: Fact, decision: str, *, wording: str = "", reason: str = "") -> Decision:
        """`wording` is the text that MEMORY.md gets or had, where that differs from the proposal's."""
        marks = [*self.fingerprints(fact), *([fingerprint(wording)] if wording else [])]
        promotions = len(self.commits.get(fact.id, ()))
        return Decision(fact.id, fact.workspace, decision, tuple(dict.fromkeys(marks)), promotions, reason)
