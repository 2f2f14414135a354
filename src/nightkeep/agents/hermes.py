"""Hermes Agent: two short lists in memories/, with a line of § between entries."""

from functools import lru_cache
from pathlib import Path
from types import MappingProxyType

from nightkeep.agents.codex import SUMMARY
from nightkeep.agents.profile import Cap, Fit, Profile, Site
from nightkeep.markdown.blocks import DELIMITER
from nightkeep.text.strings import decode, split_lines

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
        try:  # from the disk, since git ignores it and it may lie above the repository
            limit = _memory_settings((folder.parent / "config.yaml").read_bytes()).get(_LIMITS[name])
        except OSError:
            return cap
        return cap._replace(size=limit) if type(limit) is int and limit > 0 else cap

    def lock_file(self, location: Path) -> Path | None:
        lock = location.with_name(f"{location.name}.lock")
        # Codex's folder has the same name, and it would take a lock file there for new memory.
        is_at_home = location.parent.name in self.homes and not location.with_name(SUMMARY).exists()
        is_its_own = location.name in self.caps and (is_at_home or lock.exists())
        return lock if is_its_own else None


@lru_cache(maxsize=4)
def _memory_settings(config: bytes) -> dict[str, object]:
    """Return the `memory` section of config.yaml. Hermes too uses its defaults if the file is broken."""
    if b"_char_limit" not in config:
        return {}
    import yaml  # slow to import, and the commit hook loads every profile

    try:
        top = yaml.load(decode(config), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
    section = top.get("memory") if isinstance(top, dict) else None
    return section if isinstance(section, dict) else {}


PROFILE = Hermes()
