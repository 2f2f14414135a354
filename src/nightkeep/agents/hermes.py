"""Hermes Agent: two short lists in memories/, with a line of § between entries."""

from pathlib import Path
from types import MappingProxyType

from nightkeep.agents.profile import Cap, Fit, Profile, Site
from nightkeep.markdown.blocks import DELIMITER
from nightkeep.text.strings import split_lines


class Hermes(Profile):
    name = "hermes"
    title = "Hermes"
    homes = ("memories",)
    loaded = ("SOUL.md", "memories/USER.md")
    signs = (("memories/USER.md",),)
    delimiter = DELIMITER
    ignored = ("MEMORY.md.lock", "USER.md.lock", "MEMORY.md.bak.*", "USER.md.bak.*")
    rules_file = "SOUL.md"
    habits = ("Change MEMORY.md and USER.md only with the memory tool, never with a file tool or the shell.",)

    home_name = ".hermes"
    home_variable = "HERMES_HOME"
    home_memory = ("*.md", "memories/**/*.md", "profiles/*/*.md", "profiles/*/memories/**/*.md")
    works_in_its_home = True

    caps = MappingProxyType(
        {"MEMORY.md": Cap(2_200, stops_saving=True), "USER.md": Cap(1_375, stops_saving=True)}
    )
    cap_setting = "memory_char_limit"

    def match(self, site: Site) -> Fit:
        if any(DELIMITER in text and DELIMITER in split_lines(text) for text in map(site.text, self.caps)):
            return Fit.SURE
        is_a_page = site.text("MEMORY.md").startswith("# ")  # Hermes writes no title
        return Fit.LIKELY if site.folder_names[-1:] == ["memories"] and not is_a_page else Fit.NO

    def lock_file(self, location: Path) -> Path | None:
        lock = location.with_name(f"{location.name}.lock")
        is_its_own = location.name in self.caps and (location.parent.name in self.homes or lock.exists())
        return lock if is_its_own else None


PROFILE = Hermes()
