"""`init` and `uninstall`. Each step can run twice, and says what it did.

`guard` has the steps for one repository. The others reach outside it, to the agent, the crontab or the
owner's phone, and `init --all` takes those only once.
"""

import os
import shlex
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from nightkeep.agents import DEFAULT_AGENT, agent_names, all_profiles, profile_named, repository_folder
from nightkeep.auto_memory import real
from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids, versions_of
from nightkeep.git.local import add_setting
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.install import claude_code, cron, files, ignoring, scripts, settings
from nightkeep.hooks.install.roster import Roster, set_left_out
from nightkeep.hooks.staged import memory_paths
from nightkeep.lint.files import credentials_on_disk
from nightkeep.lint.runner import check_change
from nightkeep.loss.history import history
from nightkeep.notify import Channel, send_test
from nightkeep.repair.backup import back_up
from nightkeep.text.strings import plural
from nightkeep.workspace.approval import Endpoint
from nightkeep.workspace.config import CONFIG_PATH, Config, read_config
from nightkeep.workspace.coverage import Gap, gaps
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, read_ledger
from nightkeep.workspace.transaction import Transaction

# `init` tries the rules on the recent commits, to suggest the set-up that fits them.
TRIAL_DAYS = 30
TRIAL_SECONDS = 5
_ENOUGH_COMMITS = 10  # to say that an agent never edits


class InitOptions(NamedTuple):
    """The flags of `init`. What an earlier run set up stays, unless one of them says otherwise."""

    agent: str | None = None
    fix: bool | None = None
    strict: bool = False
    pre_commit: bool = False
    github: bool = False
    nightly: bool = False
    source: str | None = None
    back_up: bool = False  # commit the memory at once, as --git-init does
    notify: tuple[str, ...] = ()  # Apprise URLs
    cron: bool = False
    approve: tuple[str, ...] = ()  # values of `embeddings.url`
    reader: str | None = None  # a preset or a command
    sync: bool | None = None
    no_reader: bool = False
    no_notify: bool = False  # the earlier addresses go, and any in `notify` take their place


class Trial(NamedTuple):
    """What the hook would have done with each commit that changed memory."""

    passed: int
    fixable: int  # refused, until `check --fix`
    need_a_person: list[str]  # the commits, newest first
    not_checked: int  # for lack of time, or since they cannot be read
    suggested: Literal["plain", "fix", "strict"]


class Setup(NamedTuple):
    """What `init` did, and what is left for the operator. A bare repository has only `done`."""

    done: list[str]
    agents: tuple[str, ...] = ()
    agent_rules: str = ""
    rules_file: str = ""  # where the rules go
    commit: str = ""  # the commands that commit the set-up
    cron: str = ""  # the lines to schedule, unless they are in the crontab
    last_30_days: Trial | None = None
    gaps: tuple[Gap, ...] = ()  # memory that is not guarded


def set_up(repo: Repo, options: InitOptions) -> Setup:
    """Install the hooks and the merge driver, write the config, and return what was done."""
    if repo.objects.is_bare:
        if options != InitOptions():
            raise NightkeepError("a bare repository takes only the server's hook", "Give no option.")
        return Setup(list(scripts.install(repo)))
    if (safe := repository_folder(repo.root.resolve())) != repo.root.resolve():
        raise NightkeepError(
            f"the agent deletes {repo.root / '.git'} as it works, so no history lasts there",
            f"Run `nightkeep -C {shlex.quote(str(safe))} init --git-init`.",
        )
    require_usable(options)
    if options.sync and not len(repo.objects.remotes):
        raise NightkeepError("there is no remote to sync with", "Run `git remote add origin URL` first.")

    since = datetime.now(UTC) - timedelta(TRIAL_DAYS)
    recent = commit_ids(repo, "HEAD", since=since)  # before the first backup adds one
    setup = guard(repo, options, agent_to_set(repo, options.agent))
    done, unsent = reach_the_user(repo, options, setup.agents)
    if options.agent == claude_code.AGENT:
        done += claude_code.install_hooks()
    elif options.agent:
        done += profile_named(options.agent).write_plugin(repo)
    is_covered = Roster.read().schedules(repo)
    if options.cron and is_covered:
        done.append("The line that `init --all` put in your crontab covers it.")
    elif options.cron:
        done += cron.install(repo)
    # Claude Code's hook backs up after each turn, and only daily notes give `dream` something to read.
    jobs = ["backup"] if options.agent != claude_code.AGENT or len(setup.agents) > 1 else []
    if any(profile_named(agent).has_daily_notes for agent in setup.agents):
        jobs.append("dream")
    return setup._replace(
        done=setup.done + done,
        cron="" if is_covered or cron.is_installed(repo) else "\n".join(cron.lines_for(repo, jobs)),
        last_30_days=_try_rules(repo, recent),
        gaps=(*setup.gaps, *unsent),
    )


