"""Memory that nightkeep can neither guard nor save. Whatever is not named here is covered."""

import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot, folders_above, join, parent_of
from nightkeep.text.strings import plural
from nightkeep.workspace.config import CONFIG_PATH, ConfigError, read_config, usable_config
from nightkeep.workspace.discovery import Layout, MemoryFile, role_by_name
from nightkeep.workspace.folders import Folders, is_listed_by
from nightkeep.workspace.ledger import LEDGER_PATH
from nightkeep.workspace.markers import DREAMS_BRANCH

_NOT_MISSED = ("state", "report", "scratch", "diary")  # ignoring these loses nothing that the agent knows
_LEVELS_SEARCHED = 3  # in a folder that git has none of; a deeper search would read whole builds
_OR_EXCLUDE = f"If it is meant to stay out, list it under `exclude:` in {CONFIG_PATH}."


class Gap(NamedTuple):
    path: str
    message: str  # reads on from the path: "is ignored by git, ..."
    remedy: str


def gaps(repo: Repo) -> list[Gap]:
    """Return all that stands between the memory on disk and a commit on a branch, each with its remedy."""
    working = WorkingSnapshot(repo, enters_repositories=True)
    found = branch_gaps(repo)
    try:
        config = read_config(working)
    except ConfigError as error:
        found.append(Gap(CONFIG_PATH, f"cannot be read: {error.cause.partition(': ')[2]}", error.remedy))
        try:
            config = usable_config(working)
        except ConfigError:
            return found
    layout = Layout(working, config)
    return [
        *found,
        *_hidden_from_git(layout, working),
        *_unreadable(layout),
        *_bad_links(layout),
        *_lost_links(layout),
        *_unmatched(layout),
    ]


def branch_gaps(repo: Repo) -> list[Gap]:
    """Return why a commit made now would not be kept, if it would not."""
    if repo.objects.head_is_detached:
        remedy = "Go back with `git switch BRANCH`, or stay here with `git switch -c NEW-BRANCH`."
        return [Gap("HEAD", "is detached, so a commit here would be on no branch", remedy)]
    if repo.objects.references["HEAD"].target == f"refs/heads/{DREAMS_BRANCH}":
        message = f"is on {DREAMS_BRANCH}, the queue of proposals, which each `dream` builds anew"
        return [Gap("HEAD", message, "Go back to your own branch with `git switch -`.")]
    return []


def places_on_disk(layout: Layout) -> set[str]:
    """Return the `places` of every workspace, even of one in a folder that git ignores."""
    paths = {path for workspace in layout.workspaces() for path in layout.places(workspace)}
    for folder in sorted(layout.folders.left_out):
        for root in _workspaces_in(layout.folders, folder, _LEVELS_SEARCHED):
            paths |= layout.places(layout.workspace(root))
    return paths


