"""Some lines of one memory file, as they may be shown."""

from __future__ import annotations

import re
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.markdown.document import Document
from nightkeep.search.censor import Redactions, shown_lines
from nightkeep.text.strings import plural
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.scope import layout_at, spellings

_TARGET = re.compile(r"(?P<path>.*?)(?::(?P<first>\d{1,9})(?P<dash>-(?P<last>\d{1,9})?)?)?", re.DOTALL)


class Lines(NamedTuple):
    path: str
    line: int
    end: int
    text: str


def get_lines(repo: Repo, target: str, revision: str | None) -> Lines:
    """Return the lines that `PATH[:A[-[B]]]` names, from the working file or from a commit's."""
    typed = _TARGET.fullmatch(target)
    assert typed
    document = _document(layout_at(repo, revision), typed["path"], revision)
    lines = shown_lines(document, None if revision is None else Redactions(repo))

    first = int(typed["first"] or 1)
    last = first if typed["first"] and not typed["dash"] else int(typed["last"] or max(len(lines), first))
    if not 1 <= first <= last:
        raise NightkeepError(f"{target} is not a range of lines", "Lines count from 1, the lower one first.")
    if typed["first"] and first > len(lines):
        raise NightkeepError(f"{document.path} has only {plural(len(lines), 'line')}")
    shown = lines[first - 1 : last]
    return Lines(document.path, first, first + len(shown) - 1, "\n".join(shown))


def _document(layout: Layout, typed: str, revision: str | None) -> Document:
    paths = spellings(layout.snapshot.repo, typed)
    files = [file for file in map(layout.locate, paths) if file and file.role != "state"]
    if not files:
        raise NightkeepError(
            f"{typed} is not a memory file of this repository",
            "Give a file that `nightkeep status --files` lists, then :A-B for some lines.",
        )
    for file in files:
        if document := layout.snapshot.document(file.path):
            return document
        if layout.snapshot.is_link(file.path):
            raise NightkeepError(f"{file.path} is a symbolic link that is not followed", "Give its target.")
    if revision is not None:
        raise NightkeepError(f"there is no {files[0].path} at {revision}")
    raise NightkeepError(f"there is no {files[0].path}", "`--at REV` reads a file that has since gone.")
