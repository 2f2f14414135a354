"""Hermes Agent: two short lists in memories/, with a line of § between entries."""

from pathlib import Path
from types import MappingProxyType

from nightkeep.agents.codex import SUMMARY
from nightkeep.agents.hermes.config import section_of
from nightkeep.agents.profile import Cap, Fit, Profile, Site
from nightkeep.git.repository import Repo
from nightkeep.markdown.document import DELIMITER
from nightkeep.text.strings import split_lines

_LIMITS = {"MEMORY.md": "memory_char_limit", "USER.md": "user_char_limit"}


class Hermes(Profile):
    name = "hermes"
    title = "Hermes"
    homes = ("memories",)
    loaded = ("SOUL.md", "memories/USER.md")
    signs = (("memories/USER.md",),)
    copies = ("migration/openclaw/[0-9]*T[0-9]*",)  # what `hermes claw migrate` sets aside
    delimiter = DELIMITER
    ignored = ("MEMORY.md.lock", "USER.md.lock", "MEMORY.md.bak.*", "USER.md.bak.*")
    rules_file = "SOUL.md"
    habits = ("Change MEMORY.md and USER.md only with the memory tool, never with a file tool or the shell.",)

    home_name = ".hermes"
    home_variable = "HERMES_HOME"
    home_memory = ("*.md", "memories/**/*.md", "profiles/*/*.md", "profiles/*/memories/**/*.md")
    works_in_its_home = True
    home_workspace = "."

    caps = MappingProxyType(
        {"MEMORY.md": Cap(2_200, stops_saving=True), "USER.md": Cap(1_375, stops_saving=True)}
    )
    cap_setting = _LIMITS["MEMORY.md"]
    reads_cap_setting = True

    def match(self, site: Site) -> Fit:
        if any(DELIMITER in text and DELIMITER in split_lines(text) for text in map(site.text, self.caps)):
            return Fit.SURE
        is_a_page = site.text("MEMORY.md").startswith("# ")  # Hermes writes no title
        return Fit.LIKELY if site.folder_names[-1:] == ["memories"] and not is_a_page else Fit.NO

    def configured_cap(self, site: Site, name: str) -> Cap:
        cap, folder = super().configured_cap(site, name), Path(*site.folder_names)
        if name not in _LIMITS or folder.name not in self.homes or not folder.is_absolute():
            return cap
        limit = section_of(folder.parent, "memory", if_it_has=b"_char_limit").get(_LIMITS[name])
        return cap._replace(size=limit) if type(limit) is int and limit > 0 else cap

    def lock_file(self, location: Path) -> Path | None:
        lock = location.with_name(f"{location.name}.lock")
        # Codex's folder has the same name, and it would take a lock file there for new memory.
        is_at_home = location.parent.name in self.homes and not location.with_name(SUMMARY).exists()
        is_its_own = location.name in self.caps and (is_at_home or lock.exists())
        return lock if is_its_own else None

    def write_plugin(self, repo: Repo) -> list[str]:
        from nightkeep.agents.hermes.install import write_plugin

        return write_plugin(repo)

    def remove_plugin(self, repo: Repo) -> list[str]:
        from nightkeep.agents.hermes.install import remove_plugin

        return remove_plugin(repo)


PROFILE = Hermes()
