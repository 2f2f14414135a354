"""Which notes are read, and which of their statements are never proposed: noise, secrets and fragments.

This is a filter, not a guarantee.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from nightkeep.agents import untrusted_paths
from nightkeep.agents.profile import Profile
from nightkeep.dream.cues import TOKEN, Cues, fold
from nightkeep.dream.statements import LASTING, MAX_TOKENS, Statement, Title
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.progress import with_progress
from nightkeep.secrets import find_likely_secrets, mask_secrets, may_hold_secret
from nightkeep.text.prose import CODE_SPAN, is_balanced, token_count, word_count
from nightkeep.text.strings import mentions, printable, shared_length, shorten
from nightkeep.text.words import wording
from nightkeep.workspace.discovery import Layout, Workspace
from nightkeep.workspace.trusted import last_trusted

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
_MARKER = re.compile(
    r"<!--|--!?>|\[score=|openclaw[-:](?:memory|dreaming)|nightkeep[-:]\w|[<=>]{7}|~~|\\n.*\\n"
)
_HTML = re.compile(
    r"<[/?!]|<(?:script|style|template|img|iframe|a|div|span|details|pre|textarea)\b|!\[", re.I
)
_OPENS_BLOCK = re.compile(r"[>|<{]|[-+*=_#]+(?: |$)|\d+[.)] |```|\[[^\]]*\]:|::")
_INVISIBLE = re.compile(
    "[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0d\uffa0\ufffd\U000e0100-\U000e01ef]|[ -~][\u200c\u200d]"
)
_ONLY_A_LINK = re.compile(r"(?:[^:]{1,40}: )?\[[^\]]+\]\([^)]+\.md>?\)")
_QUOTATION = re.compile(r"\"[^\"]+\"|“[^”]+”|「[^」]+」|«[^»]+»")


class Note(NamedTuple):
    document: Document
    day: date
    untrusted: range = range(0)  # lines that cannot be shown to predate a loss of trust


def days_of_notes(layout: Layout, workspace: Workspace, first: date, last: date) -> dict[str, date]:
    """Return the day of each daily note and overflow file between two days, by path."""
    return {
        file.path: day
        for file in layout.files(workspace)
        if file.role in ("note", "overflow") and (day := file.day) and first <= day <= last
        if not layout.snapshot.is_link(file.path)
    }


def read_notes(snapshot: Snapshot, workspace: Workspace, days: dict[str, date]) -> Iterator[Note]:
    """Yield the notes one at a time, so that years of them are never in memory at once."""
    untrusted = untrusted_paths(snapshot.repo, workspace.root, days)
    for document in filter(None, map(snapshot.document, with_progress(list(days), "Reading notes"))):
        trusted_lines = len(document.lines)
        if document.path in untrusted:
            # Trust ends at the first line that differs: a change there could give the rest another meaning.
            earlier = last_trusted(snapshot.repo, document.path)
            trusted_lines = shared_length(document.lines, earlier.lines) if earlier else 0
        yield Note(document, days[document.path], range(trusted_lines + 1, len(document.lines) + 1))


def untrusted_reason(profile: Profile) -> str:
    return f"note that {profile.title} marks untrusted"


def barred_lines(note: Note, profile: Profile, cues: Cues) -> dict[int, str]:
    """Return the lines that no statement may touch, each with the reason."""
    document = note.document
    if profile.is_transcript(document):
        return dict.fromkeys(range(1, len(document.lines) + 1), TRANSCRIPT)
    barred = dict.fromkeys(_chat_lines(document, cues), TRANSCRIPT)
    is_inside = False
    for number, line in enumerate(document.lines, 1):
        if (wrappers := _WRAPPER.findall(line)) or is_inside:
            barred[number] = OUTSIDE
        if wrappers:
            is_inside = not any(wrappers[-1])  # only a closing wrapper fills a group
    for *_, lines in find_likely_secrets(document.text):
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


def noise_in(statement: Statement, barred: Mapping[int, str]) -> str | None:
    """Return why a statement is noise, or None."""
    if barred:
        _, first, last = statement.source
        if reason := next(filter(None, map(barred.get, range(first, last + 1))), None):
            return reason
    text, cues, kinds = statement.text, statement.cues, statement.reading.kinds
    if statement.label:
        kinds |= statement.label.kinds
    # Code spans and compatibility letters hide words from the cues, but not from a reader.
    may_hide = "`" in text or not unicodedata.is_normalized("NFKD", text)
    if "injection" in kinds or (
        may_hide and "injection" in cues.kinds_in(unicodedata.normalize("NFKC", text).replace("`", " "))
    ):
        return INJECTION
    is_outside = any(title.mood == "outside" for title in statement.titles_and_label)
    if "outside" in kinds or is_outside or _is_quotation(statement):
        return OUTSIDE
    if "speaker" in kinds and (turn := _TURN.match(statement.body)) and _is_speaker(turn[1], cues):
        return TRANSCRIPT
    return None if is_inert(text) else MARKUP


def _is_quotation(statement: Statement) -> bool:
    """After "Lesson:" or "Rule:", a quotation is only emphasis."""
    claim = statement.claim
    if statement.label and statement.label.mood in LASTING and not statement.is_quoted:
        return False
    is_in_marks = sum(map(len, _QUOTATION.findall(claim))) > 0.8 * len(claim)
    return is_in_marks or any(part.is_quoted for part in (statement, *statement.items))


def holds_secret(statement: Statement) -> bool:
    """Return whether it may. Words for a password from a user's cue file are tried as that word."""
    if may_hold_secret(statement.body, statement.topic):
        return True
    for reading in map(statement.cues.read, (statement.body, statement.topic)):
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
        (not text.isprintable() and printable(text) != text)
        or (not text.isascii() and _INVISIBLE.search(text))
        or _MARKER.search(text.casefold())
        or _OPENS_BLOCK.match(text)
        or (mentions(text, "<!") and _HTML.search(CODE_SPAN().sub("", text)))
    )


