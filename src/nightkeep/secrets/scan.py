"""Finding credentials in text, and masking them.

There are two strictnesses. `find_secrets` is precise, since what it finds stops a commit and costs a person's
time. `find_likely_secrets` adds what only may be a credential, and decides what is never shown or proposed.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from nightkeep.secrets.shapes import CERTAIN, LIKELY, SURE, Proof, Shape
from nightkeep.text.strings import decode, encode, lazy, mentions

MASK = "[secret]"
_WAIVERS = ("nightkeep:allow secret", "gitleaks:allow", "pragma: allowlist secret")
_SHORTEST_KEY = 16
_PHRASE_WORDS = 12
_REACH = 100  # characters from a label to the value that it names
_PHRASE_REACH = 400
_UTF16 = ("utf-16-le", "utf-16-be")

_LABELS = ("password", "passwort", "kennwort", "passphrase", "密码", "密碼", "пароль", "contraseña", "senha")
_BY_LAYOUT = Shape("password", (), "", "password")
_CHILD = lazy(r"[ \t]+(?:[-*+] +)?`?([!-_a-~]{4,80})`?\s*")
_SPACE = lazy(r"\s")
_CELL = lazy(r"\s*`?([!-_a-{}~]{4,80})`?\s*")
# From a line's start: a title with the lines below it, or else a line with those that it wraps onto.
_INTRODUCED = lazy(
    r"(?:#{1,6} .{1,60}|.{1,200}[:：][* \r]{0,4})\n(?:\r?\n)?(?:(?!#)[^\r\n].*\n?){1,24}"
    r"|.*(?:\n[ \t]+[^\s*+|-].*){0,3}"
)

_SAMPLE = 200  # characters of a value that are examined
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
    r"|sha-?\d+|base64|bcrypt|scrypt|argon2\w*|pbkdf2|aes-?\d+\S*|oauth2?|wpa\d\S*|\d+[-+]\d*|\d+-?(?:char|digit|day"
    r"|bit)\w*)"
    r"(?:-(?:hashed|encoded|encrypted|protected))?"
)
# What prose says about a password, where a plain word could also be the password itself.
_ABOUT_A_PASSWORD = lazy(
    r"(?i)\w+(?:[^e]ed|ly|ad[oa]s?|id[oa]s?)|ge\w+t|manager|reset|field|prompt|policy|hint|file|vault|store|name|auth\w*"
    r"|login|wrong|weak|strong|long|short|empty|blank|missing|private|sensitive|unknown|same|different|new|old"
    r"|set|fine|safe|secure|valid|default|shared|never|always|only|here|there|below|above|instead|again"
    r"|generator|geheim|lang|kurz|falsch|neu|leer|sicher|abgelaufen|ändern|zurücksetzen|eingeben|nie|niemals|nicht"
    r"|secret[oa]|personal|pessoal|incorrec?ta|obligatoria|obrigatória|segura|nueva|nova|actual|atual|nunca"
    r"|секрет\w*|неверн\w+|нов\w\w|стар\w\w|никогда|только"
)
# Keys and tokens that name a thing rather than unlock it.
_IDENTIFIER = lazy(
    r"(?i)(?:(?:public|pub|host|gpg|signing|session|cache|primary|idempotency|file|image|site|object)"
    r"[ _-]?key"
    r"|(?:file|doc|node|folder|wiki|obj|app|page|sheet|space|table|parent|next|continuation)[ _-]?token"
    r"|(?:文档|文件夹?|表格) ?token)\Z"
)
_LABEL = lazy(r"(?i)key|token")
_NAMES_A_THING = lazy(
    r"(?i)(?:(?<![a-z])(?:u?u?ids?|commit|hash|sha\d*|md5|checksum|address|folder|doc\w*|sheet)(?![a-z])"
    r"|(?-i:[a-z]I[Dd])|(?:public|pub|cache|host|session)[ _-]?key|_token|提交|文[档件]|地址|公钥).*\Z"
)
_HASH = lazy(r"[0-9a-f]{40}|0x[0-9a-fA-F]{40}")
_NAME = lazy(
    r"\d\.\d|\.[a-z]{2,4}\d?$|^@|^#[\da-f]{6}$|^[\W\d]+$|^[a-z]{2,4}\d-\w+$|^(?:get|set)[A-Z]|^[A-Za-z]+[_-]?[25]G$"
    r"|\d{4}-\d\d|^\$\d|^\d+[A-Za-z-]+$|^[A-Za-z]+(?:-\d\d?|-?v\d)$"
)
_SYMBOL = lazy(r"[!#$%&*@^?]")
_WORD_AND_NUMBER = lazy(r"[a-z]{5,}(?:\d{2,4}|\d{1,4}[a-z]{5,})")
# None of these is in the word lists that wallets use.
_GLUE = lazy(
    r"the|and|for|with|are|was|not|from|has|its|which|should|every|each|but|been|were|than|der|die|das|und|ist"
    r"|nicht|mit|für|den|ein|eine|von|auf"
    r"|los|las|del|que|con|por|para|una|uma|com|não|dos|для|это|что|или|как"
)
_INFLECTED = lazy(r"[^isu]s$|..ing$|[^e]ed$")  # their words seldom are


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> Iterator[Secret]:
    """Return what is surely a credential, in order and never overlapping."""
    return _find(text, SURE)


def find_likely_secrets(text: str) -> Iterator[Secret]:
    """Return the sure credentials and all else that may be one, in order and never overlapping."""
    return _find(text, SURE + LIKELY)


def may_hold_secret(text: str, title: str = "") -> bool:
    """Return whether text may never be proposed. `title` is the heading or label that it stands under."""
    lead = f"# {title}\n" if title else ""
    return any(secret.end > len(lead) for secret in find_likely_secrets(lead + text))


def is_waived(line: str) -> bool:
    """Return whether a line says that what looks like a secret on it is none."""
    return mentions(line.replace("\0", ""), _WAIVERS)  # UTF-16 has a NUL beside each letter


def with_line_numbers(text: str, secrets: Iterable[Secret]) -> Iterator[tuple[Secret, range]]:
    """Yield each of a text's secrets with the numbers of its lines."""
    line, position = 1, 0
    for secret in secrets:
        line, position = line + text.count("\n", position, secret.start), secret.start
        yield secret, range(line, line + text.count("\n", secret.start, secret.end - 1) + 1)


