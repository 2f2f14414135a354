"""Finding what to correct, merge or retire in memory, with no model."""

from datetime import date

from nightkeep.review.proposal import Proposal
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace


def tidied_files(layout: Layout, workspace: Workspace) -> list[MemoryFile]:
    """Return the files that the agent loads or links to, MEMORY.md first."""
    files = [file for file in layout.files(workspace) if file.role in ("memory", "loaded", "linked")]
    return sorted(files, key=lambda file: file.role != "memory")


def plain_faults(layout: Layout, workspace: Workspace, today: date) -> list[Proposal]:
    """Return a proposal for each fault that the text itself shows, the surest first."""
    return []


def least_worth(layout: Layout, workspace: Workspace, today: date) -> list[Proposal]:
    """Return a `retire` for each part of MEMORY.md that could go to make room, the least worth first."""
    return []
