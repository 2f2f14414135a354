"""The two ways to read memory: `search` for the entries that match a query, and `get` for some lines.

What a search finds goes into a record, which tells `dream` what is in real use. It stays in this clone.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from hashlib import sha1
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from nightkeep.agents.profile import Recall
from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.local import has_database, with_database
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, remembered
from nightkeep.markdown.document import Document
from nightkeep.search.censor import Redactions, shown_lines
from nightkeep.search.index import Extract, Index, Source, with_index
from nightkeep.search.passages import MAX_PASSAGE_CHARS, passages_of, statement_keys
from nightkeep.search.ranking import Match, best_of, by_words, with_meaning
from nightkeep.search.terms import Query, tag_of, words_of
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import decode, digest, encode, one_line, plural
from nightkeep.workspace.approval import NotApproved
from nightkeep.workspace.config import EmbeddingSettings, now
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.scope import chosen_roots, layout_at, spellings

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

_Answer = TypeVar("_Answer")
_LEAD_CHARS = 100
_TARGET = re.compile(r"(?P<path>.*?)(?::(?P<first>\d{1,9})(?P<dash>-(?P<last>\d{1,9})?)?)?", re.DOTALL)

# For the record of searches.
_KEPT_DAYS = 180
# Only good matches count as use. A weak one may be there only to fill the list.
_MOST_RESULTS = 6
_LEAST_RELEVANCE = 0.15
_LEAST_SHARE_OF_BEST = 0.6
_SNIPPET_CHARS = 800
_RECORD = "searches-1"
# The same query on the same day is one use, however often a heartbeat repeats it.
_RECORD_TABLE = """
    CREATE TABLE IF NOT EXISTS found (
        day TEXT, workspace BLOB, path BLOB, snippet BLOB, query TEXT, line INTEGER, last_line INTEGER,
        PRIMARY KEY (day, workspace, path, snippet, query)
    )
