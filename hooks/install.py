"""What `init` sets up. Each step can run twice, and says what it did."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from nightkeep.git.repository import Repo
from nightkeep.git.working import WorkingSnapshot
from nightkeep.hooks.scripts import KEPT_SUFFIX, hooks_folder, install_hook
from nightkeep.installation import own_command
from nightkeep.loss.statements import is_mutable_heading, section_name
from nightkeep.text.strings import encode, line_end_of
from nightkeep.workspace.config import CONFIG_PATH, read_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.writer import write_file

_STATUS_HEADING = re.compile(
    r"^(current|active|open (issues|tasks|items))\b|\b(status|to ?dos?)$|状态|当前|待办"
)
_MERGED_BY_ENTRY = ("[Mm][Ee][Mm][Oo][Rr][Yy].[Mm][Dd]", "DREAMS.md", "dreams.md", f"/{LEDGER_PATH}")


def template(name: str) -> str:
    return (Path(__file__).parent / "data" / name).read_text(encoding="utf-8")


def write_config(repo: Repo) -> Iterator[str]:
    offers = list(dict.fromkeys(_status_headings(WorkingSnapshot(repo))))
    suggestion = f"mutable_sections: {json.dumps(['Current status', *offers], ensure_ascii=False)}"
    if os.path.lexists(repo.root / CONFIG_PATH):
        yield f"Kept {CONFIG_PATH}."
        return
    offer = f"# These look like status sections too:\n# {suggestion}\n" if offers else ""
    write_file(repo, ".", CONFIG_PATH, lambda _: encode(template("config.yaml").replace("@OFFER@", offer)))
    yield f"Wrote {CONFIG_PATH}."
    if offers:
        yield f"To let the agent edit what look like status sections, uncomment this in it: {suggestion}"


def _status_headings(working: WorkingSnapshot) -> Iterator[str]:
    for workspace in Layout(working, read_config(working)).workspaces():
        document = working.document(workspace.memory_path(working))
        for block in document.blocks if document else ():
            name = section_name(block.text) if block.kind == "heading" else ""
            if _STATUS_HEADING.search(name) and not is_mutable_heading(block.text, workspace.settings):
                yield name


def ignore_dream_state(repo: Repo) -> Iterator[str]:
    if write_file(repo, ".", ".gitignore", lambda data: _with_lines(data, ["**/memory/.dreams/"])):
        yield "Added memory/.dreams/, which holds chat excerpts, to .gitignore."


def install_hooks(repo: Repo, names: tuple[str, ...]) -> Iterator[str]:
    folder = hooks_folder(repo)
    kept = [name for name in names if install_hook(folder, name)]
    yield f"Installed {', '.join(names)} in {os.path.relpath(folder, repo.folder)}."
    for name in kept:
        yield f"Your own {name} hook runs first, as {name}{KEPT_SUFFIX}."


def register_merge_driver(repo: Repo) -> Iterator[str]:
    """In this clone alone: where the driver is unknown, a tracked attribute would do nothing."""
    repo.git("config", "merge.nightkeep.name", "nightkeep's entry-aware merge")
    repo.git(
        "config", "merge.nightkeep.driver", f"{own_command().replace('%', '%%')} merge-driver -- %O %A %B %P"
    )
    attributes = repo.common_dir / "info" / "attributes"
    attributes.parent.mkdir(exist_ok=True)
    lines = [f"{pattern} merge=nightkeep" for pattern in _MERGED_BY_ENTRY]
    attributes.write_bytes(_with_lines(repo.local_attributes, lines))
    yield "Registered the merge driver for MEMORY.md, DREAMS.md and the ledger."


def _with_lines(data: bytes, lines: list[str]) -> bytes:
    line_end = line_end_of(data)
    missing = b"".join(line + line_end for line in map(encode, lines) if line not in data.splitlines())
    return data + (line_end if missing and data and not data.endswith(b"\n") else b"") + missing
