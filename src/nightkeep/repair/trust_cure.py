"""Curing a stale file: the trust record holds again once the file has the bytes the agent left."""

from collections.abc import Iterator
from itertools import accumulate, islice

from nightkeep.agents import is_agents_version
from nightkeep.delta.diff import diff
from nightkeep.git.history import versions_of
from nightkeep.git.local import copies_of, exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, line_numbers, spliced
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import hand_over
from nightkeep.workspace.writer import write_file

_TRIES = 200  # of each kind


def put_back_agents_version(repo: Repo, root: str, path: str, *, is_wiped: bool) -> Edit | None:
    """Put a stale file back as the agent left it. Return None, and change nothing, if that version is gone.

    What was done to it from outside is returned, and waits as a hand-over. Of a wipe, that is only its new
    entries.
    """
    with exclusive(repo):
        outside = WorkingSnapshot(repo).read(path) or b""
        found = (data for data in _versions(repo, path, outside) if is_agents_version(repo, root, path, data))
        if (own := next(found, None)) is None:
            return None
        write_file(repo, root, path, Edit(path, outside, own).applied_to)
        edit = Edit(path, own, _with_new_entries(own, outside) if is_wiped else outside)
        if edit.new != own:
            hand_over(repo, root, edit)
        return edit


def _versions(repo: Repo, path: str, outside: bytes) -> Iterator[bytes]:
    yield GitSnapshot.head(repo).read(path) or b""
    yield from (copy.read_bytes() for copy in copies_of(repo, path)[:_TRIES])
    ends = list(accumulate(map(len, outside.splitlines(keepends=True))))
    yield from (outside[:end] for end in reversed(ends[-_TRIES:]))  # most outside edits only add lines
    if repo.head:
        yield from (commit.read(path) or b"" for commit in islice(versions_of(repo, path, "HEAD"), _TRIES))


def _with_new_entries(own: bytes, outside: bytes) -> bytes:
    delta = diff(Document(own), Document(outside))
    numbers = line_numbers(item.block for item in delta.arrived if item.block.kind != "heading")
    lines = [delta.new.lines[number - 1] for number in sorted(numbers)]
    return spliced(delta.old, Splice({len(delta.old.lines): lines})) if lines else own
