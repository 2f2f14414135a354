"""What `accept`, `reject`, `undo` and `review` did, and what is left for the agent to do."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import Any

import click

from nightkeep.cli.common import say, say_json
from nightkeep.review.deciding import Decided, Outcome
from nightkeep.review.requests import Request
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import plural, printable, shorten
from nightkeep.workspace.writer import REINDEX_REMINDER

_RULE = "-" * 72
_CURRENT = """\
OpenClaw stops loading that file after an edit from outside, so the agent must
make this one. Send it this message in your own chat with it:"""
_STALE = """\
That file was changed outside the agent's tools, so OpenClaw will stop loading it
at the agent's next edit, this one included. See docs/openclaw.md before you send
the message below. To write the change now instead, run
{commands}."""

force_option = click.option(
    "--force", is_flag=True, help="Write MEMORY.md even if OpenClaw will then stop loading it."
)


def report(decided: Decided, output_format: str) -> int:
    if output_format == "json":
        say_json(decided_json(decided))
    else:
        print_decided(decided)
    return exit_code(decided)


def exit_code(decided: Decided) -> int:
    """A hand-over is 1 too: a script must not take it that MEMORY.md has changed."""
    return int(any(outcome.result in ("refused", "handed-over") for outcome in decided.outcomes))


def decided_json(decided: Decided) -> dict[str, Any]:
    decisions = [
        {
            **outcome.fact._asdict(),
            "text": mask_secrets(outcome.fact.text),
            "result": outcome.result,
            "detail": outcome.detail,
            "commit": outcome.commit,
        }
        for outcome in decided.outcomes
    ]
    return {"decisions": decisions, "hand_overs": requests_json(decided.requests)}


def requests_json(requests: Sequence[Request]) -> list[dict[str, Any]]:
    return [{**request._asdict(), "message": mask_secrets(request.message)} for request in requests]


def print_decided(decided: Decided) -> None:
    if not decided.outcomes and not decided.requests:
        say("Nothing to decide.")
    for outcome, following in zip(decided.outcomes, [*decided.outcomes[1:], None], strict=False):
        _print_outcome(outcome, with_remedy=following is None or following.remedy != outcome.remedy)
    if any(outcome.commit for outcome in decided.outcomes):
        say(REINDEX_REMINDER)
    for path in decided.untrusted:
        say(
            f"warning: OpenClaw marks {printable(path)} untrusted and does not load it; see docs/openclaw.md."
        )
    print_requests(decided.requests)


def print_requests(requests: Sequence[Request]) -> None:
    for request in requests:
        count = len(request.additions) + len(request.removals)
        say(f"\nOn record, and not yet in {printable(request.path)}: {plural(count, 'decision')}.")
        if request.trust == "stale":
            say(_STALE.format(commands=_commands(request, " --force")))
        elif request.trust == "current":
            say(_CURRENT)
        else:
            say(f"Run {_commands(request)} to finish.")
            continue
        say(f"\n{_RULE}\n{mask_secrets(request.message)}\n{_RULE}\n")
        say("The agent's next commit takes its edit along, or `nightkeep review` commits it.")


def _commands(request: Request, options: str = "") -> str:
    wanted = (("accept", request.additions), ("undo", request.removals))
    return " and ".join(f"`nightkeep {command} {' '.join(ids)}{options}`" for command, ids in wanted if ids)


def _print_outcome(outcome: Outcome, *, with_remedy: bool) -> None:
    lead = f"{outcome.result.replace('-', ' '):<11} {outcome.fact.id}  "
    room = max(40, shutil.get_terminal_size((120, 0)).columns - len(lead))
    say((lead + printable(shorten(mask_secrets(outcome.fact.text), room))).rstrip())
    if outcome.detail:
        say(f"  = note: {printable(mask_secrets(outcome.detail))}")
    if outcome.remedy and with_remedy:
        say(f"  = help: {outcome.remedy}")
