"""Every setting with its default, reading .nightkeep.yaml, and saying exactly what is wrong with a bad one.

The file is checked against the annotations of the classes here, so a new setting is one new field.
"""

import os
import posixpath
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, NoReturn, TypeVar, get_args, get_origin

from nightkeep.agents import DEFAULT_AGENT, agent_names, profile_named
from nightkeep.agents.profile import Profile
from nightkeep.auto_memory import CONFIG_PATH as CONFIG_PATH
from nightkeep.errors import NightkeepError
from nightkeep.git.history import versions_of
from nightkeep.git.snapshot import GitSnapshot, Snapshot, WorkingSnapshot
from nightkeep.installation import PACKAGE_FOLDER
from nightkeep.text.strings import decode, shorten, split_lines

CONFIG_VERSION = 1
MAX_CONFIG_BYTES = 64 * 1024

_DESCRIPTIONS = {
    int: "a whole number above 0",
    float: "a number from 0 to 1",
    bool: "true or false",
    str: "text",
}
_REPO_KEYS = ("version", "workspaces", "exclude", "signers", "overrides")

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
    daily_notes: tuple[str, ...] = ()  # patterns for the dated files that are notes, or with "!" are not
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
    def follows_agents_cap(self) -> bool:
        """Whether raising the cap in the agent's own config is enough."""
        return self.profile.reads_cap_setting and not self.load_cap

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

    @property
    def all_settings(self) -> list[Settings]:
        return [self.defaults, *self.overrides.values()]

    def excludes(self, path: str) -> bool:
        return any(
            fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in self.exclude
        )

    def without_rule_levels(self) -> "Config":
        """Return it with no rule lowered and no note made a topic, as for the push of a first config."""

        def strict(settings: Settings) -> Settings:
            notes = tuple(pattern for pattern in settings.daily_notes if not pattern.startswith("!"))
            return settings._replace(rules={}, daily_notes=notes)

        overrides = {root: strict(settings) for root, settings in self.overrides.items()}
        return self._replace(defaults=strict(self.defaults), overrides=overrides)

    def settings_for(self, root: str) -> Settings:
        """Return what the config says of a folder. `Layout.workspace` adds what its files say."""
        return self.overrides.get(root, self.defaults)


def now(settings: Settings) -> datetime:
    """Return the date and time in a workspace's own zone."""
    return datetime.now().astimezone(_zone(settings.timezone))


def _zone(name: str | None) -> tzinfo | None:
    if not name:
        return None
    from zoneinfo import ZoneInfo  # slow to import, and the commit hook never reads the clock

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ConfigError(f"'{name}' is not a time zone", "Use a name such as Europe/Lisbon.") from None


_Group = TypeVar("_Group", Settings, DreamSettings, EmbeddingSettings)


class ConfigError(NightkeepError):
    def __init__(self, cause: str, remedy: str = "Correct the file; docs/configuration.md lists every key."):
        super().__init__(f"{CONFIG_PATH}: {cause}", remedy)


def read_config(snapshot: Snapshot) -> Config:
    """Return the settings that a snapshot holds, or raise ConfigError."""
    if snapshot.is_link(CONFIG_PATH):
        raise ConfigError(
            "is a symbolic link", "Make it a plain file, so that each commit holds its settings."
        )
    return _parse(snapshot.read_or_empty(CONFIG_PATH))


@lru_cache(maxsize=16)
def _parse(data: bytes) -> Config:
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"is over the limit of {MAX_CONFIG_BYTES // 1024} KiB", "Shorten it.")
    top = _mapping(_load(decode(data)), "the file")
    if _typed(top.get("version", CONFIG_VERSION), int, "version") != CONFIG_VERSION:
        raise ConfigError(
            f"has version {top['version']}; this release reads {CONFIG_VERSION}", "Upgrade nightkeep."
        )

    _refuse_unknown(top, (*Settings._fields, *_REPO_KEYS), "")
    own = {key: value for key, value in top.items() if key not in _REPO_KEYS}
    defaults = _overlay(Settings(), own, "")
    overrides = {
        _folder(root): _overlay(defaults, values, f"overrides.{root}.")
        for root, values in _mapping(top.get("overrides"), "overrides").items()
    }
    workspaces = None
    if top.get("workspaces") is not None:
        workspaces = tuple(map(_folder, _typed(top["workspaces"], tuple[str, ...], "workspaces")))
        if not workspaces:
            raise ConfigError("workspaces is empty, so nothing would be checked")
    signers = _typed(top.get("signers"), tuple[str, ...], "signers")
    for key in signers:
        if len(key.split()) < 2 or not key.startswith(("ssh-", "ecdsa-", "sk-")):
            raise ConfigError("signers must be SSH public keys, each as in its .pub file")
    if signers:  # an automatic record has no signature
        defaults = defaults._replace(edits="refuse")
        overrides = {root: settings._replace(edits="refuse") for root, settings in overrides.items()}
    exclude = tuple(map(_folder, _typed(top.get("exclude"), tuple[str, ...], "exclude")))
    return Config(defaults, workspaces, signers, overrides, exclude)


