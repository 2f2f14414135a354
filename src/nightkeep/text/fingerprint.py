"""Fingerprints, by which the ledger knows a declined fact again. docs/ledger.md has the format."""

from __future__ import annotations

import re
from collections.abc import Iterable
from hashlib import blake2b

from nightkeep.errors import NightkeepError
from nightkeep.text.prose import plain
from nightkeep.text.similarity import coverage, overlap
from nightkeep.text.strings import encode
from nightkeep.text.words import is_unspaced, wording

FINGERPRINT_VERSION = "v1"


def fingerprint(text: str) -> str:
    """Sorted 16-bit hashes: enough to know a rewording again, too little to read the text back."""
    said = wording(plain(text))
    groups = ("".join(sorted(_hashes(terms))) for terms in (said.terms, said.numbers, said.names))
    return ":".join([FINGERPRINT_VERSION, *groups, "-" if said.negated else "+"])


def resembles(text: str, fingerprint: str) -> bool:
    version, *fields = fingerprint.split(":")
    if version != FINGERPRINT_VERSION or len(fields) != 4:
        raise NightkeepError(
            "the ledger holds a fingerprint that this release cannot read",
            "Upgrade nightkeep, or undo the edit that damaged that line.",
        )
    terms, numbers, names = (frozenset(re.findall("....", field)) for field in fields[:3])
    said = wording(plain(text))
    ours = _hashes(said.terms)
    if said.negated != (fields[3] == "-"):
        return False
    if (numbers - ours and _hashes(said.numbers) - terms) or (names - ours and _hashes(said.names) - terms):
        return False
    is_held = min(len(ours), len(terms)) >= 4 and max(coverage(ours, terms), coverage(terms, ours)) >= 0.85
    # One other character spoils two pairs as well, so like Chinese sentences share fewer terms.
    return is_held or overlap(ours, terms) >= (0.5 if any(map(is_unspaced, said.words)) else 0.65)


def _hashes(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(blake2b(encode(term), digest_size=2).hexdigest() for term in terms)
