"""A change leaves a memory file in place, but less guarded than before.

nightkeep works out which files are memory from the layout of the repository, so a change to that layout can
take a file out of its care. For example, a commit might remove the link that serves as `memory/`, or make the
workspace look like another agent's. The next commit could then wipe the file, and nothing would report it.

If you mean to make such a change, first commit a config that says how to treat the files, using `agent`,
`workspaces`, `protect` or `exclude`.

Bad:

```markdown MEMORY.md before
- Releases go out on Tuesdays.
```

```markdown feedback_testing.md before
Run the slow tests before a release.
```

```markdown IDENTITY.md
- Name: Wren
```

Good:

```markdown CLAUDE.md
- Answer in English.
```
"""

from collections.abc import Iterator

from nightkeep.git.snapshot import folders_above
from nightkeep.lint import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.workspace.discovery import Layout, MemoryFile

_REMEDY = (
    "Leave this change out. If it is meant, the operator first commits a .nightkeep.yaml that sets `agent`, "
    "or names the file under `protect` or `exclude`."
)


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    step = change.steps[0]
    old, new = Layout(step.old, change.old_config), Layout(change.new, change.old_config)
    paths = change.own_paths()
    if not _may_change_roles(paths, old, new):
        return
    if weakened := [file.path for file in old.all_files() if _is_weakened(file, old, new)]:
        # It is reported on what caused it, so that `backup` holds that back and saves the rest.
        structural = [path for path in sorted(paths) if _is_structural(path, old, new)] or sorted(paths)
        causes = [path for path in structural if _is_memory_or_link(path, old, new)] or structural
        others = f" and {len(weakened) - 1:,} more" if len(weakened) > 1 else ""
        for path in causes:
            message = f"after this change, {weakened[0]}{others} would no longer be guarded as before"
            yield path, Problem(1, message, _REMEDY, tuple(weakened), excerpt=())


def _may_change_roles(paths: set[str], old: Layout, new: Layout) -> bool:
    """Return whether a link or a workspace has changed. If not, the commit hook need not list all memory."""
    folders = {folder for path in paths for folder in folders_above(path)}
    has_link = any(side.snapshot.is_link(path) for side in (old, new) for path in paths)
    return has_link or any(_kind(old, folder) != _kind(new, folder) for folder in folders)


def _kind(layout: Layout, folder: str) -> object:
    """Return what decides the roles of a workspace's files: its agent, and the folder of its MEMORY.md."""
    if not layout.is_workspace(folder):
        return None
    return layout.workspace(folder).settings.agent, layout.folders.home(folder)


def _is_structural(path: str, old: Layout, new: Layout) -> bool:
    """Return whether a path came, went or is a link, rather than being edited."""
    return not (_is_plain_file(old, path) and _is_plain_file(new, path))


def _is_memory_or_link(path: str, old: Layout, new: Layout) -> bool:
    """The same change may add or delete many of a project's own files, which `backup` leaves alone anyway."""
    return any(side.snapshot.is_link(path) or side.locate(path) for side in (old, new))


def _is_weakened(file: MemoryFile, old: Layout, new: Layout) -> bool:
    if _strength(new.locate(file.path)) >= _strength(file) or not new.folders.is_file(file.path):
        return False
    if file.alias and new.snapshot.read(file.alias) == old.snapshot.read(file.path):
        return False  # the link became a copy
    if file.alias and old.snapshot.is_link(file.alias) and _is_plain_file(new, file.alias):
        return False  # saved over the link, as `sed -i` does; what that lost is found at the link's path
    if file.path in old.pointed_to(file.workspace.root) and file.role in ("linked", "topic"):
        return False  # taking a link out of a file is an edit like any other
    memory = file.workspace.memory_path(old.snapshot)
    return new.folders.is_file(memory) or not old.folders.is_file(memory)  # else it is that file's loss


def _is_plain_file(layout: Layout, path: str) -> bool:
    return layout.folders.is_file(path) and not layout.snapshot.is_link(path)


def _strength(file: MemoryFile | None) -> int:
    if file is None or file.role in ("scratch", "state", "report", "diary"):
        return 0
    return 3 if file.is_append_only else 2 if file.role in ("loaded", "linked") else 1


RULE = Rule("guard-weakened", "error", (), compare=compare, is_pinned=True)
