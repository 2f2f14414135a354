"""The history of memory: all that happened since some time or to one fact, and what `search --lost` reads."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from nightkeep.delta.statements import bare_words, statements
from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.history import commit_ids, time_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, working_change
from nightkeep.loss.file_delta import FileDelta
from nightkeep.loss.history import history
from nightkeep.markdown.splice import line_numbers
from nightkeep.search.censor import REDACTED, Redactions
from nightkeep.search.events import Event, EventReader
from nightkeep.search.index import Extract, Index, Item, Source, with_index
from nightkeep.search.passages import passages_of
from nightkeep.search.terms import Query, searchable, tag_of
from nightkeep.text.strings import shorten, squash
from nightkeep.workspace.config import Config, now
from nightkeep.workspace.discovery import Layout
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
    every_commit = commit_ids(repo, "--date-order", "HEAD")
    # A range, not a date: work from another machine counts from when it was merged, however old it is.
    commits = commit_ids(repo, "--date-order", "HEAD", f"^{start}") if start else every_commit
    redactions, order = Redactions(repo), {commit: rank for rank, commit in enumerate(commits)}

    def load(missing: list[str]) -> Iterator[Extract]:
        reader = EventReader(redactions, tells_all=bool(fact))
        return (_extract(change, reader) for change in history(repo, missing, layout))

    def ask(index: Index) -> tuple[set[str], dict[int, Event]]:
        return index.of_extracts("summary"), _history_of(fact, index) if fact else _events(index, None)

    skipped: list[str] = []
    source = Source("facts" if fact else "log", _version(layout, redactions), commits, load, every_commit)
    roots, found = with_index(repo, source, ask, skipped)
    chosen = chosen_roots(repo, {*roots, *(workspace.root for workspace in layout.workspaces())}, folders)
    events = [event for _, event in sorted(found.items()) if event.workspace in chosen]
    return Log(sorted(events, key=lambda event: order[event.commit]), skipped)


def _version(today: Layout, redactions: Redactions) -> object:
    """Return all that the extract of a commit depends on, besides that commit."""
    links = [(link, today.snapshot.resolve(link)) for link in today.links]  # one can make old files notes
    is_shallow = today.snapshot.repo.objects.is_shallow
    return today.config, today.workspaces(), links, sorted(redactions.hashes), is_shallow


def _last_commit_before(repo: Repo, since: str, present: datetime) -> str | None:
    if moment := _moment(since.strip().lower(), present):
        if moment.year <= 1970:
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


def removals(repo: Repo, config: Config) -> Source:
    """Return what each change took out: first that of the working files, then each commit from the latest."""
    repo.require_history()
    layout, redactions = Layout(GitSnapshot.head(repo), config), Redactions(repo)
    uncommitted, commits = {}, []
    if repo.head:
        working = working_change(repo)
        uncommitted[tag_of(ascii((working.new.commit_id, working.new.edits)))] = working
        commits = commit_ids(repo, "--date-order", "HEAD")

    def load(missing: list[str]) -> Iterator[Extract]:
        changes = history(repo, (key for key in missing if key not in uncommitted), layout)
        return (_removed_by(uncommitted.get(key) or next(changes), redactions) for key in missing)

    return Source("lost", _version(layout, redactions), [*uncommitted, *commits], load)


def _removed_by(change: Change, redactions: Redactions) -> Extract:
    """Its summary has the workspaces whose files were altered."""
    extract = Extract([], [], [])
    commit, day = (
        (None, None) if change.is_uncommitted else (change.new.commit_id, time_of(change.new).date())
    )
    for step in change.steps:
        removal = {"commit": commit, "day": day, "held_by": step.old.commit_id}
        for file in (file for file in change.altered_files(step) if file.is_searched):
            extract.summary.append(file.workspace.root)
            delta = FileDelta(change, step, file)
            try:
                if lines := _lost_lines(delta):
                    extract.items.extend(passages_of(delta.old, file, redactions, lines, **removal))
            except LimitError as error:
                extract.skipped.append(error.cause)
    return extract


def _lost_lines(delta: FileDelta) -> set[int]:
    """Return the lines that one change took out of a file, or reworded."""
    if set(delta.old.lines) <= set(delta.new.lines):  # most changes only add, and need no parsing
        return set()
    keys = {item.key for item in delta.departed}
    blocks = (item.block for item in statements(delta.old, delta.diff.mutable_sections) if item.key in keys)
    # Of a long paragraph or a code block, some lines may still be there.
    kept = set(map(bare_words, delta.new.lines))
    return {n for n in line_numbers(blocks) if bare_words(delta.old.source(n, n)) not in kept}