def flaw_of(statement: Statement) -> str | None:
    """Return why a statement cannot stand alone in MEMORY.md, or None if it is whole."""
    body, reading = statement.body, statement.reading
    if token_count(statement.text) > MAX_TOKENS:
        return f"it is over {MAX_TOKENS} tokens"
    if word_count(statement.text if statement.mood == "personal" else statement.claim) < 3:
        return "it is too short to say anything"
    if "`" in body and not any(map(str.isalpha, "".join(statement.text.split("`")[::2]))):
        return "it is only code"
    if _ONLY_A_LINK.fullmatch(body):
        return "it only leads to another note"
    ends_early = any(hit.stop == len(reading.tokens) for hit in reading.of("cut_off"))
    if ends_early or body.endswith((*":：,，、…", "...")) or not is_balanced(body):
        return "it is cut off"
    if any(part.has_attachment for part in (statement, *statement.items)):
        return "it needs the code or table under it"
    if body.endswith(("?", "？")):
        return "it is a question"
    if body.startswith(("[ ]", "[x]", "[X]")):
        return "it is a to-do"
    if statement.titles and _needs_negation(statement, statement.titles[-1]):
        return "it needs the negation in its heading"
    # A label gives "this" nothing to point at. A short topic, such as a name, explains a pronoun.
    after_label = statement.cues.read(re.split(": |：", body, maxsplit=1)[-1]) if statement.label else reading
    is_unexplained = reading.opens_with("pronoun") and not 0 < word_count(statement.topic) <= 2
    if is_unexplained or reading.opens_with("dangling") or after_label.opens_with("dangling"):
        return "it leans on the text before it"
    return None


def _needs_negation(statement: Statement, title: Title) -> bool:
    """Return whether a title such as "Never do this" has a negation that the proposed text would lack."""
    is_denial = wording(title.words, statement.cues.negations).negated and "event" not in title.kinds
    return is_denial and not wording(statement.text, statement.cues.negations).negations
