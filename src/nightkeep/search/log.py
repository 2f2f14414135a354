"""The history of memory: all that happened since some time, or all that happened to one fact."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.loss.history import history
from nightkeep.progress import with_progress
from nightkeep.search.censor import REDACTED, Redactions
from nightkeep.search.events import Event, EventReader
from nightkeep.search.terms import holds_exactly, query_terms, searchable, stemmed
from nightkeep.text.strings import shorten, squash
from nightkeep.workspace.config import now
from nightkeep.workspace.scope import chosen_roots, layout_at

_SHORT_CHARS = 30
_HOURS = {"h": 1, "hour": 1, "d": 24, "day": 24, "w": 168, "week": 168, "mo": 720, "month": 720}
_HOURS |= {"y": 8760, "year": 8760}


class Log(NamedTuple):
    events: list[Event]  # the newest commit's first
    skipped: list[str]  # why each version of a file that is past a limit was not read


def read_log(repo: Repo, query: str | None, since: str | None, folders: Sequence[str]) -> Log:
    """Return the events of this branch's commits. With a query, those of the entries that have its words."""
    fact = None if query is None else _FactQuery(query)
    layout = layout_at(repo, "HEAD" if repo.objects.is_bare else None)
    start = None if since is None else _last_commit_before(repo, since, now(layout.config.defaults))
    if start is None:
        repo.require_history()
    # A range, not a date: work from another machine counts from when it was merged, however old it is.
    commits = commit_ids(repo, "--date-order", "HEAD", *([f"^{start}"] if start else [])) if repo.head else []
    reader = EventReader(Redactions(repo), fact.may_be_in if fact else None)
    changes = history(repo, with_progress(commits, "Reading history"), layout)
    log = Log([event for change in changes for event in reader.events_of(change)], reader.skipped)
    roots = {*(event.workspace for event in log.events), *(found.root for found in layout.workspaces())}
    chosen = chosen_roots(repo, roots, folders)
    events = [event for event in log.events if event.workspace in chosen]
    return log._replace(events=fact.history(events) if fact else events)


def _last_commit_before(repo: Repo, since: str, present: datetime) -> str | None:
    if moment := _moment(since.strip().lower(), present):
        if repo.head is None or moment.year <= 1970:
            return None
        earlier = commit_ids(repo, "HEAD", until=moment - timedelta(seconds=1), first_parent=True, limit=1)
        return next(iter(earlier), None)
    with suppress(NightkeepError):
        return str(repo.commit(since).id)
    raise NightkeepError(
        f"'{shorten(since, 40)}' is neither a time nor a commit",
        "Write --since as 12h, 7d, 2w, 3mo, 1y, today, yesterday, YYYY-MM-DD, or a commit.",
    )


def _moment(when: str, present: datetime) -> datetime | None:
    span = re.fullmatch(r"(\d{1,4})[ .]?([a-z]+?)s?(?:[ .]ago)?", when)
    if span and span[2] in _HOURS:
        return present - timedelta(hours=min(int(span[1]) * _HOURS[span[2]], 1000 * _HOURS["year"]))
    days = {"today": present.date(), "yesterday": present.date() - timedelta(1)}
    with suppress(ValueError):
        if when in days or re.fullmatch(r"\d{4}-\d\d-\d\d", when):
            return datetime.combine(days.get(when) or date.fromisoformat(when), time(), present.tzinfo)
    return None


class _FactQuery:
    """What a query asks about. It is matched against masked text, so no query can confirm a secret."""

    def __init__(self, query: str) -> None:
        terms = query_terms(query)
        self._phrase = searchable(query)
        if not self._phrase:
            raise NightkeepError("the query is empty", 'Give some words of the fact: nightkeep log "flour".')
        # Every whole term must be there, in one of its spellings. Parts of words and of ids need not.
        self._terms = [
            [f" {stems}" if term.is_prefix else f" {stems} " for stems in term.spellings]
            for term in terms
            if term.weight == 1
        ]

    def may_be_in(self, lines: str) -> bool:
        """Its other words may be in a heading above these lines."""
        return self._phrase in searchable(lines) or any(self._found_terms(lines))

    def history(self, events: list[Event]) -> list[Event]:
        """Return the events of the entries that match, and of all their earlier and later wordings."""
        wordings: dict[tuple[str, str], list[int]] = {}
        for number, event in enumerate(events):
            for key in _wordings(event):
                wordings.setdefault(key, []).append(number)
        found = {number for number, event in enumerate(events) if self._matches(event)}
        unfollowed = list(found)
        while unfollowed:
            linked = {n for key in _wordings(events[unfollowed.pop()]) for n in wordings.pop(key, ())} - found
            found |= linked
            unfollowed += linked
        return [events[number] for number in sorted(found)]

    def _matches(self, event: Event) -> bool:
        texts = [text for text in (event.old, event.new) if text and text != REDACTED]
        return f"/{searchable(event.path)}".endswith(f"/{self._phrase}") or any(
            holds_exactly(searchable(text), self._phrase)
            or (self._terms and all(self._found_terms(f"{event.heading}\n{text}")))
            for text in texts
        )

    def _found_terms(self, text: str) -> list[bool]:
        stems = f" {stemmed(text)} "
        return [any(spelling in stems for spelling in spellings) for spellings in self._terms]


def _wordings(event: Event) -> list[tuple[str, str]]:
    """A short line such as "Status: done" is the same fact only under the same heading."""
    texts = [squash(text) for text in (event.old, event.new) if text and text != REDACTED]
    return [
        (event.path if len(text) > _SHORT_CHARS else f"{event.path} {event.heading}", text) for text in texts
    ]
