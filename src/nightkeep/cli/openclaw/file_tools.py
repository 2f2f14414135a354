"""What OpenClaw's write, edit and apply_patch would leave in a file.

Where this cannot be sure of the result, it raises `Unclear`, and the call is refused: the agent can always
make it again with the exact text.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from nightkeep.errors import Refusal

_BOM = "\ufeff"
# Models retype punctuation, and the tools forgive that. One character for one, so that offsets hold.
_PLAIN = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys([*map(chr, range(0x2010, 0x2016)), "\u2212"], "-")
    | dict.fromkeys([*map(chr, range(0x2002, 0x200B)), *"\u00a0\u202f\u205f\u3000"], " ")
)
_LINE_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_PLAIN),
)
_FILE_HEADER = re.compile(r"\s*\*\*\* (Add|Delete|Update) File: (.*\S)\s*")
_MOVE = re.compile(r"\s*\*\*\* Move to: (.*\S)\s*")
_END_OF_FILE = "*** End of File"


class Unclear(Refusal):
    def __init__(self, cause: str) -> None:
        super().__init__(
            cause, "Read the file, and copy the text to change exactly, with enough to be unique."
        )


def texts_after(
    tool: str, params: dict[str, Any], paths: dict[str, str], read: Callable[[str], str], is_flush: bool
) -> dict[str, str]:
    """Return the text that a call leaves in each memory file, by its path in the workspace."""
    if tool == "apply_patch":
        return patched(params["input"], paths, read)
    (path,), content = paths.values(), params.get("content")
    if tool == "edit":
        return {path: edited(read(path), params.get("edits"))}
    if not isinstance(content, str):
        raise Refusal("`content` is not text", "Give the whole text of the file.")
    return {path: appended(read(path), content) if is_flush else content}


def appended(text: str, addition: str) -> str:
    """Return a note after the flush before a compaction, in which `write` adds to the file."""
    is_mid_line = bool(text) and not text.endswith("\n") and not addition.startswith("\n")
    return f"{text}\n{addition}" if is_mid_line else text + addition


def edited(text: str, edits: Any) -> str:
    """Return the text after `edit`, each of whose replacements is found in the original."""
    if not isinstance(edits, list) or not all(map(_is_replacement, edits)):
        raise Unclear("`edits` is not a list of oldText and newText")
    plain = _plain(text)
    spans = sorted(
        (*_find_text(plain, _unix(edit["oldText"])), _unix(edit["newText"]))
        for edit in edits
        if edit["oldText"] != edit["newText"]
    )
    if any(one[1] > other[0] for one, other in pairwise(spans)):
        raise Unclear("two of the edits overlap")
    for start, end, new in reversed(spans):
        plain = plain[:start] + new + plain[end:]
    return _saved_like(text, plain)


def patched(patch: str, paths: dict[str, str], read: Callable[[str], str]) -> dict[str, str]:
    """Return the text that `apply_patch` leaves in each memory file. A deleted one is empty.

    `paths` gives the memory file for each typed path that is one.
    """
    texts: dict[str, str] = {}
    for action, typed, body in _files_of(patch):
        move = _MOVE.fullmatch(body[0]) if action == "Update" and body else None
        source, target = paths.get(typed), paths.get(move[1] if move else typed)
        if source is None:
            if target:
                raise Refusal("another file cannot be moved into memory", "Write its text there instead.")
        elif action == "Update":
            old = texts[source] if source in texts else read(source)
            texts[source] = ""
            if target:
                texts[target] = _updated(old, body[1:] if move else body)
        else:
            texts[source] = "".join(f"{line[1:]}\n" for line in body if line.startswith("+"))
    return texts


def _is_replacement(edit: Any) -> bool:
    return isinstance(edit, dict) and all(isinstance(edit.get(key), str) for key in ("oldText", "newText"))


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _plain(text: str) -> str:
    return _unix(text.removeprefix(_BOM))


def _saved_like(original: str, plain: str) -> str:
    text = plain.replace("\n", "\r\n") if original.partition("\n")[0].endswith("\r") else plain
    return _BOM + text if original.startswith(_BOM) else text


def _find_text(text: str, wanted: str) -> tuple[int, int]:
    if wanted not in text:
        text, wanted = text.translate(_PLAIN), wanted.translate(_PLAIN)
    if (count := text.count(wanted)) != 1:
        raise Unclear("an oldText is in the file more than once" if count else "an oldText was not found")
    start = text.index(wanted)
    return start, start + len(wanted)


def _files_of(patch: str) -> list[tuple[str, str, list[str]]]:
    """Return each file's action, path and lines. OpenClaw itself refuses a patch whose envelope is wrong."""
    lines = re.split(r"\r?\n", patch.rpartition("*** End Patch")[0].rpartition("\n")[0].removesuffix("\r"))
    files: list[tuple[str, str, list[str]]] = []
    for line in lines:
        header = _FILE_HEADER.fullmatch(line)
        is_context = line.startswith(" ") and bool(files) and files[-1][0] == "Update"
        if header and not is_context:
            files.append((header[1], header[2], []))
        elif header:
            raise Unclear("a line of the patch could be a file's header or its text")
        elif files:
            files[-1][2].append(line)
    return files


