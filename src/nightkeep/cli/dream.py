"""The commands that make proposals, or say why there is none: `dream`, `propose` and `explain`."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from nightkeep.cli.common import (
    flag,
    format_option,
    open_repo,
    overflows_screen,
    say,
    say_json,
    say_lines,
    say_paragraphs,
    screen_lines,
)
from nightkeep.cli.review import exit_code, print_decided
from nightkeep.dream.deep import WEIGHTS, two_places
from nightkeep.dream.explanation import Explanation, explain
from nightkeep.dream.night import DreamOptions, Night, noise_summary
from nightkeep.dream.propose import propose
from nightkeep.dream.run import Dreamt, run_dream
from nightkeep.dream.screening import TEMPLATE
from nightkeep.review.proposal import Source, places
from nightkeep.text.strings import plural, shorten
from nightkeep.workspace.markers import DREAMS_BRANCH

_SPARE_ROWS = 5  # for the next step and the prompt

# `explain` takes these too, so that it can explain the same night.
backfill_option = flag("--backfill", "Read every note, however old.")
embeddings_option = flag("--embeddings", "Also group paraphrases with an embedding model.")
as_of_option = click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    callback=lambda _context, _option, moment: moment and moment.date(),
    metavar="DATE",
    help="Dream as on this day.",
)


@click.command()
@flag("--dry-run", "Show the night, and commit nothing.")
@backfill_option
@as_of_option
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Proposals a night, for each workspace."
)
@embeddings_option
@click.option(
    "--only", type=click.Choice(["new", "tidy"]), help="Only add facts, or only correct, merge and retire."
)
@click.option(
    "--reader", metavar="R", help="Have a model read: openclaw, claude, ollama or llm[:MODEL], or a command."
)
@flag("--no-reader", "Stay offline, even if git config names a reader.")
@flag("--apply", "Then accept everything pending, as `accept --all` does.")
@format_option()
def dream(output_format: str, no_reader: bool, **given: Any) -> int:
    """Propose new facts, and what to correct, merge or retire.

    It reads the committed memory, and each proposal is a commit on nightkeep/dreams. Without --apply it
    leaves the working files, the index and the current branch alone.

    \b
    Example:
      nightkeep dream --backfill --limit 5
    """
    options = DreamOptions(**given)
    if options.dry_run and options.apply:
        raise click.UsageError("Give either --dry-run or --apply.")
    if no_reader and options.reader:
        raise click.UsageError("Give either --reader or --no-reader.")
    dreamt = run_dream(open_repo(), options._replace(reader="") if no_reader else options)
    if output_format == "json":
        say_json(_dreamt_as_json(dreamt))
    else:
        _say_nights(dreamt)
        _say_next_step(dreamt, options.dry_run)
    say_lines(_warnings(dreamt), err=True)
    if any(calls.failures for calls in dreamt.calls):
        return 2
    if dreamt.refused:
        return 1
    return exit_code(dreamt.decided) if dreamt.decided else 0


def _dreamt_as_json(dreamt: Dreamt) -> dict[str, object]:
    reasons = {night.workspace: night.why_nothing for night in dreamt.nights if night.why_nothing}
    return {
        "proposals": dreamt.proposals,
        "pending": dreamt.pending,
        "dropped": dreamt.dropped,
        "skipped": dreamt.skipped,
        "why_nothing": reasons | dreamt.full,
        "uncommitted_notes": dreamt.uncommitted_notes,
        **({"reader_calls": dreamt.calls} if dreamt.calls else {}),
        **(dreamt.decided._asdict() if dreamt.decided else {}),
    }


def _say_nights(dreamt: Dreamt) -> None:
    """Print each night, or a summary if those of several workspaces would not fit a terminal."""
    nights = [list(_night_lines(night, bool(dreamt.pending))) for night in dreamt.nights]
    remarks, rows = list(_remarks(dreamt)), screen_lines() - _SPARE_ROWS
    is_long = overflows_screen(sum(map(len, nights)) + len(nights) + len(remarks) + _SPARE_ROWS)
    if is_long and len(nights) + len(dreamt.full) > 1:
        remarks = _first(remarks, rows // 3)
        say_lines(_summary(dreamt, rows - len(remarks)))
    elif nights:
        say_paragraphs(nights)
    say_lines(remarks)


def _summary(dreamt: Dreamt, rows: int) -> Iterator[str]:
    notes = plural(sum(night.notes_read for night in dreamt.nights), "note")
    workspaces = plural(len(dreamt.nights) + len(dreamt.full), "workspace")
    yield f"Read {notes} in {workspaces}, and found {plural(len(dreamt.proposals), 'proposal')}."
    counts = Counter(night.workspace for night in dreamt.nights for _ in night.proposals)
    yield from _first([f"  {count:>4,}  {root}" for root, count in counts.most_common()], rows - 2)
    yield "Pipe `dream` into a pager or a file to get each night in full."


def _first(lines: list[str], most: int) -> list[str]:
    shown = lines[: max(most - 1, 1)]
    return lines if len(lines) <= len(shown) + 1 else [*shown, f"  … and {len(lines) - len(shown):,} more"]


def _remarks(dreamt: Dreamt) -> Iterator[str]:
    """Yield what the run did besides dreaming, and what it left out."""
    for calls in dreamt.calls:
        if calls.made:
            later = f", and left {calls.waiting:,} for later nights (--backfill makes all)" * bool(
                calls.waiting
            )
            yield f"{_where(calls.workspace)}Made {plural(calls.made, 'call')} to the reader{later}."
    if dreamt.calls and not any(calls.made for calls in dreamt.calls):
        yield "Made no call to the reader, since it has nothing new to read."
    for root, reason in dreamt.full.items():
        yield f"{_where(root)}Nothing more to propose: {reason}."
    for name, reason in dreamt.dropped:
        yield f"Stale, so dropped: {name} ({reason})."
    for path, count, reason in dreamt.skipped:
        statements = plural(count, "statement")
        yield f"Skipped {statements} of {path}, a {reason}. Only lines backed up before that count."
    if dreamt.uncommitted_notes:
        yield f"Left {plural(dreamt.uncommitted_notes, 'uncommitted note')}: `dream` reads what is committed."


def _where(root: str) -> str:
    return "" if root == "." else f"{root}: "


def _night_lines(night: Night, has_pending: bool) -> Iterator[str]:
    yield f"{_where(night.workspace)}Read {plural(night.notes_read, 'note')} up to {night.day}."
    if night.themes:
        yield f"Themes: {', '.join(night.themes)}"
    if night.noise:
        yield "Statements left out as noise:"
        yield from (f"  {line}" for line in noise_summary(night))
    if TEMPLATE in night.noise:
        yield "  (A template is one status line, repeated with other numbers.)"
    yield ""
    if night.proposals:
        yield f"{plural(len(night.proposals), 'proposal')}:"
    else:
        nothing = "Nothing new" if has_pending else "Nothing"
        yield f"{nothing} to propose: {night.why_nothing or 'no statement passed the gates'}."
    for proposal in night.proposals:
        yield f"  {proposal.id}  {shorten(proposal.summary, 700)}"
        yield f"{'':16}{places(proposal.sources)}: {proposal.why}"
        if proposal.corrects:
            yield f"{'':16}corrects: {shorten(proposal.corrects)}"
    if night.near_misses:
        yield ""
        yield "Nearest misses (`nightkeep explain TEXT` says more):"
    for miss in night.near_misses:
        yield f"  {shorten(miss.text)}"
        yield f"      {places((miss.source,))}: {miss.reason}"


def _say_next_step(dreamt: Dreamt, dry_run: bool) -> None:
    if dreamt.decided:
        say()
        print_decided(dreamt.decided)
    elif dry_run:
        say("\nThis was a dry run: nothing was committed.")
    elif dreamt.pending:
        say(
            f"\n{plural(len(dreamt.pending), 'proposal')} on {DREAMS_BRANCH}. Decide with `nightkeep review`."
        )
        if dreamt.merge_is_safe:
            say(f"Or read `git log -p HEAD..{DREAMS_BRANCH}`, and take all with `git merge {DREAMS_BRANCH}`.")


def _warnings(dreamt: Dreamt) -> Iterator[str]:
    for calls in dreamt.calls:
        for cause, count in Counter(calls.failures).most_common(3):
            share = f"{count:,} of {plural(calls.made, 'call')}"
            yield f"nightkeep: {_where(calls.workspace)}the reader failed in {share}: {cause}"
    if any(calls.failures for calls in dreamt.calls):
        yield "  = help: Nothing is lost, and the next `dream` asks again. --no-reader dreams offline."
    for root, refusal in dreamt.refused.items():
        yield f"nightkeep: skipped the workspace {root}: {refusal.cause}"
        yield f"  = help: {refusal.remedy}"
    if names := ", ".join(name[:10] for name in dreamt.unmerged_commits[:3]):
        yield f"warning: {DREAMS_BRANCH} was not rebuilt, since a person has committed on it ({names})."
        yield f"  = help: Merge or cherry-pick that work, or run `git branch -D {DREAMS_BRANCH}`."


@click.command()
@click.argument("place", metavar="PATH:A[-B]")
@click.option("--text", metavar="WORDING", help="One sentence to keep, in place of the lines themselves.")
@click.option("--by", default="agent", show_default=True, metavar="NAME", help="Who proposes it.")
@format_option()
def propose_command(place: str, text: str | None, by: str, output_format: str) -> None:
    """Queue lines of a note for review, as `dream` does.

    For an agent that reads its own notes. A wording may add no name, number or negation that the lines and
    their heading lack. Nothing reaches MEMORY.md until the operator accepts it.

    \b
    Example:
      nightkeep propose memory/2026-03-04.md:12
      nightkeep propose memory/2026-03-04.md:20-21 --text 'Ines wants invoices on Mondays.'
    """
    if not (found := re.fullmatch(r"(.+):L?([0-9]{1,9})(?:[-–]L?([0-9]{1,9}))?", place, re.DOTALL)):
        raise click.UsageError("Give a note and its lines, such as memory/2026-03-04.md:12 or :12-14.")
    path, line, end = found.groups()
    repo = open_repo()
    result = propose(repo, Source(repo.relative(path), int(line), int(end or line)), text=text, by=by)
    if output_format == "json":
        say_json(result)
    elif proposal := result.proposal:
        say(f"Proposed {proposal.id}: {proposal.text}")
    else:
        say(f"Nothing to do: {result.detail}.")


@click.command()
@click.argument("words", metavar="TEXT-OR-ID", nargs=-1, required=True)
@backfill_option
@as_of_option
@embeddings_option
@format_option()
def explain_command(words: tuple[str, ...], output_format: str, **given: Any) -> None:
    """Show why a statement was or was not proposed.

    It lists each signal, what weighed most with the ranker, each gate, and the one that stopped it.

    \b
    Example:
      nightkeep explain "prefers short replies"
    """
    query = " ".join(words).strip()
    if not any(map(str.isalnum, query)):
        raise click.UsageError("Give some words of a note, or a proposal's id.")
    found = explain(open_repo(), query, DreamOptions(**given))
    if output_format == "json":
        say_json({"explanations": list(map(_explanation_as_json, found))})
    else:
        say_paragraphs(map(_explanation_lines, found))


def _explanation_lines(explanation: Explanation) -> Iterator[str]:
    yield f"{explanation.id or ''}  {shorten(explanation.text, 700)}".lstrip()
    yield f"  from {places(explanation.sources)}"
    if gate := explanation.stopped_by:
        yield f"  Not proposed. Stopped by the {gate.name} gate: {gate.detail}."
    elif explanation.state:
        yield f"  Proposed, and now {explanation.state}."
    else:
        yield "  The next `dream` proposes it."
    if not explanation.signals:
        return
    yield ""
    yield f"  Score {two_places(explanation.score)}"
    for name, value in explanation.signals.items():
        yield f"    {name:<14}{two_places(value)} × {WEIGHTS[name]}"
    yield "  What weighed most for and against its durability"
    for one in explanation.evidence:
        yield f"    {one.weight:+.1f}  {one.reason}"
    yield "  Gates"
    for name, is_open, detail in explanation.gates:
        yield f"    {'pass' if is_open else 'STOP'}  {name:<12}{detail}".rstrip()


def _explanation_as_json(explanation: Explanation) -> dict[str, object]:
    return explanation._asdict() | {
        "evidence": [{"weight": round(one.weight, 2), "reason": one.reason} for one in explanation.evidence],
        "gates": [{"name": name, "passed": passed, "detail": why} for name, passed, why in explanation.gates],
        "stopped_by": explanation.stopped_by and explanation.stopped_by.name,
    }
