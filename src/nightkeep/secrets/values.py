"""How much a value looks like a credential, before any label is read. It may be one word or a phrase."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from nightkeep.text.strings import lazy


class Look(IntEnum):
    """The higher it is, the less a value needs from its label."""

    NAME = 1  # kettle@plum.io or plum4471.net, which only its place can tell from an address or a host
    PLAIN = 2  # 4471, correct-horse-battery
    WEAK = 3  # nas01x
    ID = 4  # a UUID or a commit's hash, which some services also use as keys
    DISGUISED = 5  # s3cr@t.pw, which is shaped like a name but spelt like a password
    WORDY = 6  # kestrel88
    STRONG = 7  # Plum-Kettle-4471
    KEY = 8  # long and random


SAMPLE = 200  # characters of a value that are examined
_MOST_VOWELS = 4

# The rest of a line in which letters run into digits, symbols or capitals.
_MIX = lazy(r"[0-9A-Z!#$%&@^](?:(?<=[a-z][A-Z])(?![a-z]++\b)|(?<=[A-Za-z][^A-Z])|(?<=[a-z][-.]\d)\d\d).*")
# Whole words only: no part of a path, an address or a longer name.
_KEY = lazy(
    r"(?a)(?<![\w./\\%+@~-])(?=\S{16})(?<!\d{8}:)(?:Key|Token)?+([A-Za-z0-9][\w.~+/%-]{15,}+=*+)(?![\w@(]|://)"
)
_PASSWORD = lazy(
    r"(?a)(?<![\w.\\@#$%&+?^~!-])(?!20\d\d-|##)(?=[A-Za-z_.*+?-]{0,40}+[\d!#$%&@^]|[a-z]++-[a-z]++-|[A-Za-z]{16}\b)"
    r"(\d{4}(?: \d{4})+\b|[A-Za-z0-9!#$%&@][\w!#$%&*@^+?.-]{3,63}+)(?![\w/\\(=]|:[/\w])"
)
# Alone in a cell or on a line, a password may hold any character.
_ALONE = lazy(r"(?m)[|\n][ \t]*+(?:[-*+] +)?`?(?!\w+[=:]|\*)([!#-&(-_a-{}~]{4,80}+)`?[ \t\r]*+(?=\||$)")
# Services show the passwords that they issue for apps in groups of four.
_UNGROUPED = lazy(r"[ :：`]([a-z]{16})`?[ \t]*(?:\r?\n|\Z)")  # an app password, whose label may be a heading
_GROUPED = lazy(r"(?a)(?<![\w-])(\w{4}(?: \w{4}){5}|[a-z]{4}(?: [a-z]{4}){3})(?![\w-]| \w{4}\b)")
_PLACEHOLDER = lazy(
    r"(?i)xxxx|\*\*\*|\.\.\.|^x+$|(?<![a-z])your|example|placeholder|redacted|change_?me|dummy|^replace"
    r"|^\*?[<\[{(%^]|^\$[{(]|^\$(?-i:[A-Z][A-Z_\d]*$|[a-z_]+$)"
)
_REFERENCE = lazy(
    r"^(?:~?/|\.{1,2}/|\.env|[A-Za-z]:\\|\w+://|--?[a-z]|env:|[\w.]+[(\[]|\d{4}-\d\d-\d\d|\d+[.:]\d[\d.:]*$)"
    r"|^(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[a-z]+(?:[_./][a-z]+)+|[a-z.]+@[a-z]+\.[a-z.]+)$"
    r"|\.(?:md|txt|json|ya?ml|env|py|sh|js|ts|pem|key|conf|toml|gpg|age|kdbx)$"
)
_STOCK_WORD = lazy(
    r"(?i)(?:\w*pass(?:word|wd)?|pwd|secret|\w*token|key|pat|none|null|string|required|optional|unchanged"
    r"|(?:in)?correct|invalid|expired|hidden|masked|1password|bitwarden|keychain|a(?:pp|pi)_?(?:key|secret|id)|keepass\w*|[a-z]+365"
    r"|sha-?\d+|base64|bcrypt|scrypt|argon2\w*|pbkdf2|aes-?\d+\S*|oauth2?|wpa\d\S*|[er][cds]a?25519|\d+[-+]\d*"
    r"|\d+-?(?:char|digit|day|bit)\w*)(?:-(?:hashed|encoded|encrypted|protected))?"
)
# Versions, files, hosts, addresses, dates, amounts, issues, commits and the names of functions.
_NAME = lazy(
    r"\d\.\d|\.[a-z]{2,5}\d?$|^[@#$][\w.-]+$|^[\W\d]+$|^[a-z]{2,4}\d-\w+$|^(?:get|set)[A-Z]|^[A-Za-z]+[_-]?[25]G$"
    r"|\d{4}-\d\d|^\d+[A-Za-z-]+$|^[A-Za-z]+(?:-\d\d?|-?v\d|\+\d+)$|^[A-Z]+-\d+$"
    r"|^[a-z]+@(?:localhost|[A-Z]{3}|[a-z]+\d\d$)"
    r"|^[a-z-]+#(?!20[23]\d$)\d+$|^(?![a-f]+\d+$)[\da-f]{7,12}$"
    r"|-\d+[BbKk](?:-|$)"
)
# A password with a dot in it can pass for one of those. An address at a large mail provider is an address.
_DOTTED = lazy(
    r"(?i)(?!.*@(?:gmail|googlemail|outlook|hotmail|yahoo|icloud|proton\w*|gmx|qq|163|126|foxmail|yandex)\.)"
    r"(?=.*\.\w)[^%]*[a-z][\d!#$&*@^][^%]*$"
)
_SPELT_LIKE_A_PASSWORD = lazy(r"^\w{3,}[!#$&*^]\w|[A-Za-z]\d[a-z]+@|^[A-Z][a-z]+@\d|^\w@\w*[a-z]\d[a-z]")
# Random, but made to be shown: the ids of apps, chats and documents, wallets and public keys.
_PUBLIC = lazy(
    r"(?:cli|o[ucmn]|pk|pk_live|pk_test|price|prod|cus|acct|org|proj|asst|msg|req|call|toolu)[_-][A-Za-z\d]{14,}"
    r"|(?:wx|ww|ding)[a-z\d]{16}|0x[\da-fA-F]{40}|(?:age1|npub1|bc1|AAAA[BCE]\w{2}[zj]|MCowBQ|MFww|MIIBIj).+"
    r"|(?:\w{4}[a-z]){3}\w{4}c\w{4}n\w\w|(?:dox|doc|fld|bas|sht|wik|box)cn\w{22}|.+\.googleusercontent\.com"
)
_ID = lazy(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{40}")
_PLAIN = lazy(
    r"(?!20[23]\d$)(?:#(?=\d+#))?(?:\d{4,12}(?:[ -]\d{4})*|\d\d-\d\d-\d\d)#?|[a-z]{4,}(?:-[a-z]{4,}){2,}"
)
_WORDY = lazy(r"[A-Za-z]{4,}(?:\d{2,}[a-z]?|\d{1,4}[a-z]{5,})|.*[a-z].*\d.*[!#$%&*@^].*")
_STRONG = lazy(
    r"(?=.*[a-z])(?:(?=.*\d)(?=.*[!#$%&*^]|.*@[^.]*$)|(?=.*[A-Z].*\d{3})(?!.*\d{7})[^_]*$|(?=.*[A-Z]).+[#$%&*@^]\w)"
)
_CAMEL_CASE = lazy(r"(?:[A-Z]{0,3}[a-z]++[._/-]?)++(?:[A-Z]{2,4}|V?\d{1,3})?")
_SCRAMBLED_LETTERS = lazy(r"(?=.*[^aeiouy]{4})[a-z]{16}")  # as mail providers issue for apps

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
_INFLECTED = lazy(r"[^isu]s$|..ing$|[^e]ed$")  # a wallet's words are seldom inflected


def candidates(text: str, labelled: list[tuple[int, int]]) -> Iterator[tuple[int, int, Look]]:
    """Yield the start, the end and the look of each word that could be a credential.

    Numbers and weak words are everywhere, so they are sought only in the `labelled` spans.
    """
    mixed = [(text.rfind("\n", 0, mix.start()) + 1, mix.end()) for mix in _MIX().finditer(text)]
    for pattern, look_of, spans, least in (
        (_KEY, key_look, mixed, Look.ID),
        (_PASSWORD, _password_look, mixed, Look.DISGUISED),
        (_PASSWORD, _password_look, labelled, Look.NAME),
        (_ALONE, _odd_look, labelled, Look.PLAIN),
        (_GROUPED, _grouped_look, labelled, Look.PLAIN),
        (_UNGROUPED, _grouped_look, [(0, len(text))], Look.PLAIN),
    ):
        for match in (match for span in spans for match in pattern().finditer(text, *span)):
            value = whole_value(match)
            if (look := look_of(value[:SAMPLE])) and look >= least:
                yield match.start(1), match.start(1) + len(value), look


def whole_value(match: re.Match[str]) -> str:
    """Return its group without the sentence's punctuation, or nothing if it is cut short with an ellipsis."""
    value = match[1].rstrip(".,;:)]}*\\?")
    return "" if match.string.startswith(("...", "…", "***"), match.start(1) + len(value)) else value


