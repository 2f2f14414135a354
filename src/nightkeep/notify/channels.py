"""The places where the owner is reached. A URL holds a token, so it is never shown or stored elsewhere."""

from __future__ import annotations

from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.local import setting
from nightkeep.git.repository import Repo
from nightkeep.text.strings import encode, valid_unicode

if TYPE_CHECKING:
    from apprise import Apprise


class Message(NamedTuple):
    title: str
    body: str
    is_alert: bool = False


class Channel(NamedTuple):
    url: str

    def __repr__(self) -> str:
        return f"Channel({self.name})"

    @property
    def id(self) -> str:
        return sha256(encode(self.url)).hexdigest()[:16]

    @property
    def name(self) -> str:
        """As much of the URL as is safe to show."""
        scheme, separator, _ = self.url.partition("://")
        return f"{scheme}://…" if separator and scheme.isalnum() else "an address that is no URL"

    def require_valid(self) -> None:
        if not self._service():
            raise NightkeepError(
                f"Apprise cannot use the URL given to --notify ({self.name})",
                "Write it like ntfys://HOST/TOPIC or tgram://BOT_TOKEN/CHAT_ID; see docs/alerts.md.",
            )

    def send(self, message: Message) -> bool:
        """Return whether the service took the message."""
        title, body = valid_unicode(message.title), valid_unicode(message.body)
        # Told that it is plain text, Apprise escapes it for the services that read HTML or Markdown.
        kind = "warning" if message.is_alert else "info"
        return bool(self._service().notify(body, title, notify_type=kind, body_format="text"))

    def _service(self) -> Apprise:
        from apprise import Apprise, OverflowMode  # slow to import, and most backups send nothing

        service = Apprise()
        service.add(self.url)
        for server in service:
            # A service with short messages would otherwise refuse a long one every time.
            server.overflow_mode = OverflowMode.SPLIT
        return service


def channels(repo: Repo) -> list[Channel]:
    return [Channel(url) for url in dict.fromkeys(setting(repo, "notify"))]
