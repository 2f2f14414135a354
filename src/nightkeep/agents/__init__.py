"""A profile for each agent. Every other module or folder here is one, so adding an agent changes no list."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cache, lru_cache
from importlib import import_module

from nightkeep.agents.profile import Fit, Profile, Site, Trust
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, Snapshot

DEFAULT_AGENT = "openclaw"


@cache
def agent_names() -> tuple[str, ...]:
    """Return every agent's name, the default first."""
    modules = (name.removesuffix(".py") for name in os.listdir(os.path.dirname(__file__)))
    names = {module.replace("_", "-") for module in modules if module[0].isalpha() and module.isidentifier()}
    return (DEFAULT_AGENT, *sorted(names - {DEFAULT_AGENT, "profile", "data"}))


@cache
def profile_named(name: str) -> Profile:
    profile: Profile = import_module(f"nightkeep.agents.{name.replace('-', '_')}").PROFILE
    return profile


@cache
def all_profiles() -> tuple[Profile, ...]:
    return tuple(map(profile_named, agent_names()))


@lru_cache(maxsize=8)  # each rule asks of the same snapshots
def detect(site: Site) -> Profile:
    """Return the profile that fits a workspace's files best. The default wins a tie."""
    best, best_fit = profile_named(DEFAULT_AGENT), Fit.NO
    for profile in all_profiles():
        if best_fit < Fit.SURE and (match := profile.match(site)) > best_fit:
            best, best_fit = profile, match
    return best


# Detection can be wrong, and trust is lost only once, so these ask every agent.


def trust_of(repo: Repo, root: str, path: str) -> Trust:
    """Return whether the agent would go on loading a file of the workspace at `root`."""
    answers = (profile.trust_of(repo, root, path) for profile in all_profiles())
    return next((trust for trust in answers if trust != "unrecorded"), "unrecorded")


def untrusted_paths(repo: Repo, root: str, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that the agent has marked as untrusted."""
    return {path for profile in all_profiles() for path in profile.untrusted_paths(repo, root, paths)}


def vouches_for(snapshot: Snapshot, root: str, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that the agent trusts, and last wrote just as the snapshot has them."""
    return {path for profile in all_profiles() for path in profile.vouches_for(snapshot, root, paths)}


def is_agents_version(repo: Repo, root: str, path: str, data: bytes) -> bool:
    """Return whether `data` is a trusted file just as the agent's own tools last wrote it."""
    return bool(vouches_for(Draft(GitSnapshot(repo, None), {path: data}), root, [path]))
