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

_JOBS = {"backup": ("50 * * * *", " --quiet"), "dream": ("0 3 * * *", "")}  # when, and with which options
_MARK = (
    "NIGHTKEEP_CRON=1 "  # tells our lines from the user's. A comment at the end would swallow an added option
)
_CRONS_PATH = "/usr/bin:/bin"


def lines_for(repo: Repo, jobs: Iterable[str], mark: str = "") -> list[str]:
    return [f"{_JOBS[job][0]} {mark}{_environment()}{_command(repo)} {job}{_JOBS[job][1]}" for job in jobs]


def is_installed(repo: Repo) -> bool:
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
    old, root = read_crontab(), os.fspath(repo.root)
    if "\n" in root:
        raise NightkeepError("a crontab cannot name a folder with a line break in its name", "Rename it.")
    lines = [_renewed(repo, line, _folders(repo)) for line in old]
    missing = [job for job in _JOBS if not any(_job_of(line, [root]) == job for line in lines)]
    lines += lines_for(repo, missing, _MARK)
    if lines != old:
        _write(lines)
    _forget(repo)
    add_setting(repo, "cron", root)
    yield "Your crontab has an hourly `backup` and a nightly `dream`. To sync too, add --push to the first."


def uninstall(repo: Repo) -> Iterator[str]:
    """The crontab is left unread unless `install` ran in this clone."""
    if not is_installed(repo):
        return
    old = read_crontab()
    lines = [line for line in old if not (_MARK in line and _job_of(line, _folders(repo)))]
    if lines != old:
        _write(lines)
        yield "Removed nightkeep's lines from your crontab."
    _forget(repo)


def _forget(repo: Repo) -> None:
    """Linked worktrees share the setting, so the others' folders stay in it."""
    ours = _folders(repo)
    others = [folder for folder in setting(repo, "cron") if folder not in ours]
    remove_setting(repo, "cron")
    for folder in others:
        add_setting(repo, "cron", folder)


def _folders(repo: Repo) -> list[str]:
    """Return where this repository is, and where it was. A folder that still exists is another clone."""
    return [os.fspath(repo.root), *(folder for folder in setting(repo, "cron") if not os.path.exists(folder))]


def _environment() -> str:
    """Return what cron's bare environment lacks: the way to git, and to each agent's own state."""
    names = [name for profile in all_profiles() for name in profile.variables]
    variables = {name: os.environ[name] for name in names if os.environ.get(name)}
    if not shutil.which("git", path=_CRONS_PATH) and (git := shutil.which("git")):
        variables["PATH"] = f"{os.path.dirname(git)}:{_CRONS_PATH}"
    return _escaped("".join(f"{name}={shlex.quote(value)} " for name, value in variables.items()))


def _command(repo: Repo) -> str:
    return _escaped(f"{own_command()} -C {shlex.quote(os.fspath(repo.root))}")


def _escaped(command: str) -> str:
    return command.replace("%", "\\%")  # cron reads % as a line break


def _call(folders: list[str]) -> str:
    """Return a pattern for a command that starts nightkeep in one of these folders, by any path."""
    names = "|".join(re.escape(_escaped(shlex.quote(folder))) for folder in folders)
    return rf"nightkeep(?:\.cli)? -C (?:{names})/?"


def _job_of(line: str, folders: list[str]) -> str | None:
    match = re.match(rf"(?!\s*#).*{_call(folders)} (\w+)", line)
    return match[1] if match else None


def _renewed(repo: Repo, line: str, folders: list[str]) -> str:
    """Point one of our lines at this copy of nightkeep, and at the repository where it is now."""
    if not (_MARK in line and _job_of(line, folders)):
        return line
    return re.sub(rf"(?:'[^']*'|\S+) -P -m {_call(folders)}(?= )", lambda _: _command(repo), line)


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
    return subprocess.run(
        ["crontab", argument], input=stdin, env=environment, capture_output=True, check=False
    )