def _hidden_from_git(layout: Layout, working: WorkingSnapshot) -> Iterator[Gap]:
    """Yield the memory that `git status` never shows."""
    paths = places_on_disk(layout)
    own_files = {path for path in (CONFIG_PATH, LEDGER_PATH) if layout.folders.is_file(path)}
    # git gives a letter to each file that is tracked or not ignored. H, M and ? mean that it is watched.
    listing = working.repo.git_fields("ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
    states = {path: row[0] for row in listing for path in working.files_behind(row[2:])}
    in_repository: dict[str, list[str]] = defaultdict(list)  # by the nested repository that holds them
    ignored: dict[str, list[str]] = defaultdict(list)  # by their folder
    for path in sorted(paths | own_files):
        state = states.get(path) or states.get(unicodedata.normalize("NFC", path))  # as git does on macOS
        if state in ("H", "?", "M"):
            continue
        file = layout.locate(path)
        if path not in own_files and not (file and _is_missed(file)):
            continue
        nested = [folder for folder in folders_above(path) if folder != "." and working.is_repository(folder)]
        if state:
            yield _unwatched(path)
        elif nested:
            if not (file and _is_only_pointed_to(file)):  # a project's own documents
                in_repository[nested[0]].append(path)
        elif working.resolve(path) == path:
            ignored[parent_of(path) if parent_of(path) != "." else path].append(path)
    yield from starmap(_ignored, ignored.items())
    for folder, files in in_repository.items():
        if not layout.folders.is_file(join(folder, CONFIG_PATH)):  # else nightkeep is set up in there
            yield _nested(folder, files)


def _is_missed(file: MemoryFile) -> bool:
    """Return whether ignoring a file is a fault. MEMORY.md often names one that is private on purpose."""
    return file.role not in _NOT_MISSED and not (file.role == "topic" and _is_only_pointed_to(file))


def _is_only_pointed_to(file: MemoryFile) -> bool:
    return role_by_name(file.inner_path, file.workspace) in (None, "scratch")


def _workspaces_in(folders: Folders, folder: str, levels: int) -> Iterator[str]:
    if folders.is_workspace(folder):
        yield folder
    for inside in folders.candidates(folder) if levels > 1 else ():
        yield from _workspaces_in(folders, inside, levels - 1)


def _unwatched(path: str) -> Gap:
    flags = ("assume-unchanged", "skip-worktree")
    undo = (f"`git update-index --no-{flag} -- {shlex.quote(path)}`" for flag in flags)
    return Gap(path, "is marked so that git never sees its changes", f"Run {' and '.join(undo)}.")


def _ignored(place: str, files: list[str]) -> Gap:
    remedy = f"Delete or narrow the rule that `git check-ignore -v -- {shlex.quote(files[0])}` shows."
    if parent_of(files[0]) == ".":  # further down, git makes no exception inside an ignored folder
        remedy = f"Add the line `!/{files[0]}` at the end of .gitignore."
    if place in (CONFIG_PATH, parent_of(LEDGER_PATH)):
        return Gap(files[0], "is ignored by git, so no commit holds it and no check can use it", remedy)
    if len(files) == 1:
        return Gap(files[0], "is ignored by git, so it is in no commit", f"{remedy} {_OR_EXCLUDE}")
    message = f"has {len(files):,} memory files that git ignores, so they are in no commit"
    return Gap(place, message, f"{remedy} {_OR_EXCLUDE}")


def _nested(folder: str, files: list[str]) -> Gap:
    return Gap(
        folder,
        f"is a repository of its own, so no commit here holds its {plural(len(files), 'memory file')}",
        f"Run `nightkeep -C {shlex.quote(folder)} init`, and back it up by itself. {_OR_EXCLUDE}",
    )


def _unreadable(layout: Layout) -> Iterator[Gap]:
    for folder in sorted(layout.folders.unreadable):
        if any(Folders(GitSnapshot.head(layout.snapshot.repo), layout.config).roots(folder)):
            yield Gap(folder, "is a folder that this user may not read", "Run nightkeep as the agent's user.")


def _bad_links(layout: Layout) -> Iterator[Gap]:
    working, head = layout.snapshot, GitSnapshot.head(layout.snapshot.repo)
    # The commit that follows `init` takes the links in too.
    is_being_set_up = layout.folders.is_file(CONFIG_PATH) and not head.file(CONFIG_PATH)
    for link in layout.links:
        file = layout.locate(link)
        is_wanted = _is_missed(file) if file else _leads_to_memory(layout, link)
        if not is_wanted or layout.config.excludes(link):
            continue
        real, target = working.resolve(link), working.link_target(link) or ""
        if real is None:
            remedy = f"Move what it points to into the repository. {_OR_EXCLUDE}"
            yield Gap(
                link, "is a link that leaves the repository, so what it points to is in no commit", remedy
            )
        elif target.startswith("/"):
            yield Gap(
                link, "is a link by an absolute path, which no other clone can follow", "Make it relative."
            )
        elif file and not layout.locate(real):
            yield Gap(link, f"is a link to {real}, which is not guarded", "Make it a plain file.")
        elif head.link_target(link) != target and not is_being_set_up:
            remedy = f"Run `git add -- {shlex.quote(link)}`, and commit it."
            yield Gap(link, "is a link that is not committed, so no check follows it", remedy)


def _lost_links(layout: Layout) -> Iterator[Gap]:
    """Yield each committed link to a folder of memory that is gone. git shows no file as deleted then."""
    head = Layout(GitSnapshot.head(layout.snapshot.repo), layout.config)
    for link in head.links:
        real = None if layout.snapshot.is_link(link) else head.snapshot.resolve(link)
        if real and head.snapshot.children(real) and head.leads_to_memory(link):
            remedy = f"Move what is there now into {real}, then run `git restore -- {shlex.quote(link)}`."
            yield Gap(link, f"is no longer a link to {real}, so the agent does not see that memory", remedy)


def _leads_to_memory(layout: Layout, link: str) -> bool:
    location = layout.snapshot.repo.root / link
    if location.is_file():
        return False
    is_a_workspace = layout.snapshot.resolve(link) is None and (location / "MEMORY.md").is_file()
    return is_a_workspace or layout.leads_to_memory(link)


def _unmatched(layout: Layout) -> Iterator[Gap]:
    for pattern in layout.config.workspaces or ():
        if not any(is_listed_by(pattern, root) for root in layout.folders.roots()):
            message = f"lists the workspace '{pattern}', and no folder matches it"
            yield Gap(CONFIG_PATH, message, "Correct the list under `workspaces:`.")
