from __future__ import annotations

from contextlib import suppress

import click

from nightkeep.agents.openclaw.trust import trust_of
from nightkeep.cli.common import format_option, open_repo, say, say_hand_over, say_json
from nightkeep.errors import Refusal
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, is_within
from nightkeep.git.working import WorkingSnapshot
from nightkeep.lint.files import select_files, uncommitted_losses
from nightkeep.lint.output import as_text
from nightkeep.lint.rule import Report
from nightkeep.markdown.document import Document
from nightkeep.repair.rewrite import LARGE_SHARE, Going, Rewrite, commit_rewrite, other_faults, plan_rewrite
from nightkeep.repair.tidy import tidied
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import plural, printable, shorten
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.edit import Edit
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.writer import REINDEX_REMINDER, write_file

Prepared = list[tuple[MemoryFile, bytes, bytes]]  # each as it was read, and as it should be


@click.command()
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("-m", "--message", "reason", default="", metavar="REASON", help="Why; it goes into the ledger.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--allow-large", is_flag=True, help="Allow the loss of over 25% of a file's entries.")
@click.option(
    "--edit", is_flag=True, help="Edit a copy in your editor, so that it can be handed to OpenClaw."
)
@click.option("--tidy", is_flag=True, help="Remove exact duplicates and promoted residue.")
@click.option("--from", "revision", metavar="REV", help="Also record what was lost since this commit.")
@click.option("--amend", is_flag=True, help="Mend the last commit, if it is not pushed.")
@click.option(
    "--redact", is_flag=True, help="Also clear what goes from nightkeep's copies, caches and search."
)
@click.option("--force", is_flag=True, help="Write even where OpenClaw would stop trusting the file.")
@format_option()
def rewrite(
    paths: tuple[str, ...],
    reason: str,
    yes: bool,
    allow_large: bool,
    edit: bool,
    tidy: bool,
    revision: str | None,
    amend: bool,
    redact: bool,
    force: bool,
    output_format: str,
) -> int:
    """Commit a deliberate edit of MEMORY.md, on the record.

    For the operator. Edit the file first, or use --edit or --tidy. The commit carries a ledger record, so
    the hook, CI and a squash merge all accept exactly this edit.

    \b
    Example:
      nightkeep rewrite --edit -m "Drop the notes on the old server"
    """
    reason = mask_secrets(" ".join(reason.split()))
    if not reason and not amend:
        raise click.UsageError("give the reason with -m")
    repo = open_repo()
    refuse_mid_operation(repo)
    wanted = [repo.relative(path) for path in paths] or _workspace_here(repo)
    prepared = _prepare(repo, wanted, tidy=tidy, edit=edit) if tidy or edit else []
    plan = plan_rewrite(
        repo,
        reason or "Amended",
        paths=[file.path for file, _, _ in prepared] or wanted,
        edits={file.path: new for file, _, new in prepared},
        since=None if revision is None else GitSnapshot.at(repo, revision),
        amend=amend,
        redact=redact,
    )
    if not (prepared if tidy or edit else plan.contents or plan.records):
        if redact:  # a secret that was never committed may still be in a copy
            _forget(repo, plan._replace(going=[]))
        elif not tidy:
            raise Refusal("there is no edit to record", "Edit MEMORY.md first, or use --edit or --tidy.")
        if output_format == "json":
            say_json({"commit": None, "going": [], "hand_overs": []})
        else:
            say(
                "Cleared nightkeep's copies and caches; there is no edit to commit."
                if redact
                else "There is nothing to tidy."
            )
        return 0
    for going in plan.going:
        say(_listing(going, redact), err=output_format == "json")
    _confirm(plan, yes=yes, allow_large=allow_large, amend=amend)

    hand_overs = _write(repo, prepared, force)
    for hand_over in hand_overs:  # the record goes in alone, and lets the agent's edit through
        plan.contents.pop(hand_over.path, None)
    commit = commit_rewrite(plan, reason, amend=amend)
    if redact:
        _forget(repo, plan)
    if output_format == "json":
        counts = [
            {"path": going.path, "what": going.what, "entries": len(going.texts)} for going in plan.going
        ]
        say_json(
            {"commit": commit, "going": counts, "hand_overs": [mask_secrets(h.message) for h in hand_overs]}
        )
    else:
        _report(repo, plan, commit, hand_overs, redact)
    return 1 if hand_overs else 0


