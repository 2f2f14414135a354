"""The tracked, append-only record of removals and decisions. docs/ledger.md has the format."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

from nightkeep.errors import NightkeepError
from nightkeep.git.history import versions_of
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Block, Document
from nightkeep.text.strings import decode, digest, encode, squash

LEDGER_PATH = ".nightkeep/ledger.jsonl"
LEDGER_VERSION = 1
_HASH_DIGITS = 32


class Removal(NamedTuple):
    """Lets some entries leave a file."""

    path: str
    entries: Mapping[str, int]  # by `entry_hash`: how many copies must stay
    reason: str
    redacted: bool = False
    automatic: bool = False  # no person signed it off, and it holds only for the change that adds it
    base: str = ""  # of an automatic one: the commit that the edit was made on
    at: str = ""  # set as it is written
    proposal: str = ""  # the id of the proposal that takes them out, if one does


class NoteRemoval(NamedTuple):
    """Lets one version of a whole file be deleted or overwritten."""

    path: str
    content: str  # its `content_hash`
    reason: str
    at: str = ""


class Waiver(NamedTuple):
    """Makes the errors of some rules warnings."""

    path: str
    content: str
    rules: tuple[str, ...]
    onward: bool = False  # also for the later versions that are committed
    at: str = ""


class Hold(NamedTuple):
    """`backup` is keeping in git what a working file has lost. One with no hashes ends that."""

    path: str
    hashes: tuple[str, ...]  # of the entries that it keeps
    base: str = ""  # the last commit before the loss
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
    hashes: tuple[str, ...] = ()  # of the entries that it would take out


Record = Removal | NoteRemoval | Waiver | Hold | Decision
_Kind = TypeVar("_Kind", bound=Record)

_KINDS: dict[str, type[Record]] = {
    "removal": Removal,
    "note-removal": NoteRemoval,
    "waiver": Waiver,
    "hold": Hold,
    "decision": Decision,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}
# The JSON type of each key that is not text.
_KEY_TYPES: dict[str, type] = {
    "entries": dict,
    "rules": list,
    "hashes": list,
    "fingerprints": list,
    "promotions": int,
    "redacted": bool,
    "automatic": bool,
    "onward": bool,
}


class Ledger:
    """One version of the ledger, without damaged lines and kinds that this release does not know."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    @cached_property
    def records(self) -> list[Record]:
        return _records_in(self._data.split(b"\n"))

    @cached_property
    def removals(self) -> list[Removal]:
        return self._all(Removal)

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        """The last decision on each proposal, by id."""
        return {record.id: record for record in self._all(Decision)}

    @cached_property
    def holds(self) -> dict[str, Hold]:
        """The holds that have not ended, by path."""
        latest = {record.path: record for record in self._all(Hold)}
        return {path: hold for path, hold in latest.items() if hold.hashes}

    @cached_property
    def proposed_removals(self) -> dict[str, Removal]:
        """The last record of each proposal that takes entries out, by its id."""
        records = self.mentioning('"proposal"')
        return {
            record.proposal: record for record in records if isinstance(record, Removal) and record.proposal
        }

    def removals_of(self, path: str) -> list[Removal]:
        return [record for record in self.removals if record.path == path]

    def file_removals(self, path: str) -> list[NoteRemoval]:
        return [record for record in self._all(NoteRemoval) if record.path == path]

    def lets_file_go(self, path: str, data: bytes) -> bool:
        """Return whether a record lets this version of a file be deleted or overwritten."""
        return content_hash(data) in (record.content for record in self.file_removals(path))

    def waives(self, rule: str, path: str, data: bytes) -> bool:
        """Return whether a waiver names this version of the file."""
        return content_hash(data) in (waiver.content for waiver in self._waivers(rule, path))

    def waives_onward(self, rule: str, path: str) -> bool:
        return any(waiver.onward for waiver in self._waivers(rule, path))

    def added_since(self, old: Ledger) -> list[Record]:
        return _records_in(new_lines(old._data, self._data))

    def mentioning(self, text: str) -> list[Record]:
        """Return the records whose lines hold this text, such as a hash, oldest first."""
        return _records_in(line for line in self._data.split(b"\n") if text.encode() in line)

    def _waivers(self, rule: str, path: str) -> list[Waiver]:
        return [waiver for waiver in self._all(Waiver) if waiver.path == path and rule in waiver.rules]

    def _all(self, kind: type[_Kind]) -> list[_Kind]:
        return [record for record in self.records if isinstance(record, kind)]


def _records_in(lines: Iterable[bytes]) -> list[Record]:
    return list(filter(None, map(_record_of, lines)))


def entry_hash(block: Block) -> str:
    """Return the hash that names an entry in the ledger. Changing it needs a new ledger version."""
    return digest(squash(block.text), _HASH_DIGITS)


