"""Writing nightkeep/dreams: how proposals enter the queue, and how they leave it undecided.

Commits are built from objects, and then the one ref moves. The working files are not touched.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack
from datetime import date
from typing import NamedTuple

from nightkeep.errors import Refusal
from nightkeep.git.commits import move_ref
from nightkeep.git.local import exclusive, forget_stored_text, read_record, write_record
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import Draft, GitSnapshot, is_within
from nightkeep.review.branch import (
    DREAMS_REF,
    EMPTIED,
    DiaryEntry,
    Item,
    Strike,
    changed_text,
    diary_message,
    diary_text,
    file_of,
    promotion_message,
    proposals_named,
    sealed,
    strike_message,
    with_entry,
    without_proposals,
)
from nightkeep.review.evidence import source_stands
from nightkeep.review.placement import with_promotion
from nightkeep.review.proposal import DREAM, READER, Proposal, Source
from nightkeep.review.queue import OPEN, Queue
from nightkeep.review.targets import as_found_in
from nightkeep.secrets import find_secrets
from nightkeep.text.prose import plain
from nightkeep.text.strings import decode, encode, plural, squash
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.hand_over import forget_edits
from nightkeep.workspace.ledger import LEDGER_PATH, read_ledger, with_records
from nightkeep.workspace.markers import DREAMS_BRANCH
from nightkeep.workspace.transaction import Transaction
from nightkeep.workspace.writer import needs_hand_over

# `propose` may queue this many times `dream.max_pending`, for an owner who reviews every week or two.
_PROPOSE_ROOM = 5


class Batch(NamedTuple):
    """What one night adds for one workspace."""

    workspace: str
    day: date
    proposals: Sequence[Proposal]
    diary: str  # the entry for DREAMS.md


class Room(NamedTuple):
    count: int  # type: ignore[assignment]  # hides tuple.count
    why_full: str = ""


def outdated(queue: Queue, as_of: date | None = None) -> dict[str, str]:
    """Return why each pending proposal should leave the queue, by id: its age, or a change of its lines."""
    reasons = {}
    for proposal in [] if queue.unmerged_commits() else queue.proposals.values():
        is_needless = queue.is_needless(proposal)
        if is_needless and proposal.targets:
            reasons[proposal.id] = f"its entry in {proposal.target_path} has changed"
        if is_needless or queue.state(proposal.id) != "pending":
            continue
        settings = queue.workspace(proposal.workspace).settings
        age = (as_of or now(settings).date()) - proposal.night
        # `propose` reads a note on disk, which may not be committed yet.
        sides = [queue.head, queue.working] if proposal.basis else [queue.head]
        if age.days > settings.dream.stale_days:
            reasons[proposal.id] = f"undecided for over {plural(settings.dream.stale_days, 'day')}"
        elif not any(source_stands(proposal, side) for side in sides):
            reasons[proposal.id] = f"{proposal.sources[0].path} no longer says it"
    return reasons


def room(
    queue: Queue,
    workspace: Workspace,
    day: date,
    *,
    limit: int | None = None,
    dropped: Collection[str] = (),
    for_dream: bool = True,
) -> Room:
    """Return how many more proposals a workspace may have. Raises Refusal if its MEMORY.md can take none."""
    settings, memory = workspace.settings.dream, queue.memory(workspace.root)
    queue.require_committable(memory.path)
    trial = Proposal("0" * 12, workspace.root, "A trial.", sources=(Source(memory.path, 1, 1),))
    with_promotion(memory.data, trial, workspace.settings)

    nights = [
        proposal.night
        for proposal in queue.having("pending")
        if proposal.workspace == workspace.root
        and proposal.id not in dropped
        and (proposal.proposed_by in (DREAM, READER)) == for_dream
    ]
    in_all = settings.max_pending * (1 if for_dream else _PROPOSE_ROOM) - len(nights)
    tonight = (limit or settings.limit) - nights.count(day) if for_dream else in_all
    if in_all <= 0:
        return Room(0, f"the queue is full, with {plural(len(nights), 'proposal')}")
    if tonight <= 0:
        return Room(0, f"{day} has its {plural(nights.count(day), 'proposal')} already")
    return Room(min(in_all, tonight))


def require_fit_text(text: str, remedy: str = "Reword it in `nightkeep review`, or reject it.") -> None:
    """Raise Refusal for a wording that would leak a secret, or break the comment that ends its line."""
    if any(find_secrets(text)):
        raise Refusal("it holds what looks like a credential", remedy)
    if "<!--" in text or "-->" in text:
        raise Refusal("it holds part of an HTML comment", remedy)


def submit(queue: Queue, batches: Sequence[Batch], dropped: Collection[str] = ()) -> None:
    """Rebuild the branch on HEAD, without the `dropped` and with a commit for each new proposal.

    The caller holds the write lock from before it builds the queue. A diary entry that begins with an
    earlier one takes that one's place.
    """
    refuse_if_checked_out(queue.repo)
    proposals = [proposal._replace(night=batch.day) for batch in batches for proposal in batch.proposals]
    diaries = [
        DiaryEntry(root, diary, day)
        for root, day, quoted, diary in batches
        if quoted and diary and keeps_diary(queue, root, quoted)
    ]

    def is_continued(item: Item) -> bool:
        return isinstance(item, DiaryEntry) and any(
            diary.workspace == item.workspace and diary.text.startswith(item.text) for diary in diaries
        )

    kept = [item for item in remaining(queue, dropped) if not is_continued(item)]
    rebuild(queue, kept, [*proposals, *diaries])


def refresh(repo: Repo) -> list[str]:
    """Rebuild the branch on HEAD, and propose nothing. Return a person's commits that prevented it."""
    with exclusive(repo):
        queue = Queue(repo)
        submit(queue, [], outdated(queue))
        return queue.unmerged_commits()


