"""Which commits a range, a push or a rebase asks to have checked."""

from __future__ import annotations

from typing import NamedTuple

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import FETCH_REMEDY, Repo
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.markers import DREAMS_BRANCH


class Span(NamedTuple):
    tip: pygit2.Commit
    commits: list[pygit2.Commit]  # oldest first
    base: pygit2.Commit | None  # its config holds for the whole span
    replaced: pygit2.Commit | None = None  # the old tip, where it is no ancestor of the new one
    adoption: pygit2.Commit | None = None  # the commit that added the config, where the span starts at it


class KnownBranches(NamedTuple):
    """The branches that were checked when they were pushed."""

    prefix: str  # of their refs
    trunk: str  # the default branch's name, if known
    has_this_push: bool = False  # as in CI, which clones after the push

    @classmethod
    def under(cls, repo: Repo, prefix: str) -> KnownBranches:
        references = repo.objects.references
        head = "HEAD" if prefix == "refs/heads/" else f"{prefix}HEAD"
        named = repo.run("symbolic-ref", "--quiet", head).stdout.decode(errors="replace").strip()
        candidates = (named.removeprefix(prefix), "main", "master")
        known = (
            name
            for name in candidates
            if pygit2.reference_is_valid_name(prefix + name) and prefix + name in references
        )
        return cls(prefix, next(known, ""))


def is_null(name: str) -> bool:
    """Return whether this is git's and the CI services' name for "no commit"."""
    return not name.strip("0")


def typed_span(repo: Repo, text: str) -> Span:
    """Return `A..B` as git reads it, or one revision with all of its history."""
    start, dots, end = text.replace("...", "..").partition("..")
    if not dots:
        return span_of(repo, repo.commit(text), [])
    is_rooted = len(start) >= 7 and is_null(start)
    return span_of(repo, repo.commit(end or "HEAD"), [] if is_rooted else [repo.commit(start or "HEAD")])


def span_of(repo: Repo, tip: pygit2.Commit, known: list[pygit2.Commit]) -> Span:
    """Return the commits that lead to `tip` and not to any known one.

    A single known commit is the base. With several, the base is where the tip's first parents reach them.
    """
    wanted = "".join(f"{name}\n" for name in [tip.id, *(f"^{commit.id}" for commit in known)])
    listing = repo.git_text("rev-list", "--reverse", "--topo-order", "--stdin", stdin=wanted.encode())
    commits = [repo.commit(name) for name in listing.split()]
    if repo.objects.is_shallow and any(not commit.parent_ids for commit in commits):
        raise NightkeepError(
            "this clone is shallow, and the range reaches past its oldest commit", FETCH_REMEDY
        )
    if len(known) == 1:
        return Span(tip, commits, known[0])
    inside = {commit.id for commit in commits}
    base: pygit2.Commit | None = tip
    while base is not None and base.id in inside:
        base = next(iter(base.parents), None)
    return Span(tip, commits, base)


def pushed_span(repo: Repo, ref: str, old: str, new: str, branches: KnownBranches) -> Span:
    """Return what a push brings when it moves `ref` from `old` to `new`."""
    tip, branch = repo.commit(new), ref.removeprefix("refs/heads/")
    trunk = [branches.prefix + branches.trunk] if branches.trunk not in ("", branch) else []
    # Moving a tag takes nothing away from a branch, and the queue is rebuilt every night.
    if is_null(old) or not ref.startswith("refs/heads/") or branch == DREAMS_BRANCH:
        known = trunk if branches.has_this_push else [branches.prefix]
        return since_adoption(span_of(repo, tip, _tips(repo, known)))
    try:
        old_tip = repo.commit(old)
    except NightkeepError:
        remedy = FETCH_REMEDY if repo.objects.is_shallow else f"Run `git fetch origin {old}` first."
        raise NightkeepError(f"{old[:10]}, the old tip of {ref}, is not in this clone", remedy) from None
    # What a side branch merges from the trunk was checked there.
    span = span_of(repo, tip, [old_tip, *_tips(repo, trunk)])._replace(base=old_tip)
    if old_tip.id != tip.id and not repo.objects.descendant_of(tip.id, old_tip.id):
        span = span._replace(replaced=old_tip)
    return since_adoption(span)


def since_adoption(span: Span) -> Span:
    """Return the span without the commits from before the config, so that they do not block a push."""
    if span.base is not None and CONFIG_PATH in span.base.tree:
        return span
    adoption = next((commit for commit in span.commits if CONFIG_PATH in commit.tree), None)
    if adoption is None:
        return span
    later = {adoption.id}
    for commit in span.commits:
        if CONFIG_PATH in commit.tree or later.intersection(commit.parent_ids):
            later.add(commit.id)
    return span._replace(commits=[commit for commit in span.commits if commit.id in later], adoption=adoption)


def _tips(repo: Repo, patterns: list[str]) -> list[pygit2.Commit]:
    if not patterns:
        return []
    listing = repo.git_text("for-each-ref", "--format=%(objecttype) %(objectname) %(refname)", *patterns)
    refs = (line.split(" ", 2) for line in listing.splitlines())
    return [
        repo.commit(name) for kind, name, ref in refs if kind == "commit" and not ref.endswith(DREAMS_BRANCH)
    ]
