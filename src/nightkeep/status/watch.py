"""Backing up, and then telling the owner what needs them, if this clone names a place to reach them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.local import setting
from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.repair.backup import Backup, back_up
from nightkeep.repair.concerns import Concern, last_failure, remember_failure
from nightkeep.text.strings import encode
from nightkeep.workspace.discovery import NoWorkspace
from nightkeep.workspace.ledger import content_hash

_REVOKE = "Revoke it, and take it out of the file. `nightkeep lint --rule secret` shows every place."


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
        failing = tell_owner(repo, _with_credentials(repo, concerns), digest if may_digest else None)
        return [
            f"A message to {each.name} was not delivered; the next backup tries again." for each in failing
        ]
    return []


def _with_credentials(repo: Repo, concerns: Sequence[Concern]) -> dict[str, Concern]:
    """Return the concerns by key, with one for each credential in memory in place of those for its files.

    A token that spreads from note to note is then one incident, and a committed one is told too.
    """
    from nightkeep.lint.files import lint_files

    findings = []
    with suppress(NightkeepError):  # a file that cannot be read is a concern already
        findings = lint_files(WorkingSnapshot(repo), (), ("secret",)).findings
    credentials: dict[str, Concern] = {}
    paths: set[str] = set()
    for finding in (finding for finding in findings if finding.severity == "error"):
        paths |= {finding.path, *dict(finding.also)}
        concern = Concern(finding.path, f"line {finding.line} {finding.message}", _REVOKE, "secret")
        credentials |= {f"secret {content_hash(encode(str(value)))}": concern for value in finding.keys}
    unpushed = last_failure(repo, "push")
    others = (
        each
        for each in concerns
        if each.kind != "secret" or each.path not in paths or each._replace(is_new=True) in unpushed
    )
    return {concern.key: concern for concern in others} | credentials
