"""git's merge driver for MEMORY.md, DREAMS.md and the ledger."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from nightkeep.errors import LimitError
from nightkeep.git.objects import filter_of, store_blob
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import MAX_FILE_BYTES
from nightkeep.repair.merge_entries import merge_markdown
from nightkeep.text.strings import line_end_of


def merge_files(repo: Repo, base: Path, ours: Path, theirs: Path, path: str) -> bool:
    """Leave the result in `ours`, as git expects, and say whether it is free of conflicts."""
    versions = [file.read_bytes() for file in (base, ours, theirs)]
    # git hands over a filtered file as stored, which may be encrypted, and takes it back the same way.
    if driver := filter_of(repo, path):
        versions = [_smudged(repo, path, driver, version) for version in versions]
    merged, is_clean = _merged(repo, path, *versions)
    ours.write_bytes(repo.git("cat-file", "blob", store_blob(repo, path, merged).id) if driver else merged)
    return is_clean


def _merged(repo: Repo, path: str, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    if theirs in (base, ours):
        return ours, True
    if ours == base:
        return theirs, True
    if path.endswith(".jsonl"):
        return merge_ledger(base, ours, theirs), True
    if all(
        len(side) <= MAX_FILE_BYTES and not side.startswith((b"\xff\xfe", b"\xfe\xff"))
        for side in (base, ours, theirs)
    ):
        with suppress(LimitError):
            if result := merge_markdown(base, ours, theirs):
                return result
    return _merged_by_git(repo, base, ours, theirs)


def merge_ledger(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Our lines, then their new ones. The order within each side is kept, as a later decision wins."""
    base_lines, our_lines, their_lines = (Counter(side.splitlines()) for side in (base, ours, theirs))
    dropped = (base_lines - their_lines) - (base_lines - our_lines)  # a damaged line that they mended
    lines = [*_less(ours, dropped), *_less(theirs, base_lines | our_lines)]
    return b"".join(line + line_end_of(ours) for line in lines if line.strip())


def _less(ledger: bytes, unwanted: Counter[bytes]) -> Iterator[bytes]:
    for line in ledger.splitlines():
        unwanted[line] -= 1
        if unwanted[line] < 0:
            yield line


def _merged_by_git(repo: Repo, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Line by line, as without this driver."""
    with TemporaryDirectory(dir=repo.private_dir("merges")) as folder:
        files = {
            Path(folder, name): data for name, data in (("ours", ours), ("base", base), ("theirs", theirs))
        }
        for file, data in files.items():
            file.write_bytes(data)
        result = repo.run("merge-file", *(f"-L{file.name}" for file in files), *map(str, files))
        return Path(folder, "ours").read_bytes(), result.returncode == 0


def _smudged(repo: Repo, path: str, driver: str, stored: bytes) -> bytes:
    if not stored:
        return stored
    blob = str(repo.objects.create_blob(stored))
    return repo.git("-c", f"filter.{driver}.required=true", "cat-file", "--filters", f"--path={path}", blob)
