"""Text that is never proposed, whatever it says. A filter, not a guarantee."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from nightkeep.agents.profile import Profile
from nightkeep.dream.cues import TOKEN, Cues, fold
from nightkeep.dream.notes import Note
from nightkeep.dream.statements import NoteStatement
from nightkeep.dream.titles import LASTING
from nightkeep.markdown.document import Document
from nightkeep.secrets.scan import find_likely_secrets, mask_secrets, may_hold_secret, with_line_numbers
from nightkeep.text.strings import printable, shorten

RESIDUE = "dream residue"
TRANSCRIPT = "transcript"
TEMPLATE = "template"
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


def untrusted_reason(profile: Profile) -> str:
    return f"note that {profile.title} marks untrusted"


def barred_lines(note: Note, profile: Profile, cues: Cues) -> dict[int, str]:
    """Return the lines that no statement may touch, each with the reason."""
    document = note.document
    if profile.is_transcript(document):
        return dict.fromkeys(range(1, len(document.lines) + 1), TRANSCRIPT)
    barred = dict.fromkeys(_chat_lines(document, cues), TRANSCRIPT)
    if _WRAPPER.search(document.text):
        is_inside = False
        for number, line in enumerate(document.lines, 1):
            if (wrappers := list(_WRAPPER.finditer(line))) or is_inside:
                barred[number] = OUTSIDE
            if wrappers:
                is_inside = not any(wrappers[-1].groups())
    for _, lines in with_line_numbers(document.text, find_likely_secrets(document.text)):
        barred.update(dict.fromkeys(lines, SECRET))
    barred |= dict.fromkeys(profile.residue_lines(document), RESIDUE)
    return barred | dict.fromkeys(note.untrusted, untrusted_reason(profile))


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


def noise_in(statement: NoteStatement, barred: Mapping[int, str], cues: Cues) -> str | None:
    """Return why a statement is noise, or None."""
    lines = range(statement.passage.line, statement.passage.last_line + 1)
    if barred and (reason := next(filter(None, map(barred.get, lines)), None)):
        return reason
    text, kinds = statement.text, cues.kinds_in(statement.claim)
    if statement.label:
        kinds |= cues.kinds_in(statement.label.words)
    # Code spans and compatibility letters hide words from the cues, but not from a reader.
    if "`" in text or not unicodedata.is_normalized("NFKD", text):
        kinds = kinds | cues.kinds_in(unicodedata.normalize("NFKC", text).replace("`", " ")) & {"injection"}
    if "injection" in kinds:
        return INJECTION
    is_outside = any(title.mood == "outside" for title in statement.titles_and_label)
    if "outside" in kinds or is_outside or _is_quotation(statement):
        return OUTSIDE
    if "speaker" in kinds and (turn := _TURN.match(statement.body)) and _is_speaker(turn[1], cues):
        return TRANSCRIPT
    return None if is_inert(text) else MARKUP


def _is_quotation(statement: NoteStatement) -> bool:
    """After "Lesson:" or "Rule:", a quotation is only emphasis."""
    passage, claim = statement.passage, statement.claim
    if statement.label and statement.label.mood in LASTING and not passage.is_quoted:
        return False
    is_in_marks = sum(map(len, _QUOTATION.findall(claim))) > 0.8 * len(claim)
    return is_in_marks or any(part.is_quoted for part in (passage, *passage.children))


def holds_secret(statement: NoteStatement, cues: Cues) -> bool:
    """Return whether it may. Words for a password from a user's cue file are tried as that word."""
    if may_hold_secret(statement.body, statement.topic):
        return True
    for reading in (cues.read(statement.body), cues.read(statement.topic)):
        for hit in reading.of("credential", "login"):
            word = re.compile(re.escape(reading.words(hit.start, hit.stop)), re.I)
            if may_hold_secret(word.sub("password" if hit.kind == "credential" else "login", statement.text)):
                return True
    return False


def made_inert(text: str) -> str:
    """Return text that passed no screen, such as an entry of MEMORY.md, in a form that may be stored."""
    text = printable(mask_secrets(text))
    return text if is_inert(text) else text.replace("<", "‹").replace(">", "›")


def cited(text: str) -> str:
    """Return a short, masked quotation."""
    return f'"{shorten(mask_secrets(text), 80)}"'


def is_inert(text: str) -> bool:
    """Whether it stays one visible line of plain text after "- " in MEMORY.md."""
    return not (
        printable(text) != text
        or (not text.isascii() and _INVISIBLE.search(text))
        or _MARKER.search(text)
        or _OPENS_BLOCK.match(text)
        or _HTML.search(_CODE_SPAN.sub("", text))
    )
