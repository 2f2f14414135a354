"""Merging two versions of a memory file or the ledger, for git's merge driver and for `backup --push`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nightkeep.delta.apply import apply
from nightkeep.delta.diff import diff
from nightkeep.errors import NightkeepError
from nightkeep.git.commits import ObjectStore
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import MAX_FILE_BYTES, GitSnapshot
from nightkeep.markdown.blocks import DELIMITER
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, spliced
from nightkeep.text.strings import is_utf16, line_end_of, shared_length
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout


def merge_files(repo: Repo, base: Path, ours: Path, theirs: Path, path: str) -> bool:
    """Leave the result in `ours`, as git expects, and return whether it is free of conflicts."""
    versions = [file.read_bytes() for file in (base, ours, theirs)]
    # git hands over a filtered file as stored, which may be encrypted, and takes it back the same way.
    store = ObjectStore(repo)
    if driver := store.filter_of(path):
        versions = [_smudged(repo, path, driver, version) for version in versions]
    merged, is_clean = merge_versions(repo, path, *versions)
    ours.write_bytes(repo.git("cat-file", "blob", store.blob(path, merged).id) if driver else merged)
    return is_clean


def merge_versions(repo: Repo, path: str, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Return the merged bytes, and whether they are free of conflicts. `base` may be empty.

    Markdown merges by entries, and the ledger by records. What neither can merge is left to git.
    """
    if theirs in (base, ours):
        return ours, True
    if ours == base:
        return theirs, True
    if path.endswith("ledger.jsonl"):
        return merge_ledger(base, ours, theirs), True
    is_readable = all(len(data) <= MAX_FILE_BYTES and not is_utf16(data) for data in (base, ours, theirs))
    if path.lower().endswith(".md") and is_readable:
        # After an error, git would leave our side in place with no marker, for `git add -A` to commit.
        with suppress(NightkeepError):
            if result := _merge_markdown(repo, *(Document(data, path) for data in (base, ours, theirs))):
                return result
    return merge_by_lines(repo, base, ours, theirs)


def _merge_markdown(
    repo: Repo, base: Document, ours: Document, theirs: Document
) -> tuple[bytes, bool] | None:
    head = GitSnapshot.head(repo)
    file = Layout(head, read_config(head)).locate(ours.path)
    is_log = file is not None and file.role in ("note", "overflow")
    delimiter = file.delimiter if file else None
    if not is_log and any(side.delimiter_lines for side in (base, ours, theirs)):
        delimiter = DELIMITER
    result = apply(diff(base, theirs), ours, delimiter)
    if is_log and not (result and result[1]) and (appended := _both_appends(base, ours, theirs)):
        return appended, True
    return result


def _both_appends(base: Document, ours: Document, theirs: Document) -> bytes | None:
    """Whatever two machines append to a log, even an open fence, one can follow the other."""
    known = len(base.lines)
    if not ours.lines[:known] == theirs.lines[:known] == base.lines:
        return None
    shared = shared_length(ours.lines, theirs.lines)
    cut_block = theirs.block_at(shared + 1)
    start = max(known, cut_block.line - 1) if cut_block else shared
    return spliced(ours, Splice({len(ours.lines): ["", *theirs.lines[start:]]}))


def merge_ledger(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Our lines, then their new ones. The order within each side is kept, as a later decision wins."""
    base_lines, our_lines, their_lines = (Counter(side.splitlines()) for side in (base, ours, theirs))
    dropped = (base_lines - their_lines) - (base_lines - our_lines)  # a damaged line that they repaired
    lines = [*_lines_without(ours, dropped), *_lines_without(theirs, base_lines | our_lines)]
    return b"".join(line + line_end_of(ours) for line in lines if line.strip())


def _lines_without(ledger: bytes, unwanted: Counter[bytes]) -> Iterator[bytes]:
    for line in ledger.splitlines():
        unwanted[line] -= 1
        if unwanted[line] < 0:
            yield line


def merge_by_lines(
    repo: Repo, base: bytes, ours: bytes, theirs: bytes, *, keep_both: bool = False
) -> tuple[bytes, bool]:
    """Merge as git does by itself. With `keep_both`, a conflict becomes our lines followed by theirs."""
    with TemporaryDirectory(dir=repo.private_dir("merges")) as folder:
        files = {
            Path(folder, name): data for name, data in (("ours", ours), ("base", base), ("theirs", theirs))
        }
        for file, data in files.items():
            file.write_bytes(data)
        options = ["--union"] if keep_both else [f"-L{file.name}" for file in files]
        result = repo.run("merge-file", *options, *map(str, files))
        return Path(folder, "ours").read_bytes(), result.returncode == 0


def _smudged(repo: Repo, path: str, driver: str, stored: bytes) -> bytes:
    if not stored:
        return stored
    blob = str(repo.objects.create_blob(stored))
    return repo.git("-c", f"filter.{driver}.required=true", "cat-file", "--filters", f"--path={path}", blob)
