"""The memory banks of Cline, Roo Code and Serena: a folder of named files in a project, and no MEMORY.md."""

from nightkeep.agents.profile import Fit, Profile, Site

_BANK = "memory-bank"
_SERENA = ".serena/memories"
_STANDING = ("projectbrief.md", "projectBrief.md", "productContext.md", "systemPatterns.md", "decisionLog.md")
_PASSING = ("activeContext.md", "progress.md")  # the agent is told to rewrite these as the work moves on


class MemoryBank(Profile):
    name = "memory-bank"
    title = "a memory bank"
    loaded = (f"{_BANK}/*.md",)
    topics = (*(f"{_BANK}/{name}" for name in _PASSING), f"{_SERENA}/*.md")
    # The folder's name alone could be that of a package.
    signs = (*((f"{_BANK}/{name}",) for name in (*_STANDING, *_PASSING)), (_SERENA,))
    shares_its_root = True
    has_memory_md = False

    def match(self, site: Site) -> Fit:
        if "/".join(site.folder_names[-2:]) == _SERENA:
            return Fit.SURE
        if not any(site.holds(path) for (path,) in self.signs):
            return Fit.NO
        has_other_memory = site.home != "." or site.has("MEMORY.md", "SOUL.md", "memory")
        return Fit.POSSIBLE if has_other_memory else Fit.SURE

    def editing_rule(self, *, is_strict: bool) -> str:
        return "Edit the entries of a memory file that have changed. Never empty or replace the whole file."


PROFILE = MemoryBank()
