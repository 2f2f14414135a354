"""Merging two versions of memory, for git's merge driver and `backup --push`. No side's lines are dropped."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pygit2
from pygit2.enums import FileMode

from nightkeep.delta.apply import apply
from nightkeep.delta.diff import diff
from nightkeep.errors import NightkeepError
from nightkeep.git.commits import ObjectStore
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import MAX_FILE_BYTES, Draft, GitSnapshot
from nightkeep.lint import WAIVABLE_RULES
from nightkeep.lint.runner import LOSS_RULES, check_change, needs_a_person, records_that_fix
from nightkeep.loss.change import Change, merge_base
from nightkeep.markdown.document import DELIMITER, Document
from nightkeep.markdown.splice import Splice, spliced
from nightkeep.repair.backup_plan import holds_for_merge
from nightkeep.text.strings import is_markdown, is_utf16, line_end_of, shared_length, shorten
from nightkeep.workspace.config import CONFIG_PATH, ConfigError, read_config, usable_config
from nightkeep.workspace.discovery import Layout, locate_in
from nightkeep.workspace.ledger import LEDGER_PATH, with_records

# Jobs rewrite these on every machine, so waiting for a person at each conflict would stall the sync for good.
_REWRITTEN_BY_JOBS = ("scratch", "report")
_WRITTEN_BY_INIT = (CONFIG_PATH, ".gitignore")


def merge_files(repo: Repo, base: Path, ours: Path, theirs: Path, path: str) -> bool:
    """Leave the result in `ours`, as git expects, and return whether it is free of conflicts."""
    versions = [file.read_bytes() for file in (base, ours, theirs)]
    # git hands over a filtered file as stored, which may be encrypted, and takes it back the same way.
    store = ObjectStore(repo)
    if driver := store.filter_of(path):
        versions = [data and repo.smudged(path, driver, repo.objects.create_blob(data)) for data in versions]
    merged, is_clean = merge_versions(repo, path, *versions)
    ours.write_bytes(repo.git("cat-file", "blob", store.blob(path, merged).id) if driver else merged)
    return is_clean


def merge_versions(repo: Repo, path: str, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Return the merged bytes, and whether they are free of conflicts. `base` may be empty.

    Markdown merges by entries, and the ledger by records. What neither can merge is left to git.
    """
    if theirs in (base, ours):
        return ours, True
    if ours == base:
        return theirs, True
    if path.endswith("ledger.jsonl"):
        return merge_ledger(base, ours, theirs), True
    is_readable = all(len(data) <= MAX_FILE_BYTES and not is_utf16(data) for data in (base, ours, theirs))
    if is_markdown(path) and is_readable:
        # After an error, git would leave our side in place with no marker, for `git add -A` to commit.
        with suppress(NightkeepError):
            if result := _merge_markdown(repo, *(Document(data, path) for data in (base, ours, theirs))):
                return result
    return merge_by_lines(repo, base, ours, theirs)


def _merge_markdown(
    repo: Repo, base: Document, ours: Document, theirs: Document
) -> tuple[bytes, bool] | None:
    head = GitSnapshot.head(repo)
    file = Layout(head, read_config(head)).locate(ours.path)
    is_log = file is not None and file.role in ("note", "overflow")
    delimiter = file.delimiter if file else None
    if not is_log and any(side.delimiter_lines for side in (base, ours, theirs)):
        delimiter = DELIMITER
    result = apply(diff(base, theirs), ours, delimiter)
    if is_log and not (result and result[1]) and (appended := _both_appends(base, ours, theirs)):
        return appended, True
    return result


def _both_appends(base: Document, ours: Document, theirs: Document) -> bytes | None:
    """Whatever two machines append to a log, even an open fence, one can follow the other."""
    known = len(base.lines)
    if not ours.lines[:known] == theirs.lines[:known] == base.lines:
        return None
    shared = shared_length(ours.lines, theirs.lines)
    cut_block = theirs.block_at(shared + 1)
    start = max(known, cut_block.line - 1) if cut_block else shared
    return spliced(ours, Splice({len(ours.lines): ["", *theirs.lines[start:]]}))