"""


class SearchOptions(NamedTuple):
    at: str | None = None  # a commit, or a day as YYYY-MM-DD
    lost: bool = False
    workspaces: Sequence[str] = ()
    limit: int = 6
    embeddings: bool | None = None  # None: as the config says
    record: bool = True  # count it as use when dreaming


class SearchResult(NamedTuple):
    workspace: str
    path: str
    line: int
    end: int
    text: str
    context: str
    score: float
    trimmed: str | None = None  # why `trim` took this out of MEMORY.md
    # Of a lost entry: the commit that removed it and its day, if there is one, and the last that had it.
    commit: str | None = None
    removed_on: date | None = None
    held_by: str | None = None
    repository: str | None = None  # where several are searched


class SearchResults(NamedTuple):
    results: list[SearchResult]
    skipped: list[str]  # what was not searched, such as a file past a limit, and why
    workspaces: list[str]  # all that the repository has


def search(repo: Repo, query: str, options: SearchOptions) -> SearchResults:
    """Return the best matches, and note those of a search of the present in the search record."""
    if options.lost and options.at is not None:
        raise NightkeepError("--lost searches all of history, so it cannot go with --at")
    asking = _Search(repo, query, options)
    roots, matches = asking.lost() if options.lost else asking.held()
    today, snapshot = now(asking.config.defaults).date(), asking.layout.snapshot
    if isinstance(snapshot, GitSnapshot) and snapshot.commit:
        today = date.fromtimestamp(snapshot.commit.commit_time)
    best = best_of(asking.with_meaning(matches), asking.query, today, options.limit)
    if options.record and not options.lost and options.at is None:
        _record(repo, query, best, today)
    skipped = [mask_secrets(cause) for cause in dict.fromkeys(asking.skipped)]
    return SearchResults([_result(match, query) for match in best], skipped, roots)


class _Search:
    def __init__(self, repo: Repo, query: str, options: SearchOptions) -> None:
        self._repo, self.query, self._options = repo, Query(query), options
        self.layout = layout_at(repo, options.at)
        # Today's settings say where text may be sent; an old commit's do not.
        is_today = options.at is None or repo.objects.is_bare
        self.config = self.layout.config if is_today else layout_at(repo, None).config
        self._workspaces = {workspace.root: workspace for workspace in self.layout.workspaces()}
        self.skipped: list[str] = []

    def held(self) -> tuple[list[str], list[Match]]:
        """Return the repository's workspaces, and the matches in those chosen."""
        matches = []
        for place, root in enumerate(chosen_roots(self._repo, self._workspaces, self._options.workspaces)):
            for_meaning = bool(self._embedder_of(root))
            ask = partial(by_words, query=self.query, limit=self._options.limit, for_meaning=for_meaning)
            # Each workspace has an index of its own, and they all number their passages alike.
            matches += [found._replace(id=found.id + (place << 64)) for found in self._ask_files(root, ask)]
        return sorted(self._workspaces), matches

    def lost(self) -> tuple[list[str], list[Match]]:
        """Return the workspaces that there are or were, and the matches among what those chosen have lost."""
        from nightkeep.search.log import removals  # it loads the diff, which other searches do without

        def ask(index: Index) -> tuple[list[str], list[Match]]:
            roots = sorted({*self._workspaces, *index.of_extracts("summary")})
            chosen = chosen_roots(self._repo, roots, self._options.workspaces)
            # There is no limit, since the best matches may turn out to be back in memory.
            found = by_words(index, self.query, None, for_meaning=any(map(self._embedder_of, chosen)))
            return roots, [match for match in found if match.passage.workspace in chosen]

        source = removals(self._repo, self.config)
        roots, removed = with_index(self._repo, source, ask, self.skipped)
        # An entry counts by its last removal, and not if it was only moved, or has been put back.
        order = {key: rank for rank, key in enumerate(source.keys)}
        latest: dict[tuple[str, ...], Match] = {}
        for match in sorted(removed, key=lambda match: order.get(match.passage.commit or "", 0)):
            latest.setdefault((match.passage.workspace, *statement_keys(match.passage.text)), match)
        return roots, [
            match for (root, *keys), match in latest.items() if not self._keys_in(root).issuperset(keys)
        ]

    def with_meaning(self, matches: list[Match]) -> list[Match]:
        """Workspaces that share a model go together, so that it reads closely only the best of them all."""
        by_model = defaultdict(list)
        for match in matches:
            by_model[self._embedder_of(match.passage.workspace)].append(match)
        return [
            match
            for embedder, own in by_model.items()
            for match in (with_meaning(own, self.query.text, embedder) if embedder else own)
            if match.relevance
        ]

    @remembered
    def _keys_in(self, root: str) -> set[str]:
        if root not in self._workspaces:  # it may have moved, to any of the others
            return set().union(*map(self._keys_in, self._workspaces))
        return self._ask_files(root, lambda index: index.of_extracts("summary"))

    def _ask_files(self, root: str, ask: Callable[[Index], _Answer]) -> _Answer:
        """The past has an index of its own, so that searching it does not discard that of the present."""
        redactions = None if self._options.at is None else Redactions(self._repo)
        files = {
            tag_of(f"{file.inner_path} {file.path} {file.role} {digest(data)}"): (file, data)
            for file, data in self._contents(root)
        }
        source = Source(
            f"{'then' if redactions else 'now'}-{tag_of(root)}",
            (self._workspaces[root].settings.agent, redactions and sorted(redactions.hashes)),
            files,
            lambda keys: (_extract(*files[key], redactions) for key in keys),
        )
        return with_index(self._repo, source, ask, self.skipped)

    def _contents(self, root: str) -> Iterator[tuple[MemoryFile, bytes]]:
        for file in self.layout.files(self._workspaces[root]):
            try:
                if file.is_searched and (data := self.layout.snapshot.read(file.path)):
                    yield file, data
            except LimitError as error:
                self.skipped.append(error.cause)

    @remembered
    def _embedder_of(self, root: str) -> Embedder | None:
        return self._embedder(self.config.settings_for(root).embeddings)

    @remembered
    def _embedder(self, settings: EmbeddingSettings) -> Embedder | None:
        if not (settings.enabled if self._options.embeddings is None else self._options.embeddings):
            return None
        from nightkeep.search.embeddings import load_embedder  # imports numpy

        try:
            return load_embedder(self._repo, settings)
        except NotApproved as error:  # a pulled config must not take the search by words away
            self.skipped.append(f"by meaning, since {error.cause}. {error.remedy}")
            return None


def _extract(file: MemoryFile, data: bytes, redactions: Redactions | None) -> Extract:
    """Its summary has the keys of its statements, by which a lost one is known to be back."""
    try:
        items = passages_of(Document(data, file.path), file, redactions)
    except LimitError as error:
        return Extract([], [error.cause], [])
    return Extract(items, [], statement_keys("\n".join(item.text for item in items)))


def _result(match: Match, query: str) -> SearchResult:
    workspace, path, line, end, text, context, _, commit, held_by, day = match.passage
    shown = (_excerpt(text, query), context, round(match.score, 3), match.trimmed)
    return SearchResult(workspace, path, line, end, *shown, commit, day if commit else None, held_by)


