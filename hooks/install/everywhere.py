"""Setting up all of a user's memory: the places on the roster, and each later project of Claude Code.

Nobody names these folders one by one, so a repository is made only where it takes over nothing else.
"""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pygit2
from pygit2.enums import RepositoryInitFlag

from nightkeep.agents import profile_named, repository_folder
from nightkeep.auto_memory import (
    checkout_of,
    choice_for,
    claude_home,
    guard_of,
    memory_of,
    real,
    served_mark,
    usual_memory_around,
)
from nightkeep.errors import NightkeepError, remedy_of
from nightkeep.git.local import add_setting
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.install import claude_code, cron, history_copy, settings
from nightkeep.hooks.install.roster import (
    Place,
    Roster,
    editing_roster,
    is_ignored_by,
    locked,
    roster_file,
    tell_of_lost_places,
)
from nightkeep.hooks.install.steps import (
    InitOptions,
    agent_to_set,
    guard,
    reach_the_user,
    require_usable,
    take_down,
)
from nightkeep.installation import data_folder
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
    if here := checkout_of(start):
        folder = repository_folder(here)
        if not any(place.folder.is_relative_to(folder) for place in places):
            for workspace in Layout(WorkingSnapshot(Repo(here))).workspaces()[:1]:
                places.append(Place(workspace.profile.name, folder))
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
        yield "It will add one line to your crontab, unless that line is there."
    if options.sync:
        yield "It will push the memory of each that has a remote, from now on."
    if options.reader:
        yield f"It will have {options.reader} read their memory for `dream`, and that of later projects."


def set_up_all(places: list[Place], options: InitOptions) -> Iterator[Done]:
    """Yield what is done in each place. One that fails is a gap, and stops no other."""
    with editing_roster() as roster:
        roster.agents = {str(place.folder): place.agent for place in places}
        roster.guarded, roster.told = {}, {}  # what is gone by now is forgotten
        earlier = () if options.no_notify else roster.notify
        roster.notify = list(dict.fromkeys([*earlier, *map(str.strip, options.notify)]))
        if options.reader:
            roster.reader, roster.reader_path = options.reader, settings.reader_folders(options.reader)
        elif options.no_reader:
            roster.reader, roster.reader_path = "", []
        roster.has_cron |= options.cron

    done = list(claude_code.install_hooks()) if claude_home().is_dir() else []
    repos: dict[Place, Repo] = {}
    for place in places:
        try:
            repo, result = _set_up_place(place, options, roster)
            if _is_surely_its_agents(place) and all(other.agent != place.agent for other in repos):
                result.done.extend(profile_named(place.agent).write_plugin(repo))
            repos[place] = repo
            yield result
        except (NightkeepError, OSError) as error:
            yield _failed(place, "was not set up", error)

    tell_of_lost_places()  # none is lost yet, but one may be before the first hourly run
    unsent: list[Gap] = []
    if first := next(iter(repos.values()), None):
        agents = {place.agent for place in places}
        said, unsent = reach_the_user(first, options._replace(reader=roster.reader), agents)
        done += said
    if options.sync and (alone := sum(not len(repo.objects.remotes) for repo in repos.values())):
        done.append(f"Sync is off in {alone} of them, for lack of a remote. Run this again when you add one.")
    if options.cron:
        done += cron.install_for_all()
    yield Done(None, done, tuple(unsent))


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


def adopt(memory: Path) -> Path | None:
    """Return the checkout that guards this auto memory, making one unless the folder is not ours to take."""
    memory.mkdir(parents=True, exist_ok=True)
    with locked(memory):  # several agents may work in one project
        if may_make_repository(memory):
            make_repository(memory)
            claude_code.serve(memory)  # first, so that if a step fails, writes are still checked
            repo = Repo(memory)
            _share(Roster.read(), repo)
            is_first_sight = repo.head is None and (memory / "MEMORY.md").exists()
            guard(repo, InitOptions(back_up=is_first_sight), claude_code.AGENT)
            history_copy.update(repo)
        return guard_of(memory)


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