def require_usable(options: InitOptions) -> None:
    """Raise for an option that cannot be used, so that it stops everything before anything is changed."""
    if options.agent not in (None, *agent_names()):
        raise NightkeepError(
            f"'{options.agent}' is no known agent", f"Name one of {', '.join(agent_names())}."
        )
    for url in options.approve:
        Endpoint.parse(url)
    for url in options.notify:
        Channel(url.strip()).require_valid()
    if options.cron:
        cron.read_crontab()
    if options.reader is not None:
        settings.require_reader(options.reader)


def agent_to_set(repo: Repo, named: str | None) -> str | None:
    """Return the agent to name in the config, if any.

    `agent:` holds for every workspace, so it is not set where the named agent is one of several.
    """
    found = Layout(WorkingSnapshot(repo), Config()).workspaces()
    detected = {workspace.settings.agent for workspace in found}
    if named:
        return None if detected > {named} else named
    # A first config names a lone workspace's agent, since a wipe can take away the signs it is known by.
    is_lone = [workspace.root for workspace in found] == ["."] and detected != {DEFAULT_AGENT}
    return detected.pop() if is_lone and not os.path.lexists(repo.root / CONFIG_PATH) else None


def guard(repo: Repo, options: InitOptions, agent: str | None) -> Setup:
    """Take the steps inside one repository. `agent` is the one to name in its config, if any."""
    read_config(WorkingSnapshot(repo))  # a broken one stops everything too
    set_left_out(repo, False)
    done = list(scripts.install(repo, fix=options.fix, pre_commit=options.pre_commit))
    chosen = {"agent": agent, "edits": "refuse" if options.strict else None}
    done += files.write_config(repo, {key: value for key, value in chosen.items() if value})
    config = read_config(WorkingSnapshot(repo))
    done += ignoring.let_only_memory_in(repo, config, is_new=options.back_up and repo.head is None)
    layout = Layout(WorkingSnapshot(repo), config)
    found = layout.workspaces()
    workspaces = found or [layout.workspace(".")]
    done += files.register_merge_driver(repo, workspaces)
    done += ignoring.ignore_private_files(repo, workspaces)
    done += settings.approve_servers(repo, config, options.approve)
    done += _change_settings(repo, options)
    if options.github or options.nightly:
        done += files.write_workflows(repo, options.source, nightly=options.nightly)

    unguarded = gaps(repo)
    if options.agent == claude_code.AGENT:  # a project's memory may lie elsewhere, or be yet to come
        claude_code.serve(real(repo.root))
        unguarded += claude_code.gaps(repo)
    elif not unguarded and not any(map(layout.files, found)):
        unguarded.append(_no_memory(repo))
    if options.back_up and found:
        done += _first_backup(repo, unguarded)
    if options.agent == claude_code.AGENT:
        claude_code.keep_history(repo)
    # It fails if there is no memory yet, or on a file that cannot be read, which `backup` and `status` name.
    with suppress(NightkeepError):
        if secrets := credentials_on_disk(repo):
            count, command = plural(len(secrets), "credential"), "nightkeep lint --rule secret"
            done.append(f"Memory holds {count} to revoke and take out. `{command}` shows where.")

    # Of the workspaces with one agent, the first gives the rules.
    agents = {each.profile: each.settings.agent_rules for each in reversed(workspaces)}
    rules = [f"For {each.title}:\n\n{text}" if len(agents) > 1 else text for each, text in agents.items()]
    return Setup(
        [*_name_workspaces(found), *done],
        agents=tuple(sorted(each.name for each in agents)),
        agent_rules="\n".join(rules),
        rules_file=" or ".join(sorted({each.rules_file for each in agents})),
        commit=_commit_commands(repo),
        gaps=tuple(unguarded),
    )


