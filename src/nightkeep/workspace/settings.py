"""Every setting with its default. The types here are what the config file is checked against."""

from collections.abc import Mapping
from datetime import datetime
from fnmatch import fnmatchcase
from types import MappingProxyType
from typing import Literal, NamedTuple

from nightkeep.agents import DEFAULT_AGENT, profile_named
from nightkeep.agents.profile import Profile

Severity = Literal["error", "warning"]
Level = Literal["error", "warning", "off"]


class DreamSettings(NamedTuple):
    days: int = 30
    limit: int = 10  # proposals a night
    max_pending: int = 20
    stale_days: int = 30  # an undecided proposal is dropped after this long
    cues: tuple[str, ...] = ()  # the user's own cue files, as paths in the repository


class EmbeddingSettings(NamedTuple):
    enabled: bool = False
    model: str | None = None  # a name on Hugging Face or at `url`, or a folder
    url: str | None = None


class Settings(NamedTuple):
    """What can differ from one workspace to the next."""

    agent: str | None = None  # None until `Layout.workspace` has detected it
    rules: Mapping[str, Level] = MappingProxyType({})
    edits: Literal["record", "refuse"] = "record"  # whether a small edit is recorded without the operator
    position: Literal["anywhere", "end"] = "anywhere"
    mutable_sections: tuple[str, ...] = ("Current status",)
    protect: tuple[str, ...] = ()  # patterns, relative to the workspace
    max_note_lines: int = 50
    max_transcript_lines: int | None = None
    max_line_chars: int = 1000
    max_entry_lines: int = 10
    max_status_lines: int = 15
    # How much of MEMORY.md the agent loads. None leaves each to its profile.
    load_cap: int | None = None
    load_head: float | None = None
    load_tail: float | None = None
    load_total: int | None = None
    load_lines: int | None = None
    user_cap: int | None = None  # the same for USER.md
    timezone: str | None = None
    dream: DreamSettings = DreamSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()

    @property
    def profile(self) -> Profile:
        return profile_named(self.agent or DEFAULT_AGENT)

    @property
    def agent_rules(self) -> str:
        """The Markdown to put in the profile's `rules_file`."""
        return self.profile.rules(is_strict=self.edits == "refuse", max_note_lines=self.max_note_lines)


class Config(NamedTuple):
    """A repository's .nightkeep.yaml."""

    defaults: Settings = Settings()
    workspaces: tuple[str, ...] | None = None  # folders or patterns; None to discover them
    signers: tuple[str, ...] = ()  # SSH public keys
    overrides: Mapping[str, Settings] = MappingProxyType({})
    exclude: tuple[str, ...] = ()  # patterns for files and folders that are not to be treated as memory

    def excludes(self, path: str) -> bool:
        return any(
            fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in self.exclude
        )

    def without_rule_levels(self) -> "Config":
        """Return it with every rule at its default level, as for the push that brings a first config."""
        overrides = {root: settings._replace(rules={}) for root, settings in self.overrides.items()}
        return self._replace(defaults=self.defaults._replace(rules={}), overrides=overrides)

    def settings_for(self, root: str) -> Settings:
        """Return what the config says of a folder. `Layout.workspace` adds what its files say."""
        return self.overrides.get(root, self.defaults)


def now(settings: Settings) -> datetime:
    """Return the date and time in a workspace's own zone."""
    from zoneinfo import ZoneInfo  # the commit hook reads settings, and never the clock

    return datetime.now().astimezone(ZoneInfo(settings.timezone) if settings.timezone else None)
