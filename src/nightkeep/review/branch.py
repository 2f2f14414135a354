"""Reading nightkeep/dreams: its promotions, its diary entries, and the commits that are a person's."""

from __future__ import annotations

import posixpath
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import pygit2

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, parent_of
from nightkeep.review.commit_message import digest, night_of, proposal_of, seal_of
from nightkeep.review.diary_entry import entry_added
from nightkeep.review.placement import HEADING_LINE
from nightkeep.review.promotion import wording_in
from nightkeep.review.proposal import Proposal
from nightkeep.text.strings import decode, split_lines
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.markers import DREAMS_BRANCH
from nightkeep.workspace.settings import Settings

DREAMS_REF = f"refs/heads/{DREAMS_BRANCH}"
EMPTIED = "no proposal is left"  # the reflog's word for a tip that is a commit of the main line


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


def read_branch(repo: Repo) -> Branch:
    """A clone that has no such branch yet reads its origin's."""
    local = repo.objects.references.get(DREAMS_REF)
    ref = local or repo.objects.references.get(f"refs/remotes/origin/{DREAMS_BRANCH}")
    if ref is None or repo.head is None:
        return Branch()
    tip = repo.commit(ref.name)
    # After an amend or a rebase of the main line, HEAD no longer hides the commits below the queue.
    bases = {str(entry.oid_new) for entry in ref.log() if (entry.message or "").endswith(EMPTIED)}
    base, checked_at = str(tip.id), ""
    items, struck, by_people = [], [], []
    for name in repo.git_text("rev-list", "--first-parent", f"{repo.head.id}..{tip.id}", "--").split():
        if name in bases:
            break
        commit = repo.commit(name)
        base = str(next(iter(commit.parent_ids), ""))
        if seal := seal_of(decode(commit.raw_message)):
            bases.add(checked_at := seal.base)
        item, is_intact = _read(repo, name, seal.digest) if seal else (None, False)
        if not is_intact:
            by_people.append(commit)
        if isinstance(item, Promotion) and by_people:
            if not (reworded := _as_at(GitSnapshot(repo, tip), item)):
                struck.append(item)
            item = reworded
        if item:
            items.append(item)
    return Branch(
        tip, local is not None, base, tuple(reversed(items)), tuple(struck), tuple(by_people), checked_at
    )


def sides_of(repo: Repo, commit: pygit2.Commit) -> tuple[GitSnapshot, GitSnapshot]:
    """Before and after."""
    return GitSnapshot(repo, next(iter(commit.parents), None)), GitSnapshot(repo, commit)


def lines_of(snapshot: GitSnapshot, path: str) -> set[str]:
    return {line.strip() for line in split_lines(decode(snapshot.read(path) or b""))} - {""}


@lru_cache(maxsize=1024)  # a command reads the branch again after each step
def _read(repo: Repo, name: str, expected: str) -> tuple[Item | None, bool]:
    """What a commit with a seal adds, and whether it is still just as nightkeep made it."""
    commit = repo.commit(name)
    message, (old, new) = decode(commit.raw_message), sides_of(repo, commit)
    paths = new.paths_changed_from(old)
    path = next((p for p in paths if posixpath.basename(p).lower() in ("memory.md", "dreams.md")), None)
    if path is None:
        return None, False
    item: Item
    try:
        if path.lower().endswith("dreams.md"):
            content = entry_added(old.read(path) or b"", new.read(path) or b"")
            item = DiaryEntry(parent_of(path), content, night_of(message), commit)
        else:
            before, after = lines_of(old, path), lines_of(new, path)
            content = "\n".join((before ^ after) - {HEADING_LINE})
            proposal = proposal_of(message, parent_of(path))
            if not (wording := wording_in(new.document(path), proposal.id)):
                return None, False
            item = Promotion(
                proposal._replace(text=wording[0], corrects=wording[1]), night_of(message), commit
            )
    except (ValueError, LookupError):
        return None, False
    return item, len(paths) == 1 and digest(message, content) == expected


def _as_at(tip: GitSnapshot, promotion: Promotion) -> Promotion | None:
    """With the wording that a person's later commit gave it."""
    proposal = promotion.proposal
    wording = wording_in(
        tip.document(Workspace(proposal.workspace, Settings()).memory_path(tip)), proposal.id
    )
    return wording and Promotion(proposal._replace(text=wording[0], corrects=wording[1]), promotion.night)
