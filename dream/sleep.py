"""One workspace's night: Light, REM, then Deep. Nothing is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.agents.profile import Recall
from nightkeep.dream.cues import load_cues
from nightkeep.dream.deep import Assessment, Bounds, deep_sleep
from nightkeep.dream.kept import Kept, kept_in, kept_of
from nightkeep.dream.later import LaterNotes
from nightkeep.dream.light import Reader, Sighting, light_sleep
from nightkeep.dream.model import shipped_model
from nightkeep.dream.notes import days_of_notes, read_notes
from nightkeep.dream.rem import rem_sleep
from nightkeep.dream.themes import find_themes
from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.review.evidence import source_stands
from nightkeep.review.proposal import Proposal, Source
from nightkeep.search.record import searches
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.settings import now

if TYPE_CHECKING:
    from nightkeep.search.embeddings import Embedder


class DreamOptions(NamedTuple):
    dry_run: bool = False
    backfill: bool = False  # read every note, however old
    as_of: date | None = None
    limit: int | None = None  # proposals a night, for each workspace
    embeddings: bool = False
    apply: bool = False  # then accept everything pending


class Reviewed(NamedTuple):
    """What has reached the operator already, and so is not proposed again."""

    pending: Sequence[Proposal] = ()
    declined: Sequence[str] = ()  # fingerprints


class Sleep:
    """Each phase runs when it is first asked for."""

    def __init__(
        self,
        layout: Layout,
        workspace: Workspace,
        options: DreamOptions,
        is_wanted: Callable[[str], bool] = lambda text: False,
    ) -> None:
        settings = workspace.settings
        self.workspace, self.options, self._snapshot = workspace, options, layout.snapshot
        self._layout = layout
        self.day = options.as_of or now(settings).date()
        self.reader = Reader(
            load_cues(layout.snapshot, settings.dream.cues), shipped_model(), settings.profile, is_wanted
        )
        reach = (self.day - date.min).days
        first = self.day - timedelta(reach if options.backfill else min(reach, settings.dream.days))
        self.notes = days_of_notes(layout, workspace, first, self.day)

    @cached_property
    def sightings(self) -> list[Sighting]:
        return light_sleep(read_notes(self._snapshot, self.workspace, self.notes), self.reader)

    @cached_property
    def later_notes(self) -> LaterNotes:
        return LaterNotes(self.sightings, self.reader.cues)

    @cached_property
    def themes(self) -> tuple[str, ...]:
        return find_themes(self.sightings, self.reader.cues)

    @property
    def note_count(self) -> int:
        """An overflow file is a part of its note."""
        return len([file for file in map(self._layout.locate, self.notes) if file and file.role == "note"])

    def day_of(self, path: str) -> date | None:
        """Return the day of a note, also of one that is too old to be read."""
        file = self._layout.locate(path)
        return file.day if file else None

    def assessments(self, limit: int, reviewed: Reviewed) -> Iterator[Assessment]:
        """Yield each candidate with its score and its gates, the best first."""
        repo, snapshot = self._snapshot.repo, self._snapshot
        kept = kept_of(snapshot, self.workspace, reviewed.pending)
        candidates = rem_sleep(self.sightings, kept, self.reader, self._embedder())
        is_past = isinstance(snapshot, GitSnapshot) and snapshot.commit != repo.head
        bounds = Bounds(
            workspace=self.workspace.root,
            today=self.day,
            limit=limit,
            themes=self.themes,
            recalls=self._recalls(),
            declined=reviewed.declined,
            later_notes=self.later_notes,
            stands=partial(source_stands, snapshot=snapshot if is_past else WorkingSnapshot(repo)),
            predates=self._predates,
        )
        return deep_sleep(candidates, bounds, self.reader)

    def _embedder(self) -> Embedder | None:
        settings = self.workspace.settings.embeddings
        if not (self.options.embeddings or settings.enabled):
            return None
        from nightkeep.search.embeddings import load_embedder

        embedder = load_embedder(self._snapshot.repo, settings)
        embedder.embed([])  # a model that does not work is an error on a quiet night too
        return embedder

    def _recalls(self) -> dict[str, list[Recall]]:
        """By the name of the note, which its overflow file shares."""
        repo, root = self._snapshot.repo, self.workspace.root
        by_name = defaultdict(list)
        for recall in (*self.reader.profile.recalls(repo, root), *searches(repo, root)):
            if recall.last_day is None or recall.last_day <= self.day:
                by_name[recall.path.rpartition("/")[2]].append(recall)
        return by_name

    def _predates(self, source: Source, entry: Kept) -> bool:
        """Whether MEMORY.md got the entry after the note was last changed. Then the note is the stale one."""
        snapshot = self._snapshot
        if not isinstance(snapshot, GitSnapshot) or snapshot.commit is None:
            return False
        then = next(versions_of(snapshot.repo, source.path, snapshot.commit.id))
        memory = then.document_or_empty(self.workspace.memory_path(then))
        return all(kept.text != entry.text for kept in kept_in(memory, self.workspace.settings))
