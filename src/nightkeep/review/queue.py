"""The review queue: what is on nightkeep/dreams, set against what HEAD shows to be decided.

A decision can leave three kinds of trace, and all are read. The ledger has what nightkeep was told. Commit
trailers show a promotion that was merged and then reverted. The diary shows one that a squash left out.
"""

import re
from bisect import bisect_left
from contextlib import suppress
from functools import cache, cached_property

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import ObjectStore
from nightkeep.git.history import versions_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.loss.change import merge_base
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import ids_in
from nightkeep.review.branch import (
    Branch,
    DiaryEntry,
    Strike,
    file_of,
    marks_in,
    moves_lines,
    proposals_named,
)
from nightkeep.review.evidence import is_among, is_in_memory
from nightkeep.review.placement import as_worded_in, span_of
from nightkeep.review.proposal import Proposal
from nightkeep.review.targets import MARK_DIGITS, Tidying, words_of
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.strings import shorten
from nightkeep.workspace.budget import Load, cap_of, measure
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import LEDGER_PATH, Decision, read_ledger
from nightkeep.workspace.markers import DECLINED, TRAILER_LINE, PromotionHistory, State, time_as_recorded

OPEN: tuple[State, ...] = ("pending", "waiting")
_MIN_ID_CHARS = 4


class Remedy(str):
    """Advice that names a command, which a terminal and a chat spell differently.

    As a string it has the terminal's spelling. Another front end fills `template` in with its own.
    """

    template: str

    def __new__(cls, template: str) -> "Remedy":
        text = template.format(
            list="nightkeep review --list",
            lift="nightkeep reject --lift",
            reject="nightkeep reject",
            undo="nightkeep undo",
            restore="nightkeep restore",
        )
        remedy = super().__new__(cls, text)
        remedy.template = template
        return remedy


