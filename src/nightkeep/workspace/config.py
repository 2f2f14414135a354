"""Reading .nightkeep.yaml, and saying exactly what is wrong with a bad one."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, Literal, NoReturn, TypeVar, get_args, get_origin

from nightkeep.agents import agent_names
from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.installation import PACKAGE_FOLDER
from nightkeep.text.strings import decode, shorten, split_lines
from nightkeep.workspace.settings import Config, DreamSettings, EmbeddingSettings, Level, Settings

CONFIG_PATH = ".nightkeep.yaml"
CONFIG_VERSION = 1
MAX_CONFIG_BYTES = 64 * 1024

_REPO_KEYS = ("version", "workspaces", "exclude", "signers", "overrides")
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
    return _parse(snapshot.read(CONFIG_PATH) or b"")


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
    # Importing PyYAML is a tenth of a hook's time, so what `init` writes is read without it.
    lines = [line.rstrip(" ") for line in split_lines(text) if line.strip(" ") and not line.startswith("#")]
    written_by_init = {"edits: refuse", *(f"agent: {name}" for name in agent_names())}
    if written_by_init.issuperset(lines):
        values = dict(line.split(": ") for line in lines)
        if len(values) == len(lines):
            return values
    from nightkeep.workspace.plain_yaml import YamlError, load_plain_yaml

    try:
        return load_plain_yaml(text)
    except YamlError as error:
        raise ConfigError(str(error)) from None


def _overlay(group: _Group, values: object, prefix: str) -> _Group:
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
    if changes.get("timezone"):
        _check_timezone(changes["timezone"])
    return group._replace(**changes)


def _typed(value: object, kind: Any, where: str) -> Any:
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
        return (
            value if type(value) is int and value > 0 else _expected(where, "a whole number above 0", value)
        )
    if kind is float:
        is_share = isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 1
        return value if is_share else _expected(where, "a number from 0 to 1", value)
    return (
        value if type(value) is kind else _expected(where, "true or false" if kind is bool else "text", value)
    )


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
            from difflib import get_close_matches

            nearest = get_close_matches(key.lower(), known, n=1, cutoff=0)[0]
            raise ConfigError(f"unknown key '{prefix}{key}'", f"Did you mean '{prefix}{nearest}'?")


def _folder(typed: str) -> str:
    folder = posixpath.normpath(typed)
    if folder.startswith("/") or folder.split("/")[0] in ("..", "~"):
        raise ConfigError(f"'{typed}' is not a path inside the repository")
    return folder


def _check_timezone(name: str) -> None:
    from zoneinfo import ZoneInfo

    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ConfigError(f"'{name}' is not a time zone", "Use a name such as Europe/Lisbon.") from None


@cache
def rule_names() -> tuple[str, ...]:
    """Return the names of the files in lint/rules/, so that adding a rule changes no list."""
    files = os.listdir(os.path.join(PACKAGE_FOLDER, "lint", "rules"))
    return tuple(
        sorted(name[:-3].replace("_", "-") for name in files if name.endswith(".py") and name[0] != "_")
    )


def usable_config(snapshot: Snapshot) -> Config:
    """Return the config in force: the snapshot's, or if that is broken, the last readable one before it.

    A broken config never came into force, so the commit that repairs it can be checked, and so can history.
    Where it was the first and is still unrepaired, ConfigError is raised: defaults would guard less than it.
    """
    try:
        return read_config(snapshot)
    except ConfigError:
        from nightkeep.git.history import versions_of

        repo = snapshot.repo
        start = snapshot.commit if isinstance(snapshot, GitSnapshot) else repo.head
        for earlier in versions_of(repo, CONFIG_PATH, start.id) if start else ():
            with suppress(ConfigError):
                if earlier.file(CONFIG_PATH):
                    return read_config(earlier)
        if not repo.objects.is_bare:
            read_config(WorkingSnapshot(repo))
        return Config()
