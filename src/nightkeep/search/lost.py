"""What history has taken out of memory files and not given back, for `search --lost`."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from nightkeep.delta.statements import bare_words, statements
from nightkeep.git.history import commit_ids, time_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import working_change
from nightkeep.loss.file_delta import FileDelta
from nightkeep.loss.history import history
from nightkeep.markdown.splice import line_numbers
from nightkeep.search.censor import Redactions, censored
from nightkeep.search.passages import Extract, Passage, extract_key, passages_of
from nightkeep.search.ranking import Match
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout


def removal_extracts(repo: Repo, config: Config, redactions: Redactions) -> dict[str, dict[str, Extract]]:
    """Return them by workspace, deleted ones included, and by key, the latest removal first.

    No file is compared here. The index loads an extract only if it does not have its key yet.
    """
    repo.require_history()
    extracts: dict[str, dict[str, Extract]] = defaultdict(dict)
    if repo.head is None:
        return extracts
    commits = commit_ids(repo, "--date-order", "HEAD")
    for change in (working_change(repo), *history(repo, commits, Layout(GitSnapshot.head(repo), config))):
        for step in change.steps:
            for file in (file for file in change.altered_files(step) if file.is_searched):
                load = partial(_lost_passages, FileDelta(change, step, file), redactions)
                extract = Extract(file, load, held_by=step.old.commit_id)
                if not change.is_uncommitted:
                    extract = extract._replace(
                        commit=change.new.commit_id, removed_on=time_of(change.new).date()
                    )
                versions = f"{extract.held_by} {extract.commit} {change.new.file(file.path)}"
                extracts[file.workspace.root][extract_key(file, versions.encode())] = extract
    return extracts


def still_lost(removed: list[Match], extracts: Mapping[str, Extract], present: set[str]) -> list[Match]:
    """Return them without what was only moved or has come back, and with one removal for each passage."""
    order = {id(extract): rank for rank, extract in enumerate(extracts.values())}
    lost: dict[tuple[str, ...], Match] = {}
    for match in sorted(removed, key=lambda match: order[id(match.extract)]):
        if not present.issuperset(keys := match.passage.keys):
            lost.setdefault(keys, match)
    return list(lost.values())


def _lost_passages(unread: FileDelta, redactions: Redactions) -> list[Passage]:
    """Return the passages that one change took out of a file, or reworded."""
    # A delta keeps all that it has read, and thousands of them are alive at once.
    delta = FileDelta(unread.change, unread.step, unread.file)
    if set(delta.old.lines) <= set(delta.new.lines):  # most changes only add, and need no parsing
        return []
    keys = {item.key for item in delta.departed}
    blocks = (item.block for item in statements(delta.old, delta.diff.mutable_sections) if item.key in keys)
    # Of a long paragraph or a code block, some lines may still be there.
    kept = set(map(bare_words, delta.new.lines))
    lines = {n for n in line_numbers(blocks) if bare_words(delta.old.source(n, n)) not in kept}
    old = censored(delta.old, delta.file.workspace.settings.profile, redactions) if lines else None
    return passages_of(old, only_lines=lines) if old else []