def remaining(queue: Queue, dropped: Collection[str] = ()) -> list[Item]:
    """Return what stays on the branch: the open proposals, and the strikes and diary entries that HEAD lacks.

    Dropped proposals are removed from the diary too, or they would count as rejected once it is merged.
    """
    gone = {*dropped, *(proposal.id for proposal in queue.proposals.values() if queue.is_needless(proposal))}
    staying = {proposal.id: proposal for proposal in queue.having(*OPEN) if proposal.id not in gone}
    items: list[Item] = [*queue.strikes()]
    for item in queue.branch.items:
        if isinstance(item, Proposal):
            if item.id in staying:
                items.append(staying.pop(item.id))
        elif isinstance(item, DiaryEntry) and item.workspace in queue.workspaces:
            text = without_proposals(item.text, gone).strip()
            diary = diary_text(queue.head.read(queue.diary_path(item.workspace)))
            if proposals_named(text) and text not in diary and item.text not in diary:
                items.append(item if text == item.text else item._replace(text=text, commit=""))
    return items


def rebuild(queue: Queue, kept: Sequence[Item], new: Sequence[Item] = ()) -> None:
    """Put the items on HEAD. Over a person's own text nothing is rebuilt, and only the new ones are added."""
    repo, branch = queue.repo, queue.branch
    tip, base, items = queue.head.commit, queue.head.commit_id, [*kept, *new]
    if queue.unmerged_commits():
        tip, base, items = branch.tip.commit, branch.base, [*new]
    if not tip or not (new or branch.items or branch.by_people):
        return
    for item in items:
        if item.commit and repo.commit(item.commit).parent_ids == [tip.id]:  # it is in place already
            tip = repo.commit(item.commit)
            continue
        parent = GitSnapshot(repo, tip)
        files, message = _commit_of(queue, parent, item)
        if changed := {path: data for path, data in files.items() if data != parent.read_or_empty(path)}:
            added = item.text if isinstance(item, DiaryEntry) else changed_text(parent, Draft(parent, files))
            blobs = {path: queue.store.blob(path, data) for path, data in changed.items()}
            tip = queue.store.commit(
                queue.store.tree(tip.tree, blobs), [tip.id], sealed(message, added, base)
            )
    old_tip = branch.tip.commit if branch.is_local else None
    if not old_tip or tip.id != old_tip.id:
        move_ref(repo, DREAMS_REF, tip, old_tip, "update the queue" if items else EMPTIED)


def _commit_of(queue: Queue, parent: GitSnapshot, item: Item) -> tuple[dict[str, bytes], str]:
    """Return the files that an item writes, and its message."""
    workspace = queue.workspace(item.workspace)
    if isinstance(item, DiaryEntry):
        path = workspace.diary_path(parent)
        return {path: with_entry(parent.read_or_empty(path), item.text)}, diary_message(item)
    if isinstance(item, Strike):
        return {LEDGER_PATH: with_records(parent.read(LEDGER_PATH), [item.record])}, strike_message(item)
    old = parent.document_or_empty(file_of(item, queue.layout, parent))
    if not item.targets:
        return {old.path: with_promotion(old.data, item, workspace.settings)}, message_for(queue, item)
    tidying, archive = queue.tidying(item), workspace.archive_path(parent)
    if not (record := tidying.record(old)):
        return {}, ""
    # The record is in the same commit, so that it can be merged or picked alone.
    files = {
        old.path: tidying.applied(old.data),
        archive: tidying.archived(old, parent.read_or_empty(archive)),
        LEDGER_PATH: with_records(
            parent.read(LEDGER_PATH), [record._replace(at=f"{item.night}T00:00:00+00:00")]
        ),
    }
    return files, message_for(queue, as_found_in(old, item))


def message_for(queue: Queue, proposal: Proposal) -> str:
    return promotion_message(proposal, is_private=is_encrypted(queue, proposal.workspace, [proposal]))