class Queue:
    """The queue as of one HEAD and one tip of the branch. A command builds one, and keeps it up to date."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.head = GitSnapshot.head(repo)
        self.working = WorkingSnapshot(repo)
        self.config = read_config(self.head)
        self.layout = Layout(self.head, self.config)
        self.workspace = self.layout.workspace  # by its root, even one that HEAD no longer has
        self.workspaces = {found.root: found for found in self.layout.workspaces()}
        self.branch = Branch(self.head, self.layout)
        self.proposals = {proposal.id: proposal for proposal in self.branch.proposals}
        self._roots = {self.memory_path(root): root for root in self.workspaces}
        self.history = PromotionHistory(self.head, self._roots)
        self.history.decisions |= {strike.record.id: strike.record for strike in self._recorded_strikes()}
        self.is_said_in = cache(self._is_said_in)

    def follow_head(self) -> None:
        """Take in the commits that this command has made."""
        self.head = GitSnapshot.head(self.repo)
        self.history.kept = self.history.held_by(self.head)

    # The files

    def memory_path(self, root: str) -> str:
        return self.workspace(root).memory_path(self.head)

    def diary_path(self, root: str) -> str:
        return self.workspace(root).diary_path(self.head)

    def memory(self, root: str) -> Document:
        """Return a workspace's MEMORY.md as committed."""
        return self.head.document_or_empty(self.memory_path(root))

    def working_memory(self, root: str) -> Document:
        return self.working.document_or_empty(self.workspace(root).memory_path(self.working))

    def load(self, root: str, text: str, path: str = "") -> Load:
        """Return how a version of MEMORY.md, or of the file at `path`, fares under the agent's cap."""
        file = self.layout.locate(path) if path else None
        return measure(
            text, cap_of(self.working, self.workspace(root), file.cap_name if file else "MEMORY.md")
        )

    def require_committable(self, path: str) -> None:
        """Raise Refusal for a link or an ignored file, which no commit can add to."""
        if self.head.is_link(path) or self.working.is_link(path):
            raise Refusal(
                f"{path} is a symbolic link, so a commit cannot add to it",
                "Put the file itself in the repository.",
            )
        # Once tracked, all of it would go into the agent's next commit, and `git merge` would replace it.
        if not self.head.file(path) and self.repo.is_ignored(path):
            raise Refusal(f"{path} is ignored by git", "Take it out of .gitignore and commit it.")

    @cached_property
    def store(self) -> ObjectStore:
        """Writes the commits. One git process tells it the filters of all the files that the queue names."""
        store = ObjectStore(self.repo)
        notes = [proposal.sources[0].path for proposal in self.proposals.values()]
        store.look_up([LEDGER_PATH, *self._roots, *map(self.diary_path, self.workspaces), *notes])
        return store

    # What is open

    def state(self, promotion_id: str) -> State:
        state = self.history.state(promotion_id, is_queued=promotion_id in self.proposals)
        return "removed" if state == "lost" and self._was_left_out(promotion_id) else state

    def having(self, *states: State) -> list[Proposal]:
        """Return the branch's proposals that are in one of these states and still needed, oldest first."""
        return [
            proposal
            for proposal in self.proposals.values()
            if self.state(proposal.id) in states and not self.is_needless(proposal)
        ]

    def has_seen(self, promotion_id: str) -> bool:
        """Return whether this id must not be proposed: it is in the queue, kept or declined."""
        return promotion_id in self._ids and self.state(promotion_id) not in ("lifted", "lost")

    def is_needless(self, proposal: Proposal) -> bool:
        """Return whether it is open, and has lost its workspace or a target, or MEMORY.md says it."""
        if self.state(proposal.id) not in OPEN:
            return False
        if proposal.workspace not in self.workspaces:
            return True
        if proposal.targets:
            return not self.tidying(proposal).is_open_in(self.head)
        return self.is_said_in(self.memory(proposal.workspace), proposal.text)

    def tidying(self, proposal: Proposal) -> Tidying:
        return Tidying(proposal, self.workspace(proposal.workspace))

    def untidied(self, root: str) -> list[Tidying]:
        """Return the accepted proposals whose targets the working files still have."""
        waiting = (
            self.tidying(each) for each in self.having("waiting") if each.workspace == root and each.targets
        )
        return [tidying for tidying in waiting if tidying.is_open_in(self.working)]

    def _is_said_in(self, memory: Document, text: str) -> bool:
        """Return whether an entry that is new since the branch was built says a queued proposal's text.

        The older entries were compared then. Doing that again would add half a second for 100 proposals.
        """
        compared = self._compared_entries
        return is_among(
            text, (entry for entry in memory.entries if (memory.path, entry.text) not in compared)
        )

    @cached_property
    def _compared_entries(self) -> set[tuple[str, str]]:
        with suppress(NightkeepError):  # that commit was rewritten away, or lies beyond a shallow clone
            if not self.branch.by_people:
                then = GitSnapshot.at(self.repo, self.branch.base)
                return {
                    (path, entry.text)
                    for path in self._roots
                    for entry in then.document_or_empty(path).entries
                }
        return set()

    def unwritten(self, root: str) -> list[Proposal]:
        """Return what is accepted, and not in the working file."""
        memory = self.working_memory(root)
        return [
            proposal
            for proposal in self.having("waiting")
            if proposal.workspace == root
            and not proposal.targets
            and not span_of(memory, proposal.id)
            and not self.is_said_in(memory, proposal.text)
        ]

    def unmerged_commits(self) -> list[str]:
        """Return the commits that a person made on the branch, if a rebuild would lose anything of them."""
        if not self.branch.by_people:
            return []
        still_open = {proposal.id for proposal in self.having(*OPEN)}
        decided = self._traced - still_open
        return [
            commit.commit_id
            for commit in self._own_edits
            if not self.branch.is_taken(commit, self.head, decided) or (still_open and moves_lines(commit))
        ]

    @cached_property
    def _own_edits(self) -> list[GitSnapshot]:
        """A person's commits that do more than strike or reword a proposal."""
        branch, files = self.branch, {LEDGER_PATH}
        for proposal in [*branch.proposals, *branch.struck]:
            files.add(file_of(proposal, self.layout, self.head))
            if proposal.targets:
                files.add(self.workspace(proposal.workspace).archive_path(branch.tip))
        fork = merge_base([self.head, branch.tip]) or self.head
        return [commit for commit in branch.by_people if not branch.only_answers(commit, fork, files)]

    def strikes(self) -> list[Strike]:
        """Return each no that a reviewer gave on the branch, and that HEAD does not know of."""
        recorded = [
            one for one in self._recorded_strikes() if self.history.decisions[one.record.id] == one.record
        ]
        struck = (
            self.decision(proposal, "rejected", reason="struck on the branch")
            for proposal in reversed(self.branch.struck)
            if proposal.id not in self._traced or self._is_lifted_earlier(proposal.id)
        )
        return recorded + [Strike(record._replace(at=time_as_recorded(self.branch.tip))) for record in struck]

    def _is_lifted_earlier(self, promotion_id: str) -> bool:
        is_lifted = self.history.state(promotion_id) == "lifted"
        return is_lifted and "" < self.history.decisions[promotion_id].at < time_as_recorded(self.branch.tip)

    def _recorded_strikes(self) -> list[Strike]:
        """Return those that a rebuild has recorded, unless HEAD has a decision that is as new."""
        strikes = [item for item in self.branch.items if isinstance(item, Strike)]
        known = read_ledger(self.head).decisions if strikes else {}
        return [
            strike
            for strike in strikes
            if strike.record.id not in known or known[strike.record.id].at < strike.record.at
        ]

    # What is decided

    def find(self, promotion_id: str) -> Proposal:
        """Return all that is still known of an id, from the branch, the diary, MEMORY.md or the ledger."""
        if known := self._on_branch.get(promotion_id) or self._in_diary.get(promotion_id):
            return known
        for version in (self.head, *self.history.commits.get(promotion_id, ())):
            for path, root in self._roots.items():
                if known := as_worded_in(version.document_or_empty(path), Proposal(promotion_id, root)):
                    return known
        record, messages = self.history.decisions.get(promotion_id), self.history.messages(promotion_id)
        subjects = (message.strip().partition("\n")[0] for message in messages if marks_in(message))
        return Proposal(promotion_id, record.workspace if record else ".", next(subjects, ""))

    def is_tidying(self, promotion_id: str) -> bool:
        """Return whether an id is that of a `replace`, a `merge` or a `retire`."""
        return bool(self._target_hashes(promotion_id))

    def _target_hashes(self, promotion_id: str) -> set[str]:
        """Return the hash of each entry that a proposal takes out, from any trace that it has left."""
        marks = [mark for message in self.history.messages(promotion_id) for mark in marks_in(message)]
        if known := self._on_branch.get(promotion_id):
            marks += known.marks
        if record := self.history.decisions.get(promotion_id):
            marks += record.hashes
        # A squash may leave only this. An entry of one block has the same hash in both, cut shorter here.
        if removal := self.history.removals.get(promotion_id):
            marks += (key[:MARK_DIGITS] for key in removal.entries)
        return words_of(marks)

    def declined(self) -> list[Proposal]:
        """Return what was rejected, undone, reverted or left out of a merge."""
        return [self.find(name) for name in sorted(self._ids) if self.state(name) in DECLINED]

    def fingerprints(self, root: str) -> list[str]:
        """Return the fingerprints of all that must not be proposed in a workspace.

        That is what was declined, the first wording of each promotion that was accepted in other words, and
        what the operator removed from MEMORY.md.
        """
        marks: list[str] = []
        for proposal in self.declined():
            if proposal.workspace == root and not self.is_tidying(proposal.id):
                marks += self.fingerprints_of(proposal)
        for record in self.history.decisions.values():
            originals = record.fingerprints[:-1] if record.decision == "accepted" else ()
            if originals and record.workspace == root and self.state(record.id) != "lost":
                marks += originals
        removed = self.history.removed_by_operator(self.memory_path(root))
        # A removed promotion is among the declined instead, where it can be lifted.
        return marks + [fingerprint(text) for text in removed if not ids_in(text)]

    def spared(self) -> set[str]:
        """Return the entries that the operator chose to keep, by declining a proposal to take them out."""
        return {words for proposal in self.declined() for words in self._target_hashes(proposal.id)}

    def fingerprints_of(self, proposal: Proposal, wording: str = "") -> tuple[str, ...]:
        """Return the fingerprints of each wording that a fact has had, with `wording` as the last."""
        record = self.history.decisions.get(proposal.id)
        earlier = record.fingerprints if record else ()
        new = [fingerprint(text) for text in (proposal.text, wording) if text and proposal.kind != "retire"]
        return tuple(dict.fromkeys(filter(None, [*earlier, proposal.rewords, *new])))

    def decision(self, proposal: Proposal, decision: str, wording: str = "", reason: str = "") -> Decision:
        """Return the record of a decision that is made now."""
        name, fingerprints = proposal.id, self.fingerprints_of(proposal, wording)
        earlier, times_promoted = self.history.decisions.get(name), len(self.history.commits.get(name, ()))
        hashes = tuple(sorted(words_of(proposal.marks))) or (earlier.hashes if earlier else ())
        return Decision(
            name, proposal.workspace, decision, fingerprints, times_promoted, reason, hashes=hashes
        )

    def resolve(self, typed: str) -> str:
        """Return the whole id for an abbreviated one, or for the hash of a promotion's commit."""
        typed = typed.strip().lower()
        if not re.fullmatch(f"[0-9a-f]{{{_MIN_ID_CHARS},40}}", typed):
            raise NightkeepError(
                f"'{shorten(typed, 40)}' is not an id",
                Remedy(f"Give at least the first {_MIN_ID_CHARS} digits of one that `{{list}}` shows."),
            )
        matches = {name for name in self._ids if name.startswith(typed)}
        with suppress(NightkeepError):  # it is no commit either
            matches = matches or self._ids & {
                *TRAILER_LINE().findall(GitSnapshot.at(self.repo, typed).message)
            }
        if not matches:
            raise NightkeepError(f"no proposal has the id {typed}", Remedy("`{list}` shows the ids."))
        if len(matches) > 1:
            raise NightkeepError(f"{typed} could be {' or '.join(sorted(matches))}", "Give more digits.")
        return matches.pop()

    def _was_left_out(self, promotion_id: str) -> bool:
        """Return whether a person struck it on the branch, or merged its night's diary without it."""
        if promotion_id in self.history.commits:
            return False
        if not (named := self._in_diary.get(promotion_id)):
            return any(proposal.id == promotion_id for proposal in self.branch.struck)
        # An agent that is handed a promotion may write it down without the marker.
        if is_in_memory(named.text, self.memory(named.workspace)):
            return False
        # If it came in with its diary entry, it was merged, and lost only later.
        path, versions = self.diary_path(named.workspace), self._diary_versions[named.workspace]
        first = bisect_left(versions, True, key=lambda version: promotion_id in version.text(path))
        return first == len(versions) or promotion_id not in self.history.held_by(versions[first])

    @cached_property
    def _diary_versions(self) -> dict[str, list[GitSnapshot]]:
        """The commits that changed each workspace's DREAMS.md, oldest first."""
        return {
            root: [*versions_of(self.repo, self.diary_path(root), "HEAD")][::-1] for root in self.workspaces
        }

    @property
    def _traced(self) -> set[str]:
        """The ids that HEAD or its history knows."""
        return {*self.history.decisions, *self.history.kept, *self.history.commits, *self._in_diary}

    @cached_property
    def _ids(self) -> set[str]:
        return self._traced.union(self._on_branch)

    @cached_property
    def _in_diary(self) -> dict[str, Proposal]:
        return _named_in({self.head.text(self.diary_path(root)): root for root in self.workspaces})

    @cached_property
    def _on_branch(self) -> dict[str, Proposal]:
        diaries = {item.text: item.workspace for item in self.branch.items if isinstance(item, DiaryEntry)}
        struck = {proposal.id: proposal for proposal in self.branch.struck}
        return _named_in(diaries) | struck | self.proposals


def _named_in(diaries: dict[str, str]) -> dict[str, Proposal]:
    """Return the proposals that some diaries name, by id. `diaries` has the workspace of each text."""
    return {
        name: Proposal(name, root, text)
        for diary, root in diaries.items()
        for name, text in proposals_named(diary).items()
    }
