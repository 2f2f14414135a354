"""Setting nightkeep up in a project's auto memory, when Claude Code's hooks first meet it."""

import fcntl
import os
from pathlib import Path

import pygit2

from nightkeep.auto_memory import checkout_of, choice_for, guard_of, usual_memory_around
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code, files, history_copy
from nightkeep.hooks.install.roster import Roster, is_ignored_by
from nightkeep.hooks.install.steps import InitOptions, set_up


def adopt(memory: Path) -> Path | None:
    """Return the checkout that guards this auto memory, making one unless the folder is not ours to take."""
    memory.mkdir(parents=True, exist_ok=True)
    lock = os.open(memory, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # several agents may work in one project
        if may_make_repository(memory):
            _set_up(memory)
        return guard_of(memory)
    finally:
        os.close(lock)


def may_make_repository(memory: Path) -> bool:
    """Return whether it holds only memory, and is in no repository. Any other is the user's to set up."""
    if not _is_only_memory(memory):
        return False
    checkout = checkout_of(memory)
    if checkout is None:
        return True
    if checkout == memory or choice_for(checkout) or guard_of(memory):
        return False
    return is_ignored_by(checkout, memory)


def _is_only_memory(memory: Path) -> bool:
    """`autoMemoryDirectory` may name any folder, such as one of the user's documents."""
    is_known = (
        usual_memory_around(memory) or (memory / "MEMORY.md").exists() or history_copy.newest_commit(memory)
    )
    return memory != Path.home().resolve() and bool(is_known or not any(memory.glob("*")))


def make_repository(folder: Path) -> Repo:
    """Make a repository, with the history that the folder had before it was deleted, if any."""
    pygit2.init_repository(folder)
    repo = Repo(folder)
    if "core.hooksPath" in repo.objects.config:  # that folder is shared by all the user's repositories
        repo.git("config", "core.hooksPath", ".git/hooks")
    history_copy.bring_back(repo)
    return repo


def _set_up(memory: Path) -> None:
    repo = make_repository(memory)
    claude_code.serve(memory)  # first, so that if a step fails, writes are still checked
    list(files.write_config(repo, {"agent": claude_code.AGENT}))
    Roster.read().share_with(repo)
    set_up(repo, InitOptions(back_up=repo.head is None and (memory / "MEMORY.md").exists()))
    history_copy.update(repo)
