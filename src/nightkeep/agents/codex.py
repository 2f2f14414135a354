"""Codex: it loads memory_summary.md, and searches MEMORY.md only when it needs to."""

from pathlib import Path
from types import MappingProxyType

from nightkeep.agents.profile import Cap, Fit, Profile, Site
from nightkeep.auto_memory import real

SUMMARY = "memory_summary.md"
_FOLDERS = ("memories", "memories_v2")  # the second has a summary and no MEMORY.md
_SUMMARIES = tuple(f"{folder}/{SUMMARY}" for folder in _FOLDERS)


class Codex(Profile):
    name = "codex"
    title = "Codex"
    homes = ("memories",)
    loaded = (SUMMARY, *_SUMMARIES)
    signs = tuple((summary,) for summary in _SUMMARIES)
    generated = ("raw_memories.md", "rollout_summaries/*.md", "extensions/*/resources/*.md")
    ignored = ("phase2_workspace_diff.md",)  # there only while it consolidates

    home_name = ".codex"
    home_variable = "CODEX_HOME"
    home_signs = (("config.toml", "auth.json"), ("config.toml", "sessions"))
    home_workspace = "."
    home_memory = ("AGENTS.md", "memories/**/*.md", f"memories_v2/{SUMMARY}")

    # 2,500 tokens, which it takes to be four bytes each.
    caps = MappingProxyType({SUMMARY: Cap(10_000, "bytes", head=0.5, tail=0.5)})

    def match(self, site: Site) -> Fit:
        if site.has("SOUL.md"):
            return Fit.NO
        beside = site.snapshot.children(site.home_path).keys()
        is_sure = (
            self.home_name in site.folder_names[-2:]
            or len(beside & {SUMMARY, "raw_memories.md", "rollout_summaries"}) > 1
            or site.text(SUMMARY).startswith("v1\n")
            or any(map(site.holds, _SUMMARIES))
        )
        return Fit.SURE if is_sure else Fit.NO

    def deletes_repository_in(self, folder: Path) -> bool:
        is_at_home = folder.parent.name == self.home_name or folder.parent in map(real, self.usual_folders())
        is_its_baseline = (folder / ".git" / "codex-baseline-version").exists()
        return is_its_baseline or (is_at_home and folder.name in _FOLDERS)


PROFILE = Codex()
