"""Note text without its decoration, and cut into sentences."""

from nightkeep.text.strings import lazy, strip_comments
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


def plain(text: str) -> str:
    """One line with the same words: no comments, emphasis or leading emoji. Code spans stay as they are."""
    line = " ".join(strip_comments(text).split())
    if "*" in line:
        line = _BOLD().sub(lambda bold: bold[0] if line.count("`", 0, bold.start()) % 2 else bold[1], line)
        parts = CODE_SPAN().split(line)
        parts[::2] = [_EMPHASIS().sub(r"\1", part) for part in parts[::2]]
        line = "".join(parts)
    while not line.isascii() and (picture := _PICTURES().match(line)):
        line = line[picture.end() :].lstrip()
    return line


def without_pictures(text: str) -> str:
    return " ".join(_PICTURES().sub(" ", text).split())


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
