from __future__ import annotations

from typing import Any

import click

from nightkeep.cli.common import format_option, open_repo, say, say_hand_over, say_json
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, is_within
from nightkeep.git.working import WorkingSnapshot
from nightkeep.loss.history import unrecorded_losses
from nightkeep.repair.restore import (
    Repair,
    mend_staged_file,
    mend_working_file,
    mended,
    staged_repairs,
    working_repairs,
)
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import plural, printable
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.writer import REINDEX_REMINDER


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--from", "revision", metavar="REV", help="Also bring back what this commit had.")
@click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")
@click.option("--force", is_flag=True, help="Write even where OpenClaw would stop trusting the file.")
@format_option()
def restore(
    paths: tuple[str, ...], revision: str | None, dry_run: bool, force: bool, output_format: str
) -> int:
    """Bring lost entries back, keeping what was written since.

    Mends the working files, and the staged ones where they lost something too. It commits nothing.

    \b
    Example:
      nightkeep restore --from HEAD~3 --dry-run
    """
    repo = open_repo()
    wanted = [repo.relative(path) for path in paths]
    by_path: dict[str, list[Repair]] = {}
    for repair in working_repairs(repo, None if revision is None else GitSnapshot.at(repo, revision)):
        if is_within(repair.path, wanted):
            by_path.setdefault(repair.path, []).append(repair)
    staged = GitSnapshot.staged(repo)
    in_index = [repair for repair in staged_repairs(staged) if is_within(repair.path, wanted)]

    rows, hand_overs = [], []
    for path, repairs in by_path.items():
        row = _preview(repairs, "working", WorkingSnapshot(repo).read(path))
        try:
            if not dry_run:
                mend_working_file(repo, repairs, force=force)
        except HandOver as hand_over:
            hand_overs.append(hand_over)
            row["hand_over"] = mask_secrets(hand_over.message)
        rows.append(row)
    for repair in in_index:
        rows.append(_preview([repair], "staged", staged.read(repair.path)))
        if not dry_run:
            mend_staged_file(repo, repair)

    rows = [row for row in rows if row["diff"]]
    if output_format == "json":
        say_json({"restored": rows, "dry_run": dry_run})
    else:
        _print(repo, [row for row in rows if "hand_over" not in row], hand_overs, dry_run, revision)
    return 1 if hand_overs else 0


def _preview(repairs: list[Repair], where: str, data: bytes | None) -> dict[str, Any]:
    path, result = repairs[0].path, mended(repairs, data or b"")
    diff = Edit(path, data or b"", result.data).diff()
    return {"path": path, "where": where, "entries": len(result.entries), "diff": diff}


def _print(
    repo: Repo, rows: list[dict[str, Any]], hand_overs: list[HandOver], dry_run: bool, revision: str | None
) -> None:
    shown = set()
    for row in rows:
        verb = "Would restore" if dry_run else "Restored"
        place = "the staged " if row["where"] == "staged" else ""
        say(f"{verb} {plural(row['entries'], 'entry', 'entries')} in {place}{printable(row['path'])}.")
        if dry_run and row["diff"] not in shown:
            say(row["diff"])
            shown.add(row["diff"])
    for hand_over in hand_overs:
        say_hand_over(hand_over)
    if rows and not dry_run:
        say(f"Look it over, then commit. {REINDEX_REMINDER}")
    if not rows and not hand_overs:
        say(f"Nothing is lost since {revision or 'HEAD'}.")
        _point_at_history(repo)


def _point_at_history(repo: Repo) -> None:
    head = GitSnapshot.head(repo)
    for workspace in Layout(head, usable_config(head)).workspaces():
        if lost := unrecorded_losses(repo, workspace):
            latest = [entry for entry in lost if entry.commit == lost[0].commit]
            short = lost[0].commit[:10]
            count = plural(len(latest), "entry", "entries")
            command = f"nightkeep restore --from {short}~1"
            say(f"Commit {short} lost {count} of {printable(lost[0].path)}: `{command}`.")
