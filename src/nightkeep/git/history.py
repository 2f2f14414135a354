"""Walks over history. Every question about earlier commits is put to git here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot


def commit_ids(
    repo: Repo,
    *revisions: object,
    paths: Iterable[str] = (),
    mentioning: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    first_parent: bool = False,
    every_side: bool = False,
    limit: int | None = None,
) -> list[str]:
    """Return the commits that `revisions` lead to, as `git rev-list` reads them, newest first.

    With `paths`, only those that change one of them; `every_side` then also follows the side of a merge
    whose version was not kept. With `mentioning`, only those whose message holds that text.
    """
    options = [
        *(["--fixed-strings", f"--grep={mentioning}"] if mentioning else []),
        *([f"--since=@{since.timestamp():.0f} +0000"] if since else []),
        *([f"--until=@{until.timestamp():.0f} +0000"] if until else []),
        *(["--first-parent"] if first_parent else []),
        *(["--full-history"] if every_side else []),
        *([f"--max-count={limit}"] if limit else []),
    ]
    return repo.git_text("rev-list", *options, *map(str, revisions), "--", *paths).split()


def versions_of(repo: Repo, path: str, *revisions: object, every_side: bool = False) -> Iterator[GitSnapshot]:
    """Yield each commit that changed a file, newest first."""
    for name in commit_ids(repo, *revisions, paths=[path], every_side=every_side):
        yield GitSnapshot.at(repo, name)


def before(snapshot: GitSnapshot) -> GitSnapshot:
    """Return a commit's first parent, which is empty for the first commit of all."""
    parents = snapshot.commit.parents if snapshot.commit else []
    return GitSnapshot(snapshot.repo, next(iter(parents), None))
