"""Telling a credential from a placeholder, a reference to one, or a word that stands in its place."""

from __future__ import annotations

import re
from itertools import pairwise

from nightkeep.text.secret_shapes import Proof
from nightkeep.text.strings import lazy

_SAMPLE = 200  # characters of a value that are judged
_PLACEHOLDER = lazy(
    r"(?i)xxxx|\*\*\*|\.\.\.|^x+$|(?<![a-z])your|example|placeholder|redacted|change_?me|dummy"
    r"|^[<\[{(%^]|^\$[{(]|^\$(?-i:[A-Z][A-Z_\d]*$|[a-z_]+$)"
)
_REFERENCE = lazy(
    r"^(?:~?/|\.{1,2}/|\.env|[A-Za-z]:\\|\w+://|--?[a-z]|env:|[\w.]+[(\[]|\d{4}-\d\d-\d\d|\d+[.:]\d[\d.:]*$)"
    r"|^(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[a-z]+(?:[_./][a-z]+)+|[a-z.]+@[a-z]+\.[a-z.]+)$"
    r"|\.(?:md|txt|json|ya?ml|env|py|sh|js|ts|pem|key|conf|toml|gpg|age|kdbx)$"
)
_STOCK_WORD = lazy(
    r"(?i)(?:\w*pass(?:word|wd)?|pwd|secret|\w*token|key|pat|none|null|string|required|optional|unchanged"
    r"|(?:in)?correct|invalid|expired|hidden|masked|1password|bitwarden|keychain"
    r"|sha-?\d+|base64|argon2\w*|pbkdf2|aes-?\d+\S*|oauth2?|wpa\d\S*|\d+[-+]\d*|\d+-?(?:char|digit|day|bit)\w*)"
    r"(?:-(?:hashed|encoded|encrypted|protected))?"
)
# Keys and tokens that name a thing rather than unlock it.
_IDENTIFIER = lazy(
    r"(?i)(?:(?:public|pub|host|gpg|signing|session|cache|primary|idempotency|file|image|site|object)"
    r"[ _-]?key"
    r"|(?:file|doc|node|folder|wiki|obj|app|page|sheet|space|table|parent|next|continuation)[ _-]?token"
    r"|(?:文档|文件夹?|表格) ?token)\Z"
)
_LABEL = lazy(r"(?i)key|token")


def credible_value(match: re.Match[str], proof: Proof) -> str:
    """The credential in a match, without the sentence's punctuation. Empty if it is none."""
    if proof == "shape":
        return match[1]
    value = match[1].rstrip(".,;:)]}*\\")
    is_cut_short = match.string.startswith(("...", "…", "***"), match.start(1) + len(value))
    if is_cut_short or (proof == "key" and _is_identifier(match)):
        return ""
    return value if _is_credible(value[:_SAMPLE], proof) else ""


def _is_identifier(match: re.Match[str]) -> bool:
    label = _LABEL().match(match.string, match.start())
    return bool(label and _IDENTIFIER().search(match.string, max(0, match.start() - 20), label.end()))


def _is_credible(value: str, proof: Proof) -> bool:
    if len(value) < 4 or _PLACEHOLDER().search(value):
        return False
    if proof == "token":
        return _looks_random(value)
    if _STOCK_WORD().fullmatch(value) or _REFERENCE().search(value):
        return False
    if proof == "key":
        is_mixed = _changes(value) >= len(value) / 5 and not _is_camel_case(value)
        return _looks_random(value) and is_mixed and not value.startswith("0x")
    return proof == "literal" or _looks_like_password(value)


def _changes(value: str) -> int:
    """How often it switches between digits, capitals and small letters, which words seldom do."""
    kinds = [(char.isdigit(), char.isupper()) if char.isalnum() else None for char in value]
    return sum(1 for one, other in pairwise(kinds) if one and other and one != other)


def _is_camel_case(value: str) -> bool:
    has_long_words = sum(map(str.isupper, value)) * 4 <= len(value)
    return has_long_words and bool(re.fullmatch(r"(?:[A-Z]?[a-z]++[._/]?)++(?:V?\d{1,3})?", value))


def _looks_random(value: str) -> bool:
    longest = max(re.split(r"[-_./]", value), key=len)
    return len(longest) >= 16 or (len(longest) >= 8 and _changes(value) >= 4)


def _looks_like_password(value: str) -> bool:
    has_symbol = any(char in "!#$%&*@^" for char in value.rstrip("!"))
    is_passphrase = value.count("-") >= 2 and min(map(len, value.split("-"))) >= 4
    is_scrambled = _changes(value) >= 4 and not _is_camel_case(value)
    return any(map(str.isdigit, value)) or has_symbol or is_passphrase or is_scrambled
