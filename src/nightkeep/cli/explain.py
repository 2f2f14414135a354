from __future__ import annotations

from datetime import datetime
from typing import Any

import click

from nightkeep.cli.common import format_option, open_repo, say, say_json
from nightkeep.cli.night_report import places
from nightkeep.dream.explanation import ID, Explanation, explain_text
from nightkeep.dream.signals import WEIGHTS
from nightkeep.errors import NightkeepError
from nightkeep.review.queue import Queue
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import printable, shorten


@click.command()
@click.argument("words", metavar="TEXT-OR-ID", nargs=-1, required=True)
@click.option("--backfill", is_flag=True, help="Judge as `dream --backfill` would.")
@click.option("--as-of", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Judge as on this day.")
@click.option("--embeddings", is_flag=True, help="Judge as `dream --embeddings` would.")
@format_option()
def explain(
    words: tuple[str, ...], backfill: bool, as_of: datetime | None, embeddings: bool, output_format: str
) -> None:
    """Show why a statement was or was not proposed: each signal, each gate, and the one that stopped it.

    \b
    Example:
      nightkeep explain "prefers short replies"
    """
    query = " ".join(words).strip()
    if not any(map(str.isalnum, query)):
        raise click.UsageError("Give some words of a note, or a proposal's id.")
    queue = Queue(open_repo())
    day = as_of.date() if as_of else None
    found = explain_text(queue, query, as_of=day, backfill=backfill, embeddings=embeddings)
    if not found:
        raise _not_found(queue, query)
    if output_format == "json":
        say_json({"explanations": list(map(_as_json, found))})
    else:
        say("\n\n".join("\n".join(map(printable, _lines(explanation))) for explanation in found))


def _not_found(queue: Queue, query: str) -> NightkeepError:
    if ID.fullmatch(query):
        name = queue.resolve(query)
        return NightkeepError(f"proposal {name} is {queue.state(name)}, and no committed note says it now")
    return NightkeepError(
        f'no committed daily note says "{shorten(mask_secrets(query), 60)}"',
        "`dream` reads the list items and paragraphs of memory/YYYY-MM-DD*.md as they are at HEAD.",
    )


def _outcome(explanation: Explanation) -> str:
    if gate := explanation.stopped_by:
        return f"Not proposed. Stopped by the {gate.name} gate: {gate.detail}."
    return f"Proposed, and now {explanation.state}." if explanation.state else "The next `dream` proposes it."


def _lines(explanation: Explanation) -> list[str]:
    lines = [
        "  ".join(filter(None, [explanation.id, shorten(explanation.text, 700)])),
        f"  from {places(explanation.sources)}",
        f"  {_outcome(explanation)}",
    ]
    if not explanation.signals:
        return lines
    lines += ["", f"  Score {explanation.score:.2f}"]
    lines += [f"    {name:<14}{value:.2f} × {WEIGHTS[name]}" for name, value in explanation.signals]
    lines += ["  Durability, in log-odds"]
    lines += [
        f"    {weight:+.1f}  {reason}" for weight, reason in explanation.evidence if abs(weight) >= 0.05
    ]
    lines += ["  Gates"]
    for name, is_open, detail in _gates(explanation):
        lines.append(f"    {'pass' if is_open else 'STOP'}  {name:<12}{detail}".rstrip())
    return lines


def _gates(explanation: Explanation) -> list[tuple[str, bool, str]]:
    """What has been proposed is held back only by itself."""
    return [gate for gate in explanation.gates if gate.is_open or not explanation.state]


def _as_json(explanation: Explanation) -> dict[str, Any]:
    return {
        "id": explanation.id,
        "workspace": explanation.workspace,
        "text": explanation.text,
        "score": explanation.score,
        "sources": [source._asdict() for source in explanation.sources],
        "state": explanation.state,
        "signals": dict(explanation.signals),
        "evidence": [{"weight": round(weight, 2), "reason": why} for weight, why in explanation.evidence],
        "gates": [
            {"name": name, "passed": passed, "detail": why} for name, passed, why in _gates(explanation)
        ],
        "stopped_by": explanation.stopped_by and explanation.stopped_by.name,
    }
