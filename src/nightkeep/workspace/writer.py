# ruff: noqa: RUF100  MOVED
"""The one way that nightkeep changes a working file."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nightkeep.agents import all_profiles, is_agents_version, trust_of
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import copies_of as copies_of  # noqa: F401, I001  MOVED
from nightkeep.git.local import exclusive as exclusive  # noqa: F401, I001  MOVED
from nightkeep.git.local import keep_copy as keep_copy  # noqa: F401, I001  MOVED
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import hand_over
from nightkeep.workspace.live_file import swap_bytes, without_blanks

__all__ = ["copies_of", "exclusive", "keep_copy"]  # MOVED

_ATTEMPTS = 20
_STRICT_ATTEMPTS = 2  # after these, lines appended meanwhile are carried over without a new edit


def write_file(
    repo: Repo, workspace_root: str, path: str, edit: Callable[[bytes], bytes], *, force: bool = False
) -> bool:
    """Replace a file's bytes with `edit` of them, and say whether that changed anything.

    `edit` gets b"" for a missing file, and is called again if another process wrote meanwhile.
    `force` writes even where the agent's trust record would have the change handed to the agent.
    """
    location = _locate(repo, path)
    with exclusive(repo), _agents_lock(location):
        for attempt in range(_ATTEMPTS):
            old = WorkingSnapshot(repo).read(path) or b""
            new = edit(without_blanks(old))
            if new == old:
                return False
            is_barred = not force and needs_hand_over(repo, workspace_root, path)
            if is_barred and not is_agents_version(repo, workspace_root, path, new):
                raise hand_over(repo, workspace_root, Edit(path, old, new))
            copy = keep_copy(repo, path, old)
            location.parent.mkdir(parents=True, exist_ok=True)
            if swap_bytes(location, old, new, carry_appends=attempt >= _STRICT_ATTEMPTS):
                return True
            copy.unlink()
    raise NightkeepError(
        f"{path} was not written: another process is writing it without pause",
        "Run this again when the agent is idle.",
    )


def needs_hand_over(repo: Repo, workspace_root: str, path: str) -> bool:
    """Return whether an edit from outside would cost the file the agent's trust. It is lost only once."""
    return trust_of(repo, workspace_root, path) in ("current", "stale")


def _locate(repo: Repo, path: str) -> Path:
    root = repo.root.resolve()
    location = Path(os.path.realpath(root / path))
    if not location.is_relative_to(root) or ".git" in location.relative_to(root).parts:
        raise Refusal(
            f"{path} is a link that leaves the repository's working files, and was not written",
            "Put the file itself in the repository.",
        )
    if location.exists() and not location.is_file():
        raise NightkeepError(f"{path} is not a regular file", "Move it out of the way.")
    return location


@contextmanager
def _agents_lock(location: Path) -> Iterator[None]:
    """Hold the lock that the agent takes to change this file, if any agent has one."""
    with ExitStack() as stack:
        for lock in filter(None, (profile.lock_file(location) for profile in all_profiles())):
            lock.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(lock.open("a")), fcntl.LOCK_EX)
        yield
