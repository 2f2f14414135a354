"""Finding what to correct, merge or retire in memory, with no model."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice

from nightkeep.dream.tidy.expired import expired
from nightkeep.dream.tidy.gone_files import gone_files
from nightkeep.dream.tidy.logs import logs
from nightkeep.dream.tidy.page import Page
from nightkeep.dream.tidy.relative_dates import relative_dates
from nightkeep.dream.tidy.repeats import copies, exact_copies, near_copies
from nightkeep.dream.tidy.residue import residue
from nightkeep.dream.tidy.room import by_worth
from nightkeep.dream.tidy.superseded import superseded
from nightkeep.errors import LimitError
from nightkeep.review.proposal import Proposal
from nightkeep.search.progress import with_progress
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace

Finder = Callable[[Page], Iterator[Proposal]]

MAX_ENTRIES = 20_000
_MOST_OF_A_KIND = 500  # from one file at a time

# The surest first. An entry goes to the first that finds it.
_RETIRING: tuple[Finder, ...] = (expired, superseded, copies, residue, gone_files, logs)
_REWORDING: tuple[Finder, ...] = (near_copies, relative_dates)


def tidied_files(layout: Layout, workspace: Workspace) -> list[MemoryFile]:
    """Return the files that the agent loads or links to, MEMORY.md first."""
    files = [file for file in layout.files(workspace) if file.role in ("memory", "loaded", "linked")]
    return sorted(files, key=lambda file: file.role != "memory")


def plain_faults(layout: Layout, workspace: Workspace, today: date) -> list[Proposal]:
    """Return a proposal for each fault that the text itself shows, the surest of each file first."""
    files = with_progress(tidied_files(layout, workspace), "Reading memory")
    return [one for file in files for one in _found(layout, file, today, _finders_for(file))]


def least_worth(layout: Layout, workspace: Workspace, today: date) -> list[Proposal]:
    """Return a `retire` for each part of MEMORY.md that could go to make room, the least worth first."""
    file = layout.locate(workspace.memory_path(layout.snapshot))
    return _found(layout, file, today, (by_worth,)) if file else []


def retirements(layout: Layout, file: MemoryFile, today: date) -> list[Proposal]:
    """Return all that could leave a MEMORY.md: its faults, and then the rest by worth. None overlap."""
    return _found(layout, file, today, (*_RETIRING, by_worth))


def _finders_for(file: MemoryFile) -> tuple[Finder, ...]:
    if file.role == "memory" or file.cap_name.lower() == "user.md":
        return (*_RETIRING, *_REWORDING)
    if file.role == "loaded":  # instructions, in which a date or a file's name is mostly an example
        return (exact_copies, residue)
    # A linked file may be meant as a history, and costs nothing until the agent opens it.
    return tuple(finder for finder in (*_RETIRING, *_REWORDING) if finder is not logs)


def _found(layout: Layout, file: MemoryFile, today: date, finders: tuple[Finder, ...]) -> list[Proposal]:
    with suppress(LimitError):  # `lint` names a file that cannot be read, and it must not stop the others
        page = Page(layout, file, today)
        if b"\0" not in page.document.data and len(page.document.entries) <= MAX_ENTRIES:
            return [one for finder in finders for one in islice(finder(page), _MOST_OF_A_KIND)]
    return []
