"""Backing up, and then telling the owner what needs them, if this clone names a place to reach them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import partial

import pygit2

from nightkeep.errors import NightkeepError, remedy_of
from nightkeep.git.local import is_on, setting
from nightkeep.git.remotes import last_pushed
from nightkeep.git.repository import Repo
from nightkeep.installation import start_in_background
from nightkeep.lint.files import credentials_on_disk
from nightkeep.notify import Digest, OpenConcerns, failing_channels, tell_owner
from nightkeep.repair.backup import Backup, back_up
from nightkeep.repair.concerns import Concern, first_today, last_failure, remember_failure
from nightkeep.text.strings import encode
from nightkeep.workspace.discovery import NoWorkspace
from nightkeep.workspace.ledger import content_hash

_REVOKE = "Revoke it, and take it out of the file. `nightkeep lint --rule secret` shows every place."


def back_up_after_turn(repo: Repo) -> Backup:
    """Return the backup that an agent waits for. With sync on, a process of its own then pushes."""
    backup = back_up_and_tell(repo, may_sync=False)
    if not is_on(repo, "sync") or not (head := repo.head):
        return backup
    failures = last_failure(repo, "push")  # nobody saw that process fail
    if not (pushed := last_pushed(repo)) or pushed.target != head.id:
        start_in_background("-C", str(repo.root), "backup", "--quiet")
    new = first_today(repo, "told-unsynced", [each.key for each in failures], date.today(), ())
    return backup._replace(
        concerns=[*backup.concerns, *(each._replace(is_new=each.key in new) for each in failures)]
    )


def back_up_and_tell(repo: Repo, *, push: bool = False, join: bool = False, may_sync: bool = True) -> Backup:
    """Return the backup. A message that cannot be delivered is a notice in it, and never an error."""
    only_memory = not push and may_sync and is_on(repo, "sync")
    push = push or only_memory
    try:
        backup = back_up(repo, push=push, join=join, only_memory=only_memory)
    except NoWorkspace:  # a new agent, with no memory yet
        raise
    except (NightkeepError, OSError, pygit2.GitError) as error:
        failure = Concern(".", f"the backup could not run: {error}", remedy_of(error), "unsaved").masked()
        remember_failure(repo, "commit", [failure])
        _tell(repo, [failure], None)
        raise
    # A push that failed stays open through the backups that do not push.
    unpushed = [] if push else last_failure(repo, "push")
    _tell(repo, [*backup.concerns, *unpushed], partial(_digest, repo))
    undelivered = (
        f"A message to {channel.name} was not delivered; the next backup tries again."
        for channel in failing_channels(repo)
    )
    return backup._replace(notices=[*backup.notices, *undelivered])


def _digest(repo: Repo, since: float) -> list[str]:
    from nightkeep.status.digest import weekly_digest  # it loads most of nightkeep, and is due once a week

    return weekly_digest(repo, since)


def _tell(repo: Repo, concerns: Sequence[Concern], digest: Digest | None) -> None:
    if setting(repo, "notify"):
        with suppress(OSError):  # the lock cannot be made, which the backup has reported as well
            tell_owner(repo, _without_repeats(repo, concerns), digest)


def _without_repeats(repo: Repo, concerns: Sequence[Concern]) -> OpenConcerns:
    """Return the concerns by key, so that one cause is told once.

    Each credential in memory gets a concern, in place of those for its files. A token that spreads from note
    to note is then one incident, and a committed one is told too. A wipe covers the trust that it costs.
    """
    credentials: dict[str, Concern] = {}
    covered = {("trust", concern.path) for concern in concerns if concern.kind == "wipe"}
    with suppress(NightkeepError):  # a file that cannot be read is a concern already
        for finding in credentials_on_disk(repo):
            if finding.severity == "error":
                covered |= {("secret", path) for path in (finding.path, *dict(finding.also))}
                concern = Concern(finding.path, f"line {finding.line} {finding.message}", _REVOKE, "secret")
                credentials |= {
                    f"secret {content_hash(encode(str(value)))}": concern for value in finding.keys
                }
    unpushed = last_failure(repo, "push")  # a secret that stops the push is told as well
    return {
        concern.key: concern
        for concern in concerns
        if (concern.kind, concern.path) not in covered or concern._replace(is_new=True) in unpushed
    } | credentials
