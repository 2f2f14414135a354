"""The hooks that git runs: putting them beside those that are there, and testing them.

Each is a shell script. Those for commits may go through the pre-commit framework instead.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot
from nightkeep.hooks.install.files import FRAMEWORK_CONFIG, edit_text, take_out, working_text
from nightkeep.installation import PROBE_ANSWER, own_command
from nightkeep.text.strings import decode

_MAIN_HOOKS = ("pre-commit", "pre-merge-commit", "pre-push", "post-rewrite")
HOOKS = (*_MAIN_HOOKS, "pre-applypatch", "post-checkout")
SERVER_HOOK = "pre-receive"
READS_INPUT = ("pre-push", "post-rewrite", "pre-receive")
_PROBE_VARIABLE = "NIGHTKEEP_PROBE"
_KEPT_SUFFIX = ".before-nightkeep"

_SIGNATURE = b"# Written by `nightkeep init`"
# What must hold for a hook to be worth starting Python.
_CONDITIONS = {"post-checkout": '[ -d "$(git rev-parse --git-path rebase-merge)" ]'}

# Pushes are left to the plain hook. The framework skips all refs but one, and some force pushes altogether.
_FRAMEWORK_STAGES = ("pre-commit", "pre-merge-commit")

# The tracked file names no path of this machine. git's config does, for cron's bare PATH.
_ENTRY = """\
- repo: local
  hooks:
    - id: {id}
      name: {id}
      entry: sh -c 'exec "$(git config nightkeep.python || echo python3)" -P -m nightkeep.cli {command}'
      language: system
      always_run: true
      pass_filenames: false
      verbose: true
      stages: [pre-commit, pre-merge-commit, {more}manual]
"""
_CHECKING = _ENTRY.format(id="nightkeep", command="check", more="")
_FIXING = _ENTRY.format(id="nightkeep-fix", command="check --fix", more="")
_FIRST_RELEASE = _ENTRY.format(id="nightkeep", command="check", more="pre-push, ")


class HookHealth(NamedTuple):
    name: str
    firing: bool  # whether git would reach nightkeep through it
    detail: str


def install(repo: Repo, *, fix: bool | None = None, pre_commit: bool = False) -> Iterator[str]:
    """Install the hooks. Those that fix, or that go through the framework, stay so unless told otherwise."""
    if repo.objects.is_bare:
        yield from _write_scripts(repo, [SERVER_HOOK])
        return
    folder, names = _hooks_folder(repo), list(HOOKS)
    if fix is None and _holds(_place_of(folder, "pre-commit"), b" hook pre-commit --fix"):
        fix = True
    has_framework = "core.hooksPath" not in repo.objects.config and _is_frameworks(folder / "pre-commit")
    if pre_commit or (has_framework and _our_ids(working_text(repo, FRAMEWORK_CONFIG))):
        yield from _install_framework(repo, fix=fix)
        names = [name for name in names if name not in _FRAMEWORK_STAGES]
    yield from _write_scripts(repo, names, fix=bool(fix))
    if fix:
        yield "The commit hook fixes what it can by itself, as `nightkeep check --fix` does."


def uninstall(repo: Repo, original: Snapshot) -> list[str]:
    """Remove the hooks. `original` is the repository from before `init`."""
    if repo.objects.is_bare:
        return _remove_scripts(repo, [SERVER_HOOK])
    return [*_remove_scripts(repo, HOOKS), *_uninstall_framework(repo, original)]


def hook_health(repo: Repo) -> list[HookHealth]:
    """Return whether each of the main hooks would run nightkeep, and if not, why."""
    folder, config = _hooks_folder(repo), repo.root / FRAMEWORK_CONFIG
    answers: dict[bytes, bool] = {}

    def try_hook(name: str) -> tuple[bool, str]:
        first, script = folder / name, _place_of(folder, name)
        if not first.is_file():
            return False, "not installed"
        if not all(os.access(path, os.X_OK) for path in (first, script) if path.exists()):
            return False, "not executable, so git skips it"
        if not _is_ours(script):
            if _is_frameworks(first) and _holds(config, b"nightkeep"):
                # Running it would stash the agent's unstaged lines.
                return True, "set up through pre-commit (not run)"
            return False, "another hook is in its place"
        # Starting Python is slow, and scripts that begin with the same lines give the same answer.
        start = b"".join(line for line in script.read_bytes().splitlines()[:3] if not line.startswith(b"# "))
        if start not in answers:
            environment = {**os.environ, _PROBE_VARIABLE: "1"}
            result = subprocess.run([script], cwd=repo.root, env=environment, input=b"", capture_output=True)
            answers[start] = PROBE_ANSWER.encode() in result.stdout
        if answers[start]:
            return True, "fires"
        return False, "cannot start nightkeep; was it moved or reinstalled?"

    return [HookHealth(name, *try_hook(name)) for name in _MAIN_HOOKS]


def _hooks_folder(repo: Repo) -> Path:
    """Return where git looks for hooks, core.hooksPath included."""
    folder = repo.git_text("rev-parse", "--git-path", "hooks")
    return Path(repo.objects.workdir or repo.git_dir, folder)


def _is_ours(script: Path) -> bool:
    return _holds(script, _SIGNATURE)


def _is_frameworks(script: Path) -> bool:
    return _holds(script, b"File generated by pre-commit")


def _place_of(folder: Path, name: str) -> Path:
    """Return where our script goes. The pre-commit framework runs NAME.legacy first, with all git's input."""
    return folder / (f"{name}.legacy" if _is_frameworks(folder / name) else name)


