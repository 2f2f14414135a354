from __future__ import annotations

import click

from nightkeep.cli.common import format_option, say, say_json
from nightkeep.lint.catalog import load_rules
from nightkeep.lint.manual import find_rule, manual_of, rules_page, summary_of
from nightkeep.workspace.config import rule_names


def _complete(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in rule_names() if name.startswith(typed)]


@click.command()
@click.argument("name", required=False, shell_complete=_complete)
@format_option("markdown")
def rules(name: str | None, output_format: str) -> None:
    """List the rules with their default levels, or explain one.

    \b
    Example:
      nightkeep rules dream-residue
    """
    chosen = (find_rule(name),) if name else load_rules()
    if output_format == "json":
        described = [
            {"name": rule.name, "default": rule.level, "summary": summary_of(rule), "manual": manual_of(rule)}
            for rule in chosen
        ]
        say_json({"rules": described})
    elif name:
        say(manual_of(chosen[0]))
    elif output_format == "markdown":
        say(rules_page(chosen))
    else:
        width = max(map(len, rule_names()))
        say("\n".join(f"{rule.name:{width}}  {rule.level:7}  {summary_of(rule)}" for rule in chosen))
        say("\n`nightkeep rules NAME` explains one.")
