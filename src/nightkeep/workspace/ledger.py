"""The tracked, append-only record of deliberate removals and decisions. docs/ledger.md has the format."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any

from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.blocks import Block
from nightkeep.text.strings import decode, encode, split_lines, squash

LEDGER_PATH = ".nightkeep/ledger.jsonl"
LEDGER_VERSION = 1

Record = dict[str, Any]

# What each kind must hold. A record may hold more, and a kind that is not listed is carried along unread.
_REQUIRED: dict[str, dict[str, type]] = {
    "removal": {"path": str, "entries": dict, "reason": str},
    "note-removal": {"path": str, "content": str, "reason": str},
    "waiver": {"path": str, "content": str, "rules": list},
    "decision": {"id": str, "workspace": str, "decision": str},
}


def new_record(kind: str, **fields: Any) -> Record:
    return {
        "v": LEDGER_VERSION,
        "kind": kind,
        "at": datetime.now(UTC).isoformat(timespec="seconds"),
        **fields,
    }


def with_records(ledger: bytes | None, records: Iterable[Record]) -> bytes:
    """A ledger's bytes with more records at the end."""
    return with_lines(ledger or b"", map(json.dumps, records))


def with_lines(ledger: bytes, lines: Iterable[str]) -> bytes:
    ending = b"\n" if ledger and not ledger.endswith(b"\n") else b""
    return ledger + ending + encode("".join(f"{line}\n" for line in lines))


def read_ledger(snapshot: Snapshot, *, skip_damaged: bool = False) -> tuple[Record, ...]:
    """`skip_damaged` is for a change's old side, so that the commit that mends a line can pass."""
    return parse_ledger(snapshot.read(LEDGER_PATH) or b"", skip_damaged=skip_damaged)


@lru_cache(maxsize=8)
def parse_ledger(data: bytes, *, skip_damaged: bool = False) -> tuple[Record, ...]:
    records = []
    for number, line in enumerate(split_lines(decode(data)), 1):
        if record := _record(line, number):
            records.append(record)
        elif line.strip() and not skip_damaged:
            raise NightkeepError(
                f"{LEDGER_PATH}: line {number} is cut off or damaged",
                "Complete or delete that line, and leave the others as they are.",
            )
    return tuple(records)


def damaged_lines(data: bytes) -> dict[int, str]:
    lines = enumerate(split_lines(decode(data)), 1)
    return {number: line for number, line in lines if line.strip() and not _record(line, number)}


def dropped_records(old: bytes, new: bytes) -> list[str]:
    """The lines of `old` whose records `new` lacks."""
    kept = set(split_lines(decode(new)))
    gone = [
        (line, _record(line, n)) for n, line in enumerate(split_lines(decode(old)), 1) if line not in kept
    ]
    return [line for line, record in gone if record and record not in parse_ledger(new, skip_damaged=True)]


def _record(line: str, number: int) -> Record | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or not isinstance(record.get("v"), int):
        return None
    if record["v"] > LEDGER_VERSION:
        raise NightkeepError(
            f"{LEDGER_PATH}: line {number} has version {record['v']}; this release reads {LEDGER_VERSION}",
            "Upgrade nightkeep.",
        )
    required = {"kind": str, **_REQUIRED.get(str(record.get("kind")), {})}
    return record if all(isinstance(record.get(key), kind) for key, kind in required.items()) else None


def entry_hash(block: Block) -> str:
    """Stored in ledgers for good: changing how it is made needs a new ledger version."""
    return sha256(encode(squash(block.text))).hexdigest()[:32]


def content_hash(data: bytes) -> str:
    """Of a whole file, whatever its line ends. Stored in ledgers too."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]
