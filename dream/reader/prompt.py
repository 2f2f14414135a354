"""What a reader is shown, as numbered lines that a claim can cite, and reading the claims in its reply."""

import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from importlib.resources import files
from itertools import islice
from typing import Any

from nightkeep.dream.night import Sleep
from nightkeep.dream.reader import Reader
from nightkeep.dream.screening import SECRET, Note, barred_lines, cited, holds_secret
from nightkeep.dream.statements import blocks_above, statement_of
from nightkeep.dream.tidy import tidied_files
from nightkeep.errors import NightkeepError
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Source
from nightkeep.secrets import MASK, mask_secrets
from nightkeep.text.strings import digest, encode, one_line, printable, strip_comments, valid_unicode

_OPENING = "\nBEGIN DATA\n"
_CLOSING = "\nEND DATA\n\nNow reply with the JSON object.\n"
_MAX_LINE_BYTES = 4000
_NUMBER_BYTES = 8  # what a line's number and its line end take

Claim = Mapping[str, object]
Stored = dict[str, Any]  # JSON that is kept between nights

_MAX_TRIES = 50
_MAX_TEXT_CHARS = 2000


class Page:
    """One file, without its secrets, residue, transcripts and untrusted lines."""

    def __init__(self, note: Note, sleep: Sleep) -> None:
        self.note, self.document, self.day, self.path = note, note.document, note.day, note.document.path
        self.role = file.role if (file := sleep.layout.locate(self.path)) else ""
        self._profile, self._cues = sleep.rater.profile, sleep.cues

    @cached_property
    def lines(self) -> dict[int, str]:
        """The text of each line that has any, by number. `shown` screens it further, which is slower."""
        masked = mask_secrets("\n".join(self.document.lines))
        barred = barred_lines(self.note, self._profile, self._cues)
        if SECRET in barred.values():  # that reason hides any other that the line has
            note = self.note._replace(document=Document(encode(masked), self.path))
            barred = {number: why for number, why in barred.items() if why != SECRET}
            barred |= barred_lines(note, self._profile, self._cues)
        lines = enumerate(masked.split("\n"), 1)
        texts = {n: strip_comments(line).rstrip() for n, line in lines if n not in barred}
        return {number: text for number, text in texts.items() if any(map(str.isalnum, text))}

    def shown(self, number: int) -> str:
        """Return a line as it may be sent, or "" if it may not."""
        text = printable(valid_unicode(self.lines.get(number, "").expandtabs(4)))
        kinds = self._cues.kinds_in(text)
        if kinds & {"credential", "login"} and MASK not in text:  # perhaps by a word of the user's own
            return "" if holds_secret(statement_of(text, self._cues, self.day)) else text
        return "" if "injection" in kinds else text

    def above(self, number: int) -> list[int]:
        """Return the lines that one needs to be understood: its headings, parents and table header."""
        node = self.document.node_at(number)
        blocks = [*blocks_above(self.document, number), node.block] if node else []
        return sorted(block.line for block in blocks if block.line < number)

    @cached_property
    def marks(self) -> dict[int, str]:
        """A hash of each line with its heading, which tells copies under one heading apart by their order."""
        marks, heading, copies = {}, "", Counter[str]()
        for number, text in self.lines.items():
            heading = text if text.startswith("#") else heading
            key = f"{heading}\n{text}"
            copies[key] += 1
            marks[number] = digest(f"{key}\n{copies[key]}", 12)
        return marks

    def marks_of(self, first: int, last: int) -> list[str]:
        return [self.marks[number] for number in range(first, last + 1) if number in self.marks]

    def find(self, marks: Sequence[str]) -> Source | None:
        """Return where those lines are now, if they are unchanged and still together."""
        first, last = self._numbers.get(marks[0]), self._numbers.get(marks[-1])
        if first and last and self.marks_of(first, last) == list(marks):
            return Source(self.path, first, last)
        return None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {mark: number for number, mark in self.marks.items()}


def pages_of(sleep: Sleep, days: dict[str, date]) -> Iterator[Page]:
    """Yield a page for each of these files, in their order."""
    return (Page(note, sleep) for note in sleep.read(days))


def memory_pages(sleep: Sleep) -> list[Page]:
    """Return the files that are tidied: MEMORY.md, those that are loaded, and then those linked to."""
    files = sorted(tidied_files(sleep.layout, sleep.workspace), key=lambda file: file.role == "linked")
    days = {file.path: sleep.day for file in files if not sleep.layout.snapshot.is_link(file.path)}
    return list(pages_of(sleep, days))


