"""nanobot, and others that keep MEMORY.md inside memory/ and load it whole."""

from nightkeep.agents.profile import Fit, Profile, Site, Undo


class Nanobot(Profile):
    name = "nanobot"
    title = "nanobot"
    homes = ("memory",)
    loaded = ("AGENTS.md", "SOUL.md", "USER.md", "TOOLS.md")
    commits_by_itself = True
    ignored = ("**/sessions/*.jsonl",)  # whole chats
    # /dream-restore. Each finished Dream moves the cursor on, so a stale copy that one writes is no match.
    undo = Undo(
        author="nanobot@dream",
        subject="revert: undo ",
        undoes="dream:",
        files=("SOUL.md", "USER.md", "memory/MEMORY.md", "memory/.dream_cursor"),
        folders=("memory/wiki",),
    )

    home_name = ".nanobot"
    home_signs = (("config.json", "workspace"),)
    home_workspace = "workspace"
    home_memory = ("workspace/*.md", "workspace/memory/**/*.md")

    def match(self, site: Site) -> Fit:
        if site.home != "memory":
            return Fit.NO
        return Fit.SURE if site.has("SOUL.md") else Fit.POSSIBLE


PROFILE = Nanobot()
