"""Where else a fact may live on: in files that the same change wrote, in linked ones, and in the archive.

All the files that one change lost ask the same questions, and there may be hundreds, so answers are shared.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache

from nightkeep.delta.diff import diff_of
from nightkeep.delta.information import Entries, Terms, all_entries, new_entries
from nightkeep.delta.statements import Statement, bare_words
from nightkeep.errors import LimitError
from nightkeep.git.snapshot import GitSnapshot, Snapshot, remembered
from nightkeep.loss.change import FREE_TO_GO, NOTES
from nightkeep.text.strings import is_markdown, lazy, shared_length, squash
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout, MemoryFile

_NOT_LETTERS = lazy(r"[\W\d_]+")


class Written:
    """What a change added to Markdown files. With `only_memory`, to files in which it is guarded."""

    def __init__(self, old: GitSnapshot, new: GitSnapshot, only_memory: bool) -> None:
        self._old, self._new = old, new
        layout = Layout(new, usable_config(old if old.commit else new))
        self._roles = {}
        for path in new.paths_changed_from(old):
            if is_markdown(path) and new.file(path):
                role = file.role if (file := layout.locate(path)) else None
                if not only_memory or role not in (None, *FREE_TO_GO):
                    self._roles[path] = role

    def holding(self, item: Statement) -> set[str]:
        """Return the files that gained every line of a statement, word for word."""
        return set.intersection(*(self._by_words(_letters(words))[words] for _, words in item.lines))

    @cached_property
    def in_notes(self) -> Entries:
        return self._entries_in(path for path, role in self._roles.items() if role in NOTES)

    @cached_property
    def outside_notes(self) -> Entries:
        return self._entries_in(path for path, role in self._roles.items() if role not in NOTES)

    def _entries_in(self, paths: Iterable[str]) -> Entries:
        return _gathered(paths, lambda path: new_entries(diff_of(path, self._old, self._new)))

    @remembered
    def _by_words(self, letters: str) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for line, path in self._lines[letters]:
            for words in (bare_words(line), squash(line)):  # as text, and as code
                found[words].add(path)
        return found

    @cached_property
    def _lines(self) -> dict[str, list[tuple[str, str]]]:
        """Each new line with its file, by its letters. That is far quicker than taking off its markup."""
        found = defaultdict(list)
        for path in self._roles:
            with suppress(LimitError):
                old, new = (side.document_or_empty(path).lines for side in (self._old, self._new))
                start = shared_length(old, new)
                for line in Counter(new[start:]) - Counter(old[start:]):
                    found[_letters(bare_words(line) if "&" in line else line)].append((line, path))
        return found


written_by = lru_cache(maxsize=4)(Written)


def kept_entries(layout: Layout, file: MemoryFile) -> Entries:
    """Return the entries of the archive, and of the files that this one links to. Notes never count."""
    paths = {file.workspace.archive_path(layout.snapshot), *layout.links_from(file)} - {file.path}
    files = filter(None, map(layout.locate, sorted(paths)))
    return _entries_of(
        layout.snapshot, tuple(each.path for each in files if each.role not in (*NOTES, *FREE_TO_GO))
    )


@lru_cache(maxsize=4)
def _entries_of(snapshot: Snapshot, paths: tuple[str, ...]) -> Entries:
    return _gathered(paths, lambda path: all_entries(snapshot.document_or_empty(path)))


def _gathered(paths: Iterable[str], read: Callable[[str], list[Terms]]) -> Entries:
    entries = []
    for path in paths:
        with suppress(LimitError):
            entries += read(path)
    return Entries(entries)


def _letters(line: str) -> str:
    return _NOT_LETTERS().sub("", unicodedata.normalize("NFC", line))