def make_repository(folder: Path) -> list[str]:
    """Make a repository unless there is one, with any history that the folder had before it was deleted."""
    if not ((folder / ".git").is_file() or (folder / ".git" / "HEAD").exists()):
        flags = RepositoryInitFlag.MKPATH | RepositoryInitFlag.EXTERNAL_TEMPLATE
        config = pygit2.init_repository(folder, flags=flags).config
        # That folder is shared by all the user's repositories. git is asked, as it reads GIT_CONFIG_GLOBAL.
        if Repo(folder).run("config", "core.hooksPath").returncode == 0:
            config["core.hooksPath"] = ".git/hooks"
    if history_copy.bring_back(Repo(folder)):
        return [f"Brought back this folder's history from {history_copy.place_for(folder)}."]
    return []


def _set_up_place(place: Place, options: InitOptions, roster: Roster) -> tuple[Repo, Done]:
    was_guarded, repo = place.is_guarded, _repository_for(place)
    options = options._replace(
        agent=place.agent if _is_surely_its_agents(place) else None,
        fix=profile_named(place.agent).commits_by_itself or options.fix,
        back_up=True,
        sync=None if options.sync and not len(repo.objects.remotes) else options.sync,
    )
    has_config = os.path.lexists(repo.root / CONFIG_PATH)
    setup = guard(repo, options, None if has_config else agent_to_set(repo, options.agent))
    if not was_guarded:  # what the user has since turned off in a guarded place stays off
        _share(roster, repo)
    if place.agent == claude_code.AGENT:
        claude_code.keep_history(repo, [memory_of(Path.home())])
    if not setup.commit:
        return repo, Done(place, setup.done, setup.gaps)
    # Only a person commits a changed config, and until then it has no effect.
    run = f"`{' && '.join(setup.commit.splitlines())}`"
    if options.strict and usable_config(GitSnapshot.head(repo)).defaults.edits != "refuse":
        gap = Gap(CONFIG_PATH, "is not committed, so --strict is not in force", f"Run {run}.")
        return repo, Done(place, setup.done, (*setup.gaps, gap))
    return repo, Done(place, [*setup.done, f"To commit the set-up, run {run}."], setup.gaps)


def _is_surely_its_agents(place: Place) -> bool:
    """Outside its usual folders, the agent was only guessed."""
    usual = map(real, profile_named(place.agent).usual_folders())
    return place.agent == claude_code.AGENT or place.folder in usual


def _share(roster: Roster, repo: Repo) -> None:
    """Give a repository the addresses for alerts and the reader that `init --all` chose."""
    for url in roster.notify:
        add_setting(repo, "notify", url)
    if roster.reader:
        settings.choose_reader(repo, roster.reader, roster.reader_path)


def _failed(place: Place, state: str, error: Exception) -> Done:
    remedy = remedy_of(error) or "Put that right, and try again."
    return Done(place, [], (Gap(place.shown, f"{state}: {error}", remedy),))


def _repository_for(place: Place) -> Repo:
    """Return the place's repository, made if need be. One that is about more than the agent is not taken."""
    folder, checkout = repository_folder(place.folder), checkout_of(place.folder)
    if checkout == folder:
        return Repo(folder)
    is_free = checkout is None or is_ignored_by(checkout, folder)
    if may_make_repository(folder) if place.agent == claude_code.AGENT else is_free:
        make_repository(folder)
        return Repo(folder)
    home = profile_named(place.agent).home_folder()
    if checkout and home and checkout.is_relative_to(real(home)):
        return Repo(checkout)
    command = f"nightkeep -C {shlex.quote(str(folder))} init --agent {place.agent}"
    raise NightkeepError("it lies among other files of yours", f"To set it up all the same, run `{command}`.")


def _is_only_memory(memory: Path) -> bool:
    """`autoMemoryDirectory` may name any folder, such as one of the user's documents."""
    is_known = (
        usual_memory_around(memory) or (memory / "MEMORY.md").exists() or history_copy.newest_commit(memory)
    )
    return memory != Path.home().resolve() and bool(is_known or not any(memory.glob("*")))
