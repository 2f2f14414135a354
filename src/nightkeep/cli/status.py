from __future__ import annotations

from typing import TYPE_CHECKING

import click

from nightkeep.cli.common import format_option, open_repo, say_json, workspace_option
from nightkeep.errors import NightkeepError
from nightkeep.search.censor import masked

if TYPE_CHECKING:
    from nightkeep.status.facts import Health


@click.command()
@workspace_option
@click.option("--strict", is_flag=True, help="Exit 1 if anything is marked as an error, for cron.")
@format_option()
def status(folders: tuple[str, ...], strict: bool, output_format: str) -> int:
    """Show the health of each workspace, and what to run next.

    It also tries the hooks, and reads whether OpenClaw still trusts MEMORY.md. It changes nothing.

    \b
    Example:
      nightkeep status -w agents/research
    """
    # Imported here, since `nightkeep --help` loads every command.
    from nightkeep.status.advice import advise
    from nightkeep.status.facts import gather

    facts = gather(open_repo(), folders)
    advice = advise(facts)
    if output_format == "json":
        say_json(
            {
                "workspaces": [_health_json(health) for health in facts.workspaces],
                "hooks": [{"name": h.name, "firing": h.is_firing, "detail": h.detail} for h in facts.hooks],
                "problems": [
                    {key: value for key, value in item._asdict().items() if key != "urgency"}
                    for item in advice
                    if item.severity != "routine"
                ],
                "unchecked": [masked(error.cause) for error in facts.unchecked],
                "next": next(item.command for item in advice if item.command),
            }
        )
    else:
        from nightkeep.cli.status_screen import print_status

        print_status(facts, advice)
    if facts.unchecked:
        causes = "; ".join(error.cause for error in facts.unchecked)
        raise NightkeepError(f"could not check everything: {causes}", facts.unchecked[0].remedy)
    return int(strict and any(item.severity == "error" for item in advice))


def _health_json(health: Health) -> dict[str, object]:
    cut, ages, lost = health.cut, health.proposal_ages, health.lost
    guarded = set(health.lost_under_guard)
    unseen = [cut.unseen[0], cut.unseen[-1]] if cut and cut.unseen else None
    return {
        "workspace": health.workspace.root,
        "notes": health.notes,
        "first_note": health.first_day and str(health.first_day),
        "last_note": health.last_day and str(health.last_day),
        "note_lines": {str(day): n for day, n in health.recent.lines_by_day.items() if n is not None},
        "templates": [template._asdict() for template in health.recent.templates],
        "memory": cut
        and {"path": health.memory_path, "chars": cut.length, "cap": cut.cap.size, "unseen": unseen},
        "diary_bytes": health.diary_bytes,
        "pending": None if ages is None else len(ages),
        "oldest_pending_days": ages[0] if ages else None,
        "unapplied": health.unapplied,
        "lost": lost and [{**entry._asdict(), "before_set_up": entry not in guarded} for entry in lost],
        "uncommitted": health.uncommitted,
        "trust": health.trust,
    }
