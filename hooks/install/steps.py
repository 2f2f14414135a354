"""`init` and `uninstall`. Each step can run twice, and says what it did."""

import os
import shlex
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from nightkeep.agents import DEFAULT_AGENT, agent_names, all_profiles, profile_named, repository_folder
from nightkeep.auto_memory import real
from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids, versions_of
from nightkeep.git.local import add_setting, is_on, remove_setting
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.hooks.install import claude_code, cron, files, framework, ignoring, reader, scripts
from nightkeep.hooks.install.roster import Roster, set_left_out
from nightkeep.hooks.staged import memory_paths
from nightkeep.lint.files import credentials_on_disk
from nightkeep.lint.runner import check_change
from nightkeep.loss.history import history
from nightkeep.notify import Channel, send_test
from nightkeep.repair.backup import back_up
from nightkeep.repair.concerns import remember_failure
from nightkeep.text.strings import plural
from nightkeep.workspace.approval import Endpoint, approve, unapproved_endpoints
from nightkeep.workspace.config import CONFIG_PATH, Config, read_config
from nightkeep.workspace.coverage import Gap, gaps
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, read_ledger
from nightkeep.workspace.transaction import Transaction

# `init` tries the rules on the recent commits, to suggest the set-up that fits them.
TRIAL_DAYS = 30
TRIAL_SECONDS = 5
_ENOUGH_COMMITS = 10  # to say that an agent never edits
_SYNC_IS_ON = "Sync is on: each backup also pulls and pushes, as long as the commits hold only memory."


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
    is_one_of_many: bool = False  # `init --all` does and says once what is the same for all
    has_plugin: bool = False  # another workspace of this agent has written it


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
        return Setup(scripts.install_hooks(repo, [scripts.SERVER_HOOK]))
    if options.agent not in (None, *agent_names()):
        raise NightkeepError(
            f"'{options.agent}' is no known agent", f"Name one of {', '.join(agent_names())}."
        )
    if (safe := repository_folder(repo.root.resolve())) != repo.root.resolve():
        raise NightkeepError(
            f"the agent deletes {repo.root / '.git'} as it works, so no history lasts there",
            f"Run `nightkeep -C {shlex.quote(str(safe))} init --git-init`.",
        )
    # Whatever is wrong with the config or the options stops everything, before anything is changed.
    read_config(WorkingSnapshot(repo))
    endpoints = list(map(Endpoint.parse, options.approve))
    require_usable(options)
    if options.sync and not len(repo.objects.remotes):
        raise NightkeepError("there is no remote to sync with", "Run `git remote add origin URL` first.")
    set_left_out(repo, False)

    done = list(_install_guards(repo, options))
    is_settled = options.is_one_of_many and os.path.lexists(repo.root / CONFIG_PATH)
    agent = None if is_settled else _agent_to_set(repo, options.agent)
    chosen = {"agent": agent, "edits": "refuse" if options.strict else None}
    done += files.write_config(repo, {key: value for key, value in chosen.items() if value})
    config = read_config(WorkingSnapshot(repo))
    done += ignoring.let_only_memory_in(repo, config, is_new=options.back_up and repo.head is None)
    layout = Layout(WorkingSnapshot(repo), config)
    found = layout.workspaces()
    workspaces = found or [layout.workspace(".")]
    done[:0] = _name_workspaces(found)
    done += files.register_merge_driver(repo, workspaces)
    done += ignoring.ignore_private_files(repo, workspaces)
    done += _approve_servers(repo, config, endpoints)
    if options.no_reader:
        done += reader.uninstall(repo)
    if options.no_notify:
        done += _stop_alerts(repo)
    if options.reader:
        reader.choose(repo, options.reader, reader.folders_of(options.reader))
        done.append(reader.notice(options.reader))
    if not options.is_one_of_many and not options.no_reader:
        done += reader.suggestion(repo, {workspace.settings.profile.name for workspace in workspaces})
    if options.sync is not None:
        if is_on(repo, "sync") and not options.sync:  # no later push would clear it
            remember_failure(repo, "push", [])
        repo.git("config", "nightkeep.sync", str(options.sync).lower())
        done.append(_SYNC_IS_ON if options.sync else "Sync is off.")
    if options.github or options.nightly:
        done += files.write_workflows(repo, options.source, nightly=options.nightly)
    # Claude Code keeps a project's memory elsewhere, and its own step answers for that.
    has_memory = options.agent == claude_code.AGENT or any(map(layout.files, found))
    unguarded = gaps(repo) or ([] if has_memory else [_no_memory(repo)])
    if options.agent == claude_code.AGENT:
        done += () if options.is_one_of_many else claude_code.install_hooks()
        claude_code.serve(real(repo.root))
        unguarded += claude_code.gaps(repo)
    elif options.agent and not options.has_plugin:
        done += profile_named(options.agent).write_plugin(repo)
    trial = None if options.is_one_of_many else _try_rules(repo, config)
    if options.back_up and found:
        done += _first_backup(repo, unguarded)
    if options.agent == claude_code.AGENT:
        claude_code.keep_history(repo)
    # It fails if there is no memory yet, or on a file that cannot be read, which `backup` and `status` name.
    with suppress(NightkeepError):
        if secrets := credentials_on_disk(repo):
            count, command = plural(len(secrets), "credential"), "nightkeep lint --rule secret"
            done.append(f"Memory holds {count} to revoke and take out. `{command}` shows where.")
    # `init --all` sees to the schedule itself, and need not list every place again for each one.
    is_scheduled = options.is_one_of_many or Roster.read().schedules(repo)
    if options.cron:
        done += (
            ["The line that `init --all` put in your crontab covers it."]
            if is_scheduled
            else cron.install(repo)
        )
    for url in options.notify:
        try_channel(repo, Channel(url.strip()), done, unguarded)

    # Of the workspaces with one agent, the first gives the rules.
    agents = {each.settings.profile: each.settings.agent_rules for each in reversed(workspaces)}
    rules = [f"For {agent.title}:\n\n{text}" if len(agents) > 1 else text for agent, text in agents.items()]
    # Claude Code's hook backs up after each turn, and only daily notes give `dream` something to read.
    jobs = ["backup"] if options.agent != claude_code.AGENT or len(agents) > 1 else []
    if any(agent.has_daily_notes for agent in agents):
        jobs.append("dream")
    return Setup(
        done,
        agents=tuple(sorted(agent.name for agent in agents)),
        agent_rules="\n".join(rules),
        rules_file=" or ".join(sorted({agent.rules_file for agent in agents})),
        commit=_commit_commands(repo),
        cron="" if is_scheduled or cron.is_installed(repo) else "\n".join(cron.lines_for(repo, jobs)),
        last_30_days=trial,
        gaps=tuple(unguarded),
    )


