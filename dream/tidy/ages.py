"""When a line of a file was written, as far as git shows."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from itertools import chain

from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot

_MOST_VERSIONS = 200  # a line that is older than these counts from the oldest of them
# A nightly backup commits the day that has just ended, so these hours around midnight belong to no day.
_EVENING, _SMALL_HOURS = timedelta(hours=2), timedelta(hours=5)


class Ages:
    """One file's history, which is read only as far back as a question needs."""

    def __init__(self, repo: Repo, path: str) -> None:
        self._repo, self._path = repo, path
        self._read: list[tuple[GitSnapshot, str]] = []
        self._unread = self._versions()

    def there_by(self, words: str) -> date | None:
        """Return a day by which some words had been written. They may be older."""
        time = _written_at(commit) if (commit := self._first_with(words)) else None
        return time.date() if time else None

    def written_on(self, words: str, phrase: str) -> date | None:
        """Return the very day on which some words, and a phrase among them, were written, if that is known.

        They were written between a commit and the one before it, so both must point to one day.
        """
        if not (commit := self._first_with(words)):
            return None
        parent = before(commit)
        start, end = _written_at(parent), _written_at(commit)
        if not (start and end) or self._is_taken_over(words, phrase, parent, commit):
            return None
        start = start.astimezone(end.tzinfo)
        if start.date() == end.date():
            return end.date()
        day = (start + _EVENING).date()
        return day if day == (end - _SMALL_HOURS).date() else None

    def _is_taken_over(self, words: str, phrase: str, parent: GitSnapshot, commit: GitSnapshot) -> bool:
        """Return whether they were only reworded in this commit, or copied from an older file."""
        if self._text(commit).count(phrase) <= self._text(parent).count(phrase):
            return True
        return self._repo.run("grep", "-qIF", "-e", words, parent.commit_id, "--").returncode != 1

    def _first_with(self, words: str) -> GitSnapshot | None:
        """Return the commit since which the file has had them."""
        first = None
        for commit, text in chain(self._read, self._unread):
            if words not in text:
                break
            first = commit
        return first

    def _versions(self) -> Iterator[tuple[GitSnapshot, str]]:
        if not self._repo.head:
            return
        for name in commit_ids(self._repo, "HEAD", paths=[self._path], limit=_MOST_VERSIONS):
            commit = GitSnapshot.at(self._repo, name)
            self._read.append((commit, self._text(commit)))
            yield self._read[-1]

    def _text(self, commit: GitSnapshot) -> str:
        with suppress(NightkeepError):  # an old version may be too large to read
            return commit.text(self._path)
        return ""


def _written_at(snapshot: GitSnapshot) -> datetime | None:
    """Return the author's time, which a rebase keeps."""
    with suppress(ValueError, OverflowError, OSError):  # git stores whatever a broken clock says
        if commit := snapshot.commit:
            return datetime.fromtimestamp(
                commit.author.time, timezone(timedelta(minutes=commit.author.offset))
            )
    return None
