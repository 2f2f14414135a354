"""Hermes's config.yaml, from the disk: git ignores it, and it may lie above the repository."""

from functools import lru_cache
from pathlib import Path

from nightkeep.text.strings import decode


def section_of(home: Path, name: str, *, if_it_has: bytes = b"") -> dict[str, object]:
    """Return one section. Hermes too uses its defaults if the file is missing or broken."""
    try:
        config = (home / "config.yaml").read_bytes()
    except OSError:
        return {}
    top = _parsed(config) if if_it_has in config else None
    section = top.get(name) if isinstance(top, dict) else None
    return section if isinstance(section, dict) else {}


@lru_cache(maxsize=4)
def _parsed(config: bytes) -> object:
    import yaml  # slow to import, and the commit hook loads every profile

    try:
        return yaml.load(decode(config), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
