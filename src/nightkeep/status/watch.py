"""Backing up, and then telling the owner what needs them, if this clone names a place to reach them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.local import setting
from nightkeep.git.repository import Repo
from nightkeep.repair.backup import Backup, back_up
from nightkeep.repair.concerns import Concern, last_failure, remember_failure
from nightkeep.workspace.discovery import NoWorkspace


def back_up_and_tell(repo: Repo, *, push: bool, join: bool) -> Backup:
    """Return the backup. A message that cannot be delivered is a notice in it, and never an error."""
    try:
        backup = back_up(repo, push=push, join=join)
    except NoWorkspace:  # a new agent, with no memory yet
        raise
    except (NightkeepError, OSError, pygit2.GitError) as error:
        remedy = error.remedy if isinstance(error, NightkeepError) else ""
        failure = Concern(".", f"the backup could not run: {error}", remedy, "unsaved").masked()
        remember_failure(repo, "commit", [failure])
        _tell(repo, [failure], may_digest=False)
        raise
    # A push that failed stays open through the backups that do not push.
    concerns = [*backup.concerns, *([] if push else last_failure(repo, "push"))]
    return backup._replace(notices=[*backup.notices, *_tell(repo, concerns, may_digest=True)])


def _tell(repo: Repo, concerns: Sequence[Concern], *, may_digest: bool) -> list[str]:
    """Return a line for each channel that could not be reached."""
    if not setting(repo, "notify"):
        return []
    from nightkeep.notify.channels import Message
    from nightkeep.notify.outbox import tell_owner

    @cache
    def digest(since: float) -> Message | None:
        from nightkeep.status.digest import weekly_digest  # it loads most of nightkeep

        return weekly_digest(repo, since)

    with suppress(OSError):  # the lock cannot be made, which the backup has reported as well
        failing = tell_owner(repo, concerns, digest if may_digest else None)
        return [
            f"A message to {each.name} was not delivered; the next backup tries again." for each in failing
        ]
    return []
