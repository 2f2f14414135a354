"""Which servers this clone lets the tracked config send text to.

The agent and the remote can both write `embeddings.url`, so it counts only once git config has it too.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from nightkeep.errors import NightkeepError
from nightkeep.git.local import add_setting, setting
from nightkeep.git.repository import Repo
from nightkeep.workspace.config import Config

KEY_VARIABLE = "NIGHTKEEP_EMBEDDINGS_KEY"


class Endpoint(NamedTuple):
    url: str  # what requests go to
    address: str  # the same without its query, which may hold a key: what is shown and approved
    is_loopback: bool

    @classmethod
    def parse(cls, typed: str) -> Endpoint:
        """Take a server's base URL or its whole embeddings URL."""
        if re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?(?:/[!-~]*)?", typed.strip()):
            with suppress(ValueError):  # the brackets hold no IPv6 address
                parts = urlsplit(typed.strip())
                path = (parts.path.rstrip("/") or "/v1").removesuffix("/embeddings") + "/embeddings"
                address = f"{parts.scheme}://{parts.netloc}{path}"
                return cls(parts._replace(path=path).geturl(), address, _is_loopback(parts.hostname or ""))
        raise NightkeepError(
            "`embeddings.url` is not a plain http or https address",
            f"Write it like http://localhost:11434/v1/embeddings. A key goes in {KEY_VARIABLE}.",
        )

    @property
    def command(self) -> str:
        return f"nightkeep init --approve {shlex.quote(self.address)}"


class NotApproved(NightkeepError):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            f"`embeddings.url` names {endpoint.address}, which this clone has not approved",
            f"Nothing was sent. If the operator wants memory sent there, they run `{endpoint.command}`.",
        )


def approve(repo: Repo, endpoint: Endpoint) -> None:
    add_setting(repo, "approvedUrl", endpoint.address)


def require_approval(repo: Repo, endpoint: Endpoint) -> None:
    if endpoint.address not in setting(repo, "approvedUrl"):
        raise NotApproved(endpoint)


def unapproved_endpoints(repo: Repo, config: Config) -> Iterator[Endpoint]:
    """Yield each server that the config names and this clone has not approved."""
    urls = (settings.embeddings.url for settings in config.all_settings)
    for url in dict.fromkeys(filter(None, urls)):
        with suppress(NightkeepError):  # a malformed address is reported by the command that would use it
            if (endpoint := Endpoint.parse(url)).address not in setting(repo, "approvedUrl"):
                yield endpoint


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
