"""`restore`: bringing back what the working files and the index have lost."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Literal, NamedTuple

from nightkeep.agents import is_agents_version, trust_of
from nightkeep.delta.diff import diff
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import ObjectStore, stage_files
from nightkeep.git.history import versions_of
from nightkeep.git.local import copies_of, exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot, Snapshot, WorkingSnapshot
from nightkeep.loss.change import Change, as_argument, working_change
from nightkeep.loss.history import LastHolder, dropped_by_resets, files_lost_lately, unrecorded_losses
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, line_numbers, spliced
from nightkeep.repair.restore_plan import (
    Repair,
    Wanted,
    applied,
    by_path,
    repairs_for,
    staged_repairs,
    uncommitted_repairs,
    undoing_repairs,
)
from nightkeep.text.strings import markdown_text, plural
from nightkeep.workspace.budget import cap_of, measure
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import Edit, HandOver, hand_over
from nightkeep.workspace.writer import write_file

_Where = Literal["working", "staged"]
_MOST_LEADS = 5
_TRIES = 200  # of each kind


class RestoreOptions(NamedTuple):
    paths: Sequence[str] = ()
    since: str | None = None  # also bring back all that this commit had
    until: str | None = None  # with `since`: take back just what changed between the two
    old_wording: bool = False  # bring it back beside the new
    dry_run: bool = False
    force: bool = False  # write even where the agent would stop trusting the file


class OverCap(NamedTuple):
    message: str
    remedy: str


class RestoredFile(NamedTuple):
    path: str
    where: _Where
    entries: int
    diff: str
    hand_over: HandOver | None = None  # set if only the agent may write it, and it is not written
    over_cap: OverCap | None = None  # set if the agent cannot take all of the restored file


class Lead(NamedTuple):
    """Something that an earlier commit has, and the command that brings it back."""

    message: str
    command: str


class Restored(NamedTuple):
    restored: list[RestoredFile]
    reworded: int  # entries that were left in their new wording
    leads: list[Lead]  # looked for only if nothing was restored

    @property
    def exit_code(self) -> int:
        return 1 if any(file.hand_over for file in self.restored) else 0


def restore(repo: Repo, options: RestoreOptions) -> Restored:
    """Return what came back in each file. Nothing is committed."""
    if options.until is not None and options.since is None:
        raise NightkeepError("--to goes with --from")
    wanted = Wanted(options.old_wording, paths=[repo.relative(path) for path in options.paths])
    with exclusive(repo):
        on_disk = by_path(_working_repairs(repo, wanted, options)).values()
        staged = GitSnapshot.staged(repo)
        in_index = staged_repairs(staged, wanted) if options.until is None else []
        files = [_restore_working(repo, repairs, options) for repairs in on_disk]
        for repair in in_index:
            file, data = _preview(staged, [repair])
            files.append(file)
            if file.diff and not options.dry_run:
                stage_files(repo, {file.path: ObjectStore(repo).blob(file.path, data)})
    files = [file for file in files if file.diff]
    reworded = sum(max(repair.reworded for repair in repairs) for repairs in on_disk)
    return Restored(files, reworded, [] if files or options.since else _leads(repo))


def over_cap(repo: Repo, path: str, data: bytes) -> OverCap | None:
    """Return what to tell the operator if these bytes put a file over the agent's cap."""
    working = WorkingSnapshot(repo)
    config = usable_config(head := GitSnapshot.head(repo))
    file = Layout(Draft(head, {path: data}), config).locate(path)  # on disk, it may be gone
    if file is None or file.role not in ("memory", "loaded"):
        return None
    load = measure(markdown_text(data), cap_of(working, file.workspace, file.cap_name))
    if not load.is_over:
        return None
    remedy = (
        "Run `nightkeep backup`, then `nightkeep trim`, which moves entries to an archive."
        if file.role == "memory"
        else "Move the details to another memory file; `nightkeep trim` shortens only MEMORY.md."
    )
    return OverCap(f"With its entries back, {path} has {load.summary}, so {load.harm}", remedy)


def _working_repairs(repo: Repo, wanted: Wanted, options: RestoreOptions) -> list[Repair]:
    change = working_change(repo)
    if options.since is None:
        return uncommitted_repairs(change, wanted)
    since = GitSnapshot.at(repo, options.since)
    end = change.new if options.until is None else GitSnapshot.at(repo, options.until)
    earlier = Change.between([since], end)._replace(old_config=change.old_config)
    if options.until is not None:
        return undoing_repairs(earlier, wanted.paths)
    from_then = repairs_for(earlier, wanted._replace(everything=True), may_reorder=False)
    return [*uncommitted_repairs(change, wanted), *from_then]


