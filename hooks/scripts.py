"""The shell scripts that git runs, and putting them beside whatever hooks a repository already has."""

from __future__ import annotations

import os
import re
from pathlib import Path

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command

HOOKS = ("pre-commit", "pre-merge-commit", "pre-push", "post-rewrite")
SERVER_HOOK = "pre-receive"
PROBE_VARIABLE = "NIGHTKEEP_PROBE"
PROBE_ANSWER = "nightkeep is listening"
KEPT_SUFFIX = ".before-nightkeep"

_SIGNATURE = "# Written by `nightkeep init`"
_READS_INPUT = ("pre-push", "post-rewrite", "pre-receive")


def hooks_folder(repo: Repo) -> Path:
    """Where git looks, core.hooksPath included."""
    folder = repo.git_text("rev-parse", "--git-path", "hooks")
    return Path(repo.objects.workdir or repo.git_dir, folder)


def is_ours(script: Path) -> bool:
    return script.is_file() and _SIGNATURE.encode() in script.read_bytes()


def install_hook(folder: Path, name: str) -> bool:
    """Whether an earlier hook is kept, to run before ours."""
    if folder.exists() and not folder.is_dir():
        raise NightkeepError(
            f"core.hooksPath is {folder}, so git runs no hook", "Unset it, or name a folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    script, kept = folder / name, folder / (name + KEPT_SUFFIX)
    if os.path.lexists(script) and not is_ours(script):
        if os.path.lexists(kept) and kept.read_bytes() != script.read_bytes():
            raise NightkeepError(
                f"{script} was replaced, and {kept.name} holds a hook from before",
                "Join the two, or delete the one that you do not need, and run `nightkeep init` again.",
            )
        script.replace(kept)
    draft = folder / f"{name}.nightkeep-draft"
    draft.write_bytes(os.fsencode(_script(name, kept)))
    draft.chmod(0o755)
    draft.replace(script)
    return kept.exists()


def uninstall_hook(folder: Path, name: str) -> None:
    script, kept = folder / name, folder / (name + KEPT_SUFFIX)
    if is_ours(script):
        script.unlink()
        if os.path.lexists(kept):
            kept.replace(script)


def _script(name: str, kept: Path) -> str:
    feed = """printf '%s' "$input" | """ if name in _READS_INPUT else ""
    lines = [
        "#!/bin/sh",
        f"{_SIGNATURE}, which rewrites this file. Hooks of your own go in {kept.name}.",
        f'[ -z "${PROBE_VARIABLE}" ] || exec {own_command()} hook probe',
        # The dot keeps the shell from trimming the last line end.
        *(["input=$(cat; echo .); input=${input%.}"] if feed else []),
        f'if [ -x "$0{KEPT_SUFFIX}" ]; then {feed}{_call(kept)} "$@" || exit; fi',
        f'{feed}exec {own_command()} hook {name}{" --" if feed else ""} "$@"',
    ]
    return "\n".join(lines) + "\n"


def _call(kept: Path) -> str:
    """Hook managers such as husky find their work by the script's name, so a shell script keeps its own."""
    first_line = kept.read_bytes().partition(b"\n")[0] if kept.is_file() else b""
    if shell := re.fullmatch(rb"#! ?(\S*/(?:env )?(?:ba|da)?sh(?: -[eux]+)?)\s*", first_line):
        return f"""{os.fsdecode(shell[1])} -c '. "$0{KEPT_SUFFIX}"' "$0\""""
    return f'"$0{KEPT_SUFFIX}"'
