"""A cache of many results, each kept under a hash of all that it was worked out from."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any, TypeVar, cast

from nightkeep.git.local import read_cache, write_cache
from nightkeep.git.repository import Repo

_Result = TypeVar("_Result")


class Memo:
    def __init__(self, repo: Repo, name: str) -> None:
        self._repo, self._name = repo, name
        self._stored, self._used = read_cache(repo, name), dict[str, Any]()

    def get(self, basis: object, work: Callable[[], _Result], content: bytes = b"") -> _Result:
        """Return what `work` gave for this basis and content. It is kept as JSON, so tuples become lists."""
        key = blake2b(ascii(basis).encode() + content, digest_size=16).hexdigest()
        if key not in self._used:
            self._used[key] = self._stored[key] if key in self._stored else work()
        return cast(_Result, self._used[key])

    def save(self, *, has_seen_all: bool = True) -> None:
        """Store the results. A run that has seen all there is drops those that it did not use."""
        results = self._used if has_seen_all else self._stored | self._used
        if results != read_cache(self._repo, self._name):
            write_cache(self._repo, self._name, results)
