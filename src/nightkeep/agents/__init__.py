"""A profile for each agent."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from nightkeep.agents.profile import Profile

DEFAULT_AGENT = "openclaw"


@cache
def profile_named(name: str) -> Profile:
    profile: Profile = import_module(f"nightkeep.agents.{name.replace('-', '_')}").PROFILE
    return profile