def reach_the_user(repo: Repo, options: InitOptions, agents: Collection[str]) -> tuple[list[str], list[Gap]]:
    """Say where a reader sends memory, and try each address for alerts. One that fails is a gap."""
    done, unsent = [], []
    if options.reader:
        done.append(settings.reader_notice(options.reader))
    elif not options.no_reader:
        done += settings.suggest_reader(repo, agents)
    for channel in (Channel(url.strip()) for url in options.notify):
        if send_test(repo, channel):
            done.append(f"Alerts go to {channel.name}, and a test message was sent there.")
        else:
            remedy = "If the URL is wrong, correct its `notify` line with `git config --edit`."
            unsent.append(Gap(channel.name, "did not take the test message; each backup tries again", remedy))
    return done, unsent


def take_down(repo: Repo) -> list[str]:
    """Remove what `init` put in, and return what was done. Memory, the ledger and the queue stay."""
    if repo.objects.is_bare:
        return scripts.uninstall(repo, GitSnapshot(repo, None))
    original = _before_init(repo)
    # The crontab goes first: if it cannot be changed, the jobs must still find the guard in place.
    done = [*cron.uninstall(repo), *scripts.uninstall(repo, original)]
    done += [*files.remove_merge_driver(repo), *settings.forget(repo)]
    set_left_out(repo, True)
    if done or os.path.lexists(repo.root / CONFIG_PATH):  # or the lines are the user's own
        done += ignoring.remove_ignore_lines(repo, original)
    done += [*files.remove_written_files(repo), *claude_code.uninstall(repo)]
    return done + [line for profile in all_profiles() for line in profile.remove_plugin(repo)]


def _change_settings(repo: Repo, options: InitOptions) -> Iterator[str]:
    if options.no_reader:
        yield from settings.forget(repo, "reader")
    if options.no_notify:
        yield from settings.forget(repo, "notify")
    if options.reader:
        settings.choose_reader(repo, options.reader, settings.reader_folders(options.reader))
    for url in options.notify:
        add_setting(repo, "notify", url.strip())
    if options.sync is not None:
        yield settings.set_sync(repo, options.sync)


def _name_workspaces(found: list[Workspace]) -> Iterator[str]:
    titles = [each.profile.title if each.is_recognised else "unknown agent" for each in found]
    names = ", ".join(f"{each.root} ({title})" for each, title in zip(found, titles, strict=True))
    yield f"Workspaces: {names}" if found else "No workspace yet: no MEMORY.md, and no dated notes."
    if not all(each.is_recognised or each.settings.load_cap for each in found):
        yield f"An unknown agent's memory has no cap until {CONFIG_PATH} sets `agent` or `load_cap`."


def _no_memory(repo: Repo) -> Gap:
    remedy = (
        "The hooks will guard memory once the agent writes some here. If it is elsewhere, run `init` there. "
        f"If its files have other names, list them under `protect:` in {CONFIG_PATH}."
    )
    return Gap(str(repo.root), "holds no memory that nightkeep knows, so nothing is guarded yet", remedy)


