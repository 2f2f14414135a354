"""The history of memory: all that happened since some time, or all that happened to one fact."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.loss.change import Change
from nightkeep.loss.history import history
from nightkeep.search.censor import REDACTED, Redactions
from nightkeep.search.events import Event, EventReader
from nightkeep.search.index import Extract, Index, Item, Source, history_version, with_index
from nightkeep.search.terms import Query, searchable, tag_of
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
    fact = None if query is None else Query(query)
    layout = layout_at(repo, "HEAD" if repo.objects.is_bare else None)
    start = None if since is None else _last_commit_before(repo, since, now(layout.config.defaults))
    if start is None:
        repo.require_history()
    every_commit = commit_ids(repo, "--date-order", "HEAD") if repo.head else []
    # A range, not a date: work from another machine counts from when it was merged, however old it is.
    commits = commit_ids(repo, "--date-order", "HEAD", f"^{start}") if start and repo.head else every_commit
    redactions, order = Redactions(repo), {commit: rank for rank, commit in enumerate(commits)}

    def load(missing: list[str]) -> Iterator[Extract]:
        reader = EventReader(redactions, tells_all=bool(fact))
        return (_extract(change, reader) for change in history(repo, missing, layout))

    def ask(index: Index) -> tuple[set[str], dict[int, Event]]:
        return index.of_extracts("summary"), _history_of(fact, index) if fact else _events(index, None)

    skipped: list[str] = []
    source = Source(
        "facts" if fact else "log", history_version(layout, redactions), commits, load, every_commit
    )
    roots, found = with_index(repo, source, ask, skipped)
    chosen = chosen_roots(repo, {*roots, *(workspace.root for workspace in layout.workspaces())}, folders)
    events = [
        found[number] for number in sorted(found, key=lambda number: (order[found[number].commit], number))
    ]
    return Log([event for event in events if event.workspace in chosen], skipped)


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


def _extract(change: Change, reader: EventReader) -> Extract:
    """Only masked text is indexed, so no query can confirm a secret."""
    events, items = reader.events_of(change), []
    for event in events:
        if reader.tells_all:
            ids = reader.id_tags[event.old] | reader.id_tags[event.new] | reader.id_tags[event.heading]
            tags = [*ids, *_wording_tags(event), *_path_tags(event.path)]
            items.append(Item("\n".join(_texts(event)), event.heading, event, tags))
        else:
            items.append(Item("", "", event))
    return Extract(items, reader.skipped, sorted({event.workspace for event in events}))


def _history_of(fact: Query, index: Index) -> dict[int, Event]:
    """Return the events of the entries that match, and of all their earlier and later wordings."""
    # Every whole term must be there. Parts of words and of ids need not.
    having = [index.having(term.lookups) for term in fact.terms if term.weight == 1]
    matching = set.intersection(*having) if having else set()
    matching |= index.holding_phrase(fact.phrase, having) | index.having([tag_of(fact.phrase)])
    found: dict[int, Event] = {}
    followed: set[str] = set()
    while arrived := _events(index, matching - found.keys()):
        found |= arrived
        tags = {tag for event in arrived.values() for tag in _wording_tags(event)} - followed
        followed |= tags
        matching = index.having(tags)
    return found


def _events(index: Index, ids: set[int] | None) -> dict[int, Event]:
    return {
        number: Event(kind, commit, datetime.fromisoformat(moment), *rest)
        for number, (kind, commit, moment, *rest) in index.fields(ids).items()
    }


def _texts(event: Event) -> list[str]:
    return [text for text in dict.fromkeys([event.old, event.new]) if text and text != REDACTED]


def _wording_tags(event: Event) -> list[str]:
    """A short line such as "Status: done" is the same fact only under the same heading."""
    return [
        tag_of(f"{event.path}\n{event.heading if len(text) <= _SHORT_CHARS else ''}\n{text}")
        for text in map(squash, _texts(event))
    ]


@lru_cache(maxsize=16)
def _path_tags(path: str) -> list[str]:
    """A query may leave out the folders at the start of a path."""
    parts = path.split("/")
    return [tag_of(searchable("/".join(parts[start:]))) for start in range(len(parts))]
