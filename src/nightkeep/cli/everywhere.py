"""What the commands do with --all: the same job for each of this user's agents and projects."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

import pygit2

from nightkeep.cli.common import say_json, say_lines
from nightkeep.errors import NightkeepError, remedy_of
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code, cron
from nightkeep.hooks.install.roster import Place, Roster, editing_roster, tell_of_lost_places
from nightkeep.repair.backup import Backup
from nightkeep.secrets import mask_secrets
from nightkeep.status.watch import back_up_and_tell
from nightkeep.workspace.discovery import NoWorkspace

_Result = TypeVar("_Result")

_NIGHT_BEGINS = timedelta(hours=3)


class Outcome(NamedTuple, Generic[_Result]):
    place: Place
    result: _Result | None
    failure: str | None = None  # why there is no result

    @property
    def as_json(self) -> dict[str, object]:
        place = {"repository": str(self.place.folder), "agent": self.place.agent}
        return place | {"result": self.result, "error": self.failure}


def for_each(job: Callable[[Repo], _Result]) -> list[Outcome[_Result]]:
    """Return the job's outcome in each place. A failure in one stops no other."""
    if not (places := Roster.read().places()):
        raise NightkeepError("found no agent's memory for this user", "`nightkeep init --all` looks for it.")
    outcomes = []
    for place in places:
        try:
            outcomes.append(Outcome(place, job(place.open())))
        except (NightkeepError, OSError, pygit2.GitError) as error:
            if isinstance(error, NoWorkspace) and place.agent == claude_code.AGENT:
                continue  # its hooks set a project up before the first write
            outcomes.append(Outcome(place, None, mask_secrets(f"{error}. {remedy_of(error)}".strip())))
    return outcomes


def under_its_name(place: Place, lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines below the place's name, if there are any."""
    if lines := list(lines):
        yield f"{place.shown} ({place.title}):"
        yield from (f"  {line}" for line in lines)


def back_up_all(lines_of: Callable[[Backup], Iterable[str]], quiet: bool, dream: bool, as_json: bool) -> int:
    """Return the worst exit code. With `quiet`, the nightly run alone names a place that keeps failing."""
    is_nightly = dream and _is_first_run_tonight()
    outcomes = for_each(_back_up)
    with suppress(OSError):  # as on a full disk, which the backups report
        tell_of_lost_places()
    if is_nightly:  # after all the backups, since a reader may take long
        dreams = {each.place: each.failure for each in for_each(_dream)}
        outcomes = [each._replace(failure=each.failure or dreams.get(each.place)) for each in outcomes]
    if as_json:
        say_json({"repositories": [each.as_json for each in outcomes]})
    for place, result, failure in () if as_json else outcomes:
        told = [failure] if failure and (is_nightly or not (quiet and dream)) else []
        say_lines(under_its_name(place, [*(lines_of(result) if result else ()), *told]))
    return max(
        (result.exit_code if result and not failure else 2 for _, result, failure in outcomes), default=0
    )


def _back_up(repo: Repo) -> Backup:
    backup = back_up_and_tell(repo)
    claude_code.keep_history(repo)
    return backup


def _dream(repo: Repo) -> None:
    # Slow to import, and needed by one run in twenty-four.
    from nightkeep.dream.night import DreamOptions
    from nightkeep.dream.run import run_dream

    if cron.is_installed(repo):  # it has a nightly line of its own
        return
    dreamt = run_dream(repo, DreamOptions())
    for calls in dreamt.calls:
        for cause in calls.failures:
            raise NightkeepError(f"the reader failed: {cause}", "The next night asks again.")
    for refusal in dreamt.refused.values():
        raise refusal


def _is_first_run_tonight() -> bool:
    """Return True once a day, from 3:00 on, so that a machine which slept through the night catches up."""
    with editing_roster() as roster:
        last, roster.last_night = roster.last_night, str((datetime.now() - _NIGHT_BEGINS).date())
    return last != roster.last_night
