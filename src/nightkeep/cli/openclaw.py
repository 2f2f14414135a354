import json
import sys

import click

from nightkeep.agents.openclaw.plugin.requests import answer


@click.command(hidden=True)
def openclaw() -> None:
    """Answer one request of the OpenClaw plugin.

    The request is JSON on standard input, and the answer JSON on standard output.

    \b
    Example:
      nightkeep openclaw < request.json
    """
    try:
        request = dict(json.load(sys.stdin.buffer))
    except (TypeError, ValueError):
        raise click.UsageError("Standard input is not a JSON object.") from None
    click.echo(json.dumps(answer(request)))
