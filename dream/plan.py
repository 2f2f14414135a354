"""Planning one workspace's night: Light, REM, then Deep. Nothing is written."""

from __future__ import annotations

import gc
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import NamedTuple

from nightkeep.agents.openclaw.recalls import recalls
from nightkeep.agents.openclaw.trust import untrusted_paths
from nightkeep.agents.profile import Recall
from nightkeep.dream.cues import load_cues
from nightkeep.dream.deep import Bounds, Verdict, deep_sleep
from nightkeep.dream.durability import RECURRING
from nightkeep.dream.kept import Kept, kept_in
from nightkeep.dream.light import Note, Sighting, count_noise, light_sleep
from nightkeep.dream.night import NearMiss, Night
from nightkeep.dream.rem import rem_sleep
from nightkeep.dream.screening import without_secrets
from nightkeep.dream.themes import find_themes
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.review.evidence import source_stands
from nightkeep.review.proposal import Proposal, Source
from nightkeep.search.record import searches
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.settings import Config

NEAR_MISSES = 5
_SETTLED = ("memory", "pending", "declined")  # not misses: somebody has seen these


class Sleep(NamedTuple):
    """All that a night finds, for `plan_night` to choose from and `explain` to show."""

    notes_read: int
    sightings: list[Sighting]
    themes: tuple[str, ...]
    verdicts: Iterator[Verdict]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A night makes many objects and hardly a cycle, and searching them for one takes a fifth of its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def plan_night(
    repo: Repo,
    snapshot: Snapshot,
    workspace: Workspace,
    config: Config,
    *,
    as_of: date,
    backfill: bool,
    limit: int,
    embeddings: bool,
    pending: Sequence[Proposal] = (),
    declined: Sequence[str] = (),
) -> Night:
    notes_read, sightings, themes, verdicts = sleep(
        repo, snapshot, workspace, config, as_of, backfill, limit, embeddings, pending, declined
    )
    proposals: list[Proposal] = []
    misses: list[NearMiss] = []
    settled: Counter[str] = Counter()
    for verdict in verdicts:
        proposal, gate = verdict.proposal, verdict.stopped_by
        if gate is None:
            proposals.append(proposal)
        elif seen := [gate.name for gate in verdict.gates if gate.name in _SETTLED and not gate.is_open]:
            settled[seen[0]] += 1
        elif len(misses) < NEAR_MISSES and gate.name != "secret":
            misses.append(NearMiss(proposal.text, proposal.sources[0], gate.detail))
        if len(misses) == NEAR_MISSES and (len(proposals) >= limit or proposal.score < RECURRING):
            break
    night = Night(
        workspace.root, as_of, notes_read, tuple(proposals), themes, tuple(misses), count_noise(sightings)
    )
    if proposals:
        return night
    days = None if backfill else workspace.settings.dream.days
    return night._replace(why_nothing=_why_nothing(notes_read, sightings, settled, limit, days))


@_collector_paused()
def sleep(
    repo: Repo,
    snapshot: Snapshot,
    workspace: Workspace,
    config: Config,
    as_of: date,
    backfill: bool,
    limit: int,
    embeddings: bool,
    pending: Sequence[Proposal],
    declined: Sequence[str],
    is_wanted: Callable[[Sighting], bool] = lambda sighting: False,
) -> Sleep:
    settings = workspace.settings
    cues = load_cues(snapshot, settings.dream.cues)
    embedder = None
    if embeddings:
        from nightkeep.search.embeddings import load_embedder

        embedder = load_embedder(repo, settings.embeddings, mask=partial(without_secrets, cues=cues))
        embedder.embed([])  # a model that does not work is an error on a quiet night too

    days = {
        file.path: day
        for file in Layout(snapshot, config).files(workspace)
        if file.role in ("note", "overflow") and (day := file.day) and day <= as_of
        if (backfill or (as_of - day).days <= settings.dream.days) and not snapshot.is_link(file.path)
    }
    untrusted = untrusted_paths(repo, workspace.root, days)
    documents = filter(None, map(snapshot.document, days))
    sightings = light_sleep((Note(doc, days[doc.path], doc.path not in untrusted) for doc in documents), cues)
    themes = find_themes(sightings, cues)

    memory = snapshot.document(workspace.memory_path(snapshot))
    kept = kept_in(memory, settings) if memory else []
    waiting = [proposal.text for proposal in pending if proposal.workspace == workspace.root]
    kept += [Kept(text, is_pending=True) for text in waiting]
    candidates = rem_sleep(sightings, kept, cues, embedder, is_wanted)

    used = _real_use(repo, workspace, as_of)
    is_past = isinstance(snapshot, GitSnapshot) and snapshot.commit != repo.head
    stands = partial(source_stands, snapshot=snapshot if is_past else WorkingSnapshot(repo))
    bounds = Bounds(
        workspace.root,
        as_of,
        limit,
        themes,
        used,
        declined,
        len(waiting),
        stands,
        partial(_predates, snapshot, workspace),
    )
    return Sleep(len(days), sightings, themes, deep_sleep(candidates, bounds))


def _real_use(repo: Repo, workspace: Workspace, as_of: date) -> dict[str, list[Recall]]:
    by_path = defaultdict(list)
    for recall in (*recalls(repo, workspace.root), *searches(repo, workspace.root)):
        if recall.last_day is None or recall.last_day <= as_of:
            by_path[recall.path].append(recall)
    return by_path


def _predates(snapshot: Snapshot, workspace: Workspace, source: Source, entry: str) -> bool:
    """Whether MEMORY.md got the entry after the note was last changed. Then the note is the stale one."""
    if not isinstance(snapshot, GitSnapshot) or snapshot.commit is None:
        return False
    written = snapshot.repo.git_text("rev-list", "-1", str(snapshot.commit.id), "--", source.path)
    then = GitSnapshot.at(snapshot.repo, written)
    memory = then.document(workspace.memory_path(then))
    return memory is None or all(kept.text != entry for kept in kept_in(memory, workspace.settings))


def _why_nothing(
    notes_read: int, sightings: Sequence[Sighting], settled: Counter[str], limit: int, days: int | None
) -> str:
    if limit < 1:
        return "there is no room for another proposal"
    if not notes_read:
        since = f" from the last {plural(days, 'day')} (--backfill reads older ones)" if days else ""
        return f"there is no committed daily note{since}"
    noise = sum(bool(sighting.noise) for sighting in sightings)
    counts = {
        "noise": noise,
        "already in MEMORY.md": settled["memory"],
        "awaiting review": settled["pending"],
        "rejected before": settled["declined"],
    }
    known = [f"{count:,} {what}" for what, count in counts.items() if count]
    return f"of {plural(len(sightings), 'statement')}, none is both lasting and new" + (
        f" ({', '.join(known)})" if known else ""
    )
