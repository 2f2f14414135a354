"""Search results as text and as JSON."""

from __future__ import annotations

from collections.abc import Sequence

from nightkeep.search.passages import MAX_PASSAGE_CHARS
from nightkeep.search.ranking import Result
from nightkeep.search.terms import words_of
from nightkeep.text.strings import printable, shorten

_LEAD_CHARS = 100


def result_json(result: Result, query: str) -> dict[str, object]:
    source, passage = result.source, result.passage
    fields: dict[str, object] = {
        "workspace": result.workspace,
        "path": source.path,
        "line": passage.line,
        "end": passage.end,
        "text": _excerpt(passage.text, query),
        "context": passage.context,
        "score": round(result.score, 3),
    }
    if source.held_by:
        removed_on = source.removed_on and source.removed_on.isoformat()
        fields |= {"commit": source.commit, "removed_on": removed_on, "held_by": source.held_by}
    return fields


def results_text(results: Sequence[Result], query: str, *, names_workspaces: bool, lost: bool) -> str:
    if not results:
        return (
            "No lost entry matches." if lost else "No entry matches. `--lost` searches what memory once held."
        )
    return "\n\n".join(_result_text(result, query, names_workspaces) for result in results)


def _result_text(result: Result, query: str, names_workspace: bool) -> str:
    source, passage = result.source, result.passage
    span = f"{passage.line}-{passage.end}" if passage.end > passage.line else str(passage.line)
    title = [f"{source.path}:{span}", f"{result.score:.2f}"]
    title += [f"[{result.workspace}]"] if names_workspace else []
    title += [shorten(passage.context.rpartition(" > ")[2], 60)] if passage.context else []
    lines = [
        printable("  ".join(title)),
        *(f"  | {line}" for line in _excerpt(passage.text, query).split("\n")),
    ]
    if source.held_by:
        how = f"by {source.commit[:10]} on {source.removed_on}" if source.commit else "but not committed"
        lines.append(f"  = removed {how}; last held by {source.held_by[:10]}")
    return "\n".join(lines)


def _excerpt(text: str, query: str) -> str:
    """Of one very long line, the part around the query."""
    if len(text) <= 2 * MAX_PASSAGE_CHARS:
        return text
    lowered = text.lower()
    places = map(lowered.find, [query.lower(), *sorted(words_of(query), key=lambda word: (-len(word), word))])
    start = max(next((place for place in places if place >= 0), 0) - _LEAD_CHARS, 0)
    stop = start + MAX_PASSAGE_CHARS
    return "…" * (start > 0) + text[start:stop] + "…" * (stop < len(text))