def _excerpt(text: str, query: str) -> str:
    """Return the text, or if it is very long, the part around the query."""
    if len(text) <= 2 * MAX_PASSAGE_CHARS:
        return text
    lowered = text.lower()
    places = map(lowered.find, [query.lower(), *sorted(words_of(query), key=lambda word: (-len(word), word))])
    start = max(next((place for place in places if place >= 0), 0) - _LEAD_CHARS, 0)
    stop = start + MAX_PASSAGE_CHARS
    return f"{'…' if start else ''}{text[start:stop]}{'…' if stop < len(text) else ''}"


def _record(repo: Repo, query: str, matches: Sequence[Match], today: date) -> None:
    """Count the best few matches as used today."""
    # The query is kept as OpenClaw's hash of it, so one that was put to both counts once.
    asked = sha1(encode(one_line(query.lower())), usedforsecurity=False).hexdigest()[:12]
    least = max([_LEAST_RELEVANCE, *(match.relevance * _LEAST_SHARE_OF_BEST for match in matches)])
    used = [
        match.passage for match in matches[:_MOST_RESULTS] if match.relevance >= least and not match.trimmed
    ]
    rows = [
        (str(today), *map(encode, (workspace, path, text[:_SNIPPET_CHARS])), asked, line, end)
        for workspace, path, line, end, text, *_ in used
    ]

    def add(database: Connection) -> None:
        database.execute(_RECORD_TABLE)
        database.execute("DELETE FROM found WHERE day < ?", (str(today - timedelta(_KEPT_DAYS)),))
        database.executemany("INSERT OR IGNORE INTO found VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    if rows:
        with_database(repo, _RECORD, add)


def searches(repo: Repo, workspace_root: str) -> list[Recall]:
    """Return each passage that a search has returned, at the place where it was last found."""

    def read(database: Connection) -> list[Recall]:
        database.execute(_RECORD_TABLE)
        # SQLite takes the columns that are not aggregated from the row that has the maximum.
        select = """
            SELECT path, line, last_line, snippet, count(*), group_concat(query), day, max(rowid)
            FROM found WHERE workspace = ? GROUP BY path, snippet ORDER BY path, snippet
        """
        rows = database.execute(select, [encode(workspace_root)])
        return [
            Recall(
                decode(path),
                line,
                end,
                decode(text),
                count,
                frozenset(queries.split(",")),
                date.fromisoformat(day),
            )
            for path, line, end, text, count, queries, day, _ in rows
        ]

    return with_database(repo, _RECORD, read) if has_database(repo, _RECORD) else []


class Lines(NamedTuple):
    path: str
    line: int
    end: int
    text: str


def get_lines(repo: Repo, target: str, revision: str | None) -> Lines:
    """Return the lines that `PATH[:A[-[B]]]` names, from the working file or from a commit's."""
    typed = _TARGET.fullmatch(target)
    assert typed
    document = _document(layout_at(repo, revision), typed["path"], revision)
    lines = shown_lines(document, None if revision is None else Redactions(repo))

    first = int(typed["first"] or 1)
    last = first if typed["first"] and not typed["dash"] else int(typed["last"] or max(len(lines), first))
    if not 1 <= first <= last:
        raise NightkeepError(f"{target} is not a range of lines", "Lines count from 1, the lower one first.")
    if typed["first"] and first > len(lines):
        raise NightkeepError(f"{document.path} has only {plural(len(lines), 'line')}")
    shown = lines[first - 1 : last]
    return Lines(document.path, first, first + len(shown) - 1, "\n".join(shown))


def _document(layout: Layout, typed: str, revision: str | None) -> Document:
    paths = spellings(layout.snapshot.repo, typed)
    files = [file for file in map(layout.locate, paths) if file and file.role != "state"]
    if not files:
        raise NightkeepError(
            f"{typed} is not a memory file of this repository",
            "Give a file that `nightkeep status --files` lists, then :A-B for some lines.",
        )
    for file in files:
        if document := layout.snapshot.document(file.path):
            return document
        if layout.snapshot.is_link(file.path):
            raise NightkeepError(f"{file.path} is a symbolic link that is not followed", "Give its target.")
    if revision is not None:
        raise NightkeepError(f"there is no {files[0].path} at {revision}")
    raise NightkeepError(f"there is no {files[0].path}", "`--at REV` reads a file that has since gone.")
