"""Which rules found nothing in which content, so that `lint` need not ask them again.

It holds hashes and rule names and no text: a rule that found something is simply run again.
"""

from __future__ import annotations

import shutil
from contextlib import suppress
from hashlib import blake2b

from nightkeep.git.repository import Repo
from nightkeep.installation import code_stamp

_FOLDER = "lint"


class CleanCache:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._code = code_stamp().encode()
        self._stored: dict[str, str] = {}
        self._seen: dict[str, set[str]] = {}
        with suppress(OSError):
            file = repo.common_dir / "nightkeep" / _FOLDER / "clean"
            checksum, _, body = file.read_bytes().partition(b"\n")
            if checksum == _digest(self._code + body).encode():
                self._stored = dict(line.split(" ", 1) for line in body.decode().splitlines())

    def clean_rules(self, context: bytes, data: bytes) -> set[str]:
        """Return the rules that passed these bytes in this role and settings. Add those that pass now."""
        key = _digest(context + b"\0" + data)
        return self._seen.setdefault(key, set(self._stored.get(key, "").split()))

    def save(self, *, is_whole: bool) -> None:
        """After a run over all files, what it did not see is gone for good."""
        seen = {key: " ".join(sorted(names)) for key, names in self._seen.items()}
        entries = seen if is_whole else self._stored | seen
        if entries == self._stored:
            return
        body = "".join(f"{key} {names}\n" for key, names in entries.items()).encode()
        with suppress(OSError):  # a read-only repository or a full disk costs only time
            # The checksum covers a write that is cut short, or mixed with another run's.
            (self._repo.private_dir(_FOLDER) / "clean").write_bytes(
                _digest(self._code + body).encode() + b"\n" + body
            )


def forget_cache(repo: Repo) -> None:
    shutil.rmtree(repo.private_dir(_FOLDER))


def _digest(data: bytes) -> str:
    return blake2b(data, digest_size=16).hexdigest()