def _load(text: str) -> object:
    # Importing PyYAML would add a fifth to the commit hook's time, so what `init` writes is read without it.
    lines = [line.rstrip(" ") for line in split_lines(text) if line.strip(" ") and not line.startswith("#")]
    written_by_init = {"edits: refuse", *(f"agent: {name}" for name in agent_names())}
    values = dict(line.split(": ") for line in lines if line in written_by_init)
    if len(values) == len(lines):
        return values
    from nightkeep.workspace.plain_yaml import YamlError, load_plain_yaml

    try:
        return load_plain_yaml(text)
    except YamlError as error:
        raise ConfigError(str(error)) from None


def _overlay(group: _Group, values: object, prefix: str) -> _Group:
    """Return a group of settings with the file's values laid over it. `prefix` names the group in errors."""
    given = _mapping(values, prefix.rstrip("."))
    _refuse_unknown(given, group._fields, prefix)
    changes: dict[str, Any] = {}
    for key, value in given.items():
        current, where = getattr(group, key), prefix + key
        if key == "rules":
            levels = _mapping(value, where)
            _refuse_unknown(levels, rule_names(), f"{where}.")
            changes[key] = {**current, **{n: _typed(v, Level, f"{where}.{n}") for n, v in levels.items()}}
        elif hasattr(current, "_fields"):
            changes[key] = _overlay(current, value, f"{where}.")
        else:
            changes[key] = _typed(value, type(group).__annotations__[key], where)
    if changes.get("agent") not in (None, *agent_names()):
        _expected(f"{prefix}agent", " or ".join(agent_names()), changes["agent"])
    _zone(changes.get("timezone"))  # raises for an unknown one
    return group._replace(**changes)


def _typed(value: Any, kind: Any, where: str) -> Any:
    """Return a value from the file as the type `kind`, or raise ConfigError."""
    options = get_args(kind)
    if get_origin(kind) is Literal:
        word = "off" if value is False else value  # YAML reads a bare `off` as false
        return word if word in options else _expected(where, " or ".join(options), value)
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list) else [] if value is None else [value]
        return tuple(_typed(item, str, where) for item in items)
    if type(None) in options:
        return None if value is None or value is False else _typed(value, options[0], where)
    if kind is int:
        fits = type(value) is int and value > 0
    elif kind is float:
        fits = type(value) in (int, float) and 0 <= value <= 1
    else:
        fits = type(value) is kind
    return value if fits else _expected(where, _DESCRIPTIONS[kind], value)


def _expected(where: str, expectation: str, value: object) -> NoReturn:
    raise ConfigError(f"{where} must be {expectation}, not {shorten(repr(value), 40)}")


def _mapping(value: object, where: str) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        _expected(where, "a set of `key: value` lines", value)
    return {str(key): item for key, item in value.items()}


def _refuse_unknown(given: Collection[str], known: Collection[str], prefix: str) -> None:
    for key in given:
        if key not in known:
            from difflib import get_close_matches  # kept out of the commit hook

            nearest = get_close_matches(key.lower(), known, n=1, cutoff=0)[0]
            raise ConfigError(f"unknown key '{prefix}{key}'", f"Did you mean '{prefix}{nearest}'?")


def _folder(typed: str) -> str:
    folder = posixpath.normpath(typed)
    if folder.split("/")[0] in ("", "..", "~"):
        raise ConfigError(f"'{typed}' is not a path inside the repository")
    return folder


@cache
def rule_names() -> tuple[str, ...]:
    """Return the names of the files in lint/rules/, so that adding a rule changes no list."""
    files = sorted(os.listdir(f"{PACKAGE_FOLDER}/lint/rules"))
    return tuple(name[:-3].replace("_", "-") for name in files if name.endswith(".py") and name[0] != "_")


def usable_config(snapshot: Snapshot) -> Config:
    """Return the config in force: the snapshot's, or if that is broken, the last readable one before it.

    A broken config never came into force, so the commit that repairs it can be checked, and so can history.
    Where it was the first and is still unrepaired, ConfigError is raised: defaults would guard less than it.
    """
    try:
        return read_config(snapshot)
    except ConfigError:
        repo = snapshot.repo
        start = snapshot.commit if isinstance(snapshot, GitSnapshot) else repo.head
        for earlier in versions_of(repo, CONFIG_PATH, start.id) if start else ():
            with suppress(ConfigError):
                if earlier.file(CONFIG_PATH):
                    return read_config(earlier)
        if not repo.objects.is_bare:
            read_config(WorkingSnapshot(repo))
        return Config()
