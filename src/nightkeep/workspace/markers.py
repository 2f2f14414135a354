"""How a promotion is known again, by its entry's comment and its commit's trailer, and what became of it.

What a proposal adds is not memory until it is merged, so a reviewer may strike it. A branch's name is gone
after a merge, so `under_review` tells the queue's commits from the main line's by the shape of the history.
"""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

import pygit2

from nightkeep.git.history import before, commit_ids, commits_saying, versions_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, remembered
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import ids_in
from nightkeep.text.strings import lazy
from nightkeep.workspace.ledger import LEDGER_PATH, Record, Removal, copies_in, read_ledger, recorded_blocks

DREAMS_BRANCH = "nightkeep/dreams"
PROMOTION_TRAILER = "Nightkeep-Promotion"
REVERT_SIGNS = ("This reverts commit ", 'Revert "')

# `git merge --squash` indents the messages that it quotes.
TRAILER_LINE = lazy(rf"(?m)^ *{PROMOTION_TRAILER}: ([0-9a-f]{{12}})\s*$")
TARGET_FIELD = "\nTarget: "  # in the message of a proposal that takes entries out
UNDO_REASON = "undo "

State = Literal[
    "pending",
    "waiting",  # accepted, and not yet in the committed MEMORY.md
    "kept",
    "rejected",
    "undone",
    "removed",  # reverted, taken out by the operator's own edit, or left out of a merge
    "lifted",
    "lost",  # it left MEMORY.md, and no person decided that
]
DECLINED: tuple[State, ...] = ("rejected", "undone", "removed")

_SEAL = lazy(r"(?m)^Nightkeep-Queue: v\d+ ([0-9a-f]{40}) ")
_MOST_EDITS = 50  # of a reviewer's, in a row
_PLACES = ("refs/heads/", "refs/remotes/origin/")


class PromotionHistory:
    """What one commit's ledger and history show of each promotion in some MEMORY.md files."""

    def __init__(self, head: GitSnapshot, paths: Collection[str], *, skip_damaged: bool = False) -> None:
        self.head = head
        self.paths = paths
        self._ledger = read_ledger(head, skip_damaged=skip_damaged)
        self.decisions = dict(self._ledger.decisions)
        self.removals = dict(self._ledger.proposed_removals)

    @cached_property
    def kept(self) -> dict[str, str]:
        """The file of each promotion that the commit holds."""
        return self.held_by(self.head)

    @cached_property
    def commits(self) -> dict[str, list[GitSnapshot]]:
        """The commits that bear each promotion's trailer, newest first."""
        found: dict[str, list[GitSnapshot]] = {}
        for version in self._mentioning(f"{PROMOTION_TRAILER}: "):
            for promotion_id in set(TRAILER_LINE().findall(version.message)):
                found.setdefault(promotion_id, []).append(version)
        return found

    def state(self, promotion_id: str, *, is_queued: bool = False) -> State:
        """Return the state of an id that is in the queue, or that has left some trace."""
        record = self.decisions.get(promotion_id)
        decision = record.decision if record else None
        if decision == "undone":
            return "undone"
        if promotion_id in self.kept:
            return "kept"
        if decision == "rejected":
            return "rejected"
        commits = self.commits.get(promotion_id, [])
        if len(commits) > (record.promotions if record else 0):  # it has come and gone since that decision
            # Entries that were taken out and are back were put back on purpose.
            is_tidying = TARGET_FIELD in self.messages(promotion_id)[0]
            is_taken_out = self.taken_out.get(promotion_id, "") >= time_as_recorded(commits[0])
            if is_tidying or is_taken_out or self._was_struck(promotion_id):
                return "removed"
            return "pending" if is_queued else "lost"
        if promotion_id in self.removals and not record:  # its record was merged, with its entries put back
            return "removed"
        if is_queued:
            return "waiting" if decision == "accepted" else "pending"
        if decision == "lifted":
            return "lifted"
        return "removed" if promotion_id in self.taken_out else "lost"

    def messages(self, promotion_id: str) -> list[str]:
        """Return the message of each of its commits. Of a squash, which quotes several, only its own part."""
        found = []
        for commit in self.commits.get(promotion_id, ()):
            parts = TRAILER_LINE().split(commit.message)
            found.append(parts[parts.index(promotion_id) - 1].replace("\n    ", "\n"))
        return found

    @remembered
    def _was_struck(self, promotion_id: str) -> bool:
        """Return whether a reviewer took its line out on the queue's branch, before that was merged."""
        arrival = self.commits[promotion_id][0]
        if not (path := self.held_by(arrival).get(promotion_id)):
            return True  # a squash names it, and lacks it
        span = (self.head.commit_id, f"^{arrival.commit_id}")
        is_sealed = "\nNightkeep-Queue: " in arrival.message
        for version in versions_of(self.head.repo, path, *span, every_side=True) if is_sealed else ():
            parent = before(version)
            if promotion_id in set(ids_in(parent.text(path))) - set(ids_in(version.text(path))):
                # Only the commit itself can still show whether they came to the main line together.
                is_arriving = _is_review_edit(version, [arrival])
                queue = under_review(parent, [arrival.commit_id] if is_arriving else [])
                return arrival.commit_id in (commit.commit_id for commit in queue)
        return False

    @cached_property
    def taken_out(self) -> dict[str, str]:
        """When a person last took each promotion out, by `git revert` or by an edit that they recorded."""
        events = [
            (at, name)
            for path in self.paths
            for text, at in self.removed_by_operator(path).items()
            for name in ids_in(text)
        ]
        for revert in (version for sign in REVERT_SIGNS for version in self._mentioning(sign)):
            gone = self.held_by(before(revert)).keys() - self.held_by(revert).keys()
            events += [(time_as_recorded(revert), name) for name in gone]
        return {name: at for at, name in sorted(events)}

    @remembered
    def removed_by_operator(self, path: str) -> dict[str, str]:
        """Return when the operator recorded the removal of each entry, by its text. `undo` is left out."""
        times: dict[str, str] = {}  # by the entry's hash
        for record in self._ledger.removals_of(path):
            if not record.automatic and not record.reason.startswith(UNDO_REASON):
                times |= {key: record.at for key, staying in record.entries.items() if staying == 0}
        if not times or not self.head.commit:
            return {}
        gone = Removal(path, dict.fromkeys(times, 0), "")
        blocks = recorded_blocks(self.head.repo, [gone], self.head.commit.id)
        return {block.text: times[key] for key, block in blocks.items() if block.kind == "text"}

    def held_by(self, version: GitSnapshot) -> dict[str, str]:
        """Return the file of each promotion that a version holds, and of each proposal whose targets left."""
        records = read_ledger(version, skip_damaged=True).proposed_removals
        tidied = {
            name: r.path for name, r in records.items() if has_left(version.document_or_empty(r.path), r)
        }
        return tidied | {name: path for path in self.paths for name in ids_in(version.text(path))}

    def _mentioning(self, text: str) -> Iterable[GitSnapshot]:
        return commits_saying(self.head.repo, text, self.head.commit_id) if self.head.commit else ()


