"""The two ways to read memory: `search` for the entries that match a query, and `get` for some lines."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property, partial
from hashlib import sha256
from sqlite3 import Connection
from typing import TYPE_CHECKING, Literal, NamedTuple

from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.local import with_database
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, remembered
from nightkeep.installation import code_stamp
from nightkeep.markdown.document import Document
from nightkeep.search.censor import Redactions, censored, shown_lines
from nightkeep.search.index import Index
from nightkeep.search.lost import removal_extracts, still_lost
from nightkeep.search.passages import MAX_PASSAGE_CHARS, Extract, Passage, extract_key, passages_of
from nightkeep.search.ranking import LEAST_RELEVANCE_SHOWN, Match, best_of, with_meaning
from nightkeep.search.record import record_search
from nightkeep.search.terms import query_terms, searchable, words_of
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import encode, plural
from nightkeep.workspace.approval import NotApproved
from nightkeep.workspace.config import EmbeddingSettings, now
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.scope import chosen_roots, layout_at, spellings

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder

# Each view has an index of its own, so that searching the past does not discard the index of the present.
_View = Literal["now", "then", "lost"]
_Extracts = Mapping[str, Extract]
_LEAD_CHARS = 100
_TARGET = re.compile(r"(?P<path>.*?)(?::(?P<first>\d{1,9})(?P<dash>-(?P<last>\d{1,9})?)?)?", re.DOTALL)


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
    best = best_of(matches, today, options.limit)
    if options.record and not options.lost and options.at is None:
        record_search(repo, query, best, today)
    skipped = [mask_secrets(cause) for cause in dict.fromkeys(asking.skipped)]
    return SearchResults([_result(match, query) for match in best], skipped, roots)


class _Search:
    def __init__(self, repo: Repo, query: str, options: SearchOptions) -> None:
        self._repo, self._query, self._options = repo, query, options
        self._terms = query_terms(query)
        self._phrase = searchable(query).strip("\"'“” ") or searchable(query)
        if not self._phrase:
            raise NightkeepError("the query is empty", 'Give the words to find: nightkeep search "backup".')
        self.layout = layout_at(repo, options.at)
        # Today's settings say where text may be sent; an old commit's do not.
        is_today = options.at is None or repo.objects.is_bare
        self.config = self.layout.config if is_today else layout_at(repo, None).config
        self._workspaces = {workspace.root: workspace for workspace in self.layout.workspaces()}
        self.skipped: list[str] = []

    def held(self) -> tuple[list[str], list[Match]]:
        """Return the repository's workspaces, and the matches in those chosen."""
        view: _View = "now" if self._options.at is None else "then"
        matches = []
        for root in chosen_roots(self._repo, self._workspaces, self._options.workspaces):
            matches += self._matches(view, root, self._file_extracts(view, root), LEAST_RELEVANCE_SHOWN)
        return sorted(self._workspaces), matches

    def lost(self) -> tuple[list[str], list[Match]]:
        """Return the workspaces that there are or were, and the matches among what those chosen have lost."""
        removals = removal_extracts(self._repo, self.config, self._redactions)
        roots, matches = sorted({*self._workspaces, *removals}), []
        for root in chosen_roots(self._repo, roots, self._options.workspaces):
            # Weak matches are fetched too, since the best ones may turn out to be back in memory.
            if removed := self._matches("lost", root, removals[root], least_share=0):
                matches += still_lost(removed, removals[root], self._present_in(root))
        return roots, matches

    @remembered
    def _present_in(self, root: str) -> set[str]:
        if root not in self._workspaces:  # it may have moved, to any of the others
            return set().union(*map(self._present_in, self._workspaces))
        everything = self._by_words("now", root, self._file_extracts("now", root), None)
        return {key for match in everything for key in match.passage.keys}

    @cached_property
    def _redactions(self) -> Redactions:
        return Redactions(self._repo)

    def _matches(self, view: _View, root: str, extracts: _Extracts, least_share: float) -> list[Match]:
        if embedder := self._embedder(self.config.settings_for(root).embeddings):
            return with_meaning(self._by_words(view, root, extracts, None), self._query, embedder)
        return self._by_words(view, root, extracts, least_share)

    def _by_words(
        self, view: _View, root: str, extracts: _Extracts, least_share: float | None
    ) -> list[Match]:
        hidden = () if view == "now" else sorted(self._redactions.hashes)

        def job(database: Connection) -> list[Match]:
            index = Index(database, f"{code_stamp()} {hidden}", extracts)
            self.skipped += index.skipped
            return index.matches(self._terms, self._phrase, least_share)

        return with_database(self._repo, f"{view}-{sha256(encode(root)).hexdigest()[:16]}", job)

    def _file_extracts(self, view: _View, root: str) -> _Extracts:
        redactions = None if view == "now" else self._redactions
        extracts = {}
        for file in self.layout.files(self._workspaces[root]):
            try:
                if file.is_searched and (data := self.layout.snapshot.read(file.path)):
                    load = partial(_passages, data, file, redactions)
                    extracts[extract_key(file, data)] = Extract(file, load)
            except LimitError as error:
                self.skipped.append(error.cause)
        return extracts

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


def _passages(data: bytes, file: MemoryFile, redactions: Redactions | None) -> list[Passage]:
    return passages_of(censored(Document(data, file.path), file.workspace.settings.profile, redactions))


def _result(match: Match, query: str) -> SearchResult:
    extract, (line, end, text, context) = match.extract, match.passage
    place = (extract.file.workspace.root, extract.file.path, line, end)
    removal = (extract.commit, extract.removed_on, extract.held_by)
    return SearchResult(
        *place, _excerpt(text, query), context, round(match.score, 3), match.trimmed, *removal
    )


def _excerpt(text: str, query: str) -> str:
    """Return the text, or if it is very long, the part around the query."""
    if len(text) <= 2 * MAX_PASSAGE_CHARS:
        return text
    lowered = text.lower()
    places = map(lowered.find, [query.lower(), *sorted(words_of(query), key=lambda word: (-len(word), word))])
    start = max(next((place for place in places if place >= 0), 0) - _LEAD_CHARS, 0)
    stop = start + MAX_PASSAGE_CHARS
    return f"{'…' if start else ''}{text[start:stop]}{'…' if stop < len(text) else ''}"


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
