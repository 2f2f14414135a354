"""Finding the lines of later notes that may show an entry of memory to be untrue."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from nightkeep.dream.reader.pages import Page
from nightkeep.text.words import terms_of

MAX_NOTE_BYTES = 2_000_000  # of the newest notes, so that years of them cost no more
_SHORTLIST = 8
_LEAST_LIKENESS = 0.08
_SAME = 0.98
_LEAST_TERMS = 3
_COMPARED_CHARS = 600


class NoteIndex:
    """TF-IDF over the lines of the notes. It is built on first use."""

    def __init__(self, newest_first: Iterable[Page]) -> None:
        self._pages = newest_first

    def evidence(self, entries: Sequence[tuple[str, date]]) -> list[tuple[Page, int]]:
        """Return lines for each text from its day on: the nearest few, led by the nearest and the latest.

        Each entry's best line comes before any entry's second, so the list can be cut anywhere.
        """
        if not entries or not self._lines:
            return []
        vectorizer, matrix = self._space
        days = np.array([page.note.day.toordinal() for page, _, _ in self._lines])
        chosen = []
        for text, since in entries:
            likeness = (
                (vectorizer.transform([terms_of(text[:_COMPARED_CHARS])]) @ matrix).toarray()[0].round(6)
            )
            # A line that is the entry itself shows nothing.
            near = np.flatnonzero(
                (days >= since.toordinal()) & (likeness >= _LEAST_LIKENESS) & (likeness < _SAME)
            )
            top = near[np.argsort(-likeness[near], kind="stable")[:_SHORTLIST]].tolist()
            latest = sorted(top, key=lambda row: -days[row])
            rows = dict.fromkeys([*top[:1], *latest[:1], *top[1:2], *latest[1:2], *top])
            chosen.append([(-likeness[row], row) for row in rows])
        ranked = (row for turn in zip_longest(*chosen) for _, row in sorted(filter(None, turn)))
        return [self._lines[row][:2] for row in dict.fromkeys(ranked)]

    @cached_property
    def _lines(self) -> list[tuple[Page, int, frozenset[str]]]:
        """Each distinct line, where it was last written."""
        lines: dict[frozenset[str], tuple[Page, int, frozenset[str]]] = {}
        size = 0
        for page in self._pages:
            for number, text in page.lines.items():
                if len(terms := terms_of(text[:_COMPARED_CHARS])) >= _LEAST_TERMS:
                    lines.setdefault(terms, (page, number, terms))
            if (size := size + len(page.document.data)) > MAX_NOTE_BYTES:
                break
        return list(lines.values())

    @cached_property
    def _space(self) -> tuple[Any, Any]:
        from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

        vectorizer = TfidfVectorizer(analyzer=sorted)
        return vectorizer, vectorizer.fit_transform([terms for _, _, terms in self._lines]).T.tocsr()