def _workspace_here(repo: Repo) -> list[str]:
    """Inside one of several workspaces, the others' losses are not the operator's edit."""
    here, head = repo.relative("."), GitSnapshot.head(repo)
    roots = (workspace.root for workspace in Layout(head, usable_config(head)).workspaces())
    return sorted(root for root in roots if root != "." and is_within(here, [root]))[-1:]


def _prepare(repo: Repo, paths: list[str], *, tidy: bool, edit: bool) -> Prepared:
    working = WorkingSnapshot(repo)
    files = [file for file in select_files(working, paths) if file.role == "memory" or file.path in paths]
    if edit and len(files) != 1:
        raise click.UsageError("name the one file to edit")
    if any(
        finding.severity == "error" for finding in uncommitted_losses(repo, [file.path for file in files])
    ):
        raise Refusal(
            "entries are already missing from the working file, and would be recorded with this edit",
            "Run `nightkeep restore` first, or a plain `nightkeep rewrite` if they should go.",
        )
    prepared = []
    for file in files:
        old = working.document(file.path) or Document(b"")
        new = tidied(old, file.workspace.settings) if tidy and file.role == "memory" else old.data
        if edit:
            new = click.edit(new, extension=".md", require_save=False) or b""
        if new != old.data:
            prepared.append((file, old.data, new))
    return prepared


def _listing(going: Going, redact: bool) -> str:
    lines = [f"{printable(going.path)}: {len(going.texts):,} {going.what}"]
    # What is being redacted should not land in a terminal's log.
    lines += [f"  - {shorten(mask_secrets(text), 12 if redact else 100)}" for text in going.texts]
    return "\n".join(lines)


def _confirm(plan: Rewrite, *, yes: bool, allow_large: bool, amend: bool) -> None:
    if faults := other_faults(plan, amend=amend):
        say(as_text(Report(faults, "the edit")), err=True)
        raise Refusal("nothing was committed", "Mend what is shown above, then run this again.")
    for going in plan.going:
        if going.share > LARGE_SHARE and not allow_large:
            raise Refusal(
                f"{going.path} would lose {going.share:.0%} of its entries; nothing was committed",
                "If that is meant, add --allow-large. If not, `nightkeep restore` brings them back.",
            )
    with suppress(click.Abort):
        if yes or click.confirm("Commit this edit?", err=True):
            return
    raise Refusal("nothing was committed", "Answer y, or give --yes.")


def _write(repo: Repo, prepared: Prepared, force: bool) -> list[HandOver]:
    hand_overs = []
    for file, old, new in prepared:
        try:
            edit = Edit(file.path, old, new)
            write_file(repo, file.workspace.root, file.path, edit.applied_to, force=force)
        except HandOver as hand_over:
            hand_overs.append(hand_over)
    return hand_overs


def _forget(repo: Repo, plan: Rewrite) -> None:
    from nightkeep.lint.cache import forget_cache
    from nightkeep.review.forgetting import forget_entries
    from nightkeep.search.index import forget_all
    from nightkeep.workspace.writer import forget_copies

    forget_entries(repo, [text for going in plan.going if going.what != "moved" for text in going.texts])
    for forget in (forget_copies, forget_cache, forget_all):
        forget(repo)


def _report(repo: Repo, plan: Rewrite, commit: str, hand_overs: list[HandOver], redact: bool) -> None:
    say(f"Committed {commit[:10]}, with {plural(len(plan.records), 'ledger record')}. {REINDEX_REMINDER}")
    for hand_over in hand_overs:
        say_hand_over(hand_over)
    for file in select_files(plan.head):
        if file.path in plan.contents and trust_of(repo, file.workspace.root, file.path) == "stale":
            say(
                f"{printable(file.path)} was edited outside OpenClaw, which will stop trusting it at the "
                "agent's next write. docs/openclaw.md has the way back; `rewrite --edit` avoids this."
            )
    if redact:
        say("Earlier commits still hold the text. Revoke any credential; docs/recovery.md has the purge.")