def require_usable(options: InitOptions) -> None:
    """Raise for an address, a crontab or a reader that cannot be used."""
    for url in options.notify:
        Channel(url.strip()).require_valid()
    if options.cron:
        cron.read_crontab()
    if options.reader is not None:
        reader.require_usable(options.reader)


def try_channel(repo: Repo, channel: Channel, done: list[str], unguarded: list[Gap]) -> None:
    """Send alerts there from now on, and add the outcome of a test message to one of the two lists."""
    add_setting(repo, "notify", channel.url)
    if send_test(repo, channel):
        done.append(f"Alerts go to {channel.name}, and a test message was sent there.")
    else:
        remedy = "If the URL is wrong, correct its `notify` line with `git config --edit`."
        unguarded.append(Gap(channel.name, "did not take the test message; each backup tries again", remedy))


def take_down(repo: Repo) -> list[str]:
    """Remove what `init` put in, and return what was done. Memory, the ledger and the queue stay."""
    if repo.objects.is_bare:
        return scripts.uninstall_hooks(repo, [scripts.SERVER_HOOK])
    # The crontab goes first: if it cannot be changed, the jobs must still find the guard in place.
    done = [*cron.uninstall(repo), *scripts.uninstall_hooks(repo, scripts.HOOKS)]
    original = _before_init(repo)
    done += framework.uninstall_framework(repo, original)
    done += files.remove_merge_driver(repo)
    done += _stop_alerts(repo)
    if remove_setting(repo, "sync"):
        done.append("Removed the setting for sync from git config.")
    set_left_out(repo, True)
    if remove_setting(repo, "approvedUrl"):
        done.append("Removed the approval of embedding servers from git config.")
    done += reader.uninstall(repo)
    if done or os.path.lexists(repo.root / CONFIG_PATH):  # or the lines are the user's own
        done += ignoring.remove_ignore_lines(repo, original)
    done += [*files.remove_written_files(repo), *claude_code.uninstall(repo)]
    return done + [line for profile in all_profiles() for line in profile.remove_plugin(repo)]


def _stop_alerts(repo: Repo) -> Iterator[str]:
    if remove_setting(repo, "notify"):
        yield "Removed the addresses for alerts from git config."


def _name_workspaces(found: list[Workspace]) -> Iterator[str]:
    titles = [each.settings.profile.title if each.is_recognised else "unknown agent" for each in found]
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


def _agent_to_set(repo: Repo, named: str | None) -> str | None:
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


def _install_guards(repo: Repo, options: InitOptions) -> Iterator[str]:
    """Install the git hooks. Those for commits go through the pre-commit framework, if that is wanted."""
    fix = True if options.fix is None and scripts.is_fixing(repo) else options.fix
    names = list(scripts.HOOKS)
    if options.pre_commit or framework.uses_framework(repo):
        yield from framework.install_framework(repo, fix=fix)
        names = [name for name in names if name not in framework.STAGES]
    yield from scripts.install_hooks(repo, names, fix=bool(fix))
    if fix:
        yield "The commit hook fixes what it can by itself, as `nightkeep check --fix` does."


def _approve_servers(repo: Repo, config: Config, named: list[Endpoint]) -> Iterator[str]:
    """Approve the servers that the user named, and those in the config that are on this machine."""
    local = [endpoint for endpoint in unapproved_endpoints(repo, config) if endpoint.is_loopback]
    for endpoint in dict.fromkeys([*named, *local]):
        approve(repo, endpoint)
        yield f"Approved {endpoint.address}: `embeddings.url` may send memory there."
    for endpoint in unapproved_endpoints(repo, config):
        yield f"The config names {endpoint.address}, which gets nothing until you run `{endpoint.command}`."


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


def _try_rules(repo: Repo, config: Config) -> Trial:
    """Return how the recent commits fare under this config, as if `edits` were at its default."""
    config = config._replace(
        defaults=config.defaults._replace(edits="record"),
        overrides={root: settings._replace(edits="record") for root, settings in config.overrides.items()},
        signers=(),
    )
    since, deadline = datetime.now(UTC) - timedelta(TRIAL_DAYS), time.monotonic() + TRIAL_SECONDS
    names = commit_ids(repo, "HEAD", since=since) if repo.head else []
    outcomes = defaultdict(list)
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
