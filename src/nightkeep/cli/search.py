from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from functools import cache, partial
from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import at_option, format_option, open_repo, say, say_json, workspace_option
from nightkeep.cli.search_report import result_json, results_text
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.installation import code_stamp
from nightkeep.search.censor import Redactions, for_search, masked
from nightkeep.search.query import Search, still_lost
from nightkeep.search.ranking import Result, best_of
from nightkeep.search.record import record_search
from nightkeep.search.sources import file_sources
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.scope import chosen_roots, layout_at
from nightkeep.workspace.settings import EmbeddingSettings, now

if TYPE_CHECKING:
    from collections.abc import Callable

    from nightkeep.search.embeddings import Embedder

    EmbedderOf = Callable[[str], Embedder | None]


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@at_option
@click.option("--lost", is_flag=True, help="Search the entries that history held and memory no longer does.")
@workspace_option
@click.option(
    "-n", "--limit", type=click.IntRange(1, 1000), default=6, metavar="N", help="Results to show (6)."
)
@click.option(
    "--embeddings/--no-embeddings", default=None, help="Match by meaning too, whatever the config says."
)
@click.option("--no-record", is_flag=True, help="Do not count this search as use when dreaming.")
@format_option()
def search(
    words: tuple[str, ...],
    revision: str | None,
    lost: bool,
    folders: tuple[str, ...],
    limit: int,
    embeddings: bool | None,
    no_record: bool,
    output_format: str,
) -> int:
    """Find entries in memory, uncommitted notes included.

    Any text is a query, and none is an operator. Put `--` before one that starts with a dash.

    \b
    Examples:
      nightkeep search "when do backups run"
      nightkeep search --at HEAD~20 ERR_CONN_RESET
      nightkeep search --lost "router password policy"
    """
    if lost and revision is not None:
        raise click.UsageError("--lost searches all of history, so it cannot go with --at.")
    repo, query = open_repo(), " ".join(words)
    layout = layout_at(repo, revision)
    redactions = Redactions(repo) if lost or revision is not None else None
    past = str(sorted(redactions.hashes)) if redactions else ""
    asking = Search(repo, query, lambda view: code_stamp() + ("" if view == "now" else past))
    # Today's settings say where text may be sent; an old commit's do not.
    config = layout.config if revision is None or repo.objects.is_bare else layout_at(repo, None).config
    embedder_of = _embedders(repo, lambda root: config.settings_for(root).embeddings, embeddings)

    if lost:
        matches, is_shared = _lost(asking, layout, folders, embedder_of, redactions)
    else:
        matches, is_shared = _held(asking, layout, folders, embedder_of, redactions)
    today = now(config.defaults).date()
    if isinstance(layout.snapshot, GitSnapshot) and layout.snapshot.commit:
        today = date.fromtimestamp(layout.snapshot.commit.commit_time)
    results = best_of(matches, today, limit)
    if redactions is None and not no_record:
        record_search(repo, query, results, today)

    if output_format == "json":
        skipped = [masked(cause) for cause in asking.skipped]
        say_json({"results": [result_json(result, query) for result in results], "skipped": skipped})
    else:
        say(results_text(results, query, names_workspaces=is_shared, lost=lost))
    if asking.skipped:
        raise NightkeepError(f"not searched: {'; '.join(asking.skipped)}", "The results leave that out.")
    return 0


def _held(
    asking: Search, layout: Layout, folders: Sequence[str], embedder_of: EmbedderOf, past: Redactions | None
) -> tuple[list[Result], bool]:
    """The matches, and whether the repository has several workspaces."""
    workspaces = {workspace.root: workspace for workspace in layout.workspaces()}
    matches = []
    for root in chosen_roots(layout.snapshot.repo, workspaces, folders):
        sources = file_sources(layout, workspaces[root], partial(for_search, redactions=past))
        matches += asking.matches("then" if past else "now", root, sources, embedder_of(root))
    return matches, len(workspaces) > 1


def _lost(
    asking: Search, layout: Layout, folders: Sequence[str], embedder_of: EmbedderOf, past: Redactions | None
) -> tuple[list[Result], bool]:
    from nightkeep.search.history import removal_sources

    repo = layout.snapshot.repo
    workspaces = {workspace.root: workspace for workspace in layout.workspaces()}
    removals = removal_sources(repo, layout.config, partial(for_search, redactions=past))

    @cache
    def present_in(root: str) -> set[str]:
        if root not in workspaces:  # it may have moved, to any of the others
            return set().union(*map(present_in, workspaces))
        return asking.statements(root, file_sources(layout, workspaces[root], for_search))

    roots = {*workspaces, *removals}
    matches = []
    for root in chosen_roots(repo, roots, folders):
        sources = removals.get(root, {})
        if removed := asking.matches("lost", root, sources, embedder_of(root)):
            matches += still_lost(removed, sources, present_in(root))
    return matches, len(roots) > 1


def _embedders(repo: Repo, settings_of: Callable[[str], EmbeddingSettings], flag: bool | None) -> EmbedderOf:
    @cache
    def load(settings: EmbeddingSettings) -> Embedder | None:
        if not (settings.enabled if flag is None else flag):
            return None
        from nightkeep.search.embeddings import load_embedder

        return load_embedder(repo, settings, mask=masked)

    return lambda root: load(settings_of(root))
