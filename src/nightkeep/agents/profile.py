"""What nightkeep must know about one kind of agent."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import Literal, NamedTuple

from nightkeep.git.repository import Repo
from nightkeep.markdown.document import Document

Trust = Literal[
    "unrecorded",  # an outside edit does no harm
    "current",  # an outside edit would make it stale
    "stale",  # already edited from outside: the agent's next write makes it untrusted
    "untrusted",
]


class Recall(NamedTuple):
    """A passage that searches have returned."""

    path: str  # relative to the repository's root
    line: int  # when it was found; the file may have changed since
    end: int
    snippet: str
    count: int  # type: ignore[assignment]  # hides tuple.count
    queries: frozenset[str]  # a hash of each distinct query
    last_day: date | None


class Profile:
    """An agent that keeps plain files, and no record of its own about them. Others override what differs."""

    name: str  # in the config and on the command line
    title: str  # in messages
    delimiter: str | None = None  # the line between two entries, if they are not Markdown's own

    def trust_of(self, repo: Repo, root: str, path: str) -> Trust:
        """Return whether the agent would go on loading a file of the workspace at `root`."""
        return "unrecorded"

    def untrusted_paths(self, repo: Repo, root: str, paths: Iterable[str]) -> set[str]:
        return set()

    def recalls(self, repo: Repo, root: str) -> list[Recall]:
        """Return what the agent's own searches have found."""
        return []

    def residue_lines(self, document: Document) -> frozenset[int]:
        """Return the lines that are the workings of the agent's own dreaming."""
        return frozenset()

    def is_transcript(self, document: Document) -> bool:
        """Return whether the agent saved this note from a chat, so that nobody chose its length or words."""
        return False

    def without_provenance(self, text: str) -> str:
        """Return an entry without the scores and source that the agent adds when it promotes one."""
        return text

    def pruned_lines(
        self, old: Document, new: Document, lost: set[int], diaries: tuple[Document, Document], load_cap: int
    ) -> set[int]:
        """Return those of the lost lines of MEMORY.md that the agent's own housekeeping accounts for."""
        return set()
