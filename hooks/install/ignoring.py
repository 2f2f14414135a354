"""What git must ignore: an agent's private files, and in its home folder everything but memory.

A home folder holds logins and whole chats, under names that change with each release. No list of them stays
complete, so .gitignore lists what is let in instead.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nightkeep.agents import DEFAULT_AGENT, all_profiles, profile_named
from nightkeep.agents.profile import Profile
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, WorkingSnapshot, folders_above, is_within, join, parent_of
from nightkeep.hooks.install.files import (
    SET_UP_FILES,
    edit_text,
    take_out,
    with_lines,
    without_lines,
    working_text,
)
from nightkeep.text.strings import printable, split_lines
from nightkeep.workspace.config import CONFIG_PATH, Config, ConfigError, read_config
from nightkeep.workspace.coverage import places_on_disk
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace
from nightkeep.workspace.ledger import LEDGER_PATH

_PATH = ".gitignore"
_BEGIN = (
    "# Only memory is let in, since logins and chats lie beside it. `nightkeep init` rewrites this block."
)
_END = "# End of nightkeep's block. To let more in, add a line such as !/skills/ below."
_BLOCK = re.compile(rf"(?ms)^{re.escape(_BEGIN)}\n.*?^{re.escape(_END)}\n?")
_OWN_FILES = (*SET_UP_FILES, ".gitattributes", LEDGER_PATH)
_UNIGNORING = {
    CONFIG_PATH: [f"!/{CONFIG_PATH}"],
    LEDGER_PATH: [f"!/{parent_of(LEDGER_PATH)}/", f"!/{LEDGER_PATH}"],
}
_NAMED = 10
_HOME_DEPTH = 2  # as in ~/.claude/projects/PROJECT, which holds that project's chats


def let_only_memory_in(repo: Repo, config: Config, *, is_new: bool) -> Iterator[str]:
    """Write or renew the block for each agent's home in the repository, and name what git has already.

    `is_new` says that `init --git-init` has just made the repository.
    """
    layout = Layout(WorkingSnapshot(repo), config)
    homes = _homes(repo, layout, is_new=is_new)
    if not homes:
        return
    allowed = [*_OWN_FILES, *(pattern for patterns in homes.values() for pattern in patterns)]
    for file in map(layout.locate, sorted(places_on_disk(layout))):
        for pattern in _patterns_for(file) if file and file.role != "state" else ():
            if not any(_covers(earlier, pattern) for earlier in allowed):
                allowed.append(pattern)
    lines = _allowing(list(homes), allowed) + [f"/{pattern}" for pattern in config.exclude]
    block = "".join(f"{line}\n" for line in (_BEGIN, *lines, _END))
    # It goes first, so that the user's own lines win.
    if edit_text(repo, _PATH, lambda text: block + _BLOCK.sub("", text)):
        yield f"This is an agent's home folder, so {_PATH} now ignores everything in it except memory."
    yield from _name_tracked(repo, "files that are not memory", "--exclude-standard")


def ignore_private_files(repo: Repo, workspaces: list[Workspace]) -> Iterator[str]:
    """Keep each agent's working state out of git, and nightkeep's own files in."""
    patterns = dict.fromkeys(line for each in workspaces for line in each.profile.ignored)
    if edit_text(repo, _PATH, lambda text: with_lines(text, patterns)):
        yield f"Added the agent's private files to {_PATH}: {', '.join(patterns)}"
    if patterns:
        yield from _name_tracked(
            repo, "the agent's private files", *(f"--exclude={each}" for each in patterns)
        )
    if hidden := [path for path in _UNIGNORING if repo.is_ignored(path)]:
        lines = [line for path in hidden for line in _UNIGNORING[path]]
        # Moved to the end if they are there, since the last pattern that matches wins.
        edit_text(repo, _PATH, lambda text: with_lines(without_lines(text, lines), lines))
        yield f"git ignored {' and '.join(hidden)}, which need committing. Added an exception to {_PATH}."


def remove_ignore_lines(repo: Repo, original: Snapshot) -> Iterator[str]:
    """Take out our lines, except those that hide something now: it would go into the next commit."""
    working, config = WorkingSnapshot(repo), Config()
    with suppress(ConfigError):
        config = read_config(working)
    layout = Layout(working, config)
    workspaces = layout.workspaces() or [layout.workspace(".")]
    # The first release added the default agent's lines everywhere.
    profiles = [profile_named(DEFAULT_AGENT), *(workspace.profile for workspace in workspaces)]
    lines = {pattern for profile in profiles for pattern in profile.ignored}
    listing = ("ls-files", "--others", "--ignored")
    in_use = {pattern for pattern in lines if repo.git(*listing, f"--exclude={pattern}")}
    lines.update(*_UNIGNORING.values())
    lines -= {*split_lines(original.text(_PATH))}
    has_block = bool(_BLOCK.search(working_text(repo, _PATH)))
    keeps_block = has_block and bool(repo.git(*listing, "--exclude-standard", "--directory"))

    def edit(text: str) -> str:
        return without_lines(text if keeps_block else _BLOCK.sub("", text), lines - in_use)

    if take_out(repo, _PATH, edit, original):
        yield f"Removed nightkeep's lines from {_PATH}."
    if keeps_block:
        yield f"Kept the block in {_PATH} that lets only memory in, to go on hiding the agent's logins."
    if kept := sorted(lines & in_use & {*split_lines(working_text(repo, _PATH))}):
        yield f"Kept {', '.join(kept)} in {_PATH}, to go on hiding the agent's private files."


def _homes(repo: Repo, layout: Layout, *, is_new: bool) -> dict[str, list[str]]:
    """Return each folder that is an agent's home, with patterns for the memory that it may come to hold."""
    homes: dict[str, list[str]] = {}
    root = repo.root.resolve()
    ignore_text = working_text(repo, _PATH)
    was_a_home = _BLOCK.search(ignore_text) and "/*" in ignore_text.split()
    if was_a_home or root == Path.home().resolve():
        homes["."] = []
    for place, profile in _private_places(root).items():
        depth = len(root.parts) - len(place.parts)
        # Further in, a workspace's own folder is the agent's to fill, and so is a project that it works on.
        is_above_memory = layout.folders.home(".") != "." and (is_new or (profile and depth <= _HOME_DEPTH))
        if root.is_relative_to(place) and (not depth or is_above_memory):
            homes.setdefault(".", []).extend(_from_inside(root, depth, profile) if profile else ())
    for workspace in layout.workspaces() or [layout.workspace(".")]:
        agent = workspace.profile
        is_own_home = agent.works_in_its_home and workspace.home == agent.homes[0]
        for folder in (workspace.root, *folders_above(workspace.root)):
            has_signs = any(layout.snapshot.children(folder).keys() >= set(sign) for sign in agent.home_signs)
            if has_signs or (is_own_home and folder == workspace.root):
                homes.setdefault(folder, []).extend(
                    join(_literal(folder), each) for each in agent.home_memory
                )
    return homes


