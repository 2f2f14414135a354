from __future__ import annotations

import sys

import click

from nightkeep.cli.commit_hook import announce
from nightkeep.cli.common import open_repo
from nightkeep.hooks import events
from nightkeep.hooks.scripts import HOOKS, PROBE_ANSWER, SERVER_HOOK
from nightkeep.hooks.staged import check_staged
from nightkeep.text.strings import decode


@click.command(hidden=True)
@click.argument("name", type=click.Choice([*HOOKS, SERVER_HOOK, "probe"]))
@click.argument("arguments", nargs=-1)
def hook(name: str, arguments: tuple[str, ...]) -> int:
    """Act as the git hook NAME, with git's arguments and standard input.

    \b
    Example:
      nightkeep hook pre-push origin
    """
    repo = open_repo()
    if name == "probe":
        click.echo(PROBE_ANSWER)
        return 2  # so that a probe is no way past the hook
    if name in ("pre-commit", "pre-merge-commit"):
        return announce(check_staged(repo))
    updates = decode(sys.stdin.buffer.read())
    if name == "pre-receive":
        return announce(events.check_receive(repo, updates))
    if not arguments:
        raise click.UsageError(f"{name} needs the arguments that git gives it")
    judge = events.check_push if name == "pre-push" else events.check_rewrite
    return announce(judge(repo, arguments[0], updates))
