"""What each channel has been told, so that the owner hears of an incident once, and then once a day.

Nothing counts as told until the service has taken it, so the next backup tries a failed message again.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field

from nightkeep.git.local import read_record, write_record
from nightkeep.git.repository import Repo
from nightkeep.notify import messages
from nightkeep.notify.channels import Channel, Message, channels
from nightkeep.repair.concerns import Concern, Kind
from nightkeep.workspace.writer import exclusive

_DAY = 86_400
_WEEK = 7 * _DAY
_RECORD = "notify"
_UNREACHABLE = Concern(".", "", "", "sync").key

Open = Mapping[str, Concern]  # what needs the owner, each by a key that stays the same while it lasts
Digest = Callable[[float], Message | None]  # given when the last one was due; None if there is nothing to say


@dataclass
class _Told:
    """What one channel has been sent. Times are in seconds since the epoch."""

    digest_at: float
    concerns: dict[str, float] = field(default_factory=dict)  # by their keys in `Open`
    failing_since: float | None = None


def tell_owner(repo: Repo, concerns: Open, digest: Digest | None) -> list[Channel]:
    """Send the alerts and the digest that are due. Return the channels that could not be reached."""
    with _outboxes(repo) as outboxes:
        for outbox in outboxes:
            outbox.send_due(_incidents(concerns), digest)
    return list(failing_channels(repo))


def send_test(repo: Repo, channel: Channel) -> bool:
    """Return whether the service took it."""
    text = "This is a test. You will hear here when memory needs you, and get a digest once a week."
    with _outboxes(repo) as outboxes:
        outbox = next(outbox for outbox in outboxes if outbox.channel == channel)
        return outbox.send(messages.message(repo, "alerts are set up", [text]))


def failing_channels(repo: Repo) -> dict[Channel, float]:
    """Return the channels whose last message was not delivered, each with the time of the first failure."""
    return {channel: told.failing_since for channel, told in _read(repo).items() if told.failing_since}


class _Outbox:
    def __init__(self, repo: Repo, channel: Channel, told: _Told) -> None:
        self._repo, self.channel, self._told = repo, channel, told

    def send(self, message: Message) -> bool:
        is_sent = self.channel.send(message)
        self._told.failing_since = None if is_sent else self._told.failing_since or time.time()
        return is_sent

    def send_due(self, incidents: Mapping[Kind, Open], digest: Digest | None) -> None:
        """Stop at the first failure, so that a dead service costs a backup one timeout."""
        told, now = self._told, time.time()
        self._forget_settled({key for concerns in incidents.values() for key in concerns})
        for kind, concerns in incidents.items():
            times = [told.concerns.get(key, 0) for key in concerns]
            if now - min(times) >= _DAY:
                if not self.send(
                    messages.alert(self._repo, kind, list(concerns.values()), is_reminder=all(times))
                ):
                    return
                told.concerns |= dict.fromkeys(concerns, now)
        if digest and now - told.digest_at >= _WEEK:
            if (news := digest(told.digest_at)) and not self.send(news):
                return
            told.digest_at = now
        if (
            told.failing_since
        ):  # what failed is no longer due, and only a delivery shows that the channel works
            text = "An earlier message could not be delivered. There is nothing new that needs you."
            self.send(messages.message(self._repo, "alerts work again", [text]))

    def _forget_settled(self, open_keys: set[str]) -> None:
        """A problem that ends and comes back is news again, except a network that comes and goes."""
        self._told.concerns = {
            key: at
            for key, at in self._told.concerns.items()
            if key in open_keys or (key == _UNREACHABLE and time.time() - at < _DAY)
        }


def _incidents(concerns: Open) -> Mapping[Kind, Open]:
    """Group the concerns by kind. A wipe that also costs a file its trust is one incident."""
    wiped = {concern.path for concern in concerns.values() if concern.kind == "wipe"}
    incidents: dict[Kind, dict[str, Concern]] = {}
    for key, concern in concerns.items():
        if concern.kind != "trust" or concern.path not in wiped:
            incidents.setdefault(concern.kind, {})[key] = concern
    return incidents


@contextmanager
def _outboxes(repo: Repo) -> Iterator[list[_Outbox]]:
    """Hold a lock of their own, so that two backups send one message, and a slow service delays no commit."""
    with exclusive(repo, _RECORD):
        told = _read(repo)
        try:
            yield [_Outbox(repo, channel, each) for channel, each in told.items()]
        finally:
            write_record(repo, _RECORD, {channel.id: asdict(each) for channel, each in told.items()})


def _read(repo: Repo) -> dict[Channel, _Told]:
    record = read_record(repo, _RECORD)
    told = {channel: _Told(digest_at=time.time()) for channel in channels(repo)}
    for channel in told:
        with suppress(KeyError, TypeError):  # it is new, or its record is damaged
            told[channel] = _Told(**record[channel.id])
    return told
