"""Reading nightkeep/dreams: its promotions, its diary entries, and the commits that are a person's."""

from __future__ import annotations

import posixpath
from collections.abc import Set
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import pygit2

from nightkeep.git.history import before, commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, parent_of
from nightkeep.markdown.blocks import DELIMITER
from nightkeep.markdown.document import Document
from nightkeep.review.commit_message import digest, night_of, proposal_of, seal_of
from nightkeep.review.diary_entry import entry_added
from nightkeep.review.placement import HEADING_LINE, wording_in
from nightkeep.review.proposal import Proposal
from nightkeep.text.strings import decode, split_lines
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.markers import DREAMS_BRANCH, ids_in

DREAMS_REF = f"refs/heads/{DREAMS_BRANCH}"
EMPTIED = "no proposal is left"  # the reflog's word for a tip that is a commit of the main line
_ROLES = {"memory.md": "memory", "dreams.md": "diary"}


class Promotion(NamedTuple):
    proposal: Proposal
    night: date
    commit: pygit2.Commit | None = None  # the one that holds exactly this


class DiaryEntry(NamedTuple):
    workspace: str
    text: str
    night: date
    commit: pygit2.Commit | None = None


Item = Promotion | DiaryEntry


class Branch(NamedTuple):
    tip: pygit2.Commit | None = None
    is_local: bool = False
    base: str = ""
    items: tuple[Item, ...] = ()  # oldest first
    struck: tuple[Promotion, ...] = ()  # taken back by a later commit on the branch
    by_people: tuple[pygit2.Commit, ...] = ()
    checked_at: str = ""  # the commit whose MEMORY.md is known to hold none of the promotions


def read_branch(head: GitSnapshot, layout: Layout) -> Branch:
    """Return what the branch has that HEAD lacks. A clone that has no such branch yet reads its origin's."""
    repo = head.repo
    local = repo.objects.references.get(DREAMS_REF)
    ref = local or repo.objects.references.get(f"refs/remotes/origin/{DREAMS_BRANCH}")
    if ref is None or head.commit is None:
        return Branch()
    tip = repo.commit(ref.name)
    # After an amend or a rebase of the main line, HEAD no longer hides the commits below the queue.
    bases = {str(entry.oid_new) for entry in ref.log() if (entry.message or "").endswith(EMPTIED)}
    base, checked_at = str(tip.id), ""
    items, struck, by_people = [], [], []
    for name in commit_ids(repo, f"{head.commit.id}..{tip.id}", first_parent=True):
        if name in bases:
            break
        commit = repo.commit(name)
        base = str(next(iter(commit.parent_ids), ""))
        if seal := seal_of(decode(commit.raw_message)):
            bases.add(checked_at := seal.base)
        item, is_intact = _sealed_item(layout, repo, commit, seal.digest) if seal else (None, False)
        if not is_intact:
            by_people.append(commit)
        if isinstance(item, Promotion) and by_people:
            if not (reworded := _as_reworded(layout, GitSnapshot(repo, tip), item)):
                struck.append(item)
            item = reworded
        if item:
            items.append(item)
    return Branch(
        tip, local is not None, base, tuple(reversed(items)), tuple(struck), tuple(by_people), checked_at
    )


def is_taken(commit: pygit2.Commit, tip: GitSnapshot, head: GitSnapshot, decided: Set[str]) -> bool:
    """Return whether HEAD has what is left of a person's commit, by content: a squash leaves no ancestry."""
    new = GitSnapshot(head.repo, commit)
    old = before(new)

    def is_in_head(path: str) -> bool:
        if not path.lower().endswith((".md", ".jsonl")):
            return tip.file(path) == head.file(path)
        earlier, later, last, ours = (_lines_of(side, path) for side in (old, new, tip, head))
        added, removed = (later - earlier) & last, (earlier - later) - last
        missing = (added - ours) | (removed & ours)
        # What becomes of a promotion's line is for its decision to say.
        ids = {name for line in added | removed for name in ids_in(line)}
        return ids <= decided and all(ids_in(line) for line in missing)

    paths = new.paths_changed_from(old)
    return bool(paths) and all(map(is_in_head, paths))


def _lines_of(snapshot: GitSnapshot, path: str) -> set[str]:
    lines = split_lines(snapshot.text(path))
    return set(map(str.strip, lines)) - {"", HEADING_LINE, DELIMITER}


def _sealed_item(
    layout: Layout, repo: Repo, commit: pygit2.Commit, expected: str
) -> tuple[Item | None, bool]:
    """What a commit with a seal adds, and whether it is still just as nightkeep made it."""
    new = GitSnapshot(repo, commit)
    message, old = new.message, before(new)
    paths = new.paths_changed_from(old)
    for path in paths:
        file = layout.locate(path)  # None if its workspace is gone
        role = file.role if file else _ROLES.get(posixpath.basename(path).lower())
        root = file.workspace.root if file else parent_of(path)
        item: Item
        with suppress(ValueError, LookupError):  # the message has lost its fields
            if role == "diary":
                content = entry_added(old.read(path) or b"", new.read(path) or b"")
                item = DiaryEntry(root, content, night_of(message), commit)
            elif role == "memory" and (
                proposal := _with_wording(proposal_of(message, root), new.document(path))
            ):
                content = "\n".join(_lines_of(old, path) ^ _lines_of(new, path))
                item = Promotion(proposal, night_of(message), commit)
            else:
                continue
            return item, len(paths) == 1 and digest(message, content) == expected
    return None, False


def _as_reworded(layout: Layout, tip: GitSnapshot, promotion: Promotion) -> Promotion | None:
    """With the wording that a person's later commit gave it."""
    path = layout.workspace(promotion.proposal.workspace).memory_path(tip)
    proposal = _with_wording(promotion.proposal, tip.document(path))
    return proposal and Promotion(proposal, promotion.night)


def _with_wording(proposal: Proposal, memory: Document | None) -> Proposal | None:
    wording = wording_in(memory, proposal.id)
    return wording and proposal._replace(text=wording[0], corrects=wording[1])
