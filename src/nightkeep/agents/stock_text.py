"""Knowing the text that an agent's installer puts into a new workspace, which nobody chose to remember.

Only hashes are shipped. After a change to `Statement.words`, rebuild them with benchmarks/stock_text.py.
"""

from functools import cache
from hashlib import blake2b
from pathlib import Path

from nightkeep.text.strings import encode

HASHES_PATH = Path(__file__).parent / "data" / "stock_text.txt"


def is_stock_text(words: str) -> bool:
    """Return whether a `Statement.words` is unchanged from a template of OpenClaw, nanobot or Hermes."""
    return hash_of(words) in _hashes()


def hash_of(words: str) -> str:
    return blake2b(encode(words), digest_size=6).hexdigest()


@cache
def _hashes() -> frozenset[str]:
    return frozenset(HASHES_PATH.read_text(encoding="ascii").split())
