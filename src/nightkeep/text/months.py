"""The names of the months, whole and short, in English, German, Spanish, Portuguese and Russian."""

from __future__ import annotations

from nightkeep.text.strings import lazy

_SPELLINGS = (
    "jan(?:uary?|eiro)?|ene(?:ro)?|янв(?:ар[ьяе])?",
    "fe[bv](?:ruary?|rero|ereiro)?|фев(?:рал[ьяе])?",
    "m[aä]r(?:ch|zo?|ço)?|мар(?:т[ае]?)?",
    "a[pb]r(?:il)?|апр(?:ел[ьяе])?",
    "ma[iy]o?|ма[йяе]",
    "jun(?:[ei]|[ih]o)?|июн[ьяе]?",
    "jul(?:[iy]|[ih]o)?|июл[ьяе]?",
    "aug(?:ust)?|ago(?:sto)?|авг(?:уст[ае]?)?",
    "(?:sept?|set)(?:i?emb(?:er|r[eo]))?|сен(?:т(?:ябр[ьяе])?)?",
    "o[cku]t(?:ober|ubr[eo])?|окт(?:ябр[ьяе])?",
    "nov(?:i?emb(?:er|r[eo]))?|ноя(?:бр[ьяе])?",
    "(?:de[cz]|dic)(?:i?emb(?:er|r[eo]))?|дек(?:абр[ьяе])?",
)
MONTH = "|".join(_SPELLINGS)  # a pattern for lower-case text, with no group
_NUMBERED = lazy("|".join(f"({spellings})" for spellings in _SPELLINGS))


def month_number(word: str) -> int | None:
    """Return 1 to 12 if the word can name a month. Some, such as "may" and "set", are other words too."""
    match = _NUMBERED().fullmatch(word.lower())
    return match.lastindex if match else None
