from __future__ import annotations

import sys

import click

from nightkeep.cli.common import open_memory
from nightkeep.cli.fast_paths import announce
from nightkeep.hooks.install.scripts import HOOKS, PROBE_ANSWER, READS_INPUT, SERVER_HOOK
from nightkeep.text.strings import decode


@click.command(hidden=True)
@click.argument("name", type=click.Choice([*HOOKS, SERVER_HOOK, "probe"]))
@click.argument("arguments", nargs=-1)
@click.option("--fix", is_flag=True, help="For pre-commit: first fix what needs no person.")
def hook(name: str, arguments: tuple[str, ...], fix: bool) -> int:
    """Act as the git hook NAME.

    \b
    Example:
      nightkeep hook pre-push origin
    """
    memory = open_memory()
    if name == "probe":
        click.echo(PROBE_ANSWER)
        return 2  # so that a probe is no way past the hook
    if name in ("pre-push", "post-rewrite") and not arguments:
        raise click.UsageError(f"{name} needs the arguments that git gives it")
    if fix and name == "pre-commit":
        return announce(memory.check(fix=True))
    stdin = decode(sys.stdin.buffer.read()) if name in READS_INPUT else ""
    code = announce(memory.check_hook(name, arguments, stdin))
    return 0 if name == "post-checkout" else code  # it only warns, and its exit code would become git's