class Prompt:
    """Each line of data gets a prefix, so that no note can pass for a title or for the end of the data."""

    def __init__(self, name: str, most_bytes: int) -> None:
        instructions = files("nightkeep.dream.reader").joinpath("data", f"{name}.txt").read_text("utf-8")
        self._head, self.data = instructions + _OPENING, ""
        self.room = most_bytes - len(f"{self._head}{_CLOSING}".encode())
        self._line_bytes = min(_MAX_LINE_BYTES, self.room // 8)
        self.places: dict[int, tuple[Page, int]] = {}  # by the number that the reader sees

    def cost(self, text: str) -> int:
        return min(len(text.encode()), self._line_bytes) + _NUMBER_BYTES

    def add_title(self, title: str) -> None:
        self.add_remark(f"\n=== {printable(valid_unicode(mask_secrets(title)))} ===")

    def add_remark(self, remark: str) -> None:
        self.data += f"{remark}\n"
        self.room -= len(remark.encode()) + 1

    def add_context(self, text: str) -> None:
        if text:
            self.add_remark(f"· {self._cut(text)}")

    def add_line(self, page: Page, number: int, text: str) -> None:
        self.places[len(self.places) + 1] = (page, number)
        self.add_remark(f"{len(self.places)}| {self._cut(text)}")

    def span(self, numbers: Sequence[int]) -> tuple[Page, int, int] | None:
        """Return the lines of one file that a claim's numbers reach over, if each was sent."""
        if not numbers or not self.places.keys() >= set(numbers):
            return None
        (page, first), (other, last) = self.places[min(numbers)], self.places[max(numbers)]
        return (page, first, last) if page is other else None

    def _cut(self, text: str) -> str:
        data, most = text.encode(), self._line_bytes
        return text if len(data) <= most else data[: most - 3].decode(errors="ignore") + "…"


class Question(Prompt, ABC):
    """One call that is due."""

    key: str  # of the list in the reply

    def answer(self, reader: Reader, mask: Callable[[str], str]) -> list[Stored]:
        """Ask, and return the claims whose citations hold. Raises NightkeepError if the call fails."""
        claims = _claims_in(reader.ask(self._head + mask(self.data) + _CLOSING), self.key)
        checked = list(filter(None, map(self.checked, claims[: 2 * len(self.places)])))
        if claims and not checked:
            raise NightkeepError(
                "no claim in its reply has the form asked for and cites lines that were sent"
            )
        return checked

    @abstractmethod
    def checked(self, claim: Claim) -> Stored | None:
        """Return a claim as it is kept, if its citations hold."""

    @abstractmethod
    def keep(self, replies: Stored, claims: list[Stored]) -> None:
        """Put the checked claims into the stored replies."""


def _claims_in(reply: str, key: str) -> list[Claim]:
    """Return the last list under `key`, whatever stands around it. Raises NightkeepError if there is none.

    A model that thinks aloud gives its drafts first.
    """
    starts = [found.end() for found in re.finditer(rf'"{key}"\s*:\s*(?=\[)', reply)]
    bare = re.match(r"\s*(?:```\w*\s*)?(?=\[\s*[{\]])", reply)
    for start in islice(reversed(starts or ([bare.end()] if bare else [])), _MAX_TRIES):
        with suppress(ValueError, RecursionError):
            items = json.JSONDecoder(strict=False).raw_decode(reply, start)[0]
            return [item if isinstance(item, dict) else {} for item in items]
    said = cited(printable(one_line(reply[:_MAX_TEXT_CHARS])))
    raise NightkeepError(
        f'its reply has no JSON list of "{key}": {said}' if reply.strip() else "it gave no reply"
    )


def numbers_in(claim: Claim, field: str) -> list[int]:
    """Return the line numbers of a field, be it 12, "12-14" or [12, 14]."""
    value = claim.get(field)
    items = value if isinstance(value, list) else [value]
    flat = [one for item in items for one in (item if isinstance(item, list) else [item])]
    spelt = " ".join(str(one) for one in flat if isinstance(one, int | str))
    return [int(digits[:9]) for digits in re.findall("[0-9]+", spelt)]


def text_in(claim: Claim, field: str) -> str:
    """Return a field's text on one line, or "" if it is no text."""
    value = claim.get(field)
    words = valid_unicode(value[:_MAX_TEXT_CHARS]).split() if isinstance(value, str) else []
    return " ".join(words).removeprefix("- ")
