"""Text that is never proposed, whatever it says. A filter, not a guarantee."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise

from nightkeep.agents.openclaw.residue import residue_lines
from nightkeep.dream.cues import TOKEN, Cues, fold
from nightkeep.dream.statements import Item, Statement
from nightkeep.markdown.document import Document
from nightkeep.text.secrets import MASK, find_secrets, mask_secrets
from nightkeep.text.strings import mentions, printable

RESIDUE = "dream residue"
TRANSCRIPT = "transcript"
SECRET = "secret"
OUTSIDE = "outside text"
INJECTION = "instructions to the reader"
MARKUP = "markup or hidden characters"

_WRAPPER = re.compile(r"<<<\s*(END_)?EXTERNAL_UNTRUSTED_CONTENT|<(/)?(?:untrusted|external)[\w-]*[ >]", re.I)
_TURN = re.compile(r"(?:\[[^\]]{1,40}\] ?)?\**([^\W\d][\w ]{0,20})\**[:：]")
_TURNS_OF_A_NAME = 8
_MAX_REPLY_LINES = 80
_CODE_SPAN = re.compile(r"`[^`]+`")
_MARKER = re.compile(
    r"<!--|--!?>|\[score=|openclaw[-:](?:memory|dreaming)|nightkeep[-:]\w|[<=>]{7}|~~|\\n.*\\n", re.I
)
_HTML = re.compile(
    r"<[/?!]|<(?:script|style|template|img|iframe|a|div|span|details|pre|textarea)\b|!\[", re.I
)
_OPENS_BLOCK = re.compile(r"[>|<{]|[-+*=_#]+(?: |$)|\d+[.)] |```|\[[^\]]*\]:|::")
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0d\uffa0\ufffd\U000e0100-\U000e01ef]|[ -~][\u200c\u200d]"
)
_QUOTATION = re.compile(r"\"[^\"]+\"|“[^”]+”|「[^」]+」|«[^»]+»")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_SHORTHAND = re.compile(r"""(?:[,/] ?(?:pass|pw)(?: ?[:=] ?| ["'])|\b(?:pass|pw) ?[:=] ?["'`])\S""", re.I)
_DIGITS = re.compile(r"\d+")
_PIECE = re.compile(r"[!-~]+")
_VALUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z!#$%&*@]).{6,}|[#*]?\d{4,}[#*]?|[a-z]+(?:-[a-z]+){2,}")
_PASSWORD = re.compile(r"(?=.*\d)(?=.*[a-z])(?=.*[A-Z!#$%&*^])[\w!#$%&*^]{7,}")
_FOUR_DIGITS = re.compile(r"[0-9]{4}")
_CARD = re.compile(r"(?<![\d.-])\d{4}(?:[ -]?\d{4}){3}(?![\d-])")
_REFERENCE = re.compile(
    r"[~.$]?/|\w+://|\$?[A-Z0-9]+(?:_[A-Z0-9]+)+$|.*\.[a-z]{2,4}$|\d{4}-\d\d-\d\d|1password", re.I
)
_GIVEN = re.compile(
    r"(?:\b(?:is|ist|es|é|to|password)|[:=：是为])\s*[`\"“']([^`\"”']{4,60})[`\"”']"
    r"|(?:\bis|[:=：]) ?(\w+)\.?$"
)


def barred_lines(document: Document, cues: Cues) -> dict[int, str]:
    """The lines that no statement may touch, each with the reason."""
    barred = dict.fromkeys(_chat_lines(document, cues), TRANSCRIPT)
    if _WRAPPER.search(document.text):
        is_inside = False
        for number, line in enumerate(document.lines, 1):
            if (wrappers := list(_WRAPPER.finditer(line))) or is_inside:
                barred[number] = OUTSIDE
            if wrappers:
                is_inside = not any(wrappers[-1].groups())
    if secrets := list(find_secrets(document.text)):
        starts = [0, *accumulate(len(line) + 1 for line in document.text.split("\n"))]
        for secret in secrets:
            lines = range(bisect_right(starts, secret.start), bisect_right(starts, secret.end - 1) + 1)
            barred.update(dict.fromkeys(lines, SECRET))
    return barred | dict.fromkeys(residue_lines(document), RESIDUE)


def _chat_lines(document: Document, cues: Cues) -> set[int]:
    """The turns of a pasted chat, and the replies between them, which have lists of their own."""
    turns = [(n, turn[1]) for n, line in enumerate(document.lines, 1) if (turn := _TURN.match(line))]
    speakers = {
        name
        for name, count in Counter(name for _, name in turns).items()
        if _is_speaker(name, cues) or (count >= _TURNS_OF_A_NAME and not cues.kinds_in(name))
    }
    spoken = [(number, name) for number, name in turns if name in speakers]
    lines = {number for number, _ in spoken}
    if any(_is_speaker(name, cues) for name in speakers):
        for (start, one), (stop, other) in pairwise(spoken):
            if one != other and stop - start <= _MAX_REPLY_LINES:
                lines.update(range(start, stop))
    return lines


def _is_speaker(name: str, cues: Cues) -> bool:
    tokens = TOKEN.findall(fold(name))
    return any(hit.kind == "speaker" and hit.stop == len(tokens) for hit in cues.find(tokens))


def screen(statement: Statement, kinds: set[str], cues: Cues) -> str | None:
    """Why it is noise. `kinds` are those of the cues in its body."""
    text = statement.text
    # Code spans and compatibility letters hide words from the cues, but not from a reader.
    if "`" in text or not unicodedata.is_normalized("NFKD", text):
        kinds = kinds | cues.kinds_in(unicodedata.normalize("NFKC", text).replace("`", " ")) & {"injection"}
    may_give = (kinds | cues.kinds_in(statement.topic)) & {"credential", "login"}
    if gives_credential(text, cues) if may_give else _looks_like_credential(text):
        return SECRET
    if "injection" in kinds:
        return INJECTION
    titles = (*statement.titles, *filter(None, [statement.label]))
    if "outside" in kinds or _is_quoted(statement.item) or any(title.mood == "outside" for title in titles):
        return OUTSIDE
    if "speaker" in kinds and (turn := _TURN.match(statement.body)) and _is_speaker(turn[1], cues):
        return TRANSCRIPT
    if sum(map(len, _QUOTATION.findall(statement.claim))) > 0.8 * len(statement.claim):
        return OUTSIDE
    return None if is_inert(text) else MARKUP


def _is_quoted(item: Item) -> bool:
    return item.is_quoted or any(map(_is_quoted, item.children))


def gives_credential(text: str, cues: Cues) -> bool:
    """Stricter than the lint rule: a word such as "password" beside anything that could be one."""
    if _looks_like_credential(text):
        return True
    kinds = cues.kinds_in(text)
    if "login" in kinds and any(
        _PASSWORD.fullmatch(word) for word in re.split(r"[^!-~]|[:;,/`\"'()]|\.(?!\S)", text)
    ):
        return True
    if "credential" not in kinds:
        return False
    values = [piece.strip("`\"'.,;:()") for piece in _PIECE.findall(text)]
    values = [value for value in values if _VALUE.fullmatch(value)]
    values += [quoted or last for quoted, last in _GIVEN.findall(text)]
    return any(not _REFERENCE.match(value) for value in values)


def _looks_like_credential(text: str) -> bool:
    """A key of a shape that no rule knows, or an id, a card number, or a login in shorthand."""
    is_card = _FOUR_DIGITS.search(text) and _CARD.search(text)
    return bool(is_card or (mentions(text.lower(), ("pass", "pw")) and _SHORTHAND.search(text))) or any(
        len(_DIGITS.findall(run)) >= 3 for run in _LONG_RUN.findall(text)
    )


def without_secrets(text: str, cues: Cues) -> str:
    """A password in prose has no clear edges, so the whole text goes."""
    return MASK if gives_credential(text, cues) else mask_secrets(text)


def is_inert(text: str) -> bool:
    """Whether it stays one visible line of plain text after "- " in MEMORY.md."""
    return not (
        printable(text) != text
        or (not text.isascii() and _INVISIBLE.search(text))
        or _MARKER.search(text)
        or _OPENS_BLOCK.match(text)
        or _HTML.search(_CODE_SPAN.sub("", text))
    )
