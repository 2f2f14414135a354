"""The text files that `init` writes or adds to: the config, the workflows and git's merge attributes.

Each is edited as text, so that the user's comments and line ends stay, and `uninstall` can undo the edit.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from nightkeep.delta.statements import is_mutable_heading, section_name
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, Snapshot, WorkingSnapshot, join, parent_of
from nightkeep.installation import own_command
from nightkeep.text.strings import BOM, decode, digest, encode, line_end_of, split_lines
from nightkeep.workspace.config import CONFIG_PATH, ConfigError, read_config
from nightkeep.workspace.discovery import ARCHIVE_NAME, Layout, Workspace
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.writer import write_file

FRAMEWORK_CONFIG = ".pre-commit-config.yaml"
CHECK_WORKFLOW = ".github/workflows/nightkeep.yml"
DREAM_WORKFLOW = ".github/workflows/nightkeep-dream.yml"
SET_UP_FILES = (CONFIG_PATH, ".gitignore", FRAMEWORK_CONFIG, CHECK_WORKFLOW, DREAM_WORKFLOW)

_FIRST_RELEASE_CONFIG = "5cd9178814ed5e58"  # the `_digest` of the config that the first release wrote

_SET_BY_INIT = "# Set by `nightkeep init`:"
_OFFER = "# These look like status sections too:"
_FILLED_IN = re.compile(rf"(?m)^({_SET_BY_INIT}\n(edits: refuse|agent: \S+)|{_OFFER}\n#.*| +SOURCE: .*)$")
_STATUS_HEADING = r"^(current|active|open (issues|tasks|items))\b|\b(status|to ?dos?)$|状态|当前|待办"
_SOURCE_VARIABLE = "NIGHTKEEP_SOURCE"
_MERGED_BY_ENTRY = (
    "[Mm][Ee][Mm][Oo][Rr][Yy].[Mm][Dd]",
    "DREAMS.md",
    "dreams.md",
    f"/{LEDGER_PATH}",
    "USER.md",
    ARCHIVE_NAME,
    "**/memory/**/*.md",
)
# The second undoes the first for one file. Its last word only marks the line as ours.
_BY_ENTRY, _BY_LINE = " merge=nightkeep", " !merge nightkeep"


def working_text(repo: Repo, path: str) -> str:
    """Return a working file's text with LF line ends, or "" if there is none."""
    return WorkingSnapshot(repo).text(path).replace("\r\n", "\n")


def edit_text(repo: Repo, path: str, edit: Callable[[str], str]) -> bool:
    """Change a working file as text with LF line ends, keeping its own. Return whether it changed."""
    return write_file(repo, ".", path, lambda data: _edited(data, edit))


def take_out(
    repo: Repo, path: str, edit: Callable[[str], str], original: Snapshot, *, empty: str = ""
) -> bool:
    """Undo an addition, and return whether there was one. A file that held nothing else is deleted.

    `original` is the repository from before `init`, and `empty` is what is left of a file that it made.
    """
    old = WorkingSnapshot(repo).read(path)
    if old is None or (new := _edited(old, edit)) == old:
        return False
    before = original.read(path)
    rest = decode(new).strip().removesuffix(empty).strip()
    if before is None and not rest:
        _delete(repo, path)
    elif before is not None and rest == decode(before).strip():  # as it was, to the last line end
        write_file(repo, ".", path, lambda _: before)
    else:
        edit_text(repo, path, edit)
    return True


def write_config(repo: Repo, settings: Mapping[str, str]) -> Iterator[str]:
    """Write the commented config where there is none, and set these top-level keys."""
    if os.path.lexists(repo.root / CONFIG_PATH):
        if not settings:
            yield f"Kept {CONFIG_PATH}."
    else:
        offers = list(dict.fromkeys(_status_headings(WorkingSnapshot(repo))))
        line = f"mutable_sections: {json.dumps(['Current status', *offers], ensure_ascii=False)}"
        offer = f"{_OFFER}\n# {line}\n" if offers else ""
        yield _create(repo, CONFIG_PATH, _template(CONFIG_PATH, offer=offer))
        if offers:
            yield f"To let the agent edit what look like status sections, uncomment this in it: {line}"
    for key, value in settings.items():
        _set(repo, key, value)
        yield f"Set `{key}: {value}` in {CONFIG_PATH}."


def remove_written_files(repo: Repo) -> Iterator[str]:
    """Delete the config and the workflows, unless the user has changed them."""
    for path in (CONFIG_PATH, CHECK_WORKFLOW, DREAM_WORKFLOW):
        if not (text := working_text(repo, path)):
            continue
        if _digest(text) in (_digest(_template(path)), _FIRST_RELEASE_CONFIG):
            _delete(repo, path)
            yield f"Deleted {path}."
        else:
            yield f"Kept {path}, which is not as init wrote it."


def register_merge_driver(repo: Repo, workspaces: list[Workspace]) -> Iterator[str]:
    """Have git merge memory by entries.

    The attributes are set for this clone alone: in a clone without the driver, they would do nothing.
    """
    repo.git("config", "merge.nightkeep.name", "nightkeep's entry-aware merge")
    repo.git(
        "config", "merge.nightkeep.driver", f"{own_command().replace('%', '%%')} merge-driver -- %O %A %B %P"
    )
    lines = [pattern + _BY_ENTRY for pattern in _MERGED_BY_ENTRY]
    for workspace in workspaces:
        profile = workspace.profile
        if profile.is_index:  # its topic files lie beside MEMORY.md
            # An attribute line has no room for a space or a quote, so any character may stand there.
            home = re.sub(r"[\s\"*?\[\\]", "?", parent_of(workspace.memory_path(WorkingSnapshot(repo))))
            lines += [f"/{join(home, '*.md')}{_BY_ENTRY}", f"/{join(home, profile.rules_file)}{_BY_LINE}"]
    _set_attributes(repo, lines)
    yield "Told git to merge memory entry by entry."


