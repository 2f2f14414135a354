"""nanobot, and others that keep MEMORY.md inside memory/ and load it whole."""

from __future__ import annotations

from nightkeep.agents.profile import Match, Profile, Site


class Nanobot(Profile):
    name = "nanobot"
    title = "nanobot"
    homes = ("memory",)
    loaded = ("AGENTS.md", "SOUL.md", "USER.md", "TOOLS.md")

    def match(self, site: Site) -> Match:
        if site.home != "memory":
            return Match.NO
        return Match.SURE if site.has("SOUL.md") else Match.POSSIBLE


PROFILE = Nanobot()
