"""The hourly `backup` and the nightly `dream`, as lines in the user's crontab."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator

from nightkeep.agents import all_profiles
from nightkeep.errors import NightkeepError
from nightkeep.git.local import add_setting, remove_setting, setting
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command
from nightkeep.text.strings import decode, shorten

_JOBS = {"backup": "50 * * * * {} backup --quiet", "dream": "0 3 * * * {} dream"}
# This tells our lines from the user's. A comment at the end of the line would swallow an added option.
_MARK = "NIGHTKEEP_CRON=1 "
_CRONS_PATH = "/usr/bin:/bin"
_FOR_ALL = " backup --all"


def lines_for(repo: Repo, jobs: Iterable[str], mark: str = "") -> list[str]:
    """Return a crontab line for each job."""
    return [_JOBS[job].format(mark + _environment() + _command(repo)) for job in jobs]


def is_installed(repo: Repo) -> bool:
    """Return whether `install` ran here, also if the repository has moved since."""
    return not set(_folders(repo)).isdisjoint(setting(repo, "cron"))


def read_crontab() -> list[str]:
    """Return its lines. One that cannot be read is an error, since writing would then replace it."""
    result = _crontab("-l")
    # cron says "no crontab for USER", and BusyBox that it cannot open the file.
    if result.returncode and not re.search(rb"no crontab|No such file", result.stderr):
        raise NightkeepError(f"cannot read your crontab: {shorten(decode(result.stderr), 200)}")
    text = "" if result.returncode else os.fsdecode(result.stdout)
    return text.removesuffix("\n").split("\n") if text else []


def install(repo: Repo) -> Iterator[str]:
    """Add each job that is not there. One that is keeps its time and options, such as an added --push."""
    old, root = read_crontab(), str(repo.root)
    if "\n" in root:
        raise NightkeepError("a crontab cannot name a folder with a line break in its name", "Rename it.")
    # Our lines are pointed at this copy of nightkeep, and at the repository where it is now.
    old_command = re.compile(rf"(?:'[^']*'|\S+) -P -m {_call(_folders(repo))}(?= )")
    lines = [
        old_command.sub(lambda _: _command(repo), line) if _is_ours(repo, line) else line for line in old
    ]
    scheduled = {_job_of(line, [root]) for line in lines}
    lines += lines_for(repo, [job for job in _JOBS if job not in scheduled], _MARK)
    if lines != old:
        _write(lines)
    _forget(repo)
    add_setting(repo, "cron", root)
    yield "Your crontab has an hourly `backup` and a nightly `dream`. `init --sync` has them push too."


def uninstall(repo: Repo) -> Iterator[str]:
    """Remove our lines. The crontab is not even read unless `install` ran in this clone."""
    if not is_installed(repo):
        return
    old = read_crontab()
    lines = [line for line in old if not _is_ours(repo, line)]
    if lines != old:
        _write(lines)
        yield "Removed nightkeep's lines from your crontab."
    _forget(repo)


def line_for_all(mark: str = "") -> str:
    """Return the one line that serves every agent. It needs the variables by which they are found."""
    homes = [profile.home_variable or "" for profile in all_profiles()]
    environment = _environment("XDG_DATA_HOME", "OPENCLAW_WORKSPACE_DIR", *homes)
    return f"50 * * * * {mark}{environment}{_escaped(own_command())}{_FOR_ALL} --dream --quiet"


def install_for_all() -> Iterator[str]:
    """Add that line, or renew it. One that is there keeps its time and options."""
    old, new = read_crontab(), line_for_all(_MARK)
    call = new[new.index(_MARK) : new.rindex(_FOR_ALL)]
    lines = [
        line[: line.index(_MARK)] + call + line[line.rindex(_FOR_ALL) :] if _is_for_all(line) else line
        for line in old
    ]
    lines += [] if any(map(_is_for_all, old)) else [new]
    if lines != old:
        _write(lines)
    yield "One line in your crontab backs them all up each hour, and dreams once a night."


def uninstall_for_all() -> Iterator[str]:
    old = read_crontab()
    if any(map(_is_for_all, old)):
        _write([line for line in old if not _is_for_all(line)])
        yield "Removed nightkeep's line from your crontab."


def _is_for_all(line: str) -> bool:
    return _FOR_ALL in line.partition(_MARK)[2] and not line.lstrip().startswith("#")


def _forget(repo: Repo) -> None:
    """Take this repository out of `nightkeep.cron`. Linked worktrees share that setting, and stay in it."""
    ours = _folders(repo)
    others = [folder for folder in setting(repo, "cron") if folder not in ours]
    remove_setting(repo, "cron")
    for folder in others:
        add_setting(repo, "cron", folder)


def _folders(repo: Repo) -> list[str]:
    """Return where this repository is, and where it was. A folder that still exists is another clone."""
    return [str(repo.root), *(folder for folder in setting(repo, "cron") if not os.path.exists(folder))]


def _environment(*more: str) -> str:
    """Return what cron's bare environment lacks: the way to git, and to each agent's own state."""
    names = [name for profile in all_profiles() for name in profile.variables] + list(more)
    variables = {name: os.environ[name] for name in names if os.environ.get(name)}
    if not shutil.which("git", path=_CRONS_PATH) and (git := shutil.which("git")):
        variables["PATH"] = f"{os.path.dirname(git)}:{_CRONS_PATH}"
    return _escaped("".join(f"{name}={shlex.quote(value)} " for name, value in variables.items()))


def _command(repo: Repo) -> str:
    return _escaped(f"{own_command()} -C {shlex.quote(str(repo.root))}")


def _escaped(command: str) -> str:
    return command.replace("%", "\\%")  # cron reads % as a line break


def _call(folders: list[str]) -> str:
    """Return a pattern for a command that starts nightkeep in one of these folders, by any path."""
    names = "|".join(re.escape(_escaped(shlex.quote(folder))) for folder in folders)
    return rf"nightkeep(?:\.cli)? -C (?:{names})/?"


def _job_of(line: str, folders: list[str]) -> str | None:
    """Return the nightkeep command that a line runs in one of these folders, if it runs one."""
    match = re.match(rf"(?!\s*#).*{_call(folders)} (\w+)", line)
    return match[1] if match else None


def _is_ours(repo: Repo, line: str) -> bool:
    """Return whether `install` wrote this line for this repository."""
    return _MARK in line and bool(_job_of(line, _folders(repo)))


def _write(lines: list[str]) -> None:
    result = _crontab("-", stdin=os.fsencode("".join(f"{line}\n" for line in lines)))
    if result.returncode:
        raise NightkeepError(f"crontab refused the new lines: {shorten(decode(result.stderr), 200)}")


def _crontab(argument: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    if not shutil.which("crontab"):
        raise NightkeepError(
            "there is no `crontab` on the PATH",
            "Install cron, or run `nightkeep init` without --cron and schedule the lines that it prints.",
        )
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(["crontab", argument], input=stdin, env=environment, capture_output=True)
