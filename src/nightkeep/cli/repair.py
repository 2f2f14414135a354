"""The commands with which a person changes memory: `restore`, `rewrite` and `trim`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from nightkeep.cli.common import (
    fields_of,
    flag,
    format_option,
    open_repo,
    say,
    say_json,
    say_lines,
    workspace_option,
)
from nightkeep.cli.review import force_option, say_hand_over
from nightkeep.errors import Refusal
from nightkeep.repair.restore import Restored, RestoreOptions, restore
from nightkeep.repair.rewrite import Departure, RewriteOptions, rewrite
from nightkeep.repair.trim import Trim, TrimEntry, trim
from nightkeep.text.strings import plural, printable, shorten

_MORE_TO_CHOOSE_FROM = 10


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--from", "since", metavar="REV", help="Also bring back all that this commit had.")
@click.option(
    "--to", "until", metavar="REV", help="With --from: take back just the changes up to this commit."
)
@flag("--old-wording", "Also bring back the old wording of reworded entries.")
@flag("--dry-run", "Show the diff and write nothing.")
@force_option
@format_option()
def restore_command(output_format: str, **given: Any) -> int:
    """Bring lost entries back, and keep what is new.

    It changes the working files, and the staged ones where they lost something too. It commits nothing.

    \b
    Example:
      nightkeep restore --from HEAD~3 --dry-run
    """
    options = RestoreOptions(**given)
    result = restore(open_repo(), options)
    if output_format == "json":
        files = [fields_of(file, "hand_over", "over_cap") for file in result.restored]
        leads = {"leads": result.leads} if result.leads else {}
        say_json({"restored": files, "dry_run": options.dry_run, **leads})
    else:
        _say_restored(result, options.dry_run, options.since)
    return result.exit_code


def _say_restored(result: Restored, dry_run: bool, since: str | None) -> None:
    diffs = set()
    for file in result.restored:
        if file.hand_over:
            say_hand_over(file.hand_over)
            continue
        verb = "Would restore" if dry_run else "Restored"
        place = "the staged " if file.where == "staged" else ""
        say(f"{verb} {plural(file.entries, 'entry', 'entries')} in {place}{printable(file.path)}.")
        if dry_run and file.diff not in diffs:
            say(file.diff)
            diffs.add(file.diff)
    # The working file is listed before the staged one, and is the one that the agent loads.
    excesses = {file.path: file.over_cap for file in reversed(result.restored)}
    say_lines(f"{excess.message}. {excess.remedy}" for excess in excesses.values() if excess)
    if not result.restored:
        say(f"Nothing is lost since {since or 'HEAD'}{', but:' if result.leads else '.'}")
    say_lines(f"{lead.message}: `{lead.command}`." for lead in result.leads)
    if result.reworded:
        say(f"Kept the new wording of {plural(result.reworded, 'entry', 'entries')}.")
        say("`nightkeep check --fix` records that, and `nightkeep restore --old-wording` adds the old.")
    if not dry_run and any(not file.hand_over for file in result.restored):
        say("Look it over, then commit it or run `nightkeep backup`.")


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("-m", "--message", "reason", default="", metavar="REASON", help="Why; it goes into the ledger.")
@flag("--yes", "Do not ask.")
@flag("--allow-large", "Allow the loss of over 25% of a file's entries.")
@flag("--edit", "Edit a copy in your editor, so that it can be handed to the agent.")
@flag("--tidy", "Remove exact duplicates and promoted residue.")
@click.option("--from", "since", metavar="REV", help="Also record what was lost since this commit.")
@flag("--amend", "Change the last commit, if it is not pushed.")
@flag("--redact", "Also clear what goes from nightkeep's copies, caches and search.")
@force_option
@format_option()
def rewrite_command(
    reason: str, yes: bool, edit: bool, redact: bool, output_format: str, **given: Any
) -> int:
    """Commit your own edit of memory, with its reason.

    For the operator. Edit the file first, or use --edit or --tidy. The commit carries a ledger record, so
    the hook, CI and a squash merge all accept exactly this edit.

    \b
    Example:
      nightkeep rewrite --edit -m "Drop the notes on the old server"
    """

    def show(going: list[Departure]) -> None:
        width = 12 if redact else 100  # what is being redacted should not land in a terminal's log
        for item in going:
            texts = (f"  - {shorten(text, width)}" for text in item.texts)
            say_lines([f"{item.path}: {len(item.texts):,} {item.what}", *texts], err=output_format == "json")

    def confirm() -> bool:
        with suppress(click.Abort):
            return yes or click.confirm("Commit this edit?", err=True)
        return False

    editor = _in_editor if edit else None
    options = RewriteOptions(**given, redact=redact, editor=editor, show=show, confirm=confirm)
    result = rewrite(open_repo(), reason, options)
    if output_format == "json":
        going = [{"path": item.path, "what": item.what, "entries": len(item.texts)} for item in result.going]
        say_json(
            {
                "commit": result.commit,
                "going": going,
                "hand_overs": result.hand_overs,
                "archives": result.archives,
            }
        )
    elif result.commit:
        say(f"Committed {result.commit[:10]}, with {plural(result.records, 'ledger record')}.")
        say_lines(f"What went is now in {path}." for path in result.archives)
        for hand_over in result.hand_overs:
            say_hand_over(hand_over)
        say_lines(
            f"{path} was edited outside the agent, which will stop trusting it at its next write. "
            "docs/openclaw.md has the way back; `rewrite --edit` avoids this."
            for path in result.stale
        )
        if redact:
            say("Earlier commits still hold the text. Revoke any credential; docs/recovery.md has the purge.")
    elif redact:
        say("Cleared nightkeep's copies and caches; there is no edit to commit.")
    else:
        say("There is nothing to tidy.")
    return 1 if result.hand_overs else 0


def _in_editor(data: bytes) -> bytes:
    return click.edit(data, extension=".md", require_save=False) or b""


@click.command()
@flag("--dry-run", "List the entries and move nothing.")
@flag("--yes", "Do not ask: move repeats, residue and logs, just enough to get well under the cap.")
@workspace_option
@format_option()
def trim_command(dry_run: bool, yes: bool, workspaces: tuple[str, ...], output_format: str) -> int:
    """Make room in MEMORY.md by archiving stale entries.

    Lists the entries least worth loading, each with its reason, and asks which to move. They go word for
    word to an archive that is guarded and searched, in one commit that can be undone.

    \b
    Examples:
      nightkeep trim --dry-run
      nightkeep trim --yes
    """
    repo, is_json, moves_at_once = open_repo(), output_format == "json", yes and not dry_run
    result = trim(repo, workspaces, None, dry_run=not moves_at_once)
    listed, lines = _listing(result, most_unchosen=0 if moves_at_once else _MORE_TO_CHOOSE_FROM)
    will_ask = bool(listed) and not (dry_run or yes)
    if will_ask or not is_json:
        say_lines(lines, err=is_json)
    if will_ask:
        result = trim(repo, workspaces, {entry.id for entry in _ask_which(listed)}, dry_run=False)
    if is_json:
        say_json(result)
    else:
        say_lines(_trim_report(result, dry_run=dry_run, was_asked=will_ask))
        for hand_over in result.hand_overs:
            say_hand_over(hand_over)
    return 1 if result.hand_overs else 0


def _listing(result: Trim, most_unchosen: int) -> tuple[list[TrimEntry], list[str]]:
    """Return the entries to offer, and the lines that list them, numbered from 1. A star marks the chosen."""
    listed, lines = [], []
    for file in result.files:
        lines.append(f"{file.path}: {file.before}")
        # A file that has room is no reason to act on a guess.
        offered = [e for e in result.entries if e.path == file.path and not (file.had_room and e.is_guess)]
        chosen = [entry for entry in offered if entry.chosen]
        unchosen = [entry for entry in offered if not entry.chosen]
        for entry in chosen + unchosen[:most_unchosen]:
            listed.append(entry)
            place = f"line {entry.line}" if entry.end == entry.line else f"lines {entry.line}-{entry.end}"
            place = f"{len(entry.lines)} entries on {place}" if entry.lines[1:] else place
            under = f", under {shorten(entry.heading.rpartition(' > ')[2], 30)}" if entry.heading else ""
            lines.append(f"{'*' if entry.chosen else ' '}{len(listed):>3}  {shorten(entry.text, 94)}")
            lines.append(f"        {entry.reason}: {entry.detail} ({place}{under})")
    return listed, lines


def _ask_which(listed: list[TrimEntry]) -> list[TrimEntry]:
    """Ask until the answer makes sense. Raises Refusal if it is "none", or if nobody is there."""
    marked = [entry for entry in listed if entry.chosen]

    def named_by(answer: str) -> list[TrimEntry]:
        parts = answer.lower().replace(",", " ").split()
        if parts in ([], ["n"], ["no"], ["none"]):
            raise click.Abort
        if marked and parts in (["y"], ["yes"]):
            return marked
        entries = []
        for part in parts:
            span = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", part)
            first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
            if not 1 <= first <= last <= len(listed):
                raise click.UsageError(f"Give numbers from 1 to {len(listed)}.")  # click asks again
            entries += listed[first - 1 : last]
        return entries

    question = f"Move which? Numbers such as 1-3,7{', y for those marked *' if marked else ''}, or n for none"
    try:
        return list(click.prompt(question, default="n", err=True, value_proc=named_by))
    except click.Abort:
        raise Refusal("nothing was moved", "Answer with numbers, or give --yes.") from None


def _trim_report(result: Trim, *, dry_run: bool, was_asked: bool) -> Iterator[str]:
    handed_over = {hand_over.path for hand_over in result.hand_overs}
    for file in result.files:
        own = [entry for entry in result.entries if entry.path == file.path]
        count = sum(len(entry.lines) for entry in own if entry.chosen)
        moved = f"{plural(count, 'entry', 'entries')} to {file.archive}, which leaves {file.after}"
        if file.archive in handed_over:
            yield f"Nothing has left {file.path} yet. Run this again once the agent has written the archive."
        elif count and dry_run:
            yield f"--yes would move the {moved}."
        elif count and file.path in handed_over:
            yield f"Copied {moved} once the agent deletes them."
        elif count:
            yield f"Moved {moved}."
        elif file.fits:
            yield f"{file.path} has room, so --yes moves nothing."
        if not file.fits and not was_asked:
            yield f"{file.path} needs more room, and --yes moves only repeats, residue and logs."
            can_choose = not all(entry.chosen for entry in own)
            choose = "Choose more with `nightkeep trim`, or shorten" if can_choose else "Shorten"
            yield f"{choose} the rest with `nightkeep rewrite --edit`."
    if result.commit:
        yield f"Committed {result.commit[:10]}. To undo it: {result.undo}"
        if handed_over:
            yield "Once the agent's edit is committed, `nightkeep log` shows the command that undoes it."
