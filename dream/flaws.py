"""Why a statement cannot stand alone in MEMORY.md, whatever the model makes of it."""

from __future__ import annotations

import re

from nightkeep.dream.cues import Cues
from nightkeep.dream.statements import MAX_TOKENS, NoteStatement
from nightkeep.text.prose import is_balanced, token_count, word_count
from nightkeep.text.words import wording

_ONLY_A_LINK = re.compile(r"(?:[^:]{1,40}: )?\[[^\]]+\]\([^)]+\.md>?\)")
_EASY_TOKENS = 70
_EASY_ITEMS = 3


def is_hard_to_read(statement: NoteStatement, cues: Cues) -> bool:
    """Return whether it is long, or mixed with a story. Then it seldom stands alone as it is."""
    has_story = not cues.kinds_in(statement.claim).isdisjoint(("event", "passing", "pointer"))
    return has_story or statement.passage.size > _EASY_ITEMS or token_count(statement.text) > _EASY_TOKENS


def flaw_of(statement: NoteStatement, cues: Cues) -> str | None:
    """Return the reason in words, or None if it is whole."""
    body, passage, reading = statement.body, statement.passage, cues.read(statement.claim)
    if token_count(statement.text) > MAX_TOKENS:
        return f"it is over {MAX_TOKENS} tokens"
    if word_count(statement.text if statement.mood == "personal" else statement.claim) < 3:
        return "it is too short to say anything"
    if "`" in body and not any(map(str.isalpha, "".join(statement.text.split("`")[::2]))):
        return "it is only code"
    if _ONLY_A_LINK.fullmatch(body):
        return "it only leads to another note"
    if body.endswith((":", "：", ",", "，", "、", "...", "…")) or not is_balanced(body):
        return "it is cut off"
    if any(hit.stop == len(reading.tokens) for hit in reading.of("cut_off")):
        return "it is cut off"
    if passage.has_attachment or any(child.has_attachment for child in passage.children):
        return "it needs the code or table under it"
    if body.endswith(("?", "？")):
        return "it is a question"
    if body.startswith(("[ ]", "[x]", "[X]")):
        return "it is a to-do"
    if statement.titles and statement.titles[-1].denies and not wording(statement.text).negations:
        return "it needs the negation in its heading"
    opening = {hit.kind for hit in reading.hits if hit.start == 0}
    if statement.label:  # a label gives "this" nothing to point at
        rest = cues.read(re.split(": |：", body, maxsplit=1)[-1])
        opening |= {hit.kind for hit in rest.of("dangling") if hit.start == 0}
    if "dangling" in opening or ("pronoun" in opening and not 0 < word_count(statement.topic) <= 2):
        return "it leans on the text before it"
    return None
