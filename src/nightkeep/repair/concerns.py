"""What a backup needs a person for, and whether that has been said today."""

from __future__ import annotations

from contextlib import suppress
from datetime import date
from hashlib import sha256
from typing import Literal, NamedTuple

from nightkeep.git.repository import Repo
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import encode

Kind = Literal["wipe", "secret", "unsaved", "trust", "sync"]


class Concern(NamedTuple):
    path: str
    message: str
    remedy: str
    kind: Kind
    is_new: bool = True  # not yet said today


def marked_if_new(repo: Repo, concerns: list[Concern], today: date, *, has_synced: bool) -> list[Concern]:
    """Return the concerns with `is_new` set, and remember them. One that ends and comes back is new again."""
    file = repo.private_dir("backup") / "told"
    known: set[str] = set()
    with suppress(OSError, ValueError):
        known = {line for line in file.read_text().splitlines() if line.startswith(str(today))}
    keys = [f"{today} {item.kind} {sha256(encode(item.path)).hexdigest()[:16]}" for item in concerns]
    untried = set() if has_synced else {key for key in known if " sync " in key}
    if (now := {*keys, *untried}) != known:
        with suppress(OSError):  # it is then said again
            file.write_text("\n".join(sorted(now)))
    return [
        item._replace(message=mask_secrets(item.message), is_new=key not in known)
        for item, key in zip(concerns, keys, strict=True)
    ]