@lru_cache(maxsize=8)
def copies_in(document: Document | None) -> Counter[str]:
    """Return how many blocks have each hash. The result is shared, so do not change it."""
    return Counter(map(entry_hash, document.blocks if document else ()))


def content_hash(data: bytes) -> str:
    """Return the hash that names a whole file in the ledger, whatever its line ends."""
    return digest(data.replace(b"\r\n", b"\n"), _HASH_DIGITS)


def recorded_blocks(repo: Repo, records: Iterable[Removal], *revisions: object) -> dict[str, Block]:
    """Return the block behind each hash of the records, if a commit that `revisions` lead to has it.

    It reads a file's versions back to the oldest block wanted, so pass only the records that matter.
    """
    wanted: dict[str, set[str]] = defaultdict(set)
    for record in records:
        wanted[record.path].update(record.entries)
    found = {}
    for path, missing in wanted.items():
        seen: set[str] = set()  # one version differs little from the next, so each text is hashed once
        for version in versions_of(repo, path, *revisions, every_side=True):
            if not missing:
                break
            for block in version.document_or_empty(path).blocks:
                if block.text not in seen and (key := entry_hash(block)) in missing:
                    found[key] = block
                    missing.remove(key)
                seen.add(block.text)
    return found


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
    """Return a snapshot's ledger, or raise if a line is damaged.

    `skip_damaged` is for a change's old side, so that the commit that repairs a line can pass.
    """
    return _parse(snapshot.read_or_empty(LEDGER_PATH), skip_damaged)


@lru_cache(maxsize=8)
def _parse(data: bytes, skip_damaged: bool) -> Ledger:
    if not skip_damaged and (damaged := damaged_lines(data)):
        raise NightkeepError(
            f"{LEDGER_PATH}: line {min(damaged)} is cut off or damaged",
            "Complete or delete that line, and leave the others as they are.",
        )
    return Ledger(data)


def damaged_lines(data: bytes, known: bytes = b"") -> dict[int, str]:
    """Return the lines that hold no record, by number, leaving out those that `known` has too."""
    damaged = {line for line in new_lines(known, data) if _fields_of(line) is None}
    lines = map(bytes.strip, data.split(b"\n"))
    return {number: decode(line) for number, line in enumerate(lines, 1) if line in damaged}


def dropped_records(old: bytes, new: bytes) -> list[str]:
    """Return the lines of `old` whose records `new` lacks."""
    # A formatter may have spelt a record's JSON another way, so the parsed fields are compared.
    added = list(map(_fields_of, new_lines(old, new)))
    return [
        decode(line) for line in new_lines(new, old) if (fields := _fields_of(line)) and fields not in added
    ]


def new_lines(old: bytes, new: bytes) -> list[bytes]:
    """Return the lines of `new` that `old` lacks, stripped, and without blank ones."""
    if new.startswith(old) and old.endswith(b"\n"):  # an append, which may repeat an earlier line
        old, new = b"", new[len(old) :]
    known = {b"", *map(bytes.strip, old.split(b"\n"))}
    return [line for line in map(bytes.strip, new.split(b"\n")) if line not in known]


def _line_of(record: Record) -> str:
    fields = {
        key: value for key, value in record._asdict().items() if value or key not in record._field_defaults
    }
    return json.dumps({"v": LEDGER_VERSION, "kind": _KIND_NAMES[type(record)], "at": record.at, **fields})


def _fields_of(line: bytes) -> dict[str, Any] | None:
    """Return the line's JSON object, or None if it is damaged."""
    try:
        fields = json.loads(decode(line))
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict) or not isinstance(fields.get("v"), int):
        return None
    if fields["v"] > LEDGER_VERSION:
        raise NightkeepError(
            f"{LEDGER_PATH}: a record has version {fields['v']}; this release reads {LEDGER_VERSION}",
            "Upgrade nightkeep.",
        )
    kind = _KINDS.get(str(fields.get("kind")))
    required = [key for key in kind._fields if key not in kind._field_defaults] if kind else []
    return fields if all(_is_sound(fields, key) for key in ("kind", *required)) else None


def _is_sound(fields: dict[str, Any], key: str) -> bool:
    return isinstance(fields.get(key), _KEY_TYPES.get(key, str))


@cache  # the versions of a ledger share most lines
def _record_of(line: bytes) -> Record | None:
    fields = _fields_of(line)
    if fields is None or (kind := _KINDS.get(fields["kind"])) is None:
        return None
    values = {key: fields[key] for key in kind._fields if _is_sound(fields, key)}
    for key, value in values.items():
        if isinstance(value, list):
            values[key] = tuple(item for item in value if isinstance(item, str))
        elif isinstance(value, dict):
            values[key] = {name: count for name, count in value.items() if type(count) is int}
    return kind(**values)
