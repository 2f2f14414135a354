"""`history`: earlier commits' changes as one stream, what they lost, and the wipes that reached none."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache, partial
from typing import NamedTuple

from nightkeep.delta.diff import diff
from nightkeep.delta.statements import Words, statements
from nightkeep.errors import LimitError
from nightkeep.git.history import before, commit_ids
from nightkeep.git.local import Memo, copies_of, read_cache, write_cache
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.change import Change, merge_base, working_change
from nightkeep.loss.file_delta import EROSION_DAYS, FileDelta, file_deltas
from nightkeep.loss.file_losses import allowed_by
from nightkeep.markdown.document import Document
from nightkeep.progress import with_progress
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import encode
from nightkeep.workspace.config import CONFIG_PATH, now, usable_config
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace
from nightkeep.workspace.ledger import (
    LEDGER_PATH,
    Hold,
    NoteRemoval,
    Removal,
    content_hash,
    copies_in,
    read_ledger,
)

RESET_DAYS = 30  # git's own reflog keeps a dropped commit about this long
_MOST_RESETS = 10
_KEEPS_HISTORY = ("commit", "nightkeep:", "merge ", "cherry-pick", "revert", "clone", "am:")
_CACHE = "losses"
_snapshot = lru_cache(maxsize=4)(GitSnapshot.at)

_Loss = tuple[str, str, list[int]]  # a commit, its parent, and the first line there of each lost fact


class LostEntry(NamedTuple):
    path: str
    text: str  # masked
    commit: str  # the one that lost it


class LastHolder(NamedTuple):
    """A commit with memory that is now nowhere else, such as a tip that a reset left."""

    commit: str
    entries: dict[str, int]  # how many, by path


class CaughtWipe(NamedTuple):
    """A wipe of a working file that git did not follow."""

    time: datetime
    entries: int
    is_restored: bool


def history(repo: Repo, commits: Iterable[str], today: Layout | None = None) -> Iterator[Change]:
    """Yield each commit's change against its parents. Neighbouring commits share what they have read.

    `today` makes a long history quicker to read; see `Change.today`.
    """
    for commit in map(repo.commit, commits):
        new, *parents = (_snapshot(repo, str(name)) for name in (commit.id, *commit.parent_ids))
        change = Change.between(parents or [GitSnapshot(repo, None)], new, merge_base(parents))
        yield change._replace(today=today)


def unrecorded_losses(repo: Repo, workspace: Workspace, after: Sequence[str] = ()) -> list[LostEntry]:
    """Return the entries of MEMORY.md that went with no record and no new wording, newest first.

    The commits that the revisions in `after` lead to are not read.
    """
    head = GitSnapshot.head(repo)
    path = workspace.memory_path(head)
    name = f"lost-from-{content_hash(encode(' '.join([path, *after])))}"
    losses, memo = _losses_of(head, path, workspace.root, after), Memo(repo, name)
    # Most commits change none of this, and the old versions then need not be read again.
    basis = (losses, head.file(path), head.file(LEDGER_PATH), workspace.settings.mutable_sections)
    lost = memo.get(basis, partial(_still_missing, head, workspace, losses))
    memo.save()
    return list(map(LostEntry._make, lost))


def _still_missing(head: GitSnapshot, workspace: Workspace, losses: list[_Loss]) -> list[LostEntry]:
    path = workspace.memory_path(head)
    current = head.document_or_empty(path)
    items = statements(current, workspace.settings.mutable_sections) if losses else []
    present = {line for item in items for line in item.lines}
    records = read_ledger(head, skip_damaged=True).removals_of(path)
    is_recorded = allowed_by([record for record in records if not record.automatic], current)
    lost: dict[Words, LostEntry] = {}
    for commit, parent, lines in losses:
        old = GitSnapshot.at(head.repo, parent).document_or_empty(path)
        for item in statements(old, blocks=list(filter(None, map(old.block_at, lines)))):
            if item.key not in lost and not present.issuperset(item.lines) and not is_recorded(item):
                lost[item.key] = LostEntry(path, mask_secrets(item.block.text), commit)
    return list(lost.values())


def _losses_of(head: GitSnapshot, path: str, root: str, after: Sequence[str]) -> list[_Loss]:
    """Return what each commit lost of a file's facts, newest first.

    The cache has that for the last run's tip, so only later commits are read. It holds no text.
    """
    if head.commit is None:
        return []
    repo, cached, key = head.repo, read_cache(head.repo, _CACHE), " ".join([path, *after])
    tip, stored = cached.get(key, (None, []))
    earlier = [(commit, parent, lines) for commit, parent, lines in stored]
    if tip == head.commit_id:
        return earlier
    is_behind = tip and tip in repo.objects and repo.objects.descendant_of(head.commit.id, tip)
    unread = f"{tip}..HEAD" if is_behind else "HEAD"
    commits = commit_ids(repo, unread, "--not", *after, paths=[path], every_side=True)
    losses = [
        loss
        for name in with_progress(commits, "Reading history")
        for loss in _lost_by(repo, name, path, root)
    ]
    losses += earlier if is_behind else []
    write_cache(repo, _CACHE, cached | {key: [head.commit_id, losses]})
    return losses


def _lost_by(repo: Repo, commit: str, path: str, root: str) -> list[_Loss]:
    if not _drops_text(repo, commit, path, root):
        return []
    return [
        (commit, delta.step.old.commit_id, lines)
        for delta in file_deltas(next(history(repo, [commit]))._replace(only=frozenset([path])))
        if delta.file.path == path
        if (lines := [item.block.line for item in delta.gone if item.is_entry and not item.is_mutable])
    ]


def _drops_text(repo: Repo, commit: str, path: str, root: str) -> bool:
    """Return whether a commit may have lost something, judging by that file alone.

    The commit's ledger and its other changes take longer to read with every year.
    """
    new = _snapshot(repo, commit)
    old = before(new)
    settings = usable_config(old).settings_for(root)
    earlier, later = (side.document_or_empty(path) for side in (old, new))
    delta = diff(earlier, later, settings.mutable_sections, settings.position == "end")
    return len(repo.commit(commit).parent_ids) > 1 or bool(
        delta.vanished and delta.vanished.difference(delta.alike)
    )


def files_lost_lately(repo: Repo, *, past_the_guard: bool = False) -> Iterator[LastHolder]:
    """Yield the commit before each wipe of the last week that is not made good, newest first.

    MEMORY.md is left to `unrecorded_losses`. With `past_the_guard`, only a wipe that the hook would have
    refused counts: not one from before it was set up, nor a file that a job wrote afresh.
    """
    commits = commit_ids(repo, "HEAD", "--no-merges", since=datetime.now(UTC) - timedelta(EROSION_DAYS))
    disk, seen = cache(lambda: working_change(repo).new), set[str]()
    memo = Memo(repo, "refused-wipes" if past_the_guard else "wipes")  # of paths and counts, and no text
    for commit in with_progress(commits, "Reading this week's commits"):
        if paths := memo.get((commit, sorted(seen)), partial(_wiped_by, repo, commit, seen, past_the_guard)):
            seen.update(paths)
            old = before(GitSnapshot.at(repo, commit))
            basis = (commit, paths, disk().commit_id, sorted(disk().edits.items()))
            if entries := memo.get(basis, partial(_still_wiped, old, disk(), paths)):
                yield LastHolder(old.commit_id, entries)
    memo.save()


def _wiped_by(repo: Repo, commit: str, left_out: set[str], past_the_guard: bool) -> list[str]:
    change = next(history(repo, [commit]))
    if past_the_guard and not change.steps[0].old.file(CONFIG_PATH):
        return []
    return [
        delta.file.path
        for delta in file_deltas(change)
        if delta.file.role != "memory" and delta.file.is_searched and delta.file.path not in left_out
        if not (past_the_guard and delta.is_regenerated) and delta.is_wipe
    ]


def _still_wiped(old: GitSnapshot, disk: GitSnapshot, paths: list[str]) -> dict[str, int]:
    since = file_deltas(Change.between([old], disk)._replace(only=frozenset(paths)))
    return _entry_counts(delta for delta in since if delta.weighing.is_wipe)


def dropped_by_resets(repo: Repo) -> list[LastHolder]:
    """Return what resets and rebases of the last RESET_DAYS took off the branch, newest first."""
    working, resets = cache(lambda: working_change(repo)), []
    for tip in list(_abandoned_tips(repo))[:_MOST_RESETS]:
        base = merge_base([tip, GitSnapshot.head(repo)])
        change = Change.between([tip], working().new, base)._replace(old_config=working().old_config)
        if entries := _entry_counts(delta for delta in file_deltas(change) if delta.file.role != "scratch"):
            resets.append(LastHolder(tip.commit_id, entries))
    return resets


def _entry_counts(deltas: Iterable[FileDelta]) -> dict[str, int]:
    """Return how many entries are gone from each file that has lost any."""
    counts = {delta.path: sum(item.is_entry for item in delta.gone) for delta in deltas}
    return {path: count for path, count in counts.items() if count}


def _abandoned_tips(repo: Repo) -> Iterator[GitSnapshot]:
    """Yield each commit that the branch was lately moved away from, and that it no longer holds."""
    head = repo.head
    if head is None:
        return
    start = (datetime.now(UTC) - timedelta(RESET_DAYS)).timestamp()
    seen = [head.id]
    for move in repo.objects.references[repo.objects.head.name].log():
        if move.committer.time < start:
            break
        if not (move.message or "").startswith(_KEEPS_HISTORY) and move.oid_old in repo.objects:
            old = move.oid_old
            if not any(old == tip or repo.objects.descendant_of(tip, old) for tip in seen):
                seen.append(old)
                yield GitSnapshot.at(repo, str(old))


# Wipes that reached no commit


def caught_wipes(head: GitSnapshot, file: MemoryFile, on_disk: Document) -> Iterator[CaughtWipe]:
    """Yield the wipes that `backup` held or `restore` undid, but none that the operator then confirmed."""
    zone = now(file.workspace.settings).tzinfo
    for hold, is_over in [*_holds_in_ledger(head, file.path), *_holds_in_copies(head, file)]:
        with suppress(ValueError, OverflowError):  # a record need not have a sound time
            time = datetime.fromisoformat(hold.at).astimezone(zone)
            yield CaughtWipe(time, len(hold.hashes), is_over or _has_most(on_disk, hold))


def _has_most(document: Document, hold: Hold) -> bool:
    return len(copies_in(document).keys() & hold.hashes) * 2 >= len(hold.hashes)


def _holds_in_ledger(head: GitSnapshot, path: str) -> Iterator[tuple[Hold, bool]]:
    """Yield each hold with whether it is over. A second wipe during one is part of the first."""
    hold = None
    for record in read_ledger(head, skip_damaged=True).records:
        if not isinstance(record, Hold | Removal | NoteRemoval) or record.path != path:
            continue
        if hold is None:
            hold = record if isinstance(record, Hold) and record.hashes else None
        elif isinstance(record, Hold):
            if not record.hashes:
                yield hold, True
                hold = None
        elif isinstance(record, NoteRemoval) or (
            record.entries.keys() & hold.hashes and not record.automatic
        ):
            hold = None
    if hold:
        yield hold, False


def _holds_in_copies(head: GitSnapshot, file: MemoryFile) -> Iterator[tuple[Hold, bool]]:
    """Yield the same for the wipes that left no record, since they gave `backup` nothing new to commit.

    They show in the copies that `backup` and `restore` kept. Commit dates cannot tell what this clone had
    when a copy was made, so the reflog is asked.
    """
    repo, path, copies = head.repo, file.path, []
    with suppress(OSError):  # a read-only repository has none
        copies = [(int(copy.stat().st_mtime), copy.read_bytes()) for copy in reversed(copies_of(repo, path))]
    log = repo.objects.references["HEAD"].log() if copies else ()
    moves = [move for move in log if move.oid_new in repo.objects][::-1]
    known = set()
    for time, data in copies:
        # A commit of the same second counts as later. If it was not, it shows whether the loss was meant.
        earlier = next((n for n, move in enumerate(moves) if move.committer.time >= time), len(moves))
        later = (GitSnapshot.at(repo, str(move.oid_new)) for move in moves[earlier - 1 :])
        if not earlier or (base := next(later)).file(path) in known:
            continue
        with suppress(LimitError):  # such a version shows no wipe, and must not hide the others
            if not (delta := FileDelta.of_draft(base, file, data)).weighing.is_wipe:
                continue
            known.add(base.file(path))
            hold = Hold(path, tuple(delta.lost_hashes), at=datetime.fromtimestamp(time, UTC).isoformat())
            outcome = next((each for each in later if each.file(path) != base.file(path)), base)
            is_in_ledger = any(path in read_ledger(each, skip_damaged=True).holds for each in (base, outcome))
            if not is_in_ledger and _has_most(outcome.document_or_empty(path), hold):
                yield hold, outcome is not base