def is_literal(value: str) -> bool:
    """Return whether it is a value at all, rather than a stand-in, a pointer or a word about passwords."""
    return len(value) >= 4 and not (
        _PLACEHOLDER().search(value) or _REFERENCE().search(value) or _STOCK_WORD().fullmatch(value)
    )


def is_token(value: str) -> bool:
    """Return whether what follows a service's prefix is random, unlike an example or the name of a style."""
    body = max(re.split(r"[-_./]", value), key=len)
    is_random = len(body) >= 16 or (len(body) >= 8 and _changes(value) >= 4)
    return is_random and not _is_words(body) and not _PLACEHOLDER().search(value)


def is_unlike_a_word(value: str) -> bool:
    has_symbol = any(char in "!#$%&*@^" for char in value.rstrip("!"))
    is_passphrase = value.count("-") >= 2 and min(map(len, value.split("-"))) >= 4
    is_scrambled = _is_scrambled(value) or bool(_SCRAMBLED_LETTERS().fullmatch(value))
    return is_literal(value) and (any(map(str.isdigit, value)) or has_symbol or is_passphrase or is_scrambled)


@lru_cache(maxsize=16384)
def key_look(value: str) -> Look | None:
    if not is_token(value) or not _is_scrambled(value) or not is_literal(value) or _PUBLIC().fullmatch(value):
        return None
    changes, longest = _changes(value), max(map(len, re.split(r"[-_./]", value)))
    if changes < len(value) / 5:
        return None
    is_plainly_random = longest >= 16 or (changes >= len(value) / 3 and not value.islower())
    is_path = "/" in value and ("." in value or re.search(r"(?:^|/)[a-z_-]{4,}/", value))
    return Look.KEY if is_plainly_random and not is_path and not _ID().fullmatch(value) else Look.ID


