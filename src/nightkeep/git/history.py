"""Walks over history. Every question about earlier commits is put to git here."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from typing import NamedTuple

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
    if "HEAD" in revisions and repo.objects.head_is_unborn:
        return []
    options = [
        mentioning and f"--grep={mentioning}",
        since and f"--since=@{since.timestamp():.0f} +0000",
        until and f"--min-age={max(until.timestamp(), 0):.0f}",
        first_parent and "--first-parent",
        every_side and "--full-history",
        limit and f"--max-count={limit}",
    ]
    arguments = map(str, [*filter(None, options), *revisions])
    return repo.git_text("rev-list", "--fixed-strings", *arguments, "--", *paths).split()


def versions_of(repo: Repo, path: str, *revisions: object, every_side: bool = False) -> Iterator[GitSnapshot]:
    """Yield each commit that changed a file, newest first."""
    for name in commit_ids(repo, *revisions, paths=[path], every_side=every_side):
        yield GitSnapshot.at(repo, name)


def commits_saying(
    repo: Repo, text: str, *revisions: object, limit: int | None = None
) -> Iterator[GitSnapshot]:
    """Yield each commit whose message holds a text, newest first."""
    for name in commit_ids(repo, *revisions, mentioning=text, limit=limit):
        yield GitSnapshot.at(repo, name)


class LineDay(NamedTuple):
    day: date
    or_earlier: bool  # it is in the first commit that this clone has


def days_of_lines(repo: Repo, path: str) -> dict[int, LineDay]:
    """Return the day on which each line of a file in HEAD was last changed, by its number."""
    options = ["--incremental", "-w", "--no-root", "--no-textconv", "--ignore-revs-file="]
    blame = repo.run("blame", *options, "HEAD", "--", path).stdout.decode(errors="replace")
    commits: dict[str, LineDay] = {}
    days: dict[int, LineDay] = {}
    for name, first, count, fields in re.findall(r"(?ms)^(\w{40,64}) \d+ (\d+) (\d+)$(.*?)^filename ", blame):
        if name not in commits:
            commits[name] = LineDay(time_of(GitSnapshot.at(repo, name)).date(), "\nboundary\n" in fields)
        days |= dict.fromkeys(range(int(first), int(first) + int(count)), commits[name])
    return days


def before(snapshot: GitSnapshot) -> GitSnapshot:
    """Return a commit's first parent, which is empty for the first commit of all."""
    return snapshot.parents[0]


def time_of(snapshot: GitSnapshot) -> datetime:
    """Return when a commit was made, in the committer's own zone."""
    with suppress(ValueError, OverflowError, OSError):  # git stores whatever a broken clock says
        if commit := snapshot.commit:
            return datetime.fromtimestamp(
                commit.commit_time, timezone(timedelta(minutes=commit.commit_time_offset))
            )
    return datetime.fromtimestamp(0, UTC)
