from __future__ import annotations

from datetime import datetime

import click

from nightkeep.cli.common import format_option, open_repo, say, say_json
from nightkeep.cli.decision_report import decided_json, exit_code, print_decided
from nightkeep.cli.night_report import print_night
from nightkeep.cli.queue_report import promotion_json
from nightkeep.dream.run import Options, Run, merge_is_safe, run_dream
from nightkeep.review.branch import Promotion
from nightkeep.review.deciding import decide_all
from nightkeep.review.peoples_commits import unmerged_commits
from nightkeep.review.queue import Queue
from nightkeep.text.strings import plural, printable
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
    """Propose lasting facts from the committed notes, as commits on nightkeep/dreams.

    Without --apply it leaves the working files, the index and the current branch alone.

    \b
    Example:
      nightkeep dream --backfill --limit 5
    """
    if dry_run and apply:
        raise click.UsageError("Give either --dry-run or --apply.")
    repo = open_repo()
    run = run_dream(repo, Options(dry_run, backfill, as_of.date() if as_of else None, limit, embeddings))
    if output_format == "text":
        _print_run(run)
    decided = decide_all(repo, "accept") if apply else None
    queue = Queue(repo)
    if output_format == "json":
        tonight = [Promotion(proposal, night.day) for night in run.nights for proposal in night.proposals]
        say_json(
            {
                "proposals": [promotion_json(queue, item) for item in tonight],
                "pending": [promotion_json(queue, item) for item in queue.having("pending")],
                "dropped": [{"id": name, "reason": reason} for name, reason in run.dropped.items()],
                "uncommitted_notes": run.uncommitted_notes,
                **(decided_json(decided) if decided else {}),
            }
        )
    elif decided:
        say()
        print_decided(decided)
    else:
        _print_next_step(queue, dry_run)
    _warn(queue, run)
    return 1 if run.refused else exit_code(decided) if decided else 0


def _print_run(run: Run) -> None:
    for number, night in enumerate(run.nights):
        if number:
            say()
        print_night(night)
    for root, reason in run.full.items():
        say(printable(f"{'' if root == '.' else f'{root}: '}Nothing more to propose: {reason}."))
    for name, reason in run.dropped.items():
        say(printable(f"Stale, so dropped: {name} ({reason})."))
    if count := run.uncommitted_notes:
        say(f"Left {plural(count, 'uncommitted note')}: `dream` reads what is committed.")


def _print_next_step(queue: Queue, dry_run: bool) -> None:
    if dry_run:
        say("\nThis was a dry run: nothing was committed.")
    elif count := len(queue.having("pending")):
        say(f"\n{plural(count, 'proposal')} on {DREAMS_BRANCH}. Decide with `nightkeep review`.")
        if merge_is_safe(queue):
            say(f"Or read `git log -p HEAD..{DREAMS_BRANCH}`, and take all with `git merge {DREAMS_BRANCH}`.")


def _warn(queue: Queue, run: Run) -> None:
    for root, refusal in run.refused.items():
        say(printable(f"nightkeep: skipped the workspace {root}: {refusal.cause}"), err=True)
        say(f"  = help: {refusal.remedy}", err=True)
    if commits := unmerged_commits(queue):
        names = ", ".join(str(commit.id)[:10] for commit in commits[:3])
        say(
            f"warning: {DREAMS_BRANCH} was not rebuilt, since a person has committed on it ({names}).\n"
            f"  = help: Merge or cherry-pick that work, or run `git branch -D {DREAMS_BRANCH}`.",
            err=True,
        )