def _updated(text: str, body: list[str]) -> str:
    """Return a file's text after the hunks of one `Update File`."""
    hunks: list[tuple[str, list[str]]] = []  # the line that each comes after, if any, and its signed lines
    for line in body:
        if line == "@@" or line.startswith("@@ "):
            hunks.append((line[3:], []))
        elif hunks:
            hunks[-1][1].append(line or " ")
        elif line.strip():
            hunks.append(("", [line]))
    plain = _plain(text)
    old = plain.removesuffix("\n").split("\n") if plain else []
    new: list[str] = []
    done = 0
    for anchor, signed in hunks:
        start, lines = _place(anchor, signed, old, done)
        new += old[done:start]
        done = start
        for line in lines:
            if line[0] != "-":
                new.append(line[1:] if line[0] == "+" else old[done])
            if line[0] != "+":
                done += 1
    result = "".join(f"{line}\n" for line in new + old[done:])
    return _saved_like(text, result if plain.endswith("\n") or not plain else result.removesuffix("\n"))


def _place(anchor: str, hunk: list[str], old: list[str], start: int) -> tuple[int, list[str]]:
    """Return where a hunk applies, from `start` on, and its lines. A blank last one may have been dropped."""
    if is_at_end := _END_OF_FILE in hunk:
        hunk = hunk[: hunk.index(_END_OF_FILE)]
    if any(line[0] not in " +-" for line in hunk):
        raise Unclear("a line of the patch does not start with a space, + or -")
    if anchor:
        found = _find_lines(old, [anchor], start)
        if found is None:
            raise Unclear("the line after @@ was not found")
        start = found + 1
    if all(line[0] == "+" for line in hunk):
        return start if anchor and not is_at_end else len(old), hunk
    for lines in (hunk, hunk[:-1] if hunk[-1] == " " else hunk):
        wanted = [line[1:] for line in lines if line[0] != "+"]
        found = _find_lines(old, wanted, max(start, len(old) - len(wanted)) if is_at_end else start)
        if found is not None:
            return found, lines
    raise Unclear("the lines of a hunk were not found")


def _find_lines(lines: list[str], wanted: list[str], start: int) -> int | None:
    """Return the one place from `start` on that has these lines, trying ever looser forms of them."""
    if not wanted:
        return start
    for form in _LINE_FORMS:
        have, want = list(map(form, lines)), list(map(form, wanted))
        found = [n for n in range(start, len(have)) if have[n] == want[0] and have[n : n + len(want)] == want]
        if len(found) > 1:
            raise Unclear("the lines of a hunk are in the file more than once")
        if found:
            return found[0]
    return None
