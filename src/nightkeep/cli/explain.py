from __future__ import annotations

from datetime import datetime
from typing import Any

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.dream.deep import two_places
from nightkeep.dream.explanation import Explanation
from nightkeep.dream.signals import WEIGHTS
from nightkeep.dream.sleep import DreamOptions
from nightkeep.review.proposal import places
from nightkeep.search.progress import showing_progress
from nightkeep.text.strings import printable, shorten


@click.command()
@click.argument("words", metavar="TEXT-OR-ID", nargs=-1, required=True)
@click.option("--backfill", is_flag=True, help="As for `dream --backfill`.")
@click.option("--as-of", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="As on this day.")
@click.option("--embeddings", is_flag=True, help="As for `dream --embeddings`.")
@format_option()
def explain(
    words: tuple[str, ...], backfill: bool, as_of: datetime | None, embeddings: bool, output_format: str
) -> None:
    """Show why a statement was or was not proposed.

    It lists each signal, what weighed most with the ranker, each gate, and the one that stopped it.

    \b
    Example:
      nightkeep explain "prefers short replies"
    """
    query = " ".join(words).strip()
    if not any(map(str.isalnum, query)):
        raise click.UsageError("Give some words of a note, or a proposal's id.")
    options = DreamOptions(backfill=backfill, as_of=as_of.date() if as_of else None, embeddings=embeddings)
    with showing_progress():
        found = open_memory().explain(query, options)
    if output_format == "json":
        say_json({"explanations": list(map(_as_json, found))})
    else:
        say("\n\n".join("\n".join(map(printable, _lines(explanation))) for explanation in found))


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
    lines += ["", f"  Score {two_places(explanation.score)}"]
    lines += [
        f"    {name:<14}{two_places(value)} × {WEIGHTS[name]}" for name, value in explanation.signals.items()
    ]
    lines += ["  What weighed most for and against its durability"]
    lines += [f"    {one.weight:+.1f}  {one.reason}" for one in explanation.evidence]
    lines += ["  Gates"]
    for name, is_open, detail in explanation.gates:
        lines.append(f"    {'pass' if is_open else 'STOP'}  {name:<12}{detail}".rstrip())
    return lines


def _as_json(explanation: Explanation) -> dict[str, Any]:
    return {
        "id": explanation.id,
        "workspace": explanation.workspace,
        "text": explanation.text,
        "score": explanation.score,
        "sources": [source._asdict() for source in explanation.sources],
        "state": explanation.state,
        "signals": dict(explanation.signals),
        "evidence": [{"weight": round(one.weight, 2), "reason": one.reason} for one in explanation.evidence],
        "gates": [{"name": name, "passed": passed, "detail": why} for name, passed, why in explanation.gates],
        "stopped_by": explanation.stopped_by and explanation.stopped_by.name,
    }
