"""`init` and `uninstall`. Each step can run twice, and says what it did."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from nightkeep.agents import DEFAULT_AGENT, agent_names, all_profiles, profile_named
from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, versions_of
from nightkeep.git.local import add_setting, remove_setting
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.hooks.install import claude_code, cron, files, framework, ignoring, scripts
from nightkeep.hooks.install.trial import Trial, try_rules
from nightkeep.lint.files import lint_files
from nightkeep.notify import Channel, send_test
from nightkeep.repair.backup import back_up
from nightkeep.text.strings import plural
from nightkeep.workspace.approval import Endpoint, approve, unapproved_endpoints
from nightkeep.workspace.config import CONFIG_PATH, read_config
from nightkeep.workspace.coverage import Gap, gaps
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.settings import Config, Settings
from nightkeep.workspace.transaction import Transaction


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
        return Setup(list(_install_hooks(repo, (scripts.SERVER_HOOK,))))
    if options.agent not in (None, *agent_names()):
        raise NightkeepError(
            f"'{options.agent}' is no known agent", f"Name one of {', '.join(agent_names())}."
        )
    # Whatever is wrong with the config or the options stops everything, before anything is changed.
    read_config(WorkingSnapshot(repo))
    endpoints = list(map(Endpoint.parse, options.approve))
    channels = [Channel(url.strip()) for url in options.notify]
    for channel in channels:
        channel.require_valid()
    if options.cron:
        cron.read_crontab()

    done = list(_install_guards(repo, options))
    chosen = {"agent": _agent_to_set(repo, options.agent), "edits": "refuse" if options.strict else None}
    done += files.write_config(repo, {key: value for key, value in chosen.items() if value})
    config = read_config(WorkingSnapshot(repo))
    done += ignoring.let_only_memory_in(repo, config, is_new=options.back_up and repo.head is None)
    layout = Layout(WorkingSnapshot(repo), config)
    found = layout.workspaces()
    workspaces = found or [layout.workspace(".")]
    names = ", ".join(f"{workspace.root} ({workspace.settings.profile.title})" for workspace in found)
    done.insert(0, f"Workspaces: {names}" if found else "No workspace yet: no MEMORY.md, and no dated notes.")
    # Of the workspaces with one agent, the first gives the rules.
    agents = {each.settings.profile.name: each.settings for each in reversed(workspaces)}
    done += files.register_merge_driver(repo, workspaces)
    done += ignoring.ignore_private_files(repo, workspaces)
    done += _approve_servers(repo, config, endpoints)
    if options.github or options.nightly:
        done += files.write_workflow(repo, files.CHECK_WORKFLOW, options.source)
    if options.nightly:
        done += files.write_workflow(repo, files.DREAM_WORKFLOW, options.source)
    unguarded = gaps(repo)
    if options.agent == claude_code.AGENT:
        done += claude_code.install(repo)
        unguarded += claude_code.gaps(repo)
    elif options.agent:
        done += profile_named(options.agent).write_plugin(repo)
    trial = try_rules(repo, layout.config)
    if options.back_up and found:
        done += _first_backup(repo, unguarded)
    if found:
        done += _old_secrets(repo)
    if options.cron:
        done += cron.install(repo)
    for channel in channels:
        add_setting(repo, "notify", channel.url)
        if send_test(repo, channel):
            done.append(f"Alerts go to {channel.name}, and a test message was sent there.")
        else:
            remedy = "If the URL is wrong, correct its `notify` line with `git config --edit`."
            unguarded.append(
                Gap(channel.name, "did not take the test message; each backup tries again", remedy)
            )
    return Setup(
        done,
        agents=tuple(sorted(agents)),
        agent_rules=_rules(list(agents.values())),
        rules_file=" or ".join(sorted({settings.profile.rules_file for settings in agents.values()})),
        commit=_commit_commands(repo),
        cron=_schedule(repo, list(agents.values()), has_stop_hook=options.agent == claude_code.AGENT),
        last_30_days=trial,
        gaps=tuple(unguarded),
    )


def take_down(repo: Repo) -> list[str]:
    """Remove what `init` put in, and return what was done. Memory, the ledger and the queue stay."""
    # The crontab goes first: if it cannot be changed, the jobs must still find the guard in place.
    done = [] if repo.objects.is_bare else list(cron.uninstall(repo))
    folder = scripts.hooks_folder(repo)
    names = (scripts.SERVER_HOOK,) if repo.objects.is_bare else scripts.HOOKS
    removed = [name for name in names if scripts.uninstall_hook(folder, name)]
    done += [f"Removed {', '.join(removed)} from {os.path.relpath(folder, repo.folder)}."] if removed else []
    if repo.objects.is_bare:
        return done
    original = _before_init(repo)
    done += framework.uninstall_framework(repo, original)
    done += files.remove_merge_driver(repo)
    if remove_setting(repo, "notify"):
        done.append("Removed the addresses for alerts from git config.")
    if remove_setting(repo, "approvedUrl"):
        done.append("Removed the approval of embedding servers from git config.")
    if done or os.path.lexists(repo.root / CONFIG_PATH):  # or the lines are the user's own
        done += ignoring.remove_ignore_lines(repo, original)
    done += [*files.remove_config(repo), *files.remove_workflows(repo), *claude_code.uninstall(repo)]
    return done + [line for profile in all_profiles() for line in profile.remove_plugin(repo)]


def _agent_to_set(repo: Repo, named: str | None) -> str | None:
    """`agent:` holds for every workspace, so it is not set where the named agent is one of several."""
    found = Layout(WorkingSnapshot(repo), Config()).workspaces()
    detected = {workspace.settings.agent for workspace in found}
    if named:
        return None if detected > {named} else named
    # A first config names a lone workspace's agent, since a wipe can take away the signs it is known by.
    is_lone = [workspace.root for workspace in found] == ["."] and detected != {DEFAULT_AGENT}
    return detected.pop() if is_lone and not os.path.lexists(repo.root / CONFIG_PATH) else None


def _install_guards(repo: Repo, options: InitOptions) -> Iterator[str]:
    fix = True if options.fix is None and scripts.is_fixing(scripts.hooks_folder(repo)) else options.fix
    if options.pre_commit or framework.uses_framework(repo):
        yield from framework.install_framework(repo, fix=fix)
        yield from _install_hooks(repo, tuple(name for name in scripts.HOOKS if name not in framework.STAGES))
    else:
        yield from _install_hooks(repo, scripts.HOOKS, fix=bool(fix))
    if fix:
        yield "The commit hook fixes what it can by itself, as `nightkeep check --fix` does."


def _install_hooks(repo: Repo, names: tuple[str, ...], *, fix: bool = False) -> Iterator[str]:
    folder = scripts.hooks_folder(repo)
    kept = [name for name in names if scripts.install_hook(folder, name, fix=fix)]
    yield f"Installed {', '.join(names)} in {os.path.relpath(folder, repo.folder)}."
    for name in kept:
        yield f"Your own {name} hook runs first, as {name}{scripts.KEPT_SUFFIX}."


def _approve_servers(repo: Repo, config: Config, named: list[Endpoint]) -> Iterator[str]:
    """Approve the servers that the user named, and those in the config that are on this machine."""
    local = [endpoint for endpoint in unapproved_endpoints(repo, config) if endpoint.is_loopback]
    for endpoint in dict.fromkeys([*named, *local]):
        approve(repo, endpoint)
        yield f"Approved {endpoint.address}: `embeddings.url` may send memory there."
    for endpoint in unapproved_endpoints(repo, config):
        yield f"The config names {endpoint.address}, which gets nothing until you run `{endpoint.command}`."


def _before_init(repo: Repo) -> GitSnapshot:
    """The newest commit that had no config."""
    head = GitSnapshot.head(repo)
    if not head.file(CONFIG_PATH):
        return head
    parents = map(before, versions_of(repo, CONFIG_PATH, "HEAD"))
    return next((parent for parent in parents if not parent.file(CONFIG_PATH)), GitSnapshot(repo, None))


def _rules(agents: list[Settings]) -> str:
    if len(agents) == 1:
        return agents[0].agent_rules
    return "\n".join(f"For {settings.profile.title}:\n\n{settings.agent_rules}" for settings in agents)


def _first_backup(repo: Repo, unguarded: list[Gap]) -> Iterator[str]:
    """What it cannot commit is added to `unguarded`."""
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


def _old_secrets(repo: Repo) -> Iterator[str]:
    with suppress(NightkeepError):  # a file that cannot be read is named by `backup` and `status`
        if found := lint_files(WorkingSnapshot(repo), (), ("secret",)).findings:
            count = plural(len(found), "credential")
            yield f"Memory holds {count} to revoke and take out. `nightkeep lint --rule secret` shows where."


def _uncommitted_files(repo: Repo) -> dict[str, bytes]:
    """Of those that `init` writes."""
    paths = (CONFIG_PATH, ".gitignore", scripts.FRAMEWORK_CONFIG, files.CHECK_WORKFLOW, files.DREAM_WORKFLOW)
    head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
    return {path: data for path in paths if (data := working.read(path)) and data != head.read(path)}


def _commit_commands(repo: Repo) -> str:
    if not (changed := _uncommitted_files(repo)):
        return ""
    git, paths = f"git -C {shlex.quote(os.fspath(repo.root))}", shlex.join(changed)
    force = "-f " if any(map(repo.is_ignored, changed)) else ""
    return f"{git} add {force}{paths}\n{git} commit -m 'Set up nightkeep' {paths}"


def _schedule(repo: Repo, agents: list[Settings], *, has_stop_hook: bool) -> str:
    needs = {
        "backup": not has_stop_hook or len(agents) > 1,
        "dream": any(settings.profile.has_daily_notes for settings in agents),
    }
    return "" if cron.is_installed(repo) else "\n".join(cron.lines_for(repo, filter(needs.get, needs)))
