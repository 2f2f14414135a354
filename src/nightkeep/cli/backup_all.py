"""`backup --all`, which one line in the crontab runs for every agent and project."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from nightkeep.cli.common import say_json, say_lines
from nightkeep.cli.everywhere import for_each, under_its_name
from nightkeep.dream.night import DreamOptions
from nightkeep.dream.run import run_dream
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code, cron
from nightkeep.hooks.install.roster import Roster
from nightkeep.repair.backup import Backup
from nightkeep.status.watch import back_up_and_tell

_NIGHT_BEGINS = timedelta(hours=3)


def back_up_all(lines_of: Callable[[Backup], Iterable[str]], quiet: bool, dream: bool, as_json: bool) -> int:
    """Return the worst exit code. With `quiet`, the nightly run alone names a place that keeps failing."""
    is_nightly = dream and _is_first_run_tonight()
    outcomes = for_each(_back_up)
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
    roster, night = Roster.read(), str((datetime.now() - _NIGHT_BEGINS).date())
    if roster.last_night == night:
        return False
    roster.last_night = night
    roster.write()
    return True
