from __future__ import annotations

import click

from nightkeep.api import Memory
from nightkeep.cli.common import format_option, say, say_json
from nightkeep.lint.manual import rules_page
from nightkeep.workspace.config import rule_names


def _complete(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in rule_names() if name.startswith(typed)]


@click.command()
@click.argument("name", required=False, shell_complete=_complete)
@format_option("markdown")
def rules(name: str | None, output_format: str) -> None:
    """List the rules, or explain one.

    \b
    Example:
      nightkeep rules dream-residue
    """
    chosen = Memory.rules(name)  # it needs no repository
    if output_format == "json":
        say_json({"rules": chosen})
    elif name:
        say(chosen[0].manual)
    elif output_format == "markdown":
        say(rules_page(chosen))
    else:
        width = max(map(len, rule_names()))
        say("\n".join(f"{rule.name:{width}}  {rule.default:7}  {rule.summary}" for rule in chosen))
        say("\n`nightkeep rules NAME` explains one.")