def keeps_diary(queue: Queue, root: str, quoted: Iterable[Proposal] = ()) -> bool:
    """Return False for a linked or ignored DREAMS.md, and for one in plain text beside encrypted memory."""
    path = queue.diary_path(root)
    try:
        queue.require_committable(path)
    except Refusal:
        return False
    return bool(queue.store.filter_of(path)) or not is_encrypted(queue, root, quoted)


def is_encrypted(queue: Queue, root: str, proposals: Iterable[Proposal]) -> bool:
    """Return whether MEMORY.md, or a note that the proposals quote, has a filter such as git-crypt."""
    paths = [
        queue.memory_path(root),
        *(place.path for each in proposals for place in (*each.sources, *each.targets[:1])),
    ]
    queue.store.look_up(paths)
    return any(map(queue.store.filter_of, paths))


def refuse_if_checked_out(repo: Repo) -> None:
    """Moving a branch that is checked out would leave those working files behind."""
    for worktree in os.fsdecode(repo.git("worktree", "list", "--porcelain")).split("\n\n"):
        lines = worktree.split("\n")
        if f"branch {DREAMS_REF}" in lines:
            raise Refusal(
                f"{DREAMS_BRANCH} is checked out in {lines[0].removeprefix('worktree ')}",
                "Switch to another branch there first.",
            )


def merge_is_safe(queue: Queue) -> bool:
    """Return whether `git merge` of the branch would do just what `accept --all` does."""
    if queue.branch.by_people or queue.having("waiting"):
        return False
    tip, uncommitted = queue.branch.tip, set(uncommitted_paths(queue.repo))
    for root in {proposal.workspace for proposal in queue.having("pending")}:
        memory = queue.memory_path(root)
        written = {memory, *tip.paths_changed_from(queue.head)}
        load, before = (queue.load(root, side.text(memory)) for side in (tip, queue.head))
        is_watched = any(
            needs_hand_over(queue.repo, root, path) for path in written if is_within(path, [root])
        )
        if is_watched or uncommitted & written or (load.length > before.length and not load.leaves_room):
            return False
    return True


def forget_redacted(repo: Repo, texts: Iterable[str]) -> None:
    """Clear redacted texts from the hand-overs, nightkeep's diary lines, the queue, and copies and caches.

    A proposal goes if it holds one of the texts, or is a part of one.
    """
    redacted = list(filter(None, map(_words, texts)))

    def is_redacted(text: str) -> bool:
        words = _words(text)
        return bool(words) and any(words in other or other in words for other in redacted)

    def redacted_in(diary: str) -> set[str]:
        return {name for name, text in proposals_named(diary).items() if is_redacted(text)}

    def cleared(diary: bytes) -> bytes:
        text = diary.decode(errors="surrogateescape")
        return encode(without_proposals(text, redacted_in(text)))

    with exclusive(repo), ExitStack() as afterwards:
        afterwards.callback(_note_redactions, repo)
        # Last, since clearing the diary keeps a copy of it, and even if the queue cannot be cleared.
        afterwards.callback(forget_stored_text, repo)
        # Only a hand-over that would write the text is called off. One that takes it out goes on waiting.
        forget_edits(repo, lambda item: any(words in _words(decode(item.edit.new)) for words in redacted))
        queue = Queue(repo)
        with Transaction(queue.head) as transaction:
            for root, workspace in queue.workspaces.items():
                if not queue.working.is_link(path := workspace.diary_path(queue.working)):
                    transaction.write(root, path, cleared)
                    transaction.commit("Clear redacted text from the dream diary", edits={path: cleared})
        queue.follow_head()
        dropped = set()
        for item in queue.branch.items:
            if isinstance(item, DiaryEntry):
                dropped |= redacted_in(item.text)
            elif isinstance(item, Proposal) and any(
                map(is_redacted, (item.text, item.corrects or "", *item.old))
            ):
                dropped.add(item.id)
        if dropped and queue.unmerged_commits():
            raise Refusal(
                f"{DREAMS_BRANCH} still holds the text, under a commit that a person made",
                f"Save what you need from it, and run `git branch -D {DREAMS_BRANCH}`.",
            )
        if queue.branch.items:
            submit(queue, [], dropped)


def forget_pulled_redactions(repo: Repo) -> None:
    """Clear the copies and caches if git has brought in another clone's redaction."""
    if _note_redactions(repo):
        forget_stored_text(repo)


def _note_redactions(repo: Repo) -> bool:
    """Remember HEAD's redacted entries, and return whether any has come since an earlier call."""
    removals = read_ledger(GitSnapshot.head(repo), skip_damaged=True).removals
    redacted = {key for record in removals if record.redacted for key in record.entries}
    noted = read_record(repo, "redactions")
    earlier = set(noted.get("entries", ()))
    write_record(repo, "redactions", {"entries": sorted(earlier | redacted)})
    return bool(noted and redacted - earlier)


def _words(text: str) -> str:
    return squash(plain(text)).removeprefix("- ").rstrip(".。…").casefold()
