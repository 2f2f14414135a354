"""Passwords whose label is on another line: above them in a list, or at the head of their table column."""

from __future__ import annotations

from collections.abc import Iterator

from nightkeep.lint.patterns import lazy, mentions

_CUES = ("password", "passwort", "passphrase", "密码", "密碼", "пароль", "contraseña", "senha")
_CHILD = lazy(r"[ \t]+(?:[-*+] +)?`?([!-_a-~]{4,80})`?\s*")
_CELL = lazy(r"\s*`?([!-_a-{}~]{4,80})`?\s*")


def passwords_by_layout(text: str) -> Iterator[tuple[int, int]]:
    """The span of each."""
    if not mentions(text.lower(), _CUES):
        return
    from nightkeep.lint.secret_values import credible_value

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
        if match and (value := credible_value(match, "password")):
            yield match.start(1), match.start(1) + len(value)
        label = line.rstrip("* \r")
        is_under_label = label.endswith((":", "：")) and _ends_in_label(label[:-1])
        position += len(line) + 1


def _ends_in_label(text: str) -> bool:
    return text.rstrip("*_ ").lower().endswith(_CUES)
