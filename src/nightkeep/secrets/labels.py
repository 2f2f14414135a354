"""Reading a value's label from the words beside it."""

from __future__ import annotations

import re
import unicodedata
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from nightkeep.secrets import vocabulary
from nightkeep.text.strings import lazy


class Tie(IntEnum):
    """How closely a label is bound to a value."""

    NAMED = 0  # "the password for the till is VALUE", or a column's head
    PAIRED = 1  # "login: odile / VALUE"
    STATED = 2  # "gave me the password today, it's VALUE", or an item under "Passwords"
    NEAR = 3  # anywhere close


class Label(NamedTuple):
    kind: str  # a key of the vocabulary
    tie: Tie


# The last label of a clause counts, but one of these gives way to a weightier one.
_WEIGHT: dict[str | None, int] = {"thing": 0, "user": 1, "login": 1, "network": 1}
_MEANS_PASSWORD_BESIDE = {"key": {"wifi"}, "pass": {"wifi", "login", "user"}}

_PREPOSITION = r"(?:for|of|on|to|at|für|vom|von|zum|des|pour|du|para|del?|d[oa]|от|для|к|untuk)"
QUALIFIER = (
    rf"(?: {_PREPOSITION}(?: [^\s:=,;|-][^\s:=,;]{{0,40}}){{1,5}}?| root| admin| user| found| value| \d\d?)?"
)
IS = (
    r"(?:[:=：|→]=?|->|=>"
    r"|(?:(?:(?:is|was|has been) )?(?:now |still )?(?:(?:re)?set|changed|updated|rotated) to"
    r"|(?:is|was|are|ist|lautet|est|es|é|это)(?: now| still| jetzt| nun| maintenant| ahora| agora)?"
    r"|теперь|adalah|(?:diubah |diganti )?(?:men)?jadi)[: ]"
    r"|(?:已经?)?(?:[修更]?改|设置?|重置|更新|换)?[是为為成は]了?[:：]?)"
)
# What may stand between a label and its value, for each tie.
_NAMING = lazy(rf"(?:{QUALIFIER} ?{IS}| ?[—–を])?[ :(>|-]*")
_STATING = lazy(
    r"(?:[^,.;!?。、]|\.\w){0,60}?(?:[,.;] ?(?:it|which|now|the new one|es|er|c|он|新的)?(?: s)? ?)?"
    rf"(?:{IS}|[—–]| -|(?<=it s)|(?<=c est)|\b(?P<to>to|auf|à|a|en|por|para|на|ke))[ (]*"
)
# "Changed the password to" is followed by the password, and "sent the password to" is not.
_CHANGE = lazy(r"chang|set\b|updat|rotat|wurde|änder|cambi|alter|mud|troc|(?:см|пом|изм)ен|ganti|ubah")
_NAMING_AFTERWARDS = lazy(
    r"[ ,]*(?:(?:this is|is|was|as|ist|als|est|comme|es|é|como|это|как|adalah|sebagai) "
    r"|[(—←#是为がを]|- |作为|这是)[^,.;:。()]{0,30}"
)
_ENDS_PHRASE = lazy(rf" ?(?:$|[,.;)。]|です|{_PREPOSITION} |now|ein\b)")
_USER = r"(?<![\w./:@+-])(?:[\w.+-]{1,60}@[\w.-]{3,60}|[Aa]dmin\w*|(?![A-Z])[^\W\d][\w.+-]{1,60})"
_PAIR = lazy(
    rf"(?:(?<=[^\x00-\x7f])[a-z][!-~]{{1,60}}|{_USER})[`*]{{0,3}}(?: ?[/／] ?|:)[`*]{{0,3}}\Z"
    r"|[:：][ *`]{0,4}[\w.+-]{2,30}`? [/／] `?\Z"
    rf"|\b(?:as|als|como|как|sebagai) `?{_USER}`? (?:with|using|mit|avec|con|com|с|dengan) `?\Z"
)
_PAIR_ENDS = ("/", "／", ":", "with", "using", "mit", "avec", "con", "com", "с", "dengan")
_ACCOUNT = lazy(r"(?:[\w.+-]+@[\w-]+\.[\w.-]+|admin\w*|root)\W")
_MARKUP = lazy(
    r"\[secret\]|<!--.*?-->|</\w+>|<(?:key|string|value)>|,?[\s\"']*\bvalue\b(?=[\"']?[:=])|\\n"
    r"|[*`\"'“”‘’「」『』«»【】《》〔〕<\[\]{}\\_\s\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]"
)
_ASIDE = lazy(r" ?\([^()]{0,60}\)")


def label_before(text: str, tie: Tie = Tie.NAMED) -> Label | None:
    """Return the label of a value that follows `text`. It is bound no closer than `tie`."""
    words = _plain(text)
    # "Password (old account): VALUE" is labelled outside its brackets, "Shop (password): VALUE" inside them.
    readings = dict.fromkeys([_ASIDE().sub("", words), words.replace(")", "")])
    label = min(filter(None, map(_read, readings)), key=lambda label: label.tie, default=None)
    return label and Label(label.kind, max(label.tie, tie))


def label_after(text: str) -> Label | None:
    """Return the label in "VALUE is the router's password" or "VALUE (API key)"."""
    words = _plain(text)
    if naming := _NAMING_AFTERWARDS().match(words):
        for word in _words().finditer(words):
            if word.start() <= naming.end() and _ENDS_PHRASE().match(words, word.end()):
                return Label(str(word.lastgroup), Tie.STATED)
    return None


def user_before(text: str) -> str:
    """Return the "odile / " that makes what follows `text` the second half of a login."""
    pair = _PAIR().search(text) if text.rstrip("`* ").endswith(_PAIR_ENDS) else None
    user = pair[0] if pair else ""
    is_label = " " not in user and label_before(user) and not is_account(user)  # "token:" or "accounts/"
    return "" if is_label else user


def is_account(user: str) -> bool:
    """Return whether it can only be a user's name, so that the pair needs no label."""
    return bool(_ACCOUNT().match(user.lower()))


def _read(text: str) -> Label | None:
    words = list(_words().finditer(text))
    if not words:
        return None
    naming = [word for word in words if _NAMING().fullmatch(text, word.end())]
    # In "the password for user odile is", and "for the admin account", the later words only say whose it is.
    word = max(reversed(words), key=lambda word: 2 if word in naming else _WEIGHT.get(word.lastgroup, 2))
    word = next((first for first in naming if first.lastgroup in ("password", "secret", "key")), word)
    kind = str(word.lastgroup)
    if any(other.lastgroup in _MEANS_PASSWORD_BESIDE.get(kind, ()) for other in words):
        kind = "password"
    if word in naming:
        return Label(kind, Tie.NAMED)
    stating = _STATING().fullmatch(text, word.end())
    is_stated = stating and (not stating["to"] or kind == "reset" or _CHANGE().search(text))
    return Label(kind, Tie.STATED if is_stated else Tie.NEAR)


@lru_cache(maxsize=256)
def _plain(text: str) -> str:
    """In lower case, without markup or full-width forms, and with `apiKey` and `API_KEY` as two words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.sub(" +", " ", _MARKUP().sub(" ", spaced.lower()))


@cache
def _words() -> re.Pattern[str]:
    patterns = {kind: vocabulary.pattern(kind) for kind in vocabulary.VOCABULARY}
    patterns["id"] += r"(?: (?:of|de|del|do|da|du|des)(?: \w+){1,3})?"  # "the id of the token" is an id
    return re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in patterns.items()))
