"""The settings that `init` keeps in git config, where neither the agent's commits nor the remote reach."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from nightkeep.git.local import add_setting, remove_setting
from nightkeep.git.repository import Repo
from nightkeep.notify.channels import Channel
from nightkeep.notify.outbox import send_test
from nightkeep.workspace.approval import Endpoint, approve, unapproved_endpoints
from nightkeep.workspace.coverage import Gap
from nightkeep.workspace.settings import Config


def approve_servers(repo: Repo, config: Config, named: Sequence[Endpoint]) -> Iterator[str]:
    """Approve the servers that the user named, and those in the config that are on this machine."""
    local = [endpoint for endpoint in unapproved_endpoints(repo, config) if endpoint.is_loopback]
    for endpoint in dict.fromkeys([*named, *local]):
        approve(repo, endpoint)
        yield f"Approved {endpoint.address}: `embeddings.url` may send memory there."
    for endpoint in unapproved_endpoints(repo, config):
        yield f"The config names {endpoint.address}, which gets nothing until you run `{endpoint.command}`."


def add_channels(repo: Repo, channels: Sequence[Channel], unguarded: list[Gap]) -> Iterator[str]:
    """Keep each URL, and send it a test message. One that fails is added to `unguarded`."""
    for channel in channels:
        add_setting(repo, "notify", channel.url)
        if send_test(repo, channel):
            yield f"Alerts go to {channel.name}, and a test message was sent there."
        else:
            remedy = "If the URL is wrong, correct its `notify` line with `git config --edit`."
            unguarded.append(
                Gap(channel.name, "did not take the test message; each backup tries again", remedy)
            )


def remove_settings(repo: Repo) -> Iterator[str]:
    if remove_setting(repo, "notify"):
        yield "Removed the addresses for alerts from git config."
    if remove_setting(repo, "approvedUrl"):
        yield "Removed the approval of embedding servers from git config."