def remove_merge_driver(repo: Repo) -> Iterator[str]:
    _set_attributes(repo, [])
    if repo.run("config", "--remove-section", "merge.nightkeep").returncode == 0:
        yield "Told git to merge memory line by line again."


def write_workflows(repo: Repo, source: str | None, *, nightly: bool) -> Iterator[str]:
    """Write the workflow that checks and, if `nightly`, the one that dreams. One that exists is kept."""
    source = source or _own_source()
    # Never the bare name: nightkeep is on no package index, and a stranger could take the name there.
    value = json.dumps(source) if source else f"${{{{ vars.{_SOURCE_VARIABLE} }}}}"
    for path in [CHECK_WORKFLOW, DREAM_WORKFLOW] if nightly else [CHECK_WORKFLOW]:
        yield _create(repo, path, _template(path, source=value))
    if not source:
        yield f"Set the repository variable {_SOURCE_VARIABLE} on GitHub to nightkeep's git+https:// address."


def _create(repo: Repo, path: str, text: str) -> str:
    """Write a file unless there is one, and return a line that says which it was."""
    is_written = edit_text(repo, path, lambda existing: existing or text)
    return f"{'Wrote' if is_written else 'Kept'} {path}."


def _own_source() -> str | None:
    """Return the https URL and commit that this copy was installed from (PEP 610), without any password."""
    from importlib.metadata import distribution  # slow to import, and `status` and `check` load this module

    origin = json.loads(distribution("nightkeep").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https":
        return None
    return f"git+https://{url.netloc.rpartition('@')[2]}{url.path}@{origin['vcs_info']['commit_id']}"


def _template(path: str, *, offer: str = "", source: str = "") -> str:
    """Return the text that `init` writes to a path, with its placeholders filled in."""
    data = Path(__file__).parent / "data"
    name = "config.yaml" if path == CONFIG_PATH else Path(path).name
    text, setup = (decode((data / each).read_bytes()) for each in (name, "setup-steps.yml"))
    return text.replace("@SETUP@\n", setup).replace("@SOURCE@", source).replace("@OFFER@", offer)


def _digest(text: str) -> str:
    """Return a hash of a file that `init` wrote, without blank lines and without what `init` filled in."""
    lines = split_lines(_FILLED_IN.sub("", text))
    return digest("".join(f"{line}\n" for line in lines if line), 16)


def _status_headings(working: WorkingSnapshot) -> Iterator[str]:
    """Yield the headings of MEMORY.md that look like status sections, and are not mutable yet."""
    for workspace in Layout(working, read_config(working)).workspaces():
        document = working.document(workspace.memory_path(working))
        for block in document.blocks if document else ():
            name = section_name(block.text) if block.kind == "heading" else ""
            if re.search(_STATUS_HEADING, name) and not is_mutable_heading(
                block.text, workspace.settings.mutable_sections
            ):
                yield name


def _set(repo: Repo, key: str, value: str) -> None:
    """Set a top-level key of the config. It is edited as text, to keep the user's comments."""

    def edit(text: str) -> str:
        text, count = re.subn(rf"(?m)^{key}:[ \t]*[^\s#]+", f"{key}: {value}", text)
        if not count:
            text = text.removesuffix("\n") + f"\n\n{_SET_BY_INIT}\n{key}: {value}\n"
        with suppress(ConfigError):
            config = read_config(Draft(GitSnapshot(repo, None), {CONFIG_PATH: encode(text)}))
            if getattr(config.defaults, key) == value:
                return text
        raise NightkeepError(f"cannot edit {CONFIG_PATH}", f"Set `{key}: {value}` in it by hand.")

    edit_text(repo, CONFIG_PATH, edit)


def _set_attributes(repo: Repo, lines: list[str]) -> None:
    """Put these lines in place of ours in .git/info/attributes."""
    path = repo.common_dir / "info" / "attributes"

    def edit(text: str) -> str:
        ours = [line for line in split_lines(text) if line.endswith((_BY_ENTRY, _BY_LINE))]
        return with_lines(without_lines(text, ours), lines)

    if data := _edited(path.read_bytes() if path.is_file() else b"", edit):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    else:
        path.unlink(missing_ok=True)


def _edited(data: bytes, edit: Callable[[str], str]) -> bytes:
    """Apply an edit of text with LF line ends to bytes, keeping their BOM and their own line ends."""
    old = decode(data).replace("\r\n", "\n")
    if (new := edit(old)) == old:
        return data
    return (BOM if data.startswith(BOM) else b"") + encode(new).replace(b"\n", line_end_of(data))


def with_lines(text: str, lines: Iterable[str]) -> str:
    """Return the text with those of the lines that it lacks added at its end."""
    missing = "".join(f"{line}\n" for line in dict.fromkeys(lines) if line not in split_lines(text))
    is_unfinished = missing and text and not text.endswith("\n")
    return f"{text}\n{missing}" if is_unfinished else text + missing


def without_lines(text: str, lines: Iterable[str]) -> str:
    unwanted = set(lines)
    return "".join(line for line in text.splitlines(keepends=True) if line.removesuffix("\n") not in unwanted)


def _delete(repo: Repo, path: str) -> None:
    """Delete a file, and the folders that this leaves empty."""
    (repo.root / path).unlink()
    while (path := parent_of(path)) != "." and not any((repo.root / path).iterdir()):
        (repo.root / path).rmdir()
