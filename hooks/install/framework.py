"""nightkeep as a hook of the pre-commit framework."""

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from textwrap import indent

import yaml

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot
from nightkeep.hooks.install.files import edit_text, take_out, working_text
from nightkeep.hooks.install.scripts import FRAMEWORK_CONFIG, hooks_folder, is_frameworks, uninstall_hooks
from nightkeep.text.strings import decode

# Pushes are left to the plain hook. The framework skips all refs but one, and some force pushes altogether.
STAGES = ("pre-commit", "pre-merge-commit")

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


def uses_framework(repo: Repo) -> bool:
    """Return whether commits already reach nightkeep through the framework."""
    if "core.hooksPath" in repo.objects.config:
        return False
    return is_frameworks(hooks_folder(repo) / "pre-commit") and bool(
        _our_ids(working_text(repo, FRAMEWORK_CONFIG))
    )


def install_framework(repo: Repo, *, fix: bool | None) -> Iterator[str]:
    """Add the entry and the framework's hooks. With `fix` None, an entry that is there stays as it is."""
    if "core.hooksPath" in repo.objects.config:
        raise NightkeepError(
            "pre-commit does not install while core.hooksPath is set",
            "Run `nightkeep init` without --pre-commit.",
        )
    if edit_text(repo, FRAMEWORK_CONFIG, lambda text: _with_entry(text, fix=fix)):
        yield f"Added nightkeep to {FRAMEWORK_CONFIG}."
    repo.git("config", "nightkeep.python", sys.executable)
    uninstall_hooks(repo, STAGES)
    for name in STAGES:
        if not is_frameworks(hooks_folder(repo) / name):  # so that `uninstall` removes only these
            repo.git("config", "--add", "nightkeep.frameworkHook", name)
    _run_framework(repo, "install", STAGES)
    yield f"Installed pre-commit's {', '.join(STAGES)} hooks."
    yield "pre-commit stashes unstaged lines as it runs, and can lose one that the agent adds meanwhile."


def uninstall_framework(repo: Repo, original: Snapshot) -> Iterator[str]:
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
        stages.update(STAGES, ["pre-push"])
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
    try:
        ids = {hook["id"] for repo in yaml.safe_load(text)["repos"] for hook in repo["hooks"]}
    except (yaml.YAMLError, KeyError, TypeError):
        return set()
    return ids & {"nightkeep", "nightkeep-fix"}
