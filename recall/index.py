"""The search index."""

from __future__ import annotations

import shutil

from nightkeep.recall.store import store_folder
from nightkeep.workspace.repository import Repo


def forget_all(repo: Repo) -> None:
    """Delete every index, cached vector and recorded search."""
    if store_folder(repo).exists():
        shutil.rmtree(store_folder(repo))
