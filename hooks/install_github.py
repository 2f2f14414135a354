"""Writing GitHub workflows that install nightkeep from where this copy came."""

from __future__ import annotations

import json
from collections.abc import Iterator

from nightkeep.git.repository import Repo
from nightkeep.hooks.install import template
from nightkeep.installation import own_source
from nightkeep.text.strings import encode
from nightkeep.workspace.writer import write_file

_VARIABLE = "NIGHTKEEP_SOURCE"


def write_workflows(repo: Repo, source: str | None, *, nightly: bool) -> Iterator[str]:
    source = source or own_source()
    # Never the bare name: nightkeep is on no package index, and a stranger could take the name there.
    value = json.dumps(source) if source else f"${{{{ vars.{_VARIABLE} }}}}"
    setup = template("setup-steps.yml").replace("@SOURCE@", value)
    yield _write(repo, "nightkeep.yml", template("check.yml").replace("@SETUP@\n", setup))
    if nightly:
        yield _write(repo, "nightkeep-dream.yml", template("dream.yml").replace("@SETUP@\n", setup))
    if not source:
        yield f"Set the repository variable {_VARIABLE} on GitHub to nightkeep's address, as git+https://..."


def _write(repo: Repo, name: str, workflow: str) -> str:
    path = f".github/workflows/{name}"
    is_written = write_file(repo, ".", path, lambda existing: existing or encode(workflow))
    return f"{'Wrote' if is_written else 'Kept'} {path}."
