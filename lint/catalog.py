"""The rules, found by their file names so that adding one changes no list."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from nightkeep.workspace.config import rule_names

if TYPE_CHECKING:
    from nightkeep.lint.rule import Rule


def rule_module(name: str) -> ModuleType:
    return import_module(f"nightkeep.lint.rules.{name.replace('-', '_')}")


@cache
def load_rules(names: tuple[str, ...] = ()) -> tuple[Rule, ...]:
    """The named rules, or all of them."""
    return tuple(rule_module(name).RULE for name in names or rule_names())
