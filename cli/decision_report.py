"""What `accept`, `reject`, `undo` and `review` did, and what is left for the agent to do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from nightkeep.cli.common import say, say_json
from nightkeep.dream.review.deciding import Decided, Outcome
from nightkeep.dream.review.requests import Request
from nightkeep.lint.secrets import mask_secrets
from nightkeep.workspace.text import plural, printable, shorten
from nightkeep.workspace.writer import REINDEX_REMINDER

_RULE = "-" * 72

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
        path, count = printable(request.path), len(request.additions) + len(request.removals)
        commands = [
            f"`nightkeep {command} {' '.join(ids)}{'' if request.trust != 'stale' else ' --force'}`"
            for command, ids in (("accept", request.additions), ("undo", request.removals))
            if ids
        ]
        say(f"\n{plural(count, 'decision')} on record {'has' if count == 1 else 'have'} yet to reach {path}.")
        if request.trust not in ("current", "stale"):
            say(f"Run {' and '.join(commands)} to finish.")
            continue
        if request.trust == "stale":
            say(
                "It was changed outside OpenClaw after the agent last wrote it, so OpenClaw will stop\n"
                "loading it at the agent's next edit, this one included. See docs/openclaw.md first.\n"
                f"{' and '.join(commands)} would write it now. Or send the agent this:"
            )
        else:
            say("OpenClaw stops loading it after an edit from outside, so send the agent this, as its owner:")
        say(f"\n{_RULE}\n{mask_secrets(request.message)}\n{_RULE}\n")
        say("Then `nightkeep review` commits the agent's edit, unless the agent or `backup` already has.")


def _print_outcome(outcome: Outcome, *, with_remedy: bool) -> None:
    text = printable(shorten(mask_secrets(outcome.fact.text), 100))
    say(f"{outcome.result.replace('-', ' '):<11} {outcome.fact.id}  {text}".rstrip())
    if outcome.detail:
        say(f"  = note: {printable(mask_secrets(outcome.detail))}")
    if outcome.remedy and with_remedy:
        say(f"  = help: {outcome.remedy}")
