"""Messages to the owner, through the services that Apprise knows.

The owner hears of an incident once, and then once a day. Nothing counts as told until the service has taken
it, so the next backup tries a failed message again.

Text from memory is masked, and can neither link nor mention.
"""

import platform
import re
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.local import exclusive, read_record, setting, write_record
from nightkeep.git.repository import Repo
from nightkeep.repair.concerns import Concern, Kind
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import digest, printable, shorten, valid_unicode

_DAY = 86_400
_WEEK = 7 * _DAY
_RECORD = "notify"
_UNREACHABLE = Concern(".", "", "", "sync").key  # the concern that the remote cannot be reached
_SUBJECTS = {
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

# What needs the owner, each by a key that stays the same while it lasts.
OpenConcerns = Mapping[str, Concern]
# Given the time of the last digest, it returns the paragraphs of the next. With none, no digest is sent.
Digest = Callable[[float], list[str]]


class Message(NamedTuple):
    subject: str
    paragraphs: list[str]
    kind: str = "info"  # Apprise's name for its importance


class Channel(NamedTuple):
    """A place where the owner is reached. Its URL holds a token, so it is never shown or stored elsewhere."""

    url: str

    def __repr__(self) -> str:
        return f"Channel({self.name})"

    @property
    def id(self) -> str:
        return digest(self.url, 16)

    @property
    def name(self) -> str:
        """Return as much of the URL as is safe to show."""
        scheme, separator, _ = self.url.partition("://")
        return f"{scheme}://…" if separator and scheme.isalnum() else "an address that is no URL"

    def require_valid(self) -> None:
        if not self.service():
            raise NightkeepError(
                f"Apprise cannot use the URL given to --notify ({self.name})",
                "Write it like ntfys://HOST/TOPIC or tgram://BOT_TOKEN/CHAT_ID; see docs/alerts.md.",
            )

    def send(self, message: Message) -> bool:
        """Return whether the service took the message."""
        body, title = valid_unicode("\n\n".join(message.paragraphs)), f"nightkeep: {message.subject}"
        # Told that it is plain text, Apprise escapes it for the services that read HTML or Markdown.
        return bool(self.service().notify(body, title, notify_type=message.kind, body_format="text"))

    def service(self) -> Any:
        """Return an `Apprise` object for the URL. It is empty if Apprise cannot use the URL."""
        from apprise import Apprise, OverflowMode  # slow to import, and most backups send nothing

        service = Apprise()
        service.add(self.url)
        for server in service:
            # A service with short messages would otherwise refuse a long one every time.
            server.overflow_mode = OverflowMode.SPLIT
        return service


@dataclass
class _Told:
    """What one channel has been sent. Times are in seconds since the epoch."""

    digest_at: float
    concerns: dict[str, float] = field(default_factory=dict)  # by their keys in `OpenConcerns`
    failing_since: float | None = None


def tell_owner(repo: Repo, concerns: OpenConcerns, digest: Digest | None) -> None:
    """Send each channel the alerts and the digest that are due."""
    with _updating_record(repo) as record:
        for channel, told in record.items():
            for message in _due(told, concerns, digest):
                if not _deliver(repo, channel, told, message):
                    break  # so that a dead service costs a backup only one timeout


def send_test(repo: Repo, channel: Channel) -> bool:
    """Send a test message, and return whether the service took it."""
    text = "This is a test. You will hear here when memory needs you, and get a digest once a week."
    with _updating_record(repo) as record:
        return _deliver(repo, channel, record[channel], Message("alerts are set up", [text]))


def failing_channels(repo: Repo) -> dict[Channel, float]:
    """Return the channels whose last message was not delivered, each with the time of the first failure."""
    return {channel: told.failing_since for channel, told in _read_record(repo).items() if told.failing_since}


def listed(lines: Sequence[str]) -> str:
    """Return the first few lines as a list, and a count of the rest. They may quote masked memory."""
    shown = [f"- {shorten(_inert(line), _LINE_CHARS)}" for line in lines[:_LINES_SHOWN]]
    rest = len(lines) - len(shown)
    return "\n".join([*shown, f"- and {rest:,} more"] if rest else shown)


def _deliver(repo: Repo, channel: Channel, told: _Told, message: Message) -> bool:
    """Return whether the service took the message, and keep the time of the first failure in a row."""
    root = printable(shlex.quote(str(repo.root)))  # an owner may have several
    where = f"Run the commands in {root} on {platform.node()}. `nightkeep status` shows more."
    is_sent = channel.send(message._replace(paragraphs=[*message.paragraphs, where]))
    told.failing_since = None if is_sent else told.failing_since or time.time()
    return is_sent


def _due(told: _Told, concerns: OpenConcerns, digest: Digest | None) -> Iterator[Message]:
    """Yield the messages that one channel is due. Each counts as told once the next is asked for."""
    now = time.time()
    # A problem that ends and comes back is news again, except for a network that comes and goes.
    told.concerns = {
        key: at
        for key, at in told.concerns.items()
        if key in concerns or (key == _UNREACHABLE and now - at < _DAY)
    }
    incidents: dict[Kind, list[str]] = {}
    for key, concern in concerns.items():
        incidents.setdefault(concern.kind, []).append(key)
    for kind, keys in incidents.items():
        times = [told.concerns.get(key, 0) for key in keys]
        if now - min(times) >= _DAY:
            subject = f"reminder: {_SUBJECTS[kind]}" if all(times) else _SUBJECTS[kind]
            yield _alert(subject, [concerns[key] for key in keys])
            told.concerns |= dict.fromkeys(keys, now)
    if digest and now - told.digest_at >= _WEEK:
        if paragraphs := digest(told.digest_at):
            yield Message("your week of memory", paragraphs)
        told.digest_at = now
    if told.failing_since:  # what failed is no longer due, and only a delivery shows that the channel works
        text = "An earlier message could not be delivered. There is nothing new that needs you."
        yield Message("alerts work again", [text])


def _alert(subject: str, concerns: list[Concern]) -> Message:
    """Return the one message for an incident, however many files it touches."""
    by_depth = sorted(dict.fromkeys(concerns), key=lambda concern: concern.path.count("/"))
    lines = [each.message if each.path == "." else f"{each.path}: {each.message}" for each in by_depth]
    remedies = list(dict.fromkeys(_inert(concern.remedy) for concern in by_depth if concern.remedy))
    facts = [fact for concern in by_depth for fact in concern.facts]
    gone = [f"Among what is gone:\n{listed(facts[:_LINES_SHOWN])}"] if facts else []
    return Message(subject, [listed(lines), *gone, *remedies[:_REMEDIES_SHOWN]], "warning")


def _inert(text: str) -> str:
    """Return text that mentions nobody and links nowhere.

    The callers mask what they quote from memory. It is masked again for a token in a path or a command.
    """
    return _LIVE.sub(_ZERO_WIDTH_SPACE, printable(mask_secrets(text, only_sure=True)))


@contextmanager
def _updating_record(repo: Repo) -> Iterator[dict[Channel, _Told]]:
    """Give what each channel was told, and store it afterwards.

    A lock makes two backups send one message. It is not the write lock, so a slow service delays no commit.
    """
    with exclusive(repo, _RECORD):
        record = _read_record(repo)
        try:
            yield record
        finally:
            write_record(repo, _RECORD, {channel.id: asdict(told) for channel, told in record.items()})


def _read_record(repo: Repo) -> dict[Channel, _Told]:
    stored, record = read_record(repo, _RECORD), {}
    for channel in map(Channel, setting(repo, "notify")):
        try:
            record[channel] = _Told(**stored[channel.id])
        except (KeyError, TypeError):  # it is new, or its record is damaged
            record[channel] = _Told(digest_at=time.time())
    return record
