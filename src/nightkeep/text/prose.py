"""The forms of note text: without its decoration, cut into sentences, or as the template that it fills in."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from nightkeep.text.strings import BOM, lazy, one_line, strip_comments, with_line_feeds
from nightkeep.text.words import UNSPACED

CODE_SPAN = lazy(r"(`[^`]+`)")
_EMPHASIS = lazy(r"(?<![\w/*])\*([^*\s/.][^*]{0,200}?)(?<=\S)\*(?![\w*])")
_BOLD = lazy(r"(?<![A-Za-z0-9/])\*\*(?=[^\s/])(.{1,700}?)(?<!/)\*\*")  # not 2**10, nor **/name/**
_PICTURES = lazy("[\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\ufe0f\u20e3\U0001f000-\U0001faff][\ufe0f\u200d]*")
_SENTENCE_END = lazy(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b[DM]r\.)(?<!\b[A-Z]\.)(?<!\d\d\.)"
    r" +(?=[A-ZÀ-ÞА-Я`\"])"
    r"|(?<=[。！？])(?![”」）)\"])"
)
_UNSPACED = lazy(f"[{UNSPACED}]")
_PAIRS = ("()", "（）", "“”", "「」", "[]")
# What templates differ in, roughly: deleting these is far quicker than working out each text's template.
_VARIABLE = b"0123456789abcdefpmtz-*+:.,/) \t\r"
_LIST_MARKER = lazy(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?")
_NUMBER_OR_ID = lazy(
    r"(?<![a-z0-9])(?=[a-f]{0,40}\d)[0-9a-f]{7,}(?:-[0-9a-f]{4,}){0,4}(?![a-z0-9])"
    r"|\d+(?:[-:.,/t]\d+){0,8}(?: ?[ap]m\b|z\b)?"
)


def plain(text: str) -> str:
    """One line with the same words: no comments, emphasis or leading emoji. Code spans stay as they are."""
    line = one_line(strip_comments(text))
    if "*" in line:
        line = _BOLD().sub(lambda bold: bold[0] if line.count("`", 0, bold.start()) % 2 else bold[1], line)
        parts = CODE_SPAN().split(line)
        parts[::2] = [_EMPHASIS().sub(r"\1", part) for part in parts[::2]]
        line = "".join(parts)
    while not line.isascii() and (picture := _PICTURES().match(line)):
        line = line[picture.end() :].lstrip()
    return line


def without_pictures(text: str) -> str:
    return one_line(_PICTURES().sub(" ", text))


def is_balanced(text: str) -> bool:
    """Whether every bracket, quotation and code span that it opens is closed."""
    if text.count("`") % 2:
        return False
    outside = CODE_SPAN().sub("", text)
    return outside.count('"') % 2 == 0 and all(
        outside.count(pair[0]) <= outside.count(pair[1]) for pair in _PAIRS
    )


def sentences(text: str) -> list[str]:
    """Return its sentences. No cut falls inside brackets, quotation marks or code."""
    whole: list[str] = []
    start = 0
    for end in _SENTENCE_END().finditer(text):
        if is_balanced(text[start : end.start()]):
            whole.append(text[start : end.start()].strip())
            start = end.end()
    return [sentence for sentence in (*whole, text[start:].strip()) if sentence]


def word_count(text: str) -> float:
    """Return the number of words, with two Chinese characters as one."""
    if text.isascii():
        return len(text.split())
    spaced, characters = _UNSPACED().subn(" ", text)
    return sum(any(map(str.isalnum, word)) for word in spaced.split()) + characters / 2


def token_count(text: str) -> float:
    """Return roughly what a language model would count: a token is four letters or one Chinese character."""
    characters = len(_UNSPACED().findall(text))
    return characters + (len(text) - characters) / 4


def without_list_marker(line: str) -> str:
    return _LIST_MARKER().sub("", line, count=1).rstrip()


def template_of(text: str) -> str:
    """Return the line in lower case, with `#` for each number, time and id."""
    words = one_line(unicodedata.normalize("NFC", without_list_marker(text)).lower())
    return _NUMBER_OR_ID().sub("#", words)


def find_templates(texts: Sequence[str], least: int) -> dict[str, list[int]]:
    """Return each template that at least `least` of the texts fill in, with their indexes. Copies count."""
    rough = [text.lower().encode(errors="replace").translate(None, _VARIABLE) for text in texts]
    counts, groups = Counter(rough), defaultdict(list)
    for index, letters in enumerate(rough):
        if letters and counts[letters] >= least:
            groups[template_of(texts[index])].append(index)
    return {template: indexes for template, indexes in groups.items() if len(indexes) >= least}


def rough_lines(data: bytes) -> list[bytes]:
    """Return a form of each line that is equal wherever the template is. It needs no pattern."""
    text = with_line_feeds(data).removeprefix(BOM).lower()
    return list(filter(None, text.translate(None, _VARIABLE).split(b"\n")))
