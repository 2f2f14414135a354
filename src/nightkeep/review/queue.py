"""The review queue: what is on nightkeep/dreams, set against what HEAD shows to be decided.

No one trace of a decision survives everything. The ledger has what nightkeep was told; trailers show a
promotion that was merged and then reverted; the diary shows one that a squash left out.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.history import versions_of
from nightkeep.git.objects import ObjectStore
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document, Entry
from nightkeep.review.branch import DiaryEntry, Promotion, is_taken, read_branch
from nightkeep.review.diary_entry import proposals_named
from nightkeep.review.evidence import is_among, is_in_memory
from nightkeep.review.placement import spans_of, wording_in
from nightkeep.review.proposal import Proposal
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.strings import decode, shorten
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.ledger import Decision
from nightkeep.workspace.markers import DECLINED, TRAILER_LINE, PromotionHistory, State, ids_in

MIN_ID_CHARS = 4


class Fact(NamedTuple):
    id: str
    workspace: str
    text: str  # empty if only the ledger knows it


class Queue:
    """As of one HEAD and one tip of the branch. A command builds one, and tells it what it changes."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.store = ObjectStore(repo)
        self.head = GitSnapshot.head(repo)
        self.config = read_config(self.head)
        self.layout = Layout(self.head, self.config)
        self.workspaces = {found.root: found for found in self.layout.workspaces()}
        self.branch = read_branch(self.head, self.layout)
        self.promotions = {
            item.proposal.id: item for item in self.branch.items if isinstance(item, Promotion)
        }
        self._roots = {found.memory_path(self.head): root for root, found in self.workspaces.items()}
        self.history = PromotionHistory(self.head, self._roots)
        self._is_said: dict[str, bool] = {}

    def note_decisions(self, decisions: Iterable[Decision]) -> None:
        self.history.decisions.update((decision.id, decision) for decision in decisions)

    def note_commits(self) -> None:
        """Follow HEAD, after this command has committed."""
        self.head = GitSnapshot.head(self.repo)
        self.history.kept = self.history.held_by(self.head)
        self._is_said = {}

    def workspace(self, root: str) -> Workspace:
        return self.workspaces.get(root) or self.layout.workspace(root)

    def memory(self, root: str) -> Document:
        """Return a workspace's MEMORY.md as committed."""
        path = self.workspace(root).memory_path(self.head)
        return self.head.document_or_empty(path)

    def working_memory(self, root: str) -> Document:
        working = WorkingSnapshot(self.repo)
        path = self.workspace(root).memory_path(working)
        return working.document_or_empty(path)

    def state(self, promotion_id: str) -> State:
        state = self.history.state(promotion_id, is_queued=promotion_id in self.promotions)
        return "removed" if state == "lost" and self._was_left_out(promotion_id) else state

    def having(self, *states: State) -> list[Promotion]:
        """Return the branch's promotions that are in one of these states and still needed, oldest first."""
        return [
            promotion
            for name, promotion in self.promotions.items()
            if self.state(name) in states and not self.is_needless(promotion.proposal)
        ]

    def has_seen(self, promotion_id: str) -> bool:
        """Return whether this id must not be proposed: it is in the queue, kept or declined."""
        return promotion_id in self._ids and self.state(promotion_id) not in ("lifted", "lost")

    def is_needless(self, proposal: Proposal) -> bool:
        """Return whether an open proposal's workspace is gone, or the committed MEMORY.md says it anyway."""
        if self.state(proposal.id) not in ("pending", "waiting"):
            return False
        if proposal.id not in self._is_said:
            is_gone = proposal.workspace not in self.workspaces
            self._is_said[proposal.id] = is_gone or self.is_said_in(self.memory(proposal.workspace), proposal)
        return self._is_said[proposal.id]

    def is_said_in(self, memory: Document, proposal: Proposal) -> bool:
        """Reads only what is new since the branch was built, as the rest was compared then."""
        compared = self._compared and self._compared.document(memory.path)
        return is_among(proposal.text, _new_entries(memory, compared) if compared else memory.entries)

    def unwritten(self, root: str) -> list[Proposal]:
        """Return what is accepted, and not in the working file."""
        memory = self.working_memory(root)
        return [
            proposal
            for proposal, _, _ in self.having("waiting")
            if proposal.workspace == root
            and not spans_of(memory, proposal.id)
            and not self.is_said_in(memory, proposal)
        ]

    def unmerged_commits(self) -> list[pygit2.Commit]:
        """Return the commits that a person made on the branch, if they hold anything that HEAD lacks."""
        if not self.branch.by_people:
            return []
        decided = self._traced - {item.proposal.id for item in self.having("pending", "waiting")}
        tip = GitSnapshot(self.repo, self.branch.tip)
        return [commit for commit in self.branch.by_people if not is_taken(commit, tip, self.head, decided)]

    def fact(self, promotion_id: str) -> Fact | None:
        if fact := self._on_branch.get(promotion_id) or self._in_diary.get(promotion_id):
            return fact
        for version in (self.head, *self.history.commits.get(promotion_id, ())):
            for path, root in self._roots.items():
                if wording := wording_in(version.document(path), promotion_id):
                    return Fact(promotion_id, root, wording[0])
        record = self.history.decisions.get(promotion_id)
        return Fact(promotion_id, record.workspace, "") if record else None

    def declined(self) -> list[Fact]:
        """Return what was rejected, undone, reverted or left out of a merge."""
        facts = (self.fact(name) for name in sorted(self._ids) if self.state(name) in DECLINED)
        return [fact for fact in facts if fact]

    def fingerprints(self, root: str) -> list[str]:
        """Return those of what must not be proposed: the declined, what the operator removed from MEMORY.md,
        and the first wording of each promotion that was reworded.
        """
        marks = [
            mark for fact in self.declined() if fact.workspace == root for mark in self.fingerprints_of(fact)
        ]
        for name, record in self.history.decisions.items():
            originals = record.fingerprints[:-1] if record.decision == "accepted" else ()
            if originals and record.workspace == root and self.state(name) != "lost":
                marks += originals
        removed = self.history.removed_by_operator(self.memory(root).path)
        # A promotion has a state of its own, which can be lifted.
        return [*marks, *(fingerprint(text) for text in removed if not ids_in(text))]

    def fingerprints_of(self, fact: Fact, wording: str = "") -> tuple[str, ...]:
        """Return the fingerprints of each wording that a fact has had, with `wording` as the last."""
        record = self.history.decisions.get(fact.id)
        queued = [item.proposal for item in (*self.branch.struck, *self.promotions.values())]
        originals = [proposal.rewords for proposal in queued if proposal.id == fact.id and proposal.rewords]
        new = (fingerprint(text) for text in (fact.text, wording) if text)
        return tuple(dict.fromkeys([*(record.fingerprints if record else ()), *originals, *new]))

    def resolve(self, typed: str) -> str:
        """Return the whole id for an abbreviated one, or for the hash of a promotion's commit."""
        typed, known = typed.strip().lower(), self._ids
        if not re.fullmatch(f"[0-9a-f]{{{MIN_ID_CHARS},40}}", typed):
            raise NightkeepError(
                f"'{shorten(typed, 40)}' is not an id",
                f"Give at least the first {MIN_ID_CHARS} digits of one that `nightkeep review --list` shows.",
            )
        matches = sorted(name for name in known if name.startswith(typed))
        if not matches:
            matches = sorted(known.intersection(self._trailers_of(typed)))
        if not matches:
            raise NightkeepError(
                f"no proposal has the id {typed}", "`nightkeep review --list` shows the ids."
            )
        if len(matches) > 1:
            raise NightkeepError(f"{typed} could be {' or '.join(matches)}", "Give more digits.")
        return matches[0]

    def _trailers_of(self, revision: str) -> list[str]:
        try:
            return TRAILER_LINE().findall(decode(self.repo.commit(revision).raw_message))
        except NightkeepError:
            return []

    def _was_left_out(self, promotion_id: str) -> bool:
        """Whether a person struck it on the branch, or merged its night's diary without it."""
        if promotion_id in self.history.commits:
            return False
        if not (fact := self._in_diary.get(promotion_id)):
            return any(item.proposal.id == promotion_id for item in self.branch.struck)
        # An agent that is handed a promotion may write it down without the marker.
        if is_in_memory(fact.text, self.memory(fact.workspace)):
            return False
        path, versions = self._diary_versions[fact.workspace]
        index = bisect_left(versions, True, key=lambda old: promotion_id in old.text(path))
        return not any(promotion_id in self.history.held_by(old) for old in versions[index : index + 1])

    @cached_property
    def _diary_versions(self) -> dict[str, tuple[str, list[GitSnapshot]]]:
        """Each workspace's DREAMS.md, and the commits that changed it, oldest first."""
        paths = {root: workspace.diary_path(self.head) for root, workspace in self.workspaces.items()}
        return {root: (path, [*versions_of(self.repo, path, "HEAD")][::-1]) for root, path in paths.items()}

    @cached_property
    def _compared(self) -> GitSnapshot | None:
        try:
            return None if self.branch.by_people else GitSnapshot.at(self.repo, self.branch.checked_at)
        except NightkeepError:  # rewritten away, or beyond a shallow clone
            return None

    @property
    def _traced(self) -> set[str]:
        """The ids that HEAD or its history knows."""
        return {*self.history.decisions, *self.history.kept, *self.history.commits, *self._in_diary}

    @cached_property
    def _ids(self) -> set[str]:
        return self._traced | self._on_branch.keys()

    @cached_property
    def _in_diary(self) -> dict[str, Fact]:
        diaries = {
            root: self.head.read(found.diary_path(self.head)) for root, found in self.workspaces.items()
        }
        return _facts_named((root, decode(diary or b"")) for root, diary in diaries.items())

    @cached_property
    def _on_branch(self) -> dict[str, Fact]:
        entries = (item for item in self.branch.items if isinstance(item, DiaryEntry))
        facts = _facts_named((entry.workspace, entry.text) for entry in entries)
        for proposal, _, _ in (*self.branch.struck, *self.promotions.values()):
            facts[proposal.id] = Fact(proposal.id, proposal.workspace, proposal.text)
        return facts


def _facts_named(diaries: Iterable[tuple[str, str]]) -> dict[str, Fact]:
    return {
        name: Fact(name, root, text)
        for root, diary in diaries
        for name, text in proposals_named(diary).items()
    }


@lru_cache(maxsize=4)
def _new_entries(memory: Document, earlier: Document) -> list[Entry]:
    if memory.data == earlier.data:
        return []
    old = {entry.text for entry in earlier.entries}
    return [entry for entry in memory.entries if entry.text not in old]
