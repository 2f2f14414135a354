"""The tracked, append-only record of removals and decisions. docs/ledger.md has the format."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.blocks import Block
from nightkeep.text.strings import decode, encode, split_lines, squash

LEDGER_PATH = ".nightkeep/ledger.jsonl"
LEDGER_VERSION = 1


class Removal(NamedTuple):
    """Lets some entries leave a file."""

    path: str
    entries: Mapping[str, int]  # by `entry_hash`: how many copies must stay
    reason: str
    redacted: bool = False
    automatic: bool = False  # no person signed it off
    at: str = ""  # set as it is written


class NoteRemoval(NamedTuple):
    """Lets one version of a whole file be deleted or overwritten."""

    path: str
    content: str  # its `content_hash`
    reason: str
    automatic: bool = False
    at: str = ""


class Waiver(NamedTuple):
    """Makes the errors of some rules warnings."""

    path: str
    content: str
    rules: tuple[str, ...]
    at: str = ""


class Decision(NamedTuple):
    """What the operator said about a proposal."""

    id: str
    workspace: str
    decision: str
    fingerprints: tuple[str, ...] = ()
    promotions: int = 0  # how many commits bore its trailer at the time
    reason: str = ""
    at: str = ""


Record = Removal | NoteRemoval | Waiver | Decision

_KINDS: dict[str, type[Record]] = {
    "removal": Removal,
    "note-removal": NoteRemoval,
    "waiver": Waiver,
    "decision": Decision,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}
# The JSON type of each key that is not text.
_KEY_TYPES: dict[str, type] = {
    "entries": dict,
    "rules": list,
    "fingerprints": list,
    "promotions": int,
    "redacted": bool,
    "automatic": bool,
}


class Ledger:
    """One version of the ledger. Records of a kind that this release does not know are left out."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.records = tuple(records)

    @cached_property
    def removals(self) -> list[Removal]:
        return [record for record in self.records if isinstance(record, Removal)]

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        """The last decision on each proposal, by id."""
        return {record.id: record for record in self.records if isinstance(record, Decision)}

    def removals_of(self, path: str) -> list[Removal]:
        return [record for record in self.removals if record.path == path]

    def lets_file_go(self, path: str, data: bytes) -> bool:
        wanted = (path, content_hash(data))
        return any(isinstance(r, NoteRemoval) and (r.path, r.content) == wanted for r in self.records)

    def waives(self, rule: str, path: str, data: bytes) -> bool:
        wanted = (path, content_hash(data))
        return any(
            isinstance(r, Waiver) and (r.path, r.content) == wanted and rule in r.rules for r in self.records
        )


def entry_hash(block: Block) -> str:
    """Stored in ledgers for good: changing how it is made needs a new ledger version."""
    return sha256(encode(squash(block.text))).hexdigest()[:32]


def content_hash(data: bytes) -> str:
    """Of a whole file, whatever its line ends. Stored in ledgers too."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:32]


def stamped(records: Iterable[Record]) -> list[Record]:
    """Return the records, with the time of now in those that have none."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return [record._replace(at=record.at or now) for record in records]


def with_records(ledger: bytes | None, records: Iterable[Record]) -> bytes:
    """Return a ledger's bytes with more records at the end."""
    return with_lines(ledger or b"", map(_line_of, stamped(records)))


def with_lines(ledger: bytes, lines: Iterable[str]) -> bytes:
    ending = b"\n" if ledger and not ledger.endswith(b"\n") else b""
    return ledger + ending + encode("".join(f"{line}\n" for line in lines))


def read_ledger(snapshot: Snapshot, *, skip_damaged: bool = False) -> Ledger:
    """`skip_damaged` is for a change's old side, so that the commit that repairs a line can pass."""
    return parse_ledger(snapshot.read(LEDGER_PATH) or b"", skip_damaged=skip_damaged)


@lru_cache(maxsize=8)
def parse_ledger(data: bytes, *, skip_damaged: bool = False) -> Ledger:
    records = []
    for number, line in enumerate(split_lines(decode(data)), 1):
        if fields := _fields_of(line, number):
            records.append(_typed(fields))
        elif line.strip() and not skip_damaged:
            raise NightkeepError(
                f"{LEDGER_PATH}: line {number} is cut off or damaged",
                "Complete or delete that line, and leave the others as they are.",
            )
    return Ledger(filter(None, records))


def damaged_lines(data: bytes) -> dict[int, str]:
    lines = enumerate(split_lines(decode(data)), 1)
    return {number: line for number, line in lines if line.strip() and not _fields_of(line, number)}


def dropped_records(old: bytes, new: bytes) -> list[str]:
    """Return the lines of `old` whose records `new` lacks."""
    new_lines = split_lines(decode(new))
    kept = set(new_lines)
    gone = {
        line: fields
        for number, line in enumerate(split_lines(decode(old)), 1)
        if line not in kept and (fields := _fields_of(line, number))
    }
    respelt = [_fields_of(line, number) for number, line in enumerate(new_lines, 1)] if gone else []
    return [line for line, fields in gone.items() if fields not in respelt]


def _line_of(record: Record) -> str:
    defaults = record._field_defaults
    fields = {key: value for key, value in record._asdict().items() if value or key not in defaults}
    return json.dumps({"v": LEDGER_VERSION, "kind": _KIND_NAMES[type(record)], "at": record.at, **fields})


def _fields_of(line: str, number: int) -> dict[str, Any] | None:
    """Return the line's JSON object, or None if it is damaged."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict) or not isinstance(fields.get("v"), int):
        return None
    if fields["v"] > LEDGER_VERSION:
        raise NightkeepError(
            f"{LEDGER_PATH}: line {number} has version {fields['v']}; this release reads {LEDGER_VERSION}",
            "Upgrade nightkeep.",
        )
    kind = _KINDS.get(str(fields.get("kind")))
    required = [key for key in kind._fields if key not in kind._field_defaults] if kind else []
    return fields if all(_is_sound(fields, key) for key in ("kind", *required)) else None


def _is_sound(fields: dict[str, Any], key: str) -> bool:
    return isinstance(fields.get(key), _KEY_TYPES.get(key, str))


def _typed(fields: dict[str, Any]) -> Record | None:
    kind = _KINDS.get(fields["kind"])
    if kind is None:
        return None
    values = {key: fields[key] for key in kind._fields if _is_sound(fields, key)}
    for key, value in values.items():
        if isinstance(value, list):
            values[key] = tuple(item for item in value if isinstance(item, str))
        elif isinstance(value, dict):
            values[key] = {name: count for name, count in value.items() if type(count) is int}
    return kind(**values)
