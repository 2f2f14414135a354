"""A night's diary entry as text, so that it can move from one version of DREAMS.md to another."""

from __future__ import annotations

import re
from collections.abc import Collection

from nightkeep.review.proposal import Proposal
from nightkeep.text.strings import decode, encode, line_end_of

_TITLE = "# Dream Diary\n\n"
# Stored: a squash keeps no commit, so these lines are all that is left of a proposal that it left out.
_PROPOSED = re.compile(r"^[-*] Proposed ([0-9a-f]{12}): ([^\r\n]*)(?:\r?\n|\Z)", re.MULTILINE)


def entry_added(old: bytes, new: bytes) -> str:
    """What `new` has at its end that `old` lacks."""
    before, after = _plain(old), _plain(new)
    added = after[len(before) :].strip() if after.startswith(before) else ""
    return added if before.strip() else added.removeprefix(_TITLE)


def with_entry(diary: bytes, entry: str) -> bytes:
    if holds_entry(diary, entry):
        return diary
    text = _plain(diary)
    lead = _TITLE if not text.strip() else "\n" if text.endswith("\n") else "\n\n"
    return diary + encode(f"{lead}{entry}\n").replace(b"\n", line_end_of(diary))


def holds_entry(diary: bytes, entry: str) -> bool:
    return entry in _plain(diary)


def proposal_line(proposal: Proposal) -> str:
    return f"- Proposed {proposal.id}: {proposal.text}"


def proposals_named(text: str) -> dict[str, str]:
    """The text of each, by its id."""
    return dict(_PROPOSED.findall(text))


def without_proposals(text: str, ids: Collection[str]) -> str:
    return _PROPOSED.sub(lambda line: "" if line[1] in ids else line[0], text)


def _plain(diary: bytes) -> str:
    return decode(diary).replace("\r\n", "\n")
