"""Bytes to text and back, and the forms in which text is compared, searched and shown."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import eq

from ahocorasick import Automaton

BOM = b"\xef\xbb\xbf"
_UNPRINTABLE = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_JOINERS = "\u200c\u200d"  # emoji and Persian are spelt with them

Span = tuple[int, int]
CueLines = dict[str, list[Span]]  # the start and end of each line that a cue is on


def decode(data: bytes) -> str:
    """Drop the BOM, and carry undecodable bytes through for `encode` to give back."""
    return data.decode("utf-8-sig", "surrogateescape")


def with_line_feeds(data: bytes) -> bytes:
    """Return the bytes with LF for each bare CR, which ends a line in Markdown though not for git.

    A binary file is left alone, and so is UTF-16, in which the same byte is half of many a character.
    """
    if b"\r" not in data or data.count(b"\r", 0, -1) == data.count(b"\r\n"):
        return data  # a CR at the very end may be half of a CRLF
    if b"\0" in data and data.decode(errors="ignore").encode() != data:
        return data
    return re.sub(rb"\r+(?:\0?\n)?", lambda run: run[0] if b"\n" in run[0] else b"\n" * len(run[0]), data)


def markdown_text(data: bytes) -> str:
    """Return a memory file's text for reading. To get the same bytes back, use `decode`."""
    return decode(with_line_feeds(data))


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def valid_unicode(text: str) -> str:
    """Return it with U+FFFD for each undecodable byte. SQLite, JSON readers and models take nothing else."""
    return text if text.isascii() else encode(text).decode(errors="replace")


def is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")


def is_utf16(data: bytes) -> bool:
    return data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def shared_length(one: Iterable[object], other: Iterable[object]) -> int:
    """Return how many items, such as lines or characters, two sequences start with alike."""
    return [*map(eq, one, other), False].index(False)


def shared_ends(one: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """Return how many items two sequences start with alike, and how many of the rest they end with alike."""
    start = shared_length(one, other)
    return start, shared_length(reversed(one[start:]), reversed(other[start:]))


def split_lines(text: str) -> list[str]:
    """Return the lines as git numbers them, without their line ends."""
    lines = text.replace("\r\n", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    else:
        lines[-1] = lines[-1].removesuffix("\r")  # so that finishing a cut-off CRLF changes no line
    return lines


def line_end_of(data: bytes) -> bytes:
    """Return the line end that new lines in this file should have."""
    return b"\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else b"\n"


def squash(text: str) -> str:
    """Return a form that is equal for texts that differ only in wrapping, spacing or accent encoding."""
    words = one_line(text)
    if words.isascii():
        return words
    # Chinese and Japanese wrap between any two characters, so a space beside one says nothing.
    # The class is negated, since one of the scripts themselves takes milliseconds to compile.
    return re.sub(r" (?:(?=[^\x00-\u2e7f])|(?<=[^\x00-\u2e7f] ))", "", unicodedata.normalize("NFC", words))


def utf16_length(text: str) -> int:
    """Return the length as JavaScript counts it, in which an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def printable(text: str) -> str:
    """Return one line with its control characters spelt out, so that no terminal takes it for a command."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNPRINTABLE and char not in _JOINERS else char
        for char in text.replace("\t", " ")
    )


def one_line(text: str) -> str:
    """Return the text with a single space for each run of white space, and none at its ends."""
    return " ".join(text.split())


def digest(content: str | bytes, digits: int = 64) -> str:
    """Return the start of its SHA-256. Stored ids and records are made of these, so it may never change."""
    from hashlib import sha256  # kept out of the commit hook: an append needs none

    return sha256(encode(content) if isinstance(content, str) else content).hexdigest()[:digits]


def shorten(text: str, width: int = 100) -> str:
    words = one_line(text)
    return words if len(words) <= width else words[: width - 1] + "…"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def strip_comments(text: str) -> str:
    """Return the text without its closed HTML comments."""
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0 and (stop := text.find("-->", start + 2)) >= 0:
        kept.append(text[position:start])
        position = stop + 3
    return "".join([*kept, text[position:]]).strip()


def log_safe(line: str) -> str:
    """GitHub's runner obeys `::command` at the start of a line, and `##[command]` anywhere in one."""
    shown = printable(line).replace("##[", "##\\[")
    return f"./{shown}" if shown.lstrip().startswith("::") else shown


def lazy(pattern: str) -> Callable[[], re.Pattern[str]]:
    """Return a function that compiles the pattern on first use, so that importing it costs nothing."""
    return cache(lambda: re.compile(pattern))


def mentions(text: str, cues: Iterable[str]) -> bool:
    """Return whether any cue is in the text: a quick way to tell whether a pattern is worth running."""
    return any(map(text.__contains__, cues))


class CueFinder:
    """Finds many plain strings in one pass over a text, to tell where a slow pattern is worth running."""

    def __init__(self, cues: Iterable[str]) -> None:
        self._automaton = Automaton()
        for cue in cues:
            self._automaton.add_word(cue, cue)
        self._automaton.make_automaton()

    def lines_in(self, text: str) -> CueLines:
        """Return the lines of each cue that the text has."""
        found: CueLines = {}
        start = end = 0
        for position, cue in self._automaton.iter(text):
            if position >= end:
                start, end = text.rfind("\n", 0, position) + 1, text.find("\n", position)
                end = len(text) if end < 0 else end
            lines = found.setdefault(cue, [])
            if not lines or lines[-1][0] != start:
                lines.append((start, end))
        return found


def lines_with(cues: Iterable[str], found: CueLines) -> list[Span]:
    """Return the lines that have any of these cues, in order."""
    return sorted({line for cue in found.keys() & cues for line in found[cue]})
