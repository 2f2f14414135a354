"""Credentials that a pattern finds: by a mark of their own, by a command's syntax, or as plain words.

`SURE` ones are refused, and `LIKELY` ones are only hidden. A pattern runs only near one of its cues.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from nightkeep.secrets.labels import IS, PASSWORD_CUES, QUALIFIER, word_pattern
from nightkeep.secrets.values import (
    SAMPLE,
    are_arbitrary,
    is_literal,
    is_recovery_phrase,
    is_token,
    is_unlike_a_word,
    key_look,
    whole_value,
)
from nightkeep.text.strings import CueLines, lines_with


class Shape(NamedTuple):
    kind: str
    cues: tuple[str, ...]  # in lower case; with none, the pattern runs on the whole text
    pattern: str  # its group is the secret
    is_credible: Callable[[str], object] = is_token
    reach: int = 0  # characters past the line of its cue


# \b would not do: Chinese puts no space before a key, and its characters count as letters.
_START = (
    r"(?:(?<![A-Za-z0-9])|(?<=\\n))"
    r"(?<![A-Za-z0-9+/]{24}[+/])(?<![\w-]{24}[_-])(?<!sha256=)"  # base64 holds any prefix by chance
)

_TAIL = r"[A-Za-z0-9_-]"


def _prefixed(kind: str, prefixes: str, length: int, tail: str = _TAIL) -> Shape:
    options = prefixes.split()
    choice = "|".join(option.replace(".", r"\.") for option in options)
    return Shape(kind, tuple(map(str.lower, options)), rf"{_START}((?:{choice}){tail}{{{length},}})")


_ASIDE = r"(?: ?[(（][^()（）\n]{1,40}[)）])?"
_GAP = r"""[ \t\xa0\u3000*`"'“”‘’「」【】\\]{0,8}"""
_WORD = r"[!#-&(-_a-{}~]"  # printable ASCII but for quotes and the bar of a table
_PASSWORD = rf"(?:{word_pattern('password')}|_pass)"

_PHRASE_CUES = (
    *("phrase", "seed", "mnemoni", "mnemón", "mnemôn", "words", "wörter", "frase", "palabras", "palavras"),
    *("助记词", "助記詞", "短语", "фраз", "мнемони"),
)
_PHRASE_LABEL = (
    r"(?:recovery|backup|secret|wallet|seed|wiederherstellungs|12|24)[ -]?(?:phrase|words|wörter)"
    r"|\bseed\b(?!\r?\n)|mnem[oóô]ni"
    r"|(?:frase|palabras|palavras)[ -](?:de recupera|semilla|semente|secreta)|助[记記][词詞]|恢复短语"
    r"|(?:сид|seed|секретн\w+|резервн\w+)[ -]фраз|фраз\w+ (?:для )?восстановлен|мнемони"
)
_PHRASE_GAP = r"(?:,?\s{1,8}(?:- |\d\d?[.)] ?)?|,)"
_PHRASE_WORD = r"[A-Za-zà-ÿа-яё][a-zà-ÿа-яё]{2,9}+\b"
_PHRASE = (
    rf"\b({_PHRASE_WORD}(?:{_PHRASE_GAP}{_PHRASE_WORD}){{11,40}}"
    r"|[^\x00-\u33ff\W](?: [^\x00-\u33ff\W]){11,23})"  # the Chinese list has single characters
)

# These carry their own mark, so they mean the same in source code as in prose.
CERTAIN = (
    Shape(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|>|[A-Za-z-]{4,12}: [^\n]{1,80}\n){0,40}"
        r"([A-Za-z0-9+/]{20,}+=*(?:(?:\s|\\n|>){1,20}(?:[A-Za-z0-9+/=]{20,}+"
        r"|[A-Za-z0-9+/=]+(?=\s*-----END)))*+)",
        bool,
        reach=sys.maxsize,
    ),
    _prefixed("age secret key", "AGE-SECRET-KEY-1", 50),
    _prefixed("API key", "sk-", 20),
    _prefixed("API key", "gsk_ xai- pplx- nvapi- tvly- r8_ jina_ sk_ lin_api_ ntn_ sbp_", 28),
    _prefixed("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20),
    _prefixed("GitLab token", "glpat- glrt- gldt-", 20),
    _prefixed("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xapp-", 20),
    _prefixed("Google credential", "AIza GOCSPX- ya29. 1//0", 24),
    _prefixed("Stripe key", "sk_live_ rk_live_ sk_test_ whsec_", 16),
    _prefixed("registry token", "hf_ npm_ pypi-AgE dckr_pat_", 27),
    _prefixed("cloud token", "dop_v1_ tskey- ATATT shpat_ hvs. glsa_", 24),
    Shape("cloud access key", ("akia", "asia"), rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})(?![A-Za-z0-9])"),
    _prefixed("cloud access key", "LTAI AKID", 16, "[A-Za-z0-9]"),
    Shape(
        "API key",
        ("key", "密钥", "智谱", "zhipu", "glm"),
        r"([0-9a-f]{32}\.(?=[a-z\d]{0,15}[A-Z])[A-Za-z\d]{16})(?![A-Za-z\d])",
        key_look,
    ),
    Shape("SendGrid key", ("sg.",), rf"{_START}(SG\.{_TAIL}{{20,24}}\.{_TAIL}{{39,}})"),
    Shape("Telegram bot token", (":aa",), rf"(?<!\d)(\d{{8,10}}:AA{_TAIL}{{30,}})"),
    Shape(
        "Discord bot token",
        ("discord", "token"),
        rf"{_START}([MNO]{_TAIL}{{23,27}}\.{_TAIL}{{6}}\.{_TAIL}{{27,}})",
        key_look,
    ),
    Shape(
        "signed token (JWT)",
        (".eyj",),
        rf"(?<!{_TAIL})(eyJ{_TAIL}{{8,}}+\.eyJ{_TAIL}{{8,}}+\.{_TAIL}{{16,}})",
    ),
    Shape(
        "webhook secret",
        ("hooks.slack.com", "/api/webhooks/", "/bot/v2/hook/"),
        rf"(?:hooks\.slack\.com/services/\w+/\w+|/api/webhooks/\d+|/bot/v2/hook)/({_TAIL}{{20,}})",
    ),
)

SURE = (
    *CERTAIN,
    Shape("password in a URL", ("@",), r"://[^\s/:@]{0,100}:([^\s/`]{3,200})@[\w\[]", is_literal),
    Shape(
        "authorization header",
        ("bearer", "basic "),
        r"(?i:bearer|authorization: basic)[ `]+([A-Za-z0-9_.~+/-]{16,}=*)",
        key_look,
    ),
    Shape(
        "password in a command",
        ("sshpass", "mysql", "curl ", "--password", "identified by", "with password"),
        r"(?:sshpass -p ?|--password |(?i:identified by|with password) (?=')"
        r"|mysql(?:dump)? [^\n]{0,80}?(?<= )-p"
        r"|curl [^\n]{0,80}?-u ['\"]?[^\s:]{1,80}:)"
        rf"['\"]?({_WORD}{{4,}})",
        is_literal,
    ),
    # Straight after its label, a password may hold any character.
    Shape(
        "password",
        PASSWORD_CUES,
        rf"(?i){_PASSWORD}{_GAP}{_ASIDE}{QUALIFIER}{_GAP}{IS}{_GAP}({_WORD}{{4,}})",
        is_unlike_a_word,
    ),
    # Quotes, or the form of an environment variable, mark even plain words as the value itself.
    Shape(
        "password",
        PASSWORD_CUES,
        rf"(?i:{_PASSWORD}[*\"' ]{{0,4}}{QUALIFIER} ?(?!\||→|->){IS})"
        rf"[* ]{{0,4}}[`\"'“「]([!#-&(-_a-~]{{6,80}})[`\"'”」]",
        is_literal,
    ),
    Shape("password", ("password=", "passwd="), r"PASS(?:WOR|W)D=([a-z]{6,})(?!\S)", is_literal),
    Shape(
        "password",
        ("passphrase",),
        r"(?i)passphrase(?: is|:)[* ]{1,4}[`\"“]([a-z -]{12,100})[`\"”]",
        is_literal,
    ),
    Shape(
        "password",
        ("app password", "app-password", "application password"),
        r"(?i)app(?:lication)?[ -]password(?: is)?\W{1,8}(?-i:([a-z]{4}(?: [a-z]{4}){3}))(?![ \w])",
        bool,
    ),
    Shape(
        "PIN",
        ("pin:", "pin is", "pin code", "pin码", "pin `"),
        r"(?<![A-Za-z])PIN(?: code|码)?(?: is|[:：是为]| `)\W{0,4}(\d{4,8})\b",
        bool,
    ),
    Shape(
        "recovery phrase",
        _PHRASE_CUES,
        rf"(?i:{_PHRASE_LABEL})(?:.{{0,80}}?|(?:.{{0,60}}[:：])?[*\s`>-]{{1,16}}(?:1[.)] ?)?){_PHRASE}",
        is_recovery_phrase,
        reach=400,
    ),
)

