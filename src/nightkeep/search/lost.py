"""What history has taken out of memory files and not given back, for `search --lost`."""

from collections.abc import Callable, Iterable, Iterator

from nightkeep.delta.statements import bare_words, statements
from nightkeep.errors import LimitError
from nightkeep.git.history import commit_ids, time_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, working_change
from nightkeep.loss.file_delta import FileDelta
from nightkeep.loss.history import history
from nightkeep.markdown.splice import line_numbers
from nightkeep.search.censor import Redactions
from nightkeep.search.index import Extract, Source, history_version
from nightkeep.search.passages import passages_of, statement_keys
from nightkeep.search.ranking import Match
from nightkeep.search.terms import tag_of
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout


class Removals:
    """What each change took out: first that of the working files, then each commit from the latest."""

    def __init__(self, repo: Repo, config: Config) -> None:
        repo.require_history()
        self._repo, self._redactions = repo, Redactions(repo)
        self._layout = Layout(GitSnapshot.head(repo), config)
        self._uncommitted: dict[str, Change] = {}
        keys = []
        if repo.head:
            working = working_change(repo)
            self._uncommitted = {tag_of(ascii((working.new.commit_id, working.new.edits))): working}
            keys = [*self._uncommitted, *commit_ids(repo, "--date-order", "HEAD")]
        self.source = Source("lost", history_version(self._layout, self._redactions), keys, self._load)

    def _load(self, keys: list[str]) -> Iterator[Extract]:
        commits = history(self._repo, (key for key in keys if key not in self._uncommitted), self._layout)
        return (self._extract(self._uncommitted.get(key) or next(commits)) for key in keys)

    def still_lost(self, removed: Iterable[Match], keys_in: Callable[[str], set[str]]) -> list[Match]:
        """Return those that were not just moved or put back, each with its last removal."""
        order = {key: rank for rank, key in enumerate(self.source.keys)}
        latest: dict[tuple[str, ...], Match] = {}
        for match in sorted(removed, key=lambda match: order.get(match.passage.commit or "", 0)):
            latest.setdefault((match.passage.workspace, *statement_keys(match.passage.text)), match)
        return [match for (root, *keys), match in latest.items() if not keys_in(root).issuperset(keys)]

    def _extract(self, change: Change) -> Extract:
        """Its summary has the workspaces whose files were altered."""
        extract = Extract([], [], [])
        removal: dict[str, object] = {"day": None}
        if not change.is_uncommitted:
            removal = {"commit": change.new.commit_id, "day": time_of(change.new).date()}
        for step in change.steps:
            removal["held_by"] = step.old.commit_id
            for file in (file for file in change.altered_files(step) if file.is_searched):
                extract.summary.append(file.workspace.root)
                delta = FileDelta(change, step, file)
                try:
                    if lines := _lost_lines(delta):
                        extract.items.extend(passages_of(delta.old, file, self._redactions, lines, **removal))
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
