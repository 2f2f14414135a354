"""The wording of what the owner is sent. Text from memory is masked, and can neither link nor mention."""

from __future__ import annotations

import os
import platform
import re
import shlex
from collections.abc import Mapping, Sequence

from nightkeep.git.repository import Repo
from nightkeep.notify.channels import Message
from nightkeep.repair.concerns import Concern, Kind
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import printable, shorten

_SUBJECTS: Mapping[Kind, str] = {
    "wipe": "memory was wiped",
    "secret": "a secret is in memory",
    "unsaved": "memory is not being saved",
    "trust": "the agent may stop loading its memory",
    "sync": "memory is not in sync",
}
_LINES_SHOWN = 5
_REMEDIES_SHOWN = 2
_LINE_CHARS = 200
# Chat services turn these into a mention, or into a link that they then fetch for its preview.
_LIVE = re.compile(r"(?<=@)(?=\w)|(?<=<)(?=[!@#])|(?<=!)(?=\w+>)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=\])(?=\()")
_ZERO_WIDTH_SPACE = "\u200b"


def alert(repo: Repo, kind: Kind, concerns: Sequence[Concern], *, is_reminder: bool) -> Message:
    """Return the one message for an incident, however many files it touches."""
    by_depth = sorted(dict.fromkeys(concerns), key=lambda concern: concern.path.count("/"))
    lines = [each.message if each.path == "." else f"{each.path}: {each.message}" for each in by_depth]
    remedies = list(dict.fromkeys(concern.remedy for concern in by_depth if concern.remedy))
    parts = [listed(lines), *(_inert(remedy) for remedy in remedies[:_REMEDIES_SHOWN])]
    subject = f"{'reminder: ' if is_reminder else ''}{_SUBJECTS[kind]}"
    return message(repo, subject, parts)._replace(is_alert=True)


def message(repo: Repo, subject: str, paragraphs: Sequence[str]) -> Message:
    """Return a message that says which memory it is about, since an owner may have several."""
    root = shlex.quote(os.fspath(repo.root))
    where = f"Run the commands in {printable(root)} on {platform.node()}. `nightkeep status` shows more."
    return Message(f"nightkeep: {subject}", "\n\n".join([*paragraphs, where]))


def listed(lines: Sequence[str]) -> str:
    """Return the first few lines as a list, and a count of the rest. They may quote masked memory."""
    shown = [f"- {shorten(_inert(line), _LINE_CHARS)}" for line in lines[:_LINES_SHOWN]]
    rest = len(lines) - len(shown)
    return "\n".join([*shown, f"- and {rest:,} more"] if rest else shown)


def _inert(text: str) -> str:
    """The callers mask what they quote from memory. A path or a command can still hold a token."""
    return _LIVE.sub(_ZERO_WIDTH_SPACE, printable(mask_secrets(text, only_sure=True)))
