"""The rules, found by their file names so that adding one changes no list."""

from __future__ import annotations

import os
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from nightkeep.workspace.config import load_config
from nightkeep.workspace.settings import Config
from nightkeep.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from nightkeep.lint.rule import Rule


@cache
def rule_names() -> tuple[str, ...]:
    files = os.listdir(os.path.join(os.path.dirname(__file__), "rules"))
    return tuple(
        sorted(name[:-3].replace("_", "-") for name in files if name.endswith(".py") and name[0] != "_")
    )


def rule_module(name: str) -> ModuleType:
    return import_module(f"nightkeep.lint.rules.{name.replace('-', '_')}")


@cache
def load_rules(names: tuple[str, ...] = ()) -> tuple[Rule, ...]:
    """The named rules, or all of them."""
    return tuple(rule_module(name).RULE for name in names or rule_names())


def read_config(snapshot: Snapshot) -> Config:
    return load_config(snapshot, rule_names())
