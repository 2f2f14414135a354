"""Garbled: a line keeps its ASCII, and its other characters were replaced, as by a wrong encoding."""

import unicodedata
from collections.abc import Iterable

from nightkeep.damage.changed_lines import MANY, ChangedLines, Line, Pair
from nightkeep.markdown.inline import without_markup
from nightkeep.text.strings import lazy, squash

_NOT_KEPT = lazy(
    r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|[^!->@-~]"
)  # all but ASCII, less "?"
_UNREADABLE = lazy(r"[\ufffd\udc80-\udcff]|\\x[89a-fA-F][0-9a-fA-F]|\\[uU][0-9a-fA-F]{4}")


def garbled(lines: ChangedLines) -> list[Pair]:
    if (escaped := _escaped_line_ends(lines)) or all(line.text.isascii() for line in lines.went):
        return escaped
    same_ascii = lines.paired_by(lambda text: _NOT_KEPT().sub("", text))
    replaced = [
        pair for pair in same_ascii if _share_kept([pair.old], [pair.new]) < 0.5 or _is_unreadable(pair)
    ]
    if not replaced or not (any(map(_is_proof, replaced)) or _is_wholesale(lines, replaced)):
        return []
    # A double-byte encoding swallows some ASCII too, and then only its place tells which line one was.
    known = _characters(lines.old)
    foreign = (
        pair for pair in lines.in_place() if not pair.old.text.isascii() and _is_foreign(pair.new, known)
    )
    by_line = {pair.new.number: pair for pair in (*replaced, *foreign)}
    return [by_line[number] for number in sorted(by_line)]


def _escaped_line_ends(lines: ChangedLines) -> list[Pair]:
    """Return each new line that is several old ones, with a literal \\n between them."""
    went = {line.text: line for line in lines.went}
    return [
        Pair(olds[0]._replace(text=new.text.replace("\\n", "\n").rstrip("\n")), new)
        for new in lines.came
        if len(olds := [went[part] for part in new.text.split("\\n") if part in went]) >= MANY
    ]


def is_mended(old: str, new: set[str]) -> bool:
    """Return whether `old` was mojibake, and is one of the `new` texts once that is undone."""
    if old.isascii() or all(map(str.isascii, new)):
        return False
    from ftfy import fix_encoding

    return (fixed := fix_encoding(old)) != old and squash(without_markup(fixed)) in new


def _characters(lines: Iterable[Line]) -> set[str]:
    """Return those beyond ASCII."""
    text = unicodedata.normalize("NFC", "".join(line.text for line in lines))
    return {each for each in set(text) if not each.isascii()}


def _share_kept(old: Iterable[Line], new: Iterable[Line]) -> float:
    had = _characters(old)
    return len(had & _characters(new)) / len(had) if had else 1


def _is_foreign(line: Line, known: set[str]) -> bool:
    characters = _characters([line])
    return len(characters - known) * 2 > len(characters) or "??" in line.text


def _has_letters(line: Line) -> bool:
    return any(map(str.isalpha, _characters([line])))


def _is_unreadable(pair: Pair) -> bool:
    return bool(_UNREADABLE().search(pair.new.text)) and not _UNREADABLE().search(pair.old.text)


def _is_proof(pair: Pair) -> bool:
    """Return whether this line alone shows it."""
    old, new = pair.old.text, pair.new.text
    if _is_unreadable(pair):
        return True
    if new.isascii():
        return new.count("?") > old.count("?") + old.count("？") + old.count(
            "❓"
        ) and not _UNREADABLE().search(old)
    return _is_mojibake(new) and not _is_mojibake(old)


def _is_wholesale(lines: ChangedLines, replaced: list[Pair]) -> bool:
    """Return whether the file's letters are others now. Plainer dashes, or fewer emoji, are only markup."""
    pairs = [pair for pair in replaced if _has_letters(pair.old) or _has_letters(pair.new)]
    candidates = sum(1 for line in lines.old if _has_letters(line))
    if len(pairs) < max(MANY, candidates / 3):
        return False
    olds, news = zip(*pairs, strict=True)
    is_repair = any(_UNREADABLE().search(old.text) or _is_mojibake(old.text) for old in olds[:20])
    return _share_kept(olds, news) < 0.15 and not is_repair


def _is_mojibake(text: str) -> bool:
    from ftfy.badness import is_bad  # slow to import, and few edits come this far

    return is_bad(text)
