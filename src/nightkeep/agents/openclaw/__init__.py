"""OpenClaw's profile.

The commit hook loads every profile, so `state`, which needs SQLite, is imported on first use. The plugin's
JavaScript is in data/plugin, and cli/openclaw/ answers it.
"""

import shlex
import shutil
from collections.abc import Collection
from pathlib import Path
from types import MappingProxyType

from nightkeep.agents import SKILL_NAME, skill_text
from nightkeep.agents.openclaw import dreaming
from nightkeep.agents.profile import Cap, Fit, Profile, Recall, Site, TrustRecord
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import join
from nightkeep.installation import own_command_as_json
from nightkeep.markdown.document import Document
from nightkeep.text.strings import lazy, markdown_text

_NOTICE = (
    "\n\n[...truncated, read {name} for full content...]\n"
    "…(truncated {name}: kept {{}}+{{}} chars of {{}})…\n\n"
)
_PLUGIN_SOURCE = Path(__file__).parent / "data" / "plugin"
_PLUGIN_FOLDER = "openclaw-plugin"
_HEADER_BYTES = 600
_SESSION_HEADER = lazy(
    r"(?is)\s*(?:<!--[^\n]*-->\s*)*#\s+session:\s*(?:\d{4}-\d\d-\d\d\s+\d\d:\d\d|.*\bsession\s+(?:key|id)\b)"
)


class OpenClaw(Profile):
    name = "openclaw"
    title = "OpenClaw"
    loaded = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md", "users/*/USER.md")
    signs = (("SOUL.md", "USER.md"),)
    has_daily_notes = True
    has_trust_record = True
    archive = "memory/MEMORY-archive.md"  # its search reads memory/
    ignored = ("**/memory/.dreams/",)
    variables = ("OPENCLAW_HOME", "OPENCLAW_STATE_DIR")

    home_name = ".openclaw"
    home_variable = "OPENCLAW_STATE_DIR"
    home_signs = (("openclaw.json", "workspace"), ("openclaw.json", "agents"))
    home_memory = ("workspace*/*.md", "workspace*/memory/**/*.md")

    caps = MappingProxyType(
        {
            name: Cap(size, "utf-16", head=0.75, tail=0.25, notice=_NOTICE.format(name=name))
            for name, size in (("MEMORY.md", 20_000), ("USER.md", 4_000))
        }
    )
    cap_setting = "bootstrapMaxChars"
    total_cap = 60_000
    loaded_first = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md")

    def match(self, site: Site) -> Fit:
        if site.home != ".":
            return Fit.NO
        if site.has("IDENTITY.md", "HEARTBEAT.md", "BOOTSTRAP.md", "DREAMS.md"):
            return Fit.SURE
        names = site.snapshot.names_backwards(join(site.root, "memory"))
        if site.has("SOUL.md") or any(name[:4].isdigit() for name in names):
            return Fit.LIKELY
        return Fit.POSSIBLE if self.home_name in site.folder_names else Fit.NO

    def is_transcript(self, document: Document) -> bool:
        header = markdown_text(document.data[:_HEADER_BYTES])
        return "session:" in header.lower() and bool(_SESSION_HEADER().match(header))

    residue_lines = staticmethod(dreaming.residue_lines)
    without_provenance = staticmethod(dreaming.without_provenance)
    pruned_lines = staticmethod(dreaming.pruned_lines)

    def trust_records(self, repo: Repo, root: str, paths: Collection[str]) -> dict[str, TrustRecord]:
        from nightkeep.agents.openclaw.state import trust_records

        return trust_records(repo, root, paths)

    def recalls(self, repo: Repo, root: str) -> list[Recall]:
        from nightkeep.agents.openclaw.state import recalls

        return recalls(repo, root)

    def usual_folders(self) -> list[Path]:
        from nightkeep.agents.openclaw.state import workspace_folders

        return workspace_folders()

    def write_plugin(self, repo: Repo) -> list[str]:
        """Write the plugin under .git, and return how to install it and what that allows."""
        folder = repo.private_dir(_PLUGIN_FOLDER)
        skill = folder / "skills" / SKILL_NAME / "SKILL.md"
        skill.parent.mkdir(parents=True, exist_ok=True)
        skill.write_text(skill_text(), encoding="utf-8")
        # Without modes: OpenClaw refuses a plugin that others may write, and a package may be read-only.
        for source in _PLUGIN_SOURCE.iterdir():
            shutil.copyfile(source, folder / source.name)
        (folder / "command.json").write_text(own_command_as_json())
        return [
            "The OpenClaw plugin stops a wipe before it lands, backs up after each turn, "
            "and adds /nightkeep.",
            "To install it, run these two commands and restart the gateway. The first lets it run inside the",
            "gateway and block tool calls; the second lets it see each turn and add to the prompt.",
            f"  openclaw plugins install {shlex.quote(str(folder))} --force --accept-capabilities",
            "  openclaw config set plugins.entries.nightkeep.hooks.allowConversationAccess true",
        ]

    def remove_plugin(self, repo: Repo) -> list[str]:
        """Remove what `write_plugin` wrote, and return how to remove OpenClaw's own copy."""
        folder = repo.private_path(_PLUGIN_FOLDER)
        if not folder.exists():
            return []
        shutil.rmtree(folder)
        return [
            "If you installed the OpenClaw plugin, and no other agent needs it, run:",
            "  openclaw plugins uninstall nightkeep",
        ]


PROFILE = OpenClaw()
