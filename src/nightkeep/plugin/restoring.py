"""/nightkeep restore: bringing back what was lost, in a way that keeps OpenClaw loading it."""

from __future__ import annotations

from nightkeep.agents import trust_of
from nightkeep.plugin.home import Home, is_loaded_if_trusted
from nightkeep.plugin.replies import Reply, briefly, take_unread_edits, unread_edits, with_hand_overs
from nightkeep.plugin.turn_end import back_up
from nightkeep.repair.agents_version import put_back_agents_version
from nightkeep.repair.restore import RestoreOptions
from nightkeep.text.strings import plural, printable


def restore_from_chat(home: Home) -> Reply:
    """Return what was restored, with the agent's turn if only it may write a file."""
    planned = home.memory.restore(RestoreOptions(dry_run=True))
    wiped = [file.path for file in planned.restored if file.where == "working" and home.holds(file.path)]
    loaded = [file.path for file in home.layout.files(home.workspace) if is_loaded_if_trusted(file)]
    stale = [
        path for path in dict.fromkeys(wiped + loaded) if trust_of(home.repo, home.root, path) == "stale"
    ]
    lines = [_cure(home, path, is_wiped=path in wiped) for path in stale]
    has_text_from_outside = bool(unread_edits(home))
    lines += _restore(home, wiped)
    if not has_text_from_outside:
        take_unread_edits(home)  # they are committed entries, and the owner has just asked for them
    leads = [f"{lead.message}. In a terminal: `{lead.command}`" for lead in planned.leads]
    reply = with_hand_overs(
        home, "\n".join(briefly(lines or ["Nothing is lost since the last backup.", *leads]))
    )
    if not reply.prompt:
        back_up(home)
    return reply


def _cure(home: Home, path: str, *, is_wiped: bool) -> str:
    if put_back_agents_version(home.repo, home.root, path, is_wiped=is_wiped):
        return f"`{printable(path)}` is as the agent left it again."
    if is_wiped:  # it is stale already, so writing it costs no trust
        _restore(home, [path], force=True)
    return f"`{printable(path)}` has its entries, but the agent's last version is gone: see docs/openclaw.md."


def _restore(home: Home, paths: list[str], *, force: bool = False) -> list[str]:
    if not paths:
        return []
    options = RestoreOptions([str(home.repo.root / path) for path in paths], force=force)
    files = [file for file in home.memory.restore(options).restored if file.where == "working"]
    return [
        f"Restored {plural(file.entries, 'entry', 'entries')} in `{printable(file.path)}`." for file in files
    ]
