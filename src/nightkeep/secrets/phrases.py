"""Telling credentials made of plain words from prose."""

from __future__ import annotations

import re

from nightkeep.secrets.values import is_literal
from nightkeep.text.strings import lazy

_PHRASE_WORDS = 12
# What prose says about a password, where a plain word could also be the password itself.
_ABOUT_A_PASSWORD = lazy(
    r"(?i)\w+(?:[^e]ed|ly|ad[oa]s?|id[oa]s?)|ge\w+t|manager|reset|field|prompt|policy|hint|file|vault|store|name|auth\w*"
    r"|login|wrong|weak|strong|long|short|empty|blank|missing|private|sensitive|unknown|same|different|new|old"
    r"|set|fine|safe|secure|valid|default|shared|never|always|only|here|there|below|above|instead|again"
    r"|generator|geheim|lang|kurz|falsch|neu|leer|sicher|abgelaufen|ändern|zurücksetzen|eingeben|nie|niemals|nicht"
    r"|secret[oa]|personal|pessoal|incorrec?ta|obligatoria|obrigatória|segura|nueva|nova|actual|atual|nunca"
    r"|секрет\w*|неверн\w+|нов\w\w|стар\w\w|никогда|только"
)
# None of these is in the word lists that wallets use.
_GLUE = lazy(
    r"the|and|for|with|are|was|not|from|has|its|which|should|every|each|but|been|were|than|der|die|das|und|ist"
    r"|nicht|mit|für|den|ein|eine|von|auf"
    r"|los|las|del|que|con|por|para|una|uma|com|não|dos|для|это|что|или|как"
)
_INFLECTED = lazy(r"[^isu]s$|..ing$|[^e]ed$")  # their words seldom are


def are_arbitrary(value: str) -> bool:
    """Return whether the words after a password's label are the password, rather than a remark on it."""
    from nightkeep.text.words import FUNCTION_WORDS, NEGATIONS  # the commit hook never gets here

    words = value.lower().split()
    is_prose = any(word in FUNCTION_WORDS or word in NEGATIONS for word in words)
    is_remark = _ABOUT_A_PASSWORD().fullmatch(words[0]) or not is_literal(words[0].ljust(4, "_"))
    return is_literal(value) and not (is_prose or (is_remark and len(words) < 4))


def is_recovery_phrase(run: str) -> bool:
    """Return whether twelve words in a row are free of those that hold a sentence together."""
    streak: list[str] = []
    for word in re.findall(r"[^\W\d]+", run.lower()):
        streak = [] if _GLUE().fullmatch(word) else [*streak[1 - _PHRASE_WORDS :], word]
        is_varied = len(set(streak)) > _PHRASE_WORDS // 2
        if len(streak) == _PHRASE_WORDS and is_varied and len([*filter(_INFLECTED().search, streak)]) < 3:
            return True
    return False