def _from_inside(root: Path, depth: int, profile: Profile) -> Iterator[str]:
    """Yield the agent's patterns for its memory, as seen from a folder `depth` levels inside its home."""
    for pattern in profile.home_memory:
        *above, rest = pattern.split("/", depth)
        if len(above) == depth and (not above or root.match("/".join(above))):
            yield rest


def _private_places(root: Path) -> dict[Path, Profile | None]:
    """Return the hidden folders in the user's home and the agents' homes elsewhere, each with its agent."""
    named = {profile.home_name: profile for profile in all_profiles()}
    places = {path.resolve(): named.get(path.name) for path in Path.home().glob(".*")}
    for profile in all_profiles():
        if folder := os.environ.get(profile.home_variable or ""):
            places[Path(folder).expanduser().resolve()] = profile
    return places | ({root: named[root.name]} if root.name in named else {})


def _patterns_for(file: MemoryFile) -> Iterator[str]:
    """Yield the patterns that let a memory file in, along with those that the agent will write beside it."""
    workspace, path = file.workspace, file.path
    folders = [join(workspace.root, name) for name in {"memory", workspace.home} - {"."}]
    if file.alias:
        yield _literal(file.alias)
    if not path.endswith(".md"):
        yield _literal(path)
    elif around := next((folder for folder in sorted(folders) if is_within(path, [folder])), None):
        yield f"{_literal(around)}/**/*.md"
    elif parent_of(path) == workspace.root and (workspace.home == "." or not workspace.profile.is_index):
        yield join(_literal(workspace.root), "*.md")
    else:
        yield _literal(path)
    if workspace.profile.has_daily_notes:
        yield join(_literal(workspace.root), "memory/**/*.md")


def _covers(pattern: str, narrower: str) -> bool:
    """Return whether one .gitignore pattern matches all that another does."""
    expression = re.escape(pattern).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*")
    return pattern == narrower or bool(re.fullmatch(expression, narrower))


def _literal(path: str) -> str:
    """Return the pattern for one path. A pattern cannot hold a line break, so `?` stands for it."""
    return re.sub(r"[\r\n]", "?", re.sub(r"[*?\[\\]| $", r"\\\g<0>", path))


def _allowing(homes: list[str], patterns: list[str]) -> list[str]:
    """Return the lines that ignore all that is in the homes except the patterns.

    git makes no exception inside an ignored folder. So each folder on the way to a pattern is let in, and
    its contents are ignored in turn. Every line matches at one depth, so the exceptions can all come last.
    """
    places = list(map(_literal, homes))
    inside = [pattern for pattern in dict.fromkeys(patterns) if is_within(pattern, places)]
    on_the_way = {
        folder for pattern in inside for folder in folders_above(pattern) if is_within(folder, places)
    }
    folders = sorted(on_the_way - {"."})
    ignored = [f"/{join(folder, '*')}" for folder in sorted({*places, *folders})]
    return [*ignored, *(f"!/{folder}/" for folder in folders), *(f"!/{pattern}" for pattern in inside)]


def _name_tracked(repo: Repo, what: str, *options: str) -> Iterator[str]:
    """Name the files that the options ignore, and that git tracks all the same."""
    command = ["git", "ls-files", "-z", "--cached", "--ignored", *options]
    if paths := repo.git_text(*command[1:]).split("\0")[:-1]:
        paths.sort(key=lambda path: path.count("/"))
        more = f" and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
        untrack = f"{shlex.join(command)} | xargs -0 git --literal-pathspecs rm -q --cached --"
        untrack += f" && git add {_PATH} && git commit -m 'Stop tracking private files'"
        yield (
            f"git already tracks {what}: {printable(', '.join(paths[:_NAMED]))}{more}. "
            f"Old commits keep them, so revoke any login among them. To stop that: {untrack}"
        )