def _before_init(repo: Repo) -> GitSnapshot:
    """Return the newest commit that had no config."""
    head = GitSnapshot.head(repo)
    if not head.file(CONFIG_PATH):
        return head
    parents = map(before, versions_of(repo, CONFIG_PATH, "HEAD"))
    return next((parent for parent in parents if not parent.file(CONFIG_PATH)), GitSnapshot(repo, None))


def _first_backup(repo: Repo, unguarded: list[Gap]) -> Iterator[str]:
    """Commit the set-up and the memory. What cannot be committed is added to `unguarded`."""
    if repo.head is None:  # with a history, these files may hold changes that are the user's to commit
        with Transaction(GitSnapshot.head(repo)) as transaction:
            transaction.commit("Set up nightkeep", files=_uncommitted_files(repo))
    backup = back_up(repo)
    named = {gap.path for gap in unguarded}
    unguarded += [
        Gap(concern.path, f"needs you: {concern.message}", concern.remedy)
        for concern in backup.concerns
        if concern.path not in named
    ]
    if backup.commit:
        yield f"Made a first backup: committed {plural(len(backup.paths), 'file')}."


def _uncommitted_files(repo: Repo) -> dict[str, bytes]:
    """Return the contents of the files that `init` writes, where they differ from HEAD."""
    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    return {
        path: data for path in files.SET_UP_FILES if (data := working.read(path)) and data != head.read(path)
    }


def _commit_commands(repo: Repo) -> str:
    if not (changed := _uncommitted_files(repo)):
        return ""
    git, paths = f"git -C {shlex.quote(str(repo.root))}", shlex.join(changed)
    force = "-f " if any(map(repo.is_ignored, changed)) else ""
    return f"{git} add {force}{paths}\n{git} commit -m 'Set up nightkeep' {paths}"


def _try_rules(repo: Repo, names: list[str]) -> Trial:
    """Return how these commits fare under today's config, as if `edits` were at its default."""
    config = read_config(WorkingSnapshot(repo))
    config = config._replace(
        defaults=config.defaults._replace(edits="record"),
        overrides={root: each._replace(edits="record") for root, each in config.overrides.items()},
        signers=(),
    )
    outcomes, deadline = defaultdict(list), time.monotonic() + TRIAL_SECONDS
    for name in names:
        outcome = _try_commit(repo, name, config) if time.monotonic() < deadline else "not checked"
        outcomes[outcome].append(name)
    passed, fixable, not_checked = (len(outcomes[name]) for name in ("passed", "fixable", "not checked"))
    never_edits = passed >= _ENOUGH_COMMITS and not not_checked
    return Trial(
        passed,
        fixable,
        outcomes["needs a person"],
        not_checked,
        suggested="fix" if fixable else "strict" if never_edits else "plain",
    )


def _try_commit(repo: Repo, name: str, config: Config) -> str:
    """Return "passed", "fixable", "needs a person", "not checked", or "left out" if it does not count."""
    commit = repo.commit(name)
    if len(commit.parent_ids) != 1:  # an import, the end of a shallow clone, or a merge of the others
        return "left out"
    try:
        change = next(history(repo, [str(commit.id)]))._replace(config=config, old_config=config)
        if not memory_paths(change) - {CONFIG_PATH, LEDGER_PATH}:
            return "left out"
        findings = check_change(change)
        # Where nightkeep is in use already, what it recorded by itself has passed only for that.
        records = read_ledger(change.new).added_since(read_ledger(change.steps[0].old))
    except NightkeepError:
        return "not checked"
    # With init's ignore line, the agent's working state would never have been added.
    errors = [f for f in findings if f.severity == "error" and f.rule != "dream-state-committed"]
    if not all(finding.is_fixable for finding in errors):
        return "needs a person"
    was_fixed = any(finding.is_waived for finding in findings) or any(
        isinstance(record, Removal) and record.automatic for record in records
    )
    return "fixable" if errors or was_fixed else "passed"
