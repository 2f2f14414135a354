"""Telling a commit on the queue's branch, such as a reviewer's in a pull request, from one on the main line.

What a proposal adds is not memory until it is merged, so a reviewer may strike it. A branch's name is gone
after a merge, so this goes by the shape of the history.
"""

from collections.abc import Collection, Iterator

import pygit2

from nightkeep.git.history import before, commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.text.strings import lazy
from nightkeep.workspace.ledger import LEDGER_PATH

DREAMS_BRANCH = "nightkeep/dreams"
REVERT_SIGNS = ("This reverts commit ", 'Revert "')

_SEAL = lazy(r"(?m)^Nightkeep-Queue: v\d+ ([0-9a-f]{40}) ")
_MOST_EDITS = 50  # of a reviewer's, in a row
_PLACES = ("refs/heads/", "refs/remotes/origin/")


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
    if waiting or not all(is_review_edit(edit, queue) for edit in edits):
        return waiting
    return [commit for commit in queue if commit.commit_id in arriving]


def is_review_edit(commit: GitSnapshot, queue: list[GitSnapshot]) -> bool:
    """Return whether it changes only the queue's files. `backup` would have written to the ledger too."""
    allowed = {path for each in queue for path in each.paths_changed_from(before(each))}
    if not any(sign in commit.message for sign in REVERT_SIGNS):
        allowed.discard(LEDGER_PATH)
    return allowed.issuperset(commit.paths_changed_from(before(commit)))


def _queue_below(tip: GitSnapshot) -> tuple[str, list[GitSnapshot], list[GitSnapshot]]:
    """Return what the nearest queue was built on, its commits, and the others between them and `tip`."""
    base, queue, edits = "", list[GitSnapshot](), list[GitSnapshot]()
    for commit in _first_parents(tip):
        seal = _SEAL().search(commit.message)
        if commit.commit_id == base or len(edits) > _MOST_EDITS or (base and seal and seal[1] != base):
            break
        base = seal[1] if seal else base
        (queue if seal else edits).append(commit)
    if not queue or base not in tip.repo.objects:
        return "", [], []
    oldest = queue[-1].commit_id
    above = set(commit_ids(tip.repo, tip.commit_id, f"^{oldest}", first_parent=True))
    return base, queue, [edit for edit in edits if edit.commit_id in above]


def _first_parents(commit: GitSnapshot) -> Iterator[GitSnapshot]:
    while commit.commit:
        yield commit
        commit = before(commit)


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
