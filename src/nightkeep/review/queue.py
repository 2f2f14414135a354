"""The review queue: what is on nightkeep/dreams, set against what HEAD shows to be decided."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.branch import DiaryEntry, Promotion, read_branch
from nightkeep.review.commit_message import PROMOTION_ID
from nightkeep.review.decisions import DECLINED, Decisions, Fact, State
from nightkeep.review.diary_entry import proposals_named
from nightkeep.review.evidence import is_in_memory
from nightkeep.review.proposal import Proposal
from nightkeep.review.pruned import pruned_entries
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.strings import decode, encode, shorten
from nightkeep.workspace.budget import loading_settings
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout, Workspace

MIN_ID_CHARS = 4


class Queue:
    """As of one HEAD and one tip of the branch."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.head = GitSnapshot.head(repo)
        self.config = read_config(self.head)
        self.workspaces = {found.root: found for found in Layout(self.head, self.config).workspaces()}
        self.branch = read_branch(repo)
        self.decisions = Decisions(self.head, self.workspaces)
        self._memories: dict[str, Document] = {}
        self.promotions = {
            item.proposal.id: item for item in self.branch.items if isinstance(item, Promotion)
        }

    def workspace(self, root: str) -> Workspace:
        return Workspace(root, self.config.settings_for(root))

    def load_cap(self, root: str) -> int:
        """Less than the setting, if the files that OpenClaw loads first leave less of its total."""
        return loading_settings(WorkingSnapshot(self.repo), self.workspace(root)).load_cap

    def state(self, promotion_id: str) -> State:
        return self.decisions.state(promotion_id, is_queued=promotion_id in self.promotions)

    @cached_property
    def moot(self) -> set[str]:
        """Undecided or waiting, but MEMORY.md has come to say it anyway, or its workspace is gone."""
        return {
            name
            for name, (proposal, _, _) in self.promotions.items()
            if self.state(name) in ("pending", "waiting")
            and (
                proposal.workspace not in self.workspaces
                or self.has_come_to_say(self.memory(proposal.workspace), proposal)
            )
        }

    def memory(self, root: str) -> Document:
        """As committed."""
        if root not in self._memories:
            path = self.workspace(root).memory_path(self.head)
            self._memories[root] = self.head.document(path) or Document(b"", path)
        return self._memories[root]

    def has_come_to_say(self, memory: Document, proposal: Proposal) -> bool:
        """Reads only what is new since the queue was built, as the rest was compared then."""
        checked = self._checked and self._checked.document(memory.path)
        return is_in_memory(proposal.text, _new_parts(memory, checked) if checked else memory)

    @cached_property
    def _checked(self) -> GitSnapshot | None:
        try:
            return None if self.branch.by_people else GitSnapshot.at(self.repo, self.branch.checked_at)
        except NightkeepError:  # rewritten away, or beyond a shallow clone
            return None

    def having(self, *states: State) -> list[Promotion]:
        return [
            promotion
            for promotion_id, promotion in self.promotions.items()
            if self.state(promotion_id) in states and promotion_id not in self.moot
        ]

    def fact(self, promotion_id: str) -> Fact | None:
        return self._on_branch.get(promotion_id) or self.decisions.fact(promotion_id)

    def declined(self) -> list[Fact]:
        ids = sorted(filter(lambda name: self.state(name) in DECLINED, self._ids))
        # An agent that is handed a promotion may write it down without the marker.
        unseen = {
            name for name in ids if self.state(name) == "removed" and name not in self.decisions.commits
        }
        return [
            fact
            for fact in map(self.fact, ids)
            if fact
            and not (fact.id in unseen and fact.text and is_in_memory(fact.text, self.memory(fact.workspace)))
        ]

    def fingerprints(self, root: str) -> list[str]:
        """Of what must not be proposed again: the declined, the pruned, and reworded ones' originals."""
        records = self.decisions.records
        reworded = [
            Fact(name, record.workspace, "")
            for name, record in records.items()
            if record.decision == "accepted"
        ]
        marks = [self.decisions.fingerprints(fact) for fact in self.declined() if fact.workspace == root]
        originals = [self.decisions.fingerprints(fact)[:-1] for fact in reworded if fact.workspace == root]
        pruned = map(fingerprint, pruned_entries(self.head, self.workspace(root).memory_path(self.head)))
        return [mark for group in (*marks, *originals, pruned) for mark in group]

    def resolve(self, typed: str) -> str:
        """The whole id for an abbreviated one, or for the hash of a promotion's commit."""
        typed, known = typed.strip().lower(), self._ids
        if not re.fullmatch(f"[0-9a-f]{{{MIN_ID_CHARS},40}}", typed):
            raise NightkeepError(
                f"'{shorten(typed, 40)}' is not an id",
                f"Give at least the first {MIN_ID_CHARS} digits of one that `nightkeep review --list` shows.",
            )
        matches = sorted(name for name in known if name.startswith(typed))
        if not matches:
            message = self.repo.run("cat-file", "commit", typed).stdout
            matches = sorted(known.intersection(PROMOTION_ID.findall(decode(message))))
        if not matches:
            raise NightkeepError(
                f"no proposal has the id {typed}", "`nightkeep review --list` shows the ids."
            )
        if len(matches) > 1:
            raise NightkeepError(f"{typed} could be {' or '.join(matches)}", "Give more digits.")
        return matches[0]

    @cached_property
    def _ids(self) -> set[str]:
        return self.decisions.ids | self._on_branch.keys()

    @cached_property
    def _on_branch(self) -> dict[str, Fact]:
        facts = {
            name: Fact(name, item.workspace, text)
            for item in self.branch.items
            if isinstance(item, DiaryEntry)
            for name, text in proposals_named(item.text).items()
        }
        for proposal, _, _ in (*self.branch.struck, *self.promotions.values()):
            facts[proposal.id] = Fact(proposal.id, proposal.workspace, proposal.text)
        return facts


@lru_cache(maxsize=4)
def _new_parts(memory: Document, earlier: Document) -> Document:
    """The pieces that `earlier` lacks, each under its heading."""
    old, heading, parts = {piece.text for piece in earlier.pieces}, "", []
    for piece in memory.pieces:
        if piece.text.startswith("#"):
            heading = piece.text.partition("\n")[0]
        if piece.text not in old:
            parts += [heading, piece.text]
    return Document(encode("\n".join(parts)))
