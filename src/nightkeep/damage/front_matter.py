"""Front matter lost: a value was blanked, or most of the fields are gone."""

from nightkeep.delta.diff import Delta
from nightkeep.delta.statements import Statement
from nightkeep.text.strings import lazy

_FIELD = lazy(r"(?m)^[ \t]*([\w-]+):[ \t]*(.*(?:\n(?![ \t]*[\w-]+:).*)*)")


def lost_front_matter(delta: Delta, lost: list[Statement]) -> Statement | None:
    """Return the old front matter, if the file keeps a body and not that."""
    old = next((item for item in lost if item.block.kind == "front-matter"), None)
    if old is None or not any(item.is_body for item in delta.after):
        return None
    new = next((item for item in delta.after if item.block.kind == "front-matter"), None)
    had = {key: value for key, value in _fields(old).items() if value}
    has = _fields(new) if new else {}
    dropped = [key for key, value in had.items() if not has.get(key) and value not in has.values()]
    is_most_text = sum(len(had[key]) for key in dropped) * 2 > sum(map(len, had.values()))
    is_blanked = any(key in has for key in dropped)
    return old if is_most_text or is_blanked or len(dropped) * 2 > len(had) else None


def _fields(front_matter: Statement) -> dict[str, str]:
    """Return its keys at any depth, with their values. It may not be valid YAML, so it is not loaded."""
    return {key: value.strip().strip("\"'") for key, value in _FIELD().findall(front_matter.block.text)}
