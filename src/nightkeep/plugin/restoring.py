"""/nightkeep restore: bringing back what was lost, in a way that keeps OpenClaw loading it."""

from __future__ import annotations

from nightkeep.agents import trust_of
from nightkeep.plugin.home import Home, is_loaded_if_trusted
from nightkeep.plugin.wording import briefly
from nightkeep.repair.agents_version import put_back_agents_version
from nightkeep.repair.restore import RestoreOptions
from nightkeep.text.strings import plural
from nightkeep.workspace.hand_over import edit_task


def restore_from_chat(home: Home) -> tuple[str, bool]:
    """Return what was done, and whether it shows text from outside, which the owner must read first."""
    planned = home.memory.restore(RestoreOptions(dry_run=True))
    wiped = [file.path for file in planned.restored if file.where == "working" and home.holds(file.path)]
    loaded = [file.path for file in home.layout.files(home.workspace) if is_loaded_if_trusted(file)]
    lines, outside = [], []
    for path in dict.fromkeys([*wiped, *loaded]):
        if trust_of(home.repo, home.root, path) != "stale":
            continue
        if edit := put_back_agents_version(home.repo, home.root, path, is_wiped=path in wiped):
            lines.append(f"`{path}` is as the agent left it again.")
            outside += [f"For `{path}`. {edit_task(edit)}"] if edit.new != edit.old else []
            continue
        if path in wiped:  # it is stale already, so writing it costs no trust
            _restore(home, [path], force=True)
        lines.append(f"`{path}` has its entries, but the agent's last version is gone: see docs/openclaw.md.")
    lines = briefly(lines + _restore(home, wiped))
    if outside:
        lines += [
            "This was done from outside, and is set aside. To have the agent do it, send /nightkeep apply.",
            *outside,
        ]
    leads = [f"{lead.message}. In a terminal: `{lead.command}`" for lead in planned.leads]
    return "\n".join(lines or ["Nothing is lost since the last backup.", *leads]), bool(outside)


def _restore(home: Home, paths: list[str], *, force: bool = False) -> list[str]:
    if not paths:
        return []
    options = RestoreOptions([str(home.repo.root / path) for path in paths], force=force)
    files = [file for file in home.memory.restore(options).restored if file.where == "working"]
    return [f"Restored {plural(file.entries, 'entry', 'entries')} in `{file.path}`." for file in files]