_LOGIN = word_pattern("login")
_WIFI = f"(?:{word_pattern('wifi')}|connect|join)"
_ANY_PASSWORD = rf"(?:{_PASSWORD}|clave|{_WIFI}(?:[ -]?|.{{1,40}} with the )(?:key|code|pass|schlüssel))"
_ANY_PASSWORD_CUES = (*PASSWORD_CUES, "clave", "wifi", "wi-fi", "wlan", "with the key")
_PLAIN = r"[a-zà-ÿа-яё]{3,40}+\d*+"
_PLAIN_WORDS = rf"({_PLAIN}(?: {_PLAIN}){{0,7}}?)"
_CLAUSE_END = r"(?=[,;，。；)]|\.(?!\w)|\r?$| (?:and|so|but|und|y|e|и|—|-) )"
_USING = r"(?:,|\b(?:use|using|with|enter|type|and|das|dem|usar?|con|com|y|e|использ\w+|ввод\w+|с|и))"

LIKELY = (
    # Plain words have no look, so only their place in the sentence can give them away.
    Shape(
        "password",
        _ANY_PASSWORD_CUES,
        rf"(?im){_ANY_PASSWORD}{QUALIFIER}{_GAP}(?:{IS}|—){_GAP}{_PLAIN_WORDS}{_CLAUSE_END}",
        are_arbitrary,
    ),
    Shape(
        "password",
        _ANY_PASSWORD_CUES,
        rf"(?im)(?:{_USING} (?:the |la |a )?|(?={_WIFI})){_ANY_PASSWORD} "
        rf"{_PLAIN_WORDS}(?:{_CLAUSE_END}|(?= (?:for|to|on|für|para|для) ))",
        are_arbitrary,
    ),
    Shape("password", PASSWORD_CUES, rf"(?i)\b({_PLAIN}) as (?:the |a )?{_PASSWORD}", are_arbitrary),
    Shape(
        "password",
        ("密码", "密碼", "口令"),
        r"(?:密[码碼]|口令)[是为：: ]{0,2}([a-z]{6,40}(?![ -~]{2})|[零〇一二三四五六七八九]{4,})",
        are_arbitrary,
    ),
    Shape("password", ("парол",), r"(?i)парол[^,;.]{0,40} ([а-яё]{4,40}+\d+)", bool),
    Shape(
        "password",
        (*_ANY_PASSWORD_CUES, "pass", "code", "код"),
        rf"(?i)(?:{_ANY_PASSWORD}|[,/] ?pass\b|{word_pattern('code')})"
        rf"(?:{QUALIFIER}{_GAP}(?:{IS}|—))?[* ]{{0,4}}"
        r"(?<![a-zа-я])[`\"“«「](?! )([^`\"”»」\n]{4,60})[`\"”»」]",
        is_literal,
    ),
    Shape("password", ("pass",), r"(?i)[,/] ?pass ?[:=] ?(\S{4,60})", is_literal),
    Shape(
        "login",
        (" / ",),
        rf"(?:(?i:{_LOGIN}.{{0,60}} (?:as|als|como|как|use|with)|\buse(?=.{{0,80}}{_LOGIN})|{_WIFI}:?))"
        r"[ *`]{1,4}[\w.@-]{2,60}`? / `?"
        rf"({_WORD}{{6,63}})",
        is_literal,
    ),
    Shape("password", ("/p:", " -p "), rf"(?:/p:[\"']?| -p [\"'])({_WORD}{{6,63}})", is_unlike_a_word),
    Shape(
        "key or token",
        ("recover", "backup", "wiederherst", "recupera", "восстановл", "恢复"),
        r"(?<![\w-])(?=[\d-]*[A-Z])(?=[A-Z-]*\d)([A-Z\d]{2,8}(?:-[A-Z\d]{4,8}){3,9})(?![\w-])",
        bool,
    ),
    Shape(
        "recovery phrase",
        (*_PHRASE_CUES, "wallet", "cartera", "carteira", "кошел", "钱包"),
        r"(?<![\w-])([a-z]{3,8}+(?:(?:, ?|-)[a-z]{3,8}+\b){11,40})",
        is_recovery_phrase,
    ),
    Shape("recovery phrase", (), r"(?<![\w-])([a-z]{3,8}+(?: [a-z]{3,8}+\b){11,40})", is_recovery_phrase),
    Shape("card number", (), r"([3-6](?<![\w.:/=-].)\d{3}(?:[ -]?\d{4}){3})(?![\w-])", bool),
    # A line from the middle of a private key, which an excerpt may show without the header that marks it.
    Shape(
        "private key",
        (),
        r"(?m)^[ \t>]*+(?=\S*[a-z])(?=\S*[A-Z])([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)\r?$",
        bool,
    ),
)


_compiled = cache(re.compile)


def shaped_values(text: str, found: CueLines, shapes: Iterable[Shape]) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each match."""
    for kind, cues, pattern, is_credible, reach in shapes:
        if cues and (not found or found.keys().isdisjoint(cues)):
            continue
        lines = lines_with(cues, found) if cues else [(0, len(text))]
        # Of the spans that reach the same end, the first holds the others.
        for end, start in {min(end + reach, len(text)): start for start, end in reversed(lines)}.items():
            for match in _compiled(pattern).finditer(text, start, end):
                value = match[1] if is_credible is bool else whole_value(match)
                if value and is_credible(value[:SAMPLE]):
                    yield kind, match.start(1), match.start(1) + len(value)
