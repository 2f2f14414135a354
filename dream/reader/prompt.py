"""A prompt: the instructions, and then lines that are numbered so that a claim can cite them."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from nightkeep.dream.reader.pages import Page
from nightkeep.dream.reader.reply import Claim
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import printable, valid_unicode

_OPENING = "\nBEGIN DATA\n"
_CLOSING = "\nEND DATA\n\nNow reply with the JSON object.\n"
_MAX_LINE_BYTES = 4000
NUMBER_BYTES = 8  # what a line's number and its line end take


@cache
def _instructions(name: str) -> str:
    return files("nightkeep.dream.reader").joinpath("data", f"{name}.txt").read_text(encoding="utf-8")


class Prompt:
    """Each line of data gets a prefix, so that no note can pass for a title or for the end of the data."""

    def __init__(self, name: str, most_bytes: int) -> None:
        self._head, self._rows = _instructions(name) + _OPENING, list[str]()
        self.room = most_bytes - len(f"{self._head}{_CLOSING}".encode())
        self._line_bytes = min(_MAX_LINE_BYTES, self.room // 8)
        self.places: dict[int, tuple[Page, int]] = {}  # by the number that the reader sees

    @property
    def data(self) -> str:
        return "".join(self._rows)

    @property
    def text(self) -> str:
        return self._head + self.data + _CLOSING

    def cost(self, text: str) -> int:
        return min(len(text.encode()), self._line_bytes) + NUMBER_BYTES

    def add_title(self, title: str) -> None:
        self.add_remark(f"\n=== {printable(valid_unicode(mask_secrets(title)))} ===")

    def add_remark(self, remark: str) -> None:
        self._rows.append(f"{remark}\n")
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
        data = text.encode()
        return (
            text
            if len(data) <= self._line_bytes
            else data[: self._line_bytes - 3].decode(errors="ignore") + "…"
        )


class Question(NamedTuple):
    """One call that is due."""

    prompt: Prompt
    key: str  # of the list in the reply
    check: Callable[[Claim], dict[str, Any] | None]  # gives a claim as it is kept, if its citations hold
    keep: Callable[[dict[str, Any], list[dict[str, Any]]], None]  # puts those into the stored replies
