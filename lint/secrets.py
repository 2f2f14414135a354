"""Finding credentials in text, and masking them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from nightkeep.lint.patterns import lazy, mentions
from nightkeep.lint.secret_patterns import SHAPES, Proof, Shape

MASK = "[secret]"

_PLACEHOLDER = lazy(
    r"(?i)xxxx|\*\*\*|\.\.\.|^x+$|your|example|placeholder|redacted|changeme|dummy|^[<\[{(%]|^\$[{(]|^\$(?-i:[A-Z_]+\d?$)"
)
_REFERENCE = lazy(
    r"^(?:~?/|\.{1,2}/|\.env|[A-Za-z]:\\|\w+://|--?[a-z])|^[A-Z]+(?:_[A-Z0-9]+)+$|^[\w.]+[(\[]|^\d{4}-\d\d-\d\d"
    r"|\.(?:md|txt|json|ya?ml|env|py|sh|js|ts|pem|key|conf|toml|gpg|age|com|org|net)$"
)
_STOCK_WORDS = frozenset(
    {"password", "pass", "passwd", "pwd", "secret", "token", "key", "pat", "none", "null"}
)
_TERMS = lazy(
    r"(?i)(?:1password|sha-?\d+|md5|base64|argon2\w*|pbkdf2|aes-?\d+|oauth2?|wpa\d|[a-z]+2fa)\b|\d+[-+]"
)
_NOT_SECRET_LABEL = lazy(
    r"(?i)(?:public|pub|host|ssh|gpg|session|cache|primary|idempotency|file|doc|node|folder|wiki|obj|app|page"
    r"|sheet|space|table|parent|image|site|next|continuation|mon|hot|文档|文件夹?|表格)[ _-]?$"
)
# A line from the middle of a private key, which an excerpt may show without the header that marks it.
_KEY_MATERIAL = lazy(
    r"(?m)^([ \t>+-]*)(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?(?=\r?$)"
)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """In order, and never overlapping."""
    lowered = text.lower()
    found = [secret for shape in SHAPES if mentions(lowered, shape.cues) for secret in _matches(shape, text)]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return iter(merged)


def mask_secrets(text: str) -> str:
    """The same lines, with `[secret]` for each credential."""
    parts, position = [], 0
    for secret in find_secrets(text):
        parts += [text[position : secret.start], "\n".join([MASK] * (text.count("\n", *secret[1:]) + 1))]
        position = secret.end
    masked = "".join([*parts, text[position:]])
    if any(len(word) in range(64, 72) for word in masked.split()):
        return _KEY_MATERIAL().sub(rf"\1{MASK}", masked)
    return masked


def _matches(shape: Shape, text: str) -> Iterator[Secret]:
    for match in re.finditer(shape.pattern, text):
        value = match[1] if shape.proof == "shape" else match[1].rstrip(".,;:)]}*\\")
        before = text[max(0, match.start() - 20) : match.start()]
        is_cut_short = text.startswith(("...", "…", "***"), match.start(1) + len(value))
        if shape.kind == "key or token" and _NOT_SECRET_LABEL().search(before):
            continue
        if shape.proof == "shape" or (not is_cut_short and _is_credible(value, shape.proof)):
            yield Secret(shape.kind, match.start(1), match.start(1) + len(value))


def _is_credible(value: str, proof: Proof) -> bool:
    if len(value) < 4 or _PLACEHOLDER().search(value):
        return False
    if proof == "token":
        return _looks_random(value)
    if value.lower() in _STOCK_WORDS or _REFERENCE().search(value):
        return False
    if proof == "key":
        return _looks_random(value) and not value.startswith("0x") and _changes(value) >= len(value) / 5
    return proof == "literal" or _looks_like_password(value)


def _changes(value: str) -> int:
    """How often it switches between digits, capitals and small letters, which names and words seldom do."""
    kinds = [(char.isdigit(), char.isupper()) if char.isalnum() else None for char in value[:200]]
    return sum(1 for one, other in pairwise(kinds) if one and other and one != other) * max(
        1, len(value) // 200
    )


def _looks_random(value: str) -> bool:
    longest = max(re.split(r"[-_./]", value), key=len)
    return len(longest) >= 16 or (len(longest) >= 8 and _changes(value) >= 4)


def _looks_like_password(value: str) -> bool:
    if _TERMS().match(value):
        return False
    has_symbol = any(char in "!#$%&*@^" for char in value.rstrip("!"))
    return any(map(str.isdigit, value)) or has_symbol or _changes(value) >= 4
