"""`init --all` and `uninstall --all`: the steps of one repository, for every place on the roster."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nightkeep.agents import all_profiles, profile_named, repository_folder
from nightkeep.auto_memory import checkout_of, claude_home, memory_of, real, served_mark, usual_memory_around
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.install import adoption, claude_code, cron, reader
from nightkeep.hooks.install.roster import Place, Roster, is_ignored_by, roster_file
from nightkeep.hooks.install.steps import InitOptions, Setup, require_usable, set_up, take_down, try_channel
from nightkeep.installation import data_folder
from nightkeep.notify import Channel
from nightkeep.workspace.config import CONFIG_PATH, usable_config
from nightkeep.workspace.coverage import Gap
from nightkeep.workspace.discovery import Layout


class Done(NamedTuple):
    """What was done in one place, or with none, for this user as a whole."""

    place: Place | None
    done: list[str]
    gaps: tuple[Gap, ...] = ()

    @property
    def is_routine(self) -> bool:
        """Whether it is one more project of Claude Code, with nothing to tell."""
        return bool(self.place and usual_memory_around(self.place.folder) and not self.gaps)


def plan(start: Path, options: InitOptions) -> list[Place]:
    """Return the places to set up, and change nothing.

    No home leads to a memory bank, so the repository around `start` counts too, if it has memory.
    """
    require_usable(options)
    places = [place for place in Roster.read().places(with_left_out=True) if place.folder.is_dir()]
    if (here := checkout_of(start)) and not any(place.folder.is_relative_to(here) for place in places):
        working = WorkingSnapshot(Repo(here))
        for workspace in Layout(working, usable_config(working)).workspaces()[:1]:
            places.append(Place(workspace.settings.profile.name, here))
    if not places and not claude_home().is_dir():
        raise NightkeepError(
            "found no memory of OpenClaw, Claude Code, Codex, Hermes or nanobot for this user",
            "If it is somewhere else, run `nightkeep init --git-init` in its folder.",
        )
    return places


def plan_lines(places: list[Place], options: InitOptions) -> Iterator[str]:
    """Yield what `set_up_all` will do, for the user to agree to."""
    yield "nightkeep will put its git hooks and its config in these folders, and commit their memory:"
    for place in places:
        state = (
            "set up already" if place.is_guarded else "" if checkout_of(place.folder) else "a new repository"
        )
        yield f"  {place.title:<13} {place.shown}{f'  ({state})' if state else ''}"
    if claude_home().is_dir():
        yield "It will add two hooks to Claude Code's settings, which also guard its future projects."
    if options.cron:
        yield "It will add one line to your crontab."
    if options.sync:
        yield "It will push the memory of each that has a remote, from now on."
    if options.reader:
        yield f"It will have {options.reader} read their memory for `dream`, and that of later projects."


def set_up_all(places: list[Place], options: InitOptions) -> Iterator[Done]:
    """Yield what is done in each place. One that fails is a gap, and stops no other."""
    roster = Roster.read()
    roster.agents = {str(place.folder): place.agent for place in places}
    given = Roster(notify=[url.strip() for url in options.notify])
    roster.notify = list(dict.fromkeys([*(() if options.no_notify else roster.notify), *given.notify]))
    if options.reader:
        given.reader, given.reader_path = options.reader, reader.folders_of(options.reader)
    if options.reader or options.no_reader:
        roster.reader, roster.reader_path = given.reader, given.reader_path
    roster.has_cron |= options.cron
    roster.write()

    done = list(claude_code.install_hooks()) if claude_home().is_dir() else []
    usual = {real(folder) for profile in all_profiles() for folder in profile.usual_folders()}
    repos: list[Repo] = []
    for number, place in enumerate(places):
        is_first = all(other.agent != place.agent for other in places[:number])
        try:
            # What the user has since turned off in a guarded place stays off.
            shared = given if place.is_guarded else roster
            repo = _repository_for(place)
            is_usual = place.agent == claude_code.AGENT or place.folder in usual
            own = InitOptions(
                place.agent if is_usual else None,  # elsewhere, the agent was only guessed
                fix=profile_named(place.agent).commits_by_itself or options.fix,
                strict=options.strict,
                back_up=True,
                sync=None if options.sync and not len(repo.objects.remotes) else options.sync,
                no_reader=options.no_reader,
                no_notify=options.no_notify,
                is_one_of_many=True,
                has_plugin=not is_first,
            )
            setup = set_up(repo, own)
            shared.share_with(repo)
            if place.agent == claude_code.AGENT:
                claude_code.keep_history(repo, [memory_of(Path.home())])
            repos.append(repo)
            yield _with_commit(place, repo, setup, options)
        except (NightkeepError, OSError) as error:
            yield _failed(place, "was not set up", error)

    gaps: list[Gap] = []
    for repo in repos[:1]:
        for url in options.notify:
            try_channel(repo, Channel(url.strip()), done, gaps)
        agents = {place.agent for place in places}
        done += [reader.notice(roster.reader)] if roster.reader else reader.suggestion(repo, agents)
    if options.sync and (alone := sum(not len(repo.objects.remotes) for repo in repos)):
        done.append(f"Sync is off in {alone} of them, for lack of a remote. Run this again when you add one.")
    if options.cron:
        done += cron.install_for_all()
    yield Done(None, done, tuple(gaps))


def take_down_all() -> Iterator[Done]:
    """Yield what is undone in each place. The roster stays if any fails, so that it can be tried again."""
    roster, has_failed = Roster.read(), False
    done = list(cron.uninstall_for_all()) if roster.has_cron else []
    places = roster.places()
    done += claude_code.remove_hooks()
    for place in places:
        try:
            if place.is_guarded:
                yield Done(place, take_down(place.open()))
                served_mark(place.folder).unlink(missing_ok=True)  # no hook is left to keep away
        except (NightkeepError, OSError) as error:
            has_failed = True
            yield _failed(place, "is still set up", error)
    if not has_failed:
        roster_file().unlink(missing_ok=True)
    if data_folder().joinpath("history").exists():
        done.append(f"Kept the copies of Claude Code's histories, in {data_folder()}.")
    yield Done(None, done)


def _with_commit(place: Place, repo: Repo, setup: Setup, options: InitOptions) -> Done:
    """Add what is left to commit. Only a person commits a changed config, and until then it has no effect."""
    if not setup.commit:
        return Done(place, setup.done, setup.gaps)
    run = f"`{' && '.join(setup.commit.splitlines())}`"
    if options.strict and usable_config(GitSnapshot.head(repo)).defaults.edits != "refuse":
        gap = Gap(CONFIG_PATH, "is not committed, so --strict is not in force", f"Run {run}.")
        return Done(place, setup.done, (*setup.gaps, gap))
    return Done(place, [*setup.done, f"To commit the set-up, run {run}."], setup.gaps)


def _failed(place: Place, state: str, error: Exception) -> Done:
    remedy = error.remedy if isinstance(error, NightkeepError) else ""
    return Done(
        place, [], (Gap(place.shown, f"{state}: {error}", remedy or "Put that right, and try again."),)
    )


def _repository_for(place: Place) -> Repo:
    """Return the place's repository, made if need be. One that is about more than the agent is not taken."""
    folder, checkout = repository_folder(place.folder), checkout_of(place.folder)
    if checkout == folder:
        return Repo(folder)
    is_free = checkout is None or is_ignored_by(checkout, folder)
    if adoption.may_make_repository(folder) if place.agent == claude_code.AGENT else is_free:
        return adoption.make_repository(folder)
    home = profile_named(place.agent).home_folder()
    if checkout and home and checkout.is_relative_to(real(home)):
        return Repo(checkout)
    command = f"nightkeep -C {shlex.quote(str(folder))} init --agent {place.agent}"
    raise NightkeepError("it lies among other files of yours", f"To set it up all the same, run `{command}`.")