def _restore_working(repo: Repo, repairs: list[Repair], options: RestoreOptions) -> RestoredFile:
    path, working = repairs[0].path, WorkingSnapshot(repo)
    result, _ = _preview(working, repairs)
    if options.dry_run:
        return result
    if working.is_link(path) and not GitSnapshot.head(repo).is_link(path):
        raise Refusal(
            f"{path} is now a symbolic link", "Delete the link, then run `nightkeep restore` again."
        )
    root, cured = repairs[0].workspace, None
    if not options.force and trust_of(repo, root, path) == "stale":
        # Damaged from outside, so the agent's own last version is the only one that it will go on loading.
        cured = put_back_agents_version(repo, root, path, is_wiped=True)

    def edit(old: bytes) -> bytes:
        return applied(repairs, cured.new if cured else old).data

    try:
        write_file(repo, root, path, edit, force=options.force)
    except HandOver as hand_over:
        return result._replace(hand_over=hand_over)
    return result._replace(over_cap=over_cap(repo, path, working.read_or_empty(path))) if cured else result


def _preview(side: Snapshot, repairs: list[Repair]) -> tuple[RestoredFile, bytes]:
    """Return what the repairs would do to a working or a staged file, and its new bytes."""
    path = repairs[0].path
    old = side.read_or_empty(path)
    new, entries = applied(repairs, old)
    where: _Where = "staged" if isinstance(side, GitSnapshot) else "working"
    excess = over_cap(side.repo, path, new)
    return RestoredFile(path, where, len(entries), Edit(path, old, new).diff(), over_cap=excess), new


def _leads(repo: Repo) -> list[Lead]:
    leads = [_lead("A reset or rebase dropped", source) for source in dropped_by_resets(repo)]
    latest = islice(files_lost_lately(repo), _MOST_LEADS)
    leads += [_lead("A recent commit lost", source) for source in latest]
    head = GitSnapshot.head(repo)
    for workspace in Layout(head).workspaces():
        if lost := unrecorded_losses(repo, workspace):
            path, _, commit = lost[0]
            count = plural(sum(1 for entry in lost if entry.commit == commit), "entry", "entries")
            command = f"nightkeep restore --from {commit[:10]}~1 {as_argument(path)}"
            leads.append(Lead(f"Commit {commit[:10]} lost {count} of {path}", command))
    return leads


def _lead(cause: str, source: LastHolder) -> Lead:
    commit, entries = source
    message = f"{cause} {plural(sum(entries.values()), 'entry', 'entries')} of {', '.join(list(entries)[:3])}"
    return Lead(message, f"nightkeep restore --from {commit[:10]} {' '.join(map(as_argument, entries))}")


# Curing a stale file: the trust record holds again once the file has the bytes that the agent left


def put_back_agents_version(repo: Repo, root: str, path: str, *, is_wiped: bool) -> Edit | None:
    """Put a stale file back as the agent left it. Return None, and change nothing, if that version is gone.

    What was done to it from outside is returned, and waits as a hand-over. Of a wipe, that is only its new
    entries.
    """
    with exclusive(repo):
        outside = WorkingSnapshot(repo).read_or_empty(path)
        found = (data for data in _versions(repo, path, outside) if is_agents_version(repo, root, path, data))
        if (own := next(found, None)) is None:
            return None
        write_file(repo, root, path, Edit(path, outside, own).applied_to)
        edit = Edit(path, own, _with_new_entries(own, outside) if is_wiped else outside)
        if edit.new != own:
            hand_over(repo, root, edit)
        return edit


def _versions(repo: Repo, path: str, outside: bytes) -> Iterator[bytes]:
    yield GitSnapshot.head(repo).read_or_empty(path)
    yield from (copy.read_bytes() for copy in copies_of(repo, path)[:_TRIES])
    ends = list(accumulate(map(len, outside.splitlines(keepends=True))))
    yield from (outside[:end] for end in reversed(ends[-_TRIES:]))  # most outside edits only add lines
    yield from (commit.read_or_empty(path) for commit in islice(versions_of(repo, path, "HEAD"), _TRIES))


def _with_new_entries(own: bytes, outside: bytes) -> bytes:
    delta = diff(Document(own), Document(outside))
    numbers = line_numbers(item.block for item in delta.arrived if item.block.kind != "heading")
    lines = [delta.new.lines[number - 1] for number in sorted(numbers)]
    return spliced(delta.old, Splice({len(delta.old.lines): lines})) if lines else own
