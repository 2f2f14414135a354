"""The messages of promotion and diary commits. They are read back too: docs/ledger.md has the format."""

from __future__ import annotations

import posixpath
import re
from datetime import date
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote, unquote

from nightkeep.errors import NightkeepError
from nightkeep.review.proposal import DREAM, Proposal, Source
from nightkeep.text.strings import encode, printable, shorten
from nightkeep.workspace.markers import DREAMS_BRANCH, PROMOTION_TRAILER, TRAILER_LINE

QUEUE_TRAILER = "Nightkeep-Queue"
QUEUE_VERSION = 1
MAX_SOURCES = 30
_SUBJECT_CHARS = 120

_QUEUE = re.compile(rf"^{QUEUE_TRAILER}: v(\d{{1,9}}) (\S*) ?(.*)\n?", re.MULTILINE)
_FIELD = re.compile(r"\n(Source|Route|Score|Signals|Night|Why|Proposed-by|Basis|Rewords): ?(.*)")
# What git, GitHub and GitLab would obey in a message, each with a spelling that they do not.
_COMMANDS = (
    (r"^(?=#|---|fixup!|squash!|amend!)", "Note: "),
    (r"\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]", r"(\1)"),
    (
        r"\b((?:clos|fix|resolv|implement)\w{0,3})(?=:? +(?:issues? )?(?:[\w./-]{0,200}#\d|https?:|gh-\d))",
        r"'\1'",
    ),
    (r"\b(nightkeep|co-authored|signed-off|skip)-(?=\w+:)", r"\1 "),
)


class Seal(NamedTuple):
    base: str  # the commit that the queue was built on
    digest: str


def promotion_message(proposal: Proposal, night: date, *, is_private: bool) -> str:
    """A filter such as git-crypt hides a file's text but not a message, so a private one has no note text."""
    fact = f"Promote {proposal.id}" if is_private else _inert(proposal.text)
    subject = shorten(fact, _SUBJECT_CHARS)
    quoted = [f"> {fact}"] if subject != fact else []
    if proposal.corrects and not is_private:
        quoted.append(f"> Corrects: {_inert(proposal.corrects)}")
    signals = ", ".join(f"{name} {round(value, 4):g}" for name, value in proposal.signals.items())
    evidence = [
        *(f"Source: {_escaped(path)}:{line}-{end}" for path, line, end in proposal.sources[:MAX_SOURCES]),
        f"Route: {proposal.route}",
        f"Score: {round(proposal.score, 4):g}",
        f"Signals: {signals}",
        f"Night: {night}",
        *([f"Why: {_inert(proposal.why)}"] if proposal.why and not is_private else []),
        *([f"Proposed-by: {_inert(proposal.proposed_by)}"] if proposal.proposed_by != DREAM else []),
        *([f"Basis: {' '.join(proposal.basis)}"] if proposal.basis else []),
        *([f"Rewords: {proposal.rewords}"] if proposal.rewords else []),
    ]
    paragraphs = [subject, "\n".join(quoted), "\n".join(evidence), f"{PROMOTION_TRAILER}: {proposal.id}"]
    return "\n\n".join(filter(None, paragraphs))


def diary_message(workspace: str, night: date) -> str:
    where = "" if workspace == "." else f" of {_inert(workspace)}"
    return f"Add the dream diary{where} for {night}\n\nNight: {night}"


def sealed(message: str, content: str, base: str) -> str:
    """The seal shows whether a person has amended the message or `content`, the text that is added."""
    trailer = f"{QUEUE_TRAILER}: v{QUEUE_VERSION} {base} {digest(message, content)}"
    body, _, last = message.rpartition("\n\n")
    return f"{body}\n\n{trailer}\n{last}" if TRAILER_LINE().match(last) else f"{message}\n\n{trailer}"


def digest(message: str, content: str) -> str:
    words = f"{_QUEUE.sub('', message)} {content}".split()
    return sha256(encode(" ".join(words))).hexdigest()[:12]


def seal_of(message: str) -> Seal | None:
    found = _QUEUE.search(message)
    if found and int(found[1]) > QUEUE_VERSION:
        raise NightkeepError(f"{DREAMS_BRANCH} was written by a later release", "Upgrade nightkeep.")
    return Seal(found[2], found[3]) if found else None


def night_of(message: str) -> date:
    """Like `proposal_of`, raises ValueError or LookupError for a message that has lost its fields."""
    return date.fromisoformat(dict(_FIELD.findall(message))["Night"])


def proposal_of(message: str, workspace: str) -> Proposal:
    """Without its text, which is in the commit's MEMORY.md."""
    fields = _FIELD.findall(message)
    single = dict(fields)
    signals = (signal.rpartition(" ") for signal in single["Signals"].split(", ") if signal)
    return Proposal(
        id=TRAILER_LINE().findall(message)[-1],
        workspace=workspace,
        text="",
        score=float(single["Score"]),
        sources=tuple(map(_source, [value for name, value in fields if name == "Source"] or [""])),
        route="recurring" if single["Route"] == "recurring" else "stated",
        signals={name: float(value) for name, _, value in signals},
        why=single.get("Why", ""),
        proposed_by=single.get("Proposed-by", DREAM),
        basis=tuple(single.get("Basis", "").split()),
        rewords=single.get("Rewords", ""),
    )


def _source(field: str) -> Source:
    escaped, _, lines = field.rpartition(":")
    path = unquote(escaped, errors="surrogateescape")
    if path != posixpath.normpath(path) or path.startswith(("/", "../")) or "\0" in path:
        raise ValueError(path)
    line, end = map(int, lines.split("-"))
    return Source(path, line, end)


def _escaped(path: str) -> str:
    return "".join(
        char if char.isprintable() and char not in "%[#:" else quote(char, errors="surrogateescape")
        for char in path
    )


def _inert(text: str) -> str:
    text = printable(" ".join(text.split()))
    for pattern, spelling in _COMMANDS:
        text = re.sub(pattern, spelling, text, flags=re.IGNORECASE)
    return text
