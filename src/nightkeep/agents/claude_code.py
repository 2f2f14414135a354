"""Claude Code's auto memory: MEMORY.md is an index of the topic files beside it."""

from types import MappingProxyType

from nightkeep.agents.profile import Cap, Fit, Profile, Site
from nightkeep.markdown.inline import links_in

_TOPIC_PREFIXES = ("user_", "feedback_", "project_", "reference_")
_LINKS_TRIED = 5


class ClaudeCode(Profile):
    name = "claude-code"
    title = "Claude Code"
    homes = ("memory", ".", ".claude/memory")
    loaded = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/*.md")
    signs = (("CLAUDE.md", ".claude/agent-memory"), ("CLAUDE.md", "projects", "settings.json"))
    is_index = True
    rules_file = "CLAUDE.md"
    habits = (
        "Keep MEMORY.md an index, with one short line that links to each topic file. Details go there.",
    )

    home_name = ".claude"
    home_variable = "CLAUDE_CONFIG_DIR"
    home_signs = (
        ("projects", ".credentials.json"),
        ("projects", "history.jsonl"),
        ("projects", "settings.json", "CLAUDE.md"),
    )
    home_memory = ("CLAUDE.md", "projects/*/memory/**/*.md", "agent-memory/**/*.md")

    caps = MappingProxyType({"MEMORY.md": Cap(25_000, "bytes", lines=200, skips_comments=True)})

    def match(self, site: Site) -> Fit:
        folders = site.folder_names
        if ".claude" in site.home_path.split("/") or "agent-memory" in folders[-2:]:
            return Fit.SURE
        if site.has("SOUL.md"):
            return Fit.NO
        beside = site.snapshot.children(site.home_path)
        linked = (link.target for link in links_in(site.text("MEMORY.md"))[:_LINKS_TRIED])
        is_likely = (
            folders[-3::2] == ["projects", "memory"]
            or site.has("CLAUDE.md")
            or any(name.startswith(_TOPIC_PREFIXES) and name.endswith(".md") for name in beside)
            or any(site.text(name).startswith("---") for name in linked if name in beside)
        )
        return Fit.LIKELY if is_likely else Fit.NO


PROFILE = ClaudeCode()
