"""What a heading, a parent item or a leading label says about the text under it."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from nightkeep.dream.cues import TITLE_KINDS, TOKEN, Cues, fold
from nightkeep.text.prose import is_balanced, plain, without_pictures, word_count
from nightkeep.text.words import wording

Mood = Literal["personal", "lasting", "decision", "weighty", "passing", "log", "outside", "plain"]

LASTING = ("personal", "lasting")
MAX_TOPIC_WORDS = 7
_MAX_TITLE_CHARS = 300
_ASIDE = re.compile(r"[(（\[【]([^()（）\[\]【】]*)[)）\]】]")
_SEPARATOR = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|~?\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm]\b)?"
    r"|^(?:\d+(?:\.\d+)*[.)、]|[一二三四五六七八九十]+、)|[—–|→：·]|: |:$| -+ "
)


class Title(NamedTuple):
    words: str  # all of it, without decoration
    mood: Mood
    topic: str  # its own words, fit to stand in front of a statement; empty if it names no subject
    is_bare: bool  # made only of words such as "Notes" or "Lessons learned"
    is_void: bool = False  # says that what is under it does not hold, or not for long
    is_scoped: bool = False  # the topic has a qualifier, such as "(staging only)", that must stay
    denies: bool = False  # has a negation that the topic lacks


@lru_cache(maxsize=1 << 12)
def read_title(text: str, cues: Cues) -> Title:
    words = spelt = without_pictures(plain(text[:_MAX_TITLE_CHARS]))
    kinds = cues.kinds_in(words)
    whole = wording(words, cues.negations)
    is_void = "void" in kinds
    words = _ASIDE.sub(lambda aside: aside[0] if "scope" in cues.kinds_in(aside[1]) else "|", words)
    subjects = [subject for part in _SEPARATOR.split(words) if (subject := _subject(part, cues))]
    # "Preferences" names no subject, yet it is what makes sense of "Language: French" under it.
    captions = (
        [part.strip() for part in _SEPARATOR.split(words) if "personal_title" in cues.kinds_in(part)]
        if "personal_title" in kinds
        else []
    )
    topic = next(iter(subjects or captions), "")
    if word_count(topic) > MAX_TOPIC_WORDS or not is_balanced(topic) or "passing" in cues.kinds_in(topic):
        topic = ""
    mood = _mood(kinds, sum(word_count(_ASIDE.sub("", subject)) for subject in subjects))
    denies = whole.negated and not wording(topic, cues.negations).negated and "event" not in kinds
    return Title(spelt, mood, topic, not subjects, is_void, bool(_ASIDE.search(topic)), denies)


def _mood(kinds: frozenset[str], subject_words: float) -> Mood:
    # "News preferences" are the owner's own.
    if kinds & {"outside", "injection"} or ("outside_title" in kinds and "personal_title" not in kinds):
        return "outside"
    if kinds & {"personal_title", "lasting_title"}:
        # "What the outage taught us about DNS" heads a story, of which only a part is the lesson.
        if "passing_title" in kinds or subject_words > 3:
            return "weighty"
        return "personal" if "personal_title" in kinds else "lasting"
    if "passing_title" in kinds:
        return "passing"
    if "decision_title" in kinds and subject_words <= 3:
        return "decision"
    if kinds & {"weighty_title", "decision_title"}:
        return "weighty"
    return "log" if kinds & {"log_title", "event"} else "plain"


def _subject(part: str, cues: Cues) -> str:
    """The part without a closing "fixed" or "status", or nothing if it has only the words of any heading."""
    part = part.strip(" -,.!/&")
    if _ASIDE.search(part):  # only a qualifier is still in brackets
        return part
    tokens = list(TOKEN.finditer(part))
    hits = cues.find([fold(token[0]) for token in tokens])
    stock = {index for hit in hits if hit.kind in TITLE_KINDS for index in range(hit.start, hit.stop)}
    own = [i for i, token in enumerate(tokens) if i not in stock and any(map(str.isalpha, token[0]))]
    if not own or sum(len(tokens[index][0]) for index in own) < 2:
        return ""
    stop = len(tokens)
    for hit in reversed(hits):
        is_filler = hit.kind == "empty_title" and stop < len(tokens)
        if (
            hit.stop == stop
            and hit.start > own[-1]
            and (is_filler or hit.kind in ("log_title", "passing_title"))
        ):
            stop = hit.start
    return part if stop == len(tokens) else part[: tokens[stop].start()].strip(" -,+/&")