def has_left(document: Document, record: Removal) -> bool:
    """Return whether a version of a file lacks any entry that the record lets go."""
    copies = copies_in(document)
    return any(copies[key] <= staying for key, staying in record.entries.items())


def is_back(snapshot: GitSnapshot, record: Record) -> bool:
    """Return whether it is a proposal's record, and all that it let go is in its file again."""
    if not (isinstance(record, Removal) and record.proposal):
        return False
    return not has_left(snapshot.document_or_empty(record.path), record)


def time_as_recorded(version: GitSnapshot) -> str:
    """Return a commit's time as the ledger spells one. It is the author's, which a rebase keeps."""
    return datetime.fromtimestamp(version.commit.author.time if version.commit else 0, UTC).isoformat()


def under_review(tip: GitSnapshot, arriving: Collection[str]) -> list[GitSnapshot]:
    """Return the queue's commits below `tip` that had not reached the main line by then, newest first.

    A fast-forward or a rebase puts a reviewer's commits on the main line too. They still count if the
    queue is `arriving` together with them, and they touch nothing but the queue's files.
    """
    base, queue, edits = _queue_below(tip)
    if not queue:
        return []
    repo = tip.repo
    # A clone's reflog remembers that the main line stood there, though nothing was pushed yet.
    lines = _main_lines(repo, base)
    stood_at = {str(entry.oid_new) for line in lines for entry in line.log()}
    if tip.commit_id in stood_at:
        return []
    merged = {name for line in lines for name in commit_ids(repo, line.target, f"^{base}", first_parent=True)}
    waiting = [commit for commit in queue if commit.commit_id not in merged]
    if waiting or not all(_is_review_edit(edit, queue) for edit in edits):
        return waiting
    return [commit for commit in queue if commit.commit_id in arriving]


def _is_review_edit(commit: GitSnapshot, queue: list[GitSnapshot]) -> bool:
    """Return whether it changes only the queue's files. `backup` would have written to the ledger too."""
    allowed = {path for each in queue for path in each.paths_changed_from(before(each))}
    if not any(sign in commit.message for sign in REVERT_SIGNS):
        allowed.discard(LEDGER_PATH)
    return allowed.issuperset(commit.paths_changed_from(before(commit)))


def _queue_below(tip: GitSnapshot) -> tuple[str, list[GitSnapshot], list[GitSnapshot]]:
    """Return what the nearest queue was built on, its commits, and the others between them and `tip`."""
    base, queue, edits = "", list[GitSnapshot](), list[GitSnapshot]()
    commit = tip
    while commit.commit:
        seal = _SEAL().search(commit.message)
        if commit.commit_id == base or len(edits) > _MOST_EDITS or (base and seal and seal[1] != base):
            break
        base = seal[1] if seal else base
        (queue if seal else edits).append(commit)
        commit = before(commit)
    if not queue or base not in tip.repo.objects:
        return "", [], []
    oldest = queue[-1].commit_id
    above = set(commit_ids(tip.repo, tip.commit_id, f"^{oldest}", first_parent=True))
    return base, queue, [edit for edit in edits if edit.commit_id in above]


def _main_lines(repo: Repo, base: str) -> list[pygit2.Reference]:
    """Return the default branches that have the queue's base, or else HEAD, unless that is the queue."""
    references = repo.objects.references
    origin = references.get("refs/remotes/origin/HEAD")
    default = str(origin.target).removeprefix("refs/remotes/origin/") if origin else "main"
    names = {place + name for place in _PLACES for name in (default, "main", "master")}
    lines = [
        ref
        for ref in (references[name].resolve() for name in names if name in references)
        if not ref.name.endswith(DREAMS_BRANCH)
        and (str(ref.target) == base or repo.objects.descendant_of(ref.target, base))
    ]
    if lines or repo.objects.head_is_unborn:
        return lines
    return [] if repo.objects.head.name.endswith(DREAMS_BRANCH) else [repo.objects.head]