@lru_cache(maxsize=16384)
def _password_look(value: str) -> Look | None:
    if _PLAIN().fullmatch(value):
        return Look.PLAIN
    if _NAME().search(value) or not is_unlike_a_word(value) or _PUBLIC().fullmatch(value):
        return _dotted_look(value)
    if _KEY().fullmatch(value) and (key_look(value) == Look.KEY or _ID().fullmatch(value)):
        return None
    is_mixed = _is_scrambled(value) and value.isalnum() and not value.islower() and not value.isupper()
    if len(value) >= 7 and (is_mixed or _STRONG().match(value)):
        return Look.STRONG
    return Look.WORDY if len(value) >= 7 and _WORDY().fullmatch(value) else Look.WEAK


def _dotted_look(value: str) -> Look | None:
    if not _DOTTED().match(value) or _PLACEHOLDER().search(value) or _PUBLIC().fullmatch(value):
        return None
    return Look.DISGUISED if _SPELT_LIKE_A_PASSWORD().search(value) else Look.NAME


def _odd_look(value: str) -> Look | None:
    return Look.PLAIN if is_unlike_a_word(value) else None


def _grouped_look(value: str) -> Look | None:
    """Four short words have more vowels than sixteen random letters do."""
    joined = value.replace(" ", "")
    has_few_vowels = sum(map(joined.count, "aeiou")) <= _MOST_VOWELS
    is_random = _is_scrambled(joined) or (has_few_vowels and _SCRAMBLED_LETTERS().fullmatch(joined))
    return Look.WORDY if is_random and is_literal(joined) else None


def _is_scrambled(value: str) -> bool:
    return not _is_words(value) and _changes(value) >= 4


def _is_words(value: str) -> bool:
    return bool(_CAMEL_CASE().fullmatch(value)) and sum(map(str.isupper, value)) * 4 <= len(value)


def _changes(value: str) -> int:
    """How often it switches between digits, capitals and small letters, which words seldom do."""
    kinds = [(char.isdigit(), char.isupper()) if char.isalnum() else None for char in value]
    return sum(1 for one, other in pairwise(kinds) if one and other and one != other)


def are_arbitrary(value: str) -> bool:
    """Return whether the words after a password's label are the password, rather than a remark on it."""
    from nightkeep.text.words import FUNCTION_WORDS, NEGATIONS  # kept out of the commit hook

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