def merge_ledger(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Our lines, then their new ones. The order within each side is kept, as a later decision wins."""
    base_lines, our_lines, their_lines = (Counter(side.splitlines()) for side in (base, ours, theirs))
    dropped = (base_lines - their_lines) - (base_lines - our_lines)  # a damaged line that they repaired
    lines = [*_lines_without(ours, dropped), *_lines_without(theirs, base_lines | our_lines)]
    return b"".join(line + line_end_of(ours) for line in lines if line.strip())


def _lines_without(ledger: bytes, unwanted: Counter[bytes]) -> Iterator[bytes]:
    for line in ledger.splitlines():
        unwanted[line] -= 1
        if unwanted[line] < 0:
            yield line


def merge_by_lines(
    repo: Repo, base: bytes, ours: bytes, theirs: bytes, *, keep_both: bool = False
) -> tuple[bytes, bool]:
    """Merge as git does by itself. With `keep_both`, a conflict becomes our lines followed by theirs."""
    with TemporaryDirectory(dir=repo.private_dir("merges")) as folder:
        files = {
            Path(folder, name): data for name, data in (("ours", ours), ("base", base), ("theirs", theirs))
        }
        for file, data in files.items():
            file.write_bytes(data)
        options = ["--union"] if keep_both else [f"-L{file.name}" for file in files]
        result = repo.run("merge-file", *options, *map(str, files))
        return Path(folder, "ours").read_bytes(), result.returncode == 0


# Merging another machine's commits with ours, from objects alone


class NotMerged(NightkeepError):
    """A person must settle something about `path`, which is a file or a remote branch."""

    def __init__(self, path: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.path = path


def merge_commits(ours: GitSnapshot, theirs: GitSnapshot, their_name: str, notices: list[str]) -> GitSnapshot:
    """Return a commit that has both, checked for what it would take from our memory.

    A line is added to `notices` for each conflict that was settled by keeping everything.
    """
    repo = ours.repo
    base = merge_base([ours, theirs]) or GitSnapshot(repo, None)
    if base.commit == theirs.commit:
        return ours
    merged = theirs if base.commit == ours.commit else _three_way(base, ours, theirs, notices)
    change = Change.between([ours], merged)
    findings = check_change(change, (*LOSS_RULES, *WAIVABLE_RULES, "conflict-marker"))
    if faults := list(filter(needs_a_person, findings)):
        tip = theirs.commit_id[:10]
        raise NotMerged(
            faults[0].path,
            f"the change on {their_name} was not brought in: {faults[0].message}",
            f"`git log -p HEAD..{tip}` shows it. To take the rest and keep these entries, run "
            f"`git merge --no-ff --no-commit {tip}; nightkeep restore && git commit -a --no-edit`.",
        )
    # These are for an edit on a web page, or two notes made one, and for losses that only add up in a merge.
    holds = [] if merged is theirs else holds_for_merge(change, theirs)
    if records := [*records_that_fix(change, findings), *holds]:
        store, ledger = ObjectStore(repo), with_records(merged.read(LEDGER_PATH), records)
        last = repo.commit(merged.commit_id)
        tree = store.tree(last.tree, {LEDGER_PATH: store.blob(LEDGER_PATH, ledger)})
        merged = GitSnapshot(repo, store.commit(tree, [last.id], "Record the upstream's edits"))
    return merged


def _three_way(base: GitSnapshot, ours: GitSnapshot, theirs: GitSnapshot, notices: list[str]) -> GitSnapshot:
    """libgit2 merges the trees, and the memory files that both sides changed are then merged by entries."""
    repo, store = ours.repo, ObjectStore(ours.repo)
    layouts = [Layout(side, usable_config(ours)) for side in (ours, theirs)]

    def merged(path: str, may_keep_both: bool) -> bytes | None:
        """Return a file with the changes of both sides, or None if a person must settle it."""
        old, mine, other = base.read_or_empty(path), ours.read(path), theirs.read(path)
        if mine is None or other is None:
            notices.append(f"{path}: one machine deleted it and the other wrote to it, so it stays")
            return other if mine is None else mine
        data, is_clean = merge_versions(repo, path, old, mine, other)
        if not is_clean and may_keep_both:
            data, is_clean = merge_by_lines(repo, old, mine, other, keep_both=True)
            if not is_clean or (path == CONFIG_PATH and not _is_valid_config(Draft(ours, {path: data}))):
                return None
            notices.append(f"{path}: both machines changed the same lines, and both versions are kept")
        return data if is_clean else None

    parents = [repo.commit(side.commit_id).id for side in (ours, theirs)]
    index = repo.objects.merge_commits(parents[0], parents[1])
    unsettled = {entry.path for entries in index.conflicts or () for entry in entries if entry}
    for path in sorted(set(ours.paths_changed_from(base)).intersection(theirs.paths_changed_from(base))):
        role = file.role if (file := locate_in(layouts, path)) else None
        is_memory = path == LEDGER_PATH or (role and is_markdown(path))
        is_from_init = path in _WRITTEN_BY_INIT and not base.file(path)
        if ours.file(path) == theirs.file(path) or not (is_memory or is_from_init):
            continue
        if (data := merged(path, is_from_init or role in _REWRITTEN_BY_JOBS)) is None:
            unsettled.add(path)
            continue
        if path in unsettled:
            unsettled.remove(path)
            del index.conflicts[path]
        old, mine, other = (_mode(side, path) for side in (base, ours, theirs))
        blob = pygit2.Oid(hex=store.blob(path, data).id)
        index.add(pygit2.IndexEntry(path, blob, other if mine == old else mine))
    if unsettled:
        option = "" if base.commit else "--allow-unrelated-histories "
        raise NotMerged(
            min(unsettled),
            f"both sides changed the same lines of {shorten(', '.join(sorted(unsettled)))}",
            f"Run `git merge {option}{theirs.commit_id[:10]}`, and settle the conflict.",
        )
    tree = str(index.write_tree(repo.objects))
    return GitSnapshot(repo, store.commit(tree, parents, "Merge the upstream's memory"))


def _mode(side: GitSnapshot, path: str) -> FileMode:
    file = side.file(path)
    return FileMode.BLOB_EXECUTABLE if file and file.mode == FileMode.BLOB_EXECUTABLE else FileMode.BLOB


def _is_valid_config(draft: Draft) -> bool:
    """Return False if, for example, the two machines give one setting different values."""
    with suppress(ConfigError):
        read_config(draft)
        return True
    return False
