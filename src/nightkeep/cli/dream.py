from __future__ import annotations

from datetime import datetime

import click

from nightkeep.cli.common import format_option, open_memory, say, say_json
from nightkeep.cli.decision_report import exit_code, print_decided
from nightkeep.dream.night import Night, noise_summary
from nightkeep.dream.run import Dreamt
from nightkeep.dream.screening import TEMPLATE
from nightkeep.dream.sleep import DreamOptions
from nightkeep.review.proposal import places
from nightkeep.search.progress import showing_progress
from nightkeep.text.strings import plural, printable, shorten
from nightkeep.workspace.markers import DREAMS_BRANCH


@click.command()
@click.option("--dry-run", is_flag=True, help="Show the night, and commit nothing.")
@click.option("--backfill", is_flag=True, help="Read every note, however old.")
@click.option("--as-of", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Dream as on this day.")
@click.option(
    "--limit", type=click.IntRange(min=1), metavar="N", help="Proposals a night, for each workspace."
)
@click.option("--embeddings", is_flag=True, help="Also group paraphrases with an embedding model.")
@click.option("--apply", is_flag=True, help="Then accept everything pending, as `accept --all` does.")
@format_option()
def dream(
    dry_run: bool,
    backfill: bool,
    as_of: datetime | None,
    limit: int | None,
    embeddings: bool,
    apply: bool,
    output_format: str,
) -> int:
    """Propose lasting facts from the daily notes.

    It reads the committed notes, and each proposal is a commit on nightkeep/dreams. Without --apply it
    leaves the working files, the index and the current branch alone.

    \b
    Example:
      nightkeep dream --backfill --limit 5
    """
    if dry_run and apply:
        raise click.UsageError("Give either --dry-run or --apply.")
    options = DreamOptions(dry_run, backfill, as_of.date() if as_of else None, limit, embeddings, apply)
    with showing_progress():
        dreamt = open_memory().dream(options)
    if output_format == "json":
        say_json(_as_json(dreamt))
    else:
        _print_run(dreamt)
        _print_next_step(dreamt, dry_run)
    _warn(dreamt)
    if dreamt.refused:
        return 1
    return exit_code(dreamt.decided) if dreamt.decided else 0


def _as_json(dreamt: Dreamt) -> dict[str, object]:
    reasons = {night.workspace: night.why_nothing for night in dreamt.nights if night.why_nothing}
    return {
        "proposals": dreamt.proposals,
        "pending": dreamt.pending,
        "dropped": dreamt.dropped,
        "skipped": dreamt.skipped,
        "why_nothing": reasons | dreamt.full,
        "uncommitted_notes": dreamt.uncommitted_notes,
        **(dreamt.decided._asdict() if dreamt.decided else {}),
    }


def _print_run(dreamt: Dreamt) -> None:
    lines = [line for night in dreamt.nights for line in ("", *_night_lines(night, bool(dreamt.pending)))][1:]
    lines += [f"{_where(root)}Nothing more to propose: {reason}." for root, reason in dreamt.full.items()]
    lines += [f"Stale, so dropped: {name} ({reason})." for name, reason in dreamt.dropped]
    lines += [
        f"Skipped {plural(count, 'statement')} of {path}, a {reason}. Only lines backed up before that count."
        for path, count, reason in dreamt.skipped
    ]
    if count := dreamt.uncommitted_notes:
        lines.append(f"Left {plural(count, 'uncommitted note')}: `dream` reads what is committed.")
    for line in lines:
        say(printable(line))


def _where(root: str) -> str:
    return "" if root == "." else f"{root}: "


def _night_lines(night: Night, has_pending: bool) -> list[str]:
    lines = [f"{_where(night.workspace)}Read {plural(night.notes_read, 'note')} up to {night.day}."]
    if night.themes:
        lines.append(f"Themes: {', '.join(night.themes)}")
    if night.noise:
        lines += ["Statements left out as noise:", *(f"  {line}" for line in noise_summary(night))]
        lines += (
            ["  (A template is one status line, repeated with other numbers.)"]
            if TEMPLATE in night.noise
            else []
        )
    if night.proposals:
        lines += ["", f"{plural(len(night.proposals), 'proposal')}:"]
    else:
        nothing = "Nothing new" if has_pending else "Nothing"
        lines += ["", f"{nothing} to propose: {night.why_nothing or 'no statement passed the gates'}."]
    for proposal in night.proposals:
        lines += [f"  {proposal.id}  {proposal.text}", f"{'':16}{places(proposal.sources)}: {proposal.why}"]
        if proposal.corrects:
            lines.append(f"{'':16}corrects: {shorten(proposal.corrects)}")
    if night.near_misses:
        lines += ["", "Nearest misses (`nightkeep explain TEXT` says more):"]
    for miss in night.near_misses:
        lines += [f"  {shorten(miss.text)}", f"      {places((miss.source,))}: {miss.reason}"]
    return lines


def _print_next_step(dreamt: Dreamt, dry_run: bool) -> None:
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


def _warn(dreamt: Dreamt) -> None:
    for root, refusal in dreamt.refused.items():
        say(printable(f"nightkeep: skipped the workspace {root}: {refusal.cause}"), err=True)
        say(f"  = help: {refusal.remedy}", err=True)
    if dreamt.unmerged_commits:
        names = ", ".join(name[:10] for name in dreamt.unmerged_commits[:3])
        say(
            f"warning: {DREAMS_BRANCH} was not rebuilt, since a person has committed on it ({names}).\n"
            f"  = help: Merge or cherry-pick that work, or run `git branch -D {DREAMS_BRANCH}`.",
            err=True,
        )