def unwaived_secrets(text: str, *, only_certain: bool = False) -> Iterator[tuple[Secret, range]]:
    """Yield what the `secret` rule refuses, each with the numbers of its lines.

    `only_certain` is for text that is not memory, such as source code, where a label proves nothing.
    """
    lines = ["", *text.split("\n")]
    for secret, numbers in with_line_numbers(text, _find(text, CERTAIN if only_certain else SURE)):
        header = lines[numbers.start - 1] if secret.kind == "private key" else ""
        if not is_waived(header + lines[numbers.start]):
            yield secret, numbers


def mask_secrets(text: str, *, only_sure: bool = False) -> str:
    """Return the same lines, with `[secret]` for each likely credential.

    `only_sure` masks just what the rule refuses. It is for text that is stored or written back, where
    masking a harmless word would lose it.
    """
    secrets = (secret for secret, _ in unwaived_secrets(text)) if only_sure else find_likely_secrets(text)
    parts, position = [], 0
    for _, start, end in secrets:
        parts += [text[position:start], "\n".join([MASK] * (text.count("\n", start, end) + 1))]
        position = end
    return "".join([*parts, text[position:]])


def _find(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    found = list(_find_in_reading(text, shapes))
    if "\0" in text:
        found += _find_in_wide_text(text, shapes)
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return iter(merged)


def _find_in_wide_text(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    """The whole of each line with a secret in UTF-16, which `>>` in PowerShell can start at any byte."""
    data = encode(text)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    readings = [(decode(data.replace(b"\0", b"")), "utf-8")]
    readings += [(data[skip:].decode(codec, "replace"), codec) for codec in _UTF16 for skip in (0, 1)]
    for reading, codec in readings:
        line = position = 0
        for kind, start, end in sorted(_find_in_reading(reading, shapes), key=lambda secret: secret.start):
            line, position = line + _line_feeds(reading[position:start], codec), start
            first, stop = starts[line], starts[line + _line_feeds(reading[start:end], codec) + 1] - 1
            if "\0" in text[first:stop]:
                yield Secret(kind, first, stop)


def _line_feeds(text: str, codec: str) -> int:
    """As git counts them: in UTF-16, that byte is also half of some letters."""
    return text.encode(codec, "replace").count(b"\n")


def _find_in_reading(text: str, shapes: tuple[Shape, ...]) -> Iterator[Secret]:
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    long_words = _long_words(lowered)
    for shape in shapes:
        if mentions(long_words if shape.proof == "token" else lowered, shape.cues):
            for start, end in _places(shape, text, lowered):
                for match in re.compile(shape.pattern).finditer(text, start, end):
                    if value := _credible_value(match, shape):
                        yield Secret(shape.kind, match.start(1), match.start(1) + len(value))
    if shapes is not CERTAIN and mentions(lowered, _LABELS):
        yield from _passwords_by_layout(text)


def _long_words(text: str) -> str:
    return " ".join([word for word in text.split() if len(word) >= _SHORTEST_KEY])


def _places(shape: Shape, text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """The spans of text in which its pattern is worth running."""
    if shape.kind == "private key" or shape.cues == ("",):
        yield 0, len(text)
        return
    for start, end in _lines_with(shape.cues, lowered):
        if shape.near:
            yield from _around_labels(shape, lowered, start, end)
        elif shape.proof != "key" or _long_words(text[start:end]):
            yield start, end


def _around_labels(shape: Shape, text: str, start: int, end: int) -> list[tuple[int, int]]:
    reach = _PHRASE_REACH if shape.proof == "phrase" else _REACH
    introduced = _INTRODUCED().match(text, start)
    last = introduced.end() if introduced else end
    spans: list[tuple[int, int]] = []
    for label in re.compile(shape.near).finditer(text, start, end):
        farthest = min(last, label.end() + 2 * reach)
        space = _SPACE().search(text, label.end() + reach, farthest)  # so that no value is cut in two
        first = max(start, label.start() - reach // 2)
        if spans and first <= spans[-1][1]:
            first = spans.pop()[0]
        spans.append((first, space.start() if space else farthest))
    return spans


def _lines_with(cues: Iterable[str], text: str) -> set[tuple[int, int]]:
    spans = set()
    for cue in cues:
        end = 0
        while (position := text.find(cue, end)) >= 0:
            line_end = text.find("\n", position)
            end = len(text) if line_end < 0 else line_end
            spans.add((text.rfind("\n", 0, position) + 1, end))
    return spans


def _passwords_by_layout(text: str) -> Iterator[Secret]:
    """Those in a table's password column, or alone on the line below their label."""
    position, column, is_under_label = 0, None, False
    for line in text.split("\n"):
        cells = line.split("|") if line.lstrip().startswith("|") else []
        match = _CHILD().fullmatch(text, position, position + len(line)) if is_under_label else None
        if not cells:
            column = None
        elif column is None:
            column = next((index for index, cell in enumerate(cells) if _ends_in_label(cell)), -1)
        elif 0 < column < len(cells):
            start = position + sum(len(cell) + 1 for cell in cells[:column])
            match = _CELL().fullmatch(text, start, start + len(cells[column]))
        if match and (value := _credible_value(match, _BY_LAYOUT)):
            yield Secret("password", match.start(1), match.start(1) + len(value))
        label = line.rstrip("* \r")
        is_under_label = label.endswith((":", "：")) and _ends_in_label(label[:-1])
        position += len(line) + 1


def _ends_in_label(text: str) -> bool:
    return text.rstrip("*_ ").lower().endswith(_LABELS)


def _credible_value(match: re.Match[str], shape: Shape) -> str:
    """The credential in a match, without the sentence's punctuation. Empty if it is none."""
    proof = shape.proof
    if proof == "shape":
        return match[1]
    if proof == "phrase":
        return _recovery_phrase(match[1])
    value = match[1].rstrip(".,;:)]}*\\")
    is_cut_short = match.string.startswith(("...", "…", "***"), match.start(1) + len(value))
    if is_cut_short or (proof == "key" and _is_identifier(match)):
        return ""
    is_unlabelled_key = shape.kind == "key or token" and proof != "key"
    if is_unlabelled_key and _NAMES_A_THING().search(match.string, max(0, match.start() - 40), match.start()):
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
    if proof in ("unnamed", "strong") and _NAME().search(value):
        return False
    if proof == "words":
        return _are_arbitrary(value.lower().split())
    if proof == "strong":
        return _looks_strong(value)
    if proof == "random":
        return len(re.findall(r"\d+", value)) >= 3 and not _HASH().fullmatch(value)
    if proof == "key":
        is_mixed = _changes(value) >= len(value) / 5 and not _is_camel_case(value)
        return _looks_random(value) and is_mixed and not value.startswith("0x")
    return proof == "literal" or _looks_like_password(value)


def _are_arbitrary(words: list[str]) -> bool:
    from nightkeep.text.words import FUNCTION_WORDS, NEGATIONS  # the commit hook never gets here

    is_prose = any(word in FUNCTION_WORDS or word in NEGATIONS for word in words)
    is_remark = _ABOUT_A_PASSWORD().fullmatch(words[0]) or _STOCK_WORD().fullmatch(words[0])
    return not (is_prose or (is_remark and len(words) < 4))


def _changes(value: str) -> int:
    """How often it switches between digits, capitals and small letters, which words seldom do."""
    kinds = [(char.isdigit(), char.isupper()) if char.isalnum() else None for char in value]
    return sum(1 for one, other in pairwise(kinds) if one and other and one != other)


def _is_camel_case(value: str) -> bool:
    has_long_words = sum(1 for char in value if char.isupper()) * 4 <= len(value)
    return has_long_words and bool(re.fullmatch(r"(?:[A-Z]?[a-z]++[._/]?)++(?:V?\d{1,3})?", value))


def _looks_random(value: str) -> bool:
    longest = max(re.split(r"[-_./]", value), key=len)
    return len(longest) >= 16 or (len(longest) >= 8 and _changes(value) >= 4)


def _looks_like_password(value: str) -> bool:
    has_symbol = any(char in "!#$%&*@^" for char in value.rstrip("!"))
    is_passphrase = value.count("-") >= 2 and min(map(len, value.split("-"))) >= 4
    is_scrambled = _changes(value) >= 4 and not _is_camel_case(value)
    return any(map(str.isdigit, value)) or has_symbol or is_passphrase or is_scrambled


def _looks_strong(value: str) -> bool:
    """Whether it stands out from the names of hosts, models and files, with no label to point at it."""
    has_letters_and_digits = any(map(str.isdigit, value)) and any(map(str.islower, value))
    if len(value) < 7 or not has_letters_and_digits:
        return False
    return bool(
        _SYMBOL().search(value) or any(map(str.isupper, value)) or _WORD_AND_NUMBER().fullmatch(value)
    )


def _recovery_phrase(run: str) -> str:
    """The run of words, if twelve in a row are free of those that hold a sentence together."""
    streak: list[str] = []
    for word in re.findall(r"[^\W\d]+", run.lower()):
        streak = [] if _GLUE().fullmatch(word) else [*streak[1 - _PHRASE_WORDS :], word]
        is_varied = len(set(streak)) > _PHRASE_WORDS // 2
        if len(streak) == _PHRASE_WORDS and is_varied and len([*filter(_INFLECTED().search, streak)]) < 3:
            return run
    return ""