def _write_scripts(repo: Repo, names: Sequence[str], *, fix: bool = False) -> list[str]:
    """Write these hooks, and return what was done. A hook that is there is kept, and runs before ours."""
    folder = _hooks_folder(repo)
    if folder.exists() and not folder.is_dir():
        raise NightkeepError(
            f"core.hooksPath is {folder}, so git runs no hook", "Unset it, or name a folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    done = [f"Installed {', '.join(names)} in {os.path.relpath(folder, repo.folder)}."]
    for name in names:
        script, kept = _place_of(folder, name), folder / (name + _KEPT_SUFFIX)
        if os.path.lexists(script) and not _is_ours(script):
            if os.path.lexists(kept) and kept.read_bytes() != script.read_bytes():
                raise NightkeepError(
                    f"{script} was replaced, and {kept.name} holds a hook from before",
                    "Join the two, or delete the one that you do not need, and run `nightkeep init` again.",
                )
            script.replace(kept)
        if _is_frameworks(kept) and _is_frameworks(folder / name):
            kept.unlink()  # the framework stops if it finds itself run by itself
        draft = folder / f"{name}.nightkeep-draft"
        draft.write_bytes(os.fsencode(_script(name, kept, fix=fix and name == "pre-commit")))
        draft.chmod(0o755)
        draft.replace(script)
        if kept.exists():
            done.append(f"Your own {name} hook runs first, as {kept.name}.")
    return done


def _remove_scripts(repo: Repo, names: Sequence[str]) -> list[str]:
    """Delete those of these hooks that are ours, put back the earlier ones, and return what was done."""
    folder = _hooks_folder(repo)
    ours = [name for name in names if _is_ours(_place_of(folder, name))]
    for name in ours:
        script, kept = _place_of(folder, name), folder / (name + _KEPT_SUFFIX)
        script.unlink()
        if os.path.lexists(kept):
            kept.replace(folder / name if _is_frameworks(kept) else script)
    return [f"Removed {', '.join(ours)} from {os.path.relpath(folder, repo.folder)}."] if ours else []


def _holds(script: Path, text: bytes) -> bool:
    return script.is_file() and text in script.read_bytes()


def _script(name: str, kept: Path, *, fix: bool) -> str:
    feed = """printf '%s' "$input" | """ if name in READS_INPUT else ""
    arguments = ' -- "$@"' if feed else ""
    lines = [
        "#!/bin/sh",
        f"{_SIGNATURE.decode()}, which rewrites this file. Hooks of your own go in {kept.name}.",
        f'[ -z "${_PROBE_VARIABLE}" ] || exec {own_command()} hook probe',
        # The dot keeps the shell from trimming the last line end.
        *(["input=$(cat; echo .); input=${input%.}"] if feed else []),
        "hook=${0%.legacy}",
        f'if [ -x "$hook{_KEPT_SUFFIX}" ]; then {feed}{_call(kept)} "$@" || exit; fi',
        *([f"{_CONDITIONS[name]} || exit 0"] if name in _CONDITIONS else []),
        f"{feed}exec {own_command()} hook {name}{' --fix' if fix else arguments}",
    ]
    return "\n".join(lines) + "\n"


def _call(kept: Path) -> str:
    """Return the command that runs the user's earlier hook.

    Hook managers such as husky find their work by the script's name. So a shell script is run under the name
    that it had.
    """
    first_line = kept.read_bytes().partition(b"\n")[0] if kept.is_file() else b""
    if shell := re.fullmatch(rb"#! ?(\S*/(?:env )?(?:ba|da)?sh(?: -[eux]+)?)\s*", first_line):
        return f"""{os.fsdecode(shell[1])} -c '. "$0{_KEPT_SUFFIX}"' "$hook\""""
    return f'"$hook{_KEPT_SUFFIX}"'


def _install_framework(repo: Repo, *, fix: bool | None) -> Iterator[str]:
    """Add the entry and the framework's hooks. With `fix` None, an entry that is there stays as it is."""
    if "core.hooksPath" in repo.objects.config:
        raise NightkeepError(
            "pre-commit does not install while core.hooksPath is set",
            "Run `nightkeep init` without --pre-commit.",
        )
    if edit_text(repo, FRAMEWORK_CONFIG, lambda text: _with_entry(text, fix=fix)):
        yield f"Added nightkeep to {FRAMEWORK_CONFIG}."
    repo.git("config", "nightkeep.python", sys.executable)
    _remove_scripts(repo, _FRAMEWORK_STAGES)
    for name in _FRAMEWORK_STAGES:
        if not _is_frameworks(_hooks_folder(repo) / name):  # so that `uninstall` removes only these
            repo.git("config", "--add", "nightkeep.frameworkHook", name)
    _run_framework(repo, "install", _FRAMEWORK_STAGES)
    yield f"Installed pre-commit's {', '.join(_FRAMEWORK_STAGES)} hooks."
    yield "pre-commit stashes unstaged lines as it runs, and can lose one that the agent adds meanwhile."


def _uninstall_framework(repo: Repo, original: Snapshot) -> Iterator[str]:
    """Remove the entry, and those of the framework's hooks that were installed for it."""
    config = repo.objects.config
    if "nightkeep.python" not in config:
        return
    stages = set(map(str, config.get_multivar("nightkeep.frameworkHook")))
    if take_out(repo, FRAMEWORK_CONFIG, _without_entry, original, empty="repos: []"):
        yield f"Removed nightkeep from {FRAMEWORK_CONFIG}."
    if "nightkeep.python" in (text := working_text(repo, FRAMEWORK_CONFIG)):
        yield f"Kept nightkeep's entry in {FRAMEWORK_CONFIG}, which has been edited. Delete it by hand."
        return
    if not text:  # with no config, its hooks would refuse everything
        stages.update(_FRAMEWORK_STAGES, ["pre-push"])
    if stages:
        _run_framework(repo, "uninstall", sorted(stages))
    repo.git("config", "--remove-section", "nightkeep")


def _run_framework(repo: Repo, command: str, stages: Iterable[str]) -> None:
    arguments = [command, *(f"--hook-type={name}" for name in stages)]
    program = [sys.executable, "-P", "-m", "pre_commit"]
    result = subprocess.run([*program, *arguments], cwd=repo.root, capture_output=True)
    if result.returncode:
        said = decode(result.stdout + result.stderr).strip()
        raise NightkeepError(f"pre-commit could not {command}: {said}")


def _with_entry(text: str, *, fix: bool | None) -> str:
    """Return the framework's config with our entry first. It is edited as text, to keep the comments."""
    wanted = {"nightkeep-fix" if fix else "nightkeep"}
    if (ids := _our_ids(text)) and (fix is None or ids == wanted):
        return text
    text, entry = _without_entry(text), _FIXING if fix else _CHECKING
    repos = re.search(r"(?m)^repos:([ \t]*\[\s*\])?([ \t]*(?:#.*)?)(\n|\Z)", text)
    if repos is None:
        edited = f"{text.rstrip()}\nrepos:\n{indent(entry, '  ')}".lstrip()
    else:
        rest = text[repos.end() :]
        first_item = None if repos[1] else re.search(r"(?m)^( *)-\s", rest)
        margin = first_item[1] if first_item else "  "
        edited = f"{text[: repos.start()]}repos:{repos[2]}\n{indent(entry, margin)}{rest}"
    if _our_ids(edited) != wanted or len(re.findall(r"(?m)^repos:", edited)) > 1:
        raise NightkeepError(
            f"cannot edit {FRAMEWORK_CONFIG}",
            f"Give it the hook {wanted.pop()} by hand, as docs/ci.md shows.",
        )
    return edited


def _without_entry(text: str) -> str:
    """Return the framework's config without our entry, unless the user has changed that or added to it."""
    comments = r"(?:[ \t]*(?:#.*)?\n)*"
    for margin in set(re.findall(r"(?m)^( *)- repo: local$", text)):
        for entry in (_CHECKING, _FIXING, _FIRST_RELEASE):
            text = re.sub(rf"(?m)^{re.escape(indent(entry, margin))}(?!{comments}{margin} +[^\s#])", "", text)
    return re.sub(rf"(?m)^repos:(?={comments}(?<=\n)(?:\w|\Z))", "repos: []", text)


def _our_ids(text: str) -> set[str]:
    """Return the ids of nightkeep's hooks in the framework's config."""
    import yaml  # slow to import, and `status` and `check` load this module

    try:
        ids = {hook["id"] for repo in yaml.safe_load(text)["repos"] for hook in repo["hooks"]}
    except (yaml.YAMLError, KeyError, TypeError):
        return set()
    return ids & {"nightkeep", "nightkeep-fix"}
