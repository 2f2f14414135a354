"""OpenClaw's profile. Its parts are imported on first use, since a commit hook needs few of them."""

from __future__ import annotations

from collections.abc import Iterable
from types import MappingProxyType

from nightkeep.agents.profile import Cap, Fit, Profile, Recall, Site, Trust
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, join
from nightkeep.markdown.document import Document
from nightkeep.text.strings import decode, lazy

_FILE_CAP = 20_000
_NOTICE = (
    "\n\n[...truncated, read {name} for full content...]\n"
    "…(truncated {name}: kept {{}}+{{}} chars of {{}})…\n\n"
)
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
            for name, size in (("MEMORY.md", _FILE_CAP), ("USER.md", 4_000))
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
        return Fit.LIKELY if site.has("SOUL.md") or any(name[:4].isdigit() for name in names) else Fit.NO

    def trust_of(self, repo: Repo, root: str, path: str) -> Trust:
        from nightkeep.agents.openclaw.trust import trust_of

        return trust_of(repo, root, path)

    def untrusted_paths(self, repo: Repo, root: str, paths: Iterable[str]) -> set[str]:
        from nightkeep.agents.openclaw.trust import untrusted_paths

        return untrusted_paths(repo, root, paths)

    def vouches_for(self, snapshot: Snapshot, root: str, paths: Iterable[str]) -> set[str]:
        from nightkeep.agents.openclaw.trust import vouches_for

        return vouches_for(snapshot, root, paths)

    def write_plugin(self, repo: Repo) -> list[str]:
        from nightkeep.agents.openclaw.plugin import write_plugin

        return write_plugin(repo)

    def remove_plugin(self, repo: Repo) -> list[str]:
        from nightkeep.agents.openclaw.plugin import remove_plugin

        return remove_plugin(repo)

    def recalls(self, repo: Repo, root: str) -> list[Recall]:
        from nightkeep.agents.openclaw.recalls import recalls

        return recalls(repo, root)

    def residue_lines(self, document: Document) -> frozenset[int]:
        from nightkeep.agents.openclaw.residue import residue_lines

        return residue_lines(document)

    def is_transcript(self, document: Document) -> bool:
        header = decode(document.data[:_HEADER_BYTES])
        return "session:" in header.lower() and bool(_SESSION_HEADER().match(header))

    def without_provenance(self, text: str) -> str:
        from nightkeep.agents.openclaw.promotions import without_provenance

        return without_provenance(text)

    def pruned_lines(
        self,
        old: Document,
        new: Document,
        lost: set[int],
        diaries: tuple[Document, Document],
        load_cap: int | None,
    ) -> set[int]:
        from nightkeep.agents.openclaw.pruning import pruned_lines

        return pruned_lines(old, new, lost, diaries, load_cap or _FILE_CAP)


PROFILE = OpenClaw()
