"""`backup --push`: bringing in the upstream's commits, and pushing.

The merge is made from objects, so none is ever half done. If the working files cannot take it, it is pushed
all the same, and the branch here stays behind it until they can.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import pygit2
from pygit2.enums import FileMode

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import move_ref, refuse_mid_operation, stage_files
from nightkeep.git.objects import ObjectStore
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint.runner import LOSS_RULES, check_change, needs_a_person, records_that_fix
from nightkeep.lint.waivers import WAIVABLE_RULES
from nightkeep.loss.change import Change, merge_base
from nightkeep.repair.concerns import Concern
from nightkeep.repair.merge import merge_versions
from nightkeep.text.strings import decode, shorten
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.ledger import LEDGER_PATH, with_records
from nightkeep.workspace.writer import exclusive, needs_hand_over, write_file

_ATTEMPTS = 3
_REWRITTEN_BY_JOBS = ("scratch", "report")  # these hold no facts, so ours settles a conflict
# Nobody is there to type a password, and a dead connection must not hang the next hour's run too.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60"}


def sync(repo: Repo) -> tuple[str | None, list[Concern]]:
    """Return the commit that the upstream now has, and what kept either side from being up to date."""
    if repo.head is None:
        return None, []
    try:
        refuse_mid_operation(repo)
        remote, ref = _upstream(repo)
        for attempts_left in reversed(range(_ATTEMPTS)):
            theirs = _fetch(repo, remote, ref)
            with exclusive(repo):
                ours = GitSnapshot.head(repo)
                merged = _merged(ours, theirs) if theirs.commit else ours
                concerns = list(_bring_in(ours, merged))
            tip = merged.commit_id
            if tip == theirs.commit_id:
                break
            result = repo.run("push", "--quiet", "--", remote, f"{tip}:{ref}", env=_UNATTENDED)
            if not result.returncode:
                break
            if not attempts_left or _fetch(repo, remote, ref).commit == theirs.commit:  # nobody came first
                raise NightkeepError(_complaint(result.stderr), "Run `git push` to see it all.")
    except NightkeepError as error:
        return None, [Concern(".", f"not pushed: {error.cause}", error.remedy, "sync")]
    return tip, concerns


def _upstream(repo: Repo) -> tuple[str, str]:
    """The remote and its branch. With none set, that is the same name on origin, or on the only remote."""
    config, branch = repo.objects.config, repo.objects.head.shorthand
    remote_key, ref_key = f"branch.{branch}.remote", f"branch.{branch}.merge"
    if remote_key not in config or ref_key not in config:
        names = [name for name in repo.objects.remotes.names() if name]
        if "origin" not in names and len(names) != 1:
            raise NightkeepError(
                f"{branch} has no upstream", "Run `git remote add origin URL`, or `git push -u` once."
            )
        config[remote_key] = "origin" if "origin" in names else names[0]
        config[ref_key] = f"refs/heads/{branch}"
    return str(config[remote_key]), str(config[ref_key])


def _fetch(repo: Repo, remote: str, ref: str) -> GitSnapshot:
    """Empty if the remote has no such branch yet."""
    tracking = f"refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}"
    if not pygit2.reference_is_valid_name(tracking):
        raise NightkeepError(
            "the upstream is not a named remote", "Run `git remote add origin URL`, then `git push -u`."
        )
    result = repo.run("fetch", "--quiet", "--no-tags", "--", remote, f"+{ref}:{tracking}", env=_UNATTENDED)
    if not result.returncode:
        return GitSnapshot.at(repo, tracking)
    if repo.run("ls-remote", "--exit-code", "--", remote, ref, env=_UNATTENDED).returncode == 2:
        return GitSnapshot(repo, None)
    raise NightkeepError(
        _complaint(result.stderr), f"Check that `git fetch {remote}` works with nobody there."
    )


def _merged(ours: GitSnapshot, theirs: GitSnapshot) -> GitSnapshot:
    """A commit that has both, checked for what it would take from our memory."""
    base = merge_base([ours, theirs])
    if base is None or base.commit is None:
        raise NightkeepError(
            "the upstream shares no commit with this branch", "Check that it is the right one."
        )
    if base.commit == theirs.commit:
        return ours
    merged = theirs if base.commit == ours.commit else _merge_commit(base, ours, theirs)
    change = Change.between([ours], merged)
    findings = check_change(change, (*LOSS_RULES, *WAIVABLE_RULES, "conflict-marker"))
    if faults := list(filter(needs_a_person, findings)):
        cause = f"the upstream's {faults[0].path} was not brought in: {faults[0].message}"
        raise NightkeepError(cause, "Look at `git log -p HEAD..@{upstream}`, then `git pull`.")
    if records := records_that_fix(change, findings):  # an edit on a web page, or two notes made one
        store, ledger = ObjectStore(ours.repo), with_records(merged.read(LEDGER_PATH), records)
        tip = ours.repo.commit(merged.commit_id)
        tree = store.tree(tip.tree, {LEDGER_PATH: store.blob(LEDGER_PATH, ledger)})
        merged = GitSnapshot(ours.repo, store.commit(tree, [tip.id], "Record the upstream's edits"))
    return merged


def _merge_commit(base: GitSnapshot, ours: GitSnapshot, theirs: GitSnapshot) -> GitSnapshot:
    repo, store = ours.repo, ObjectStore(ours.repo)
    parents = [repo.commit(side.commit_id).id for side in (ours, theirs)]
    index = repo.objects.merge_commits(parents[0], parents[1])
    unsettled = {entry.path for sides in index.conflicts or () for entry in sides if entry}
    layout = Layout(ours, usable_config(ours))
    for path in sorted(set(ours.paths_changed_from(base)) & set(theirs.paths_changed_from(base))):
        versions = [side.read(path) for side in (base, ours, theirs)] if _is_memory(layout, path) else []
        if kept := [version for version in versions[1:] if version is not None]:
            # What one side deleted and the other wrote to stays.
            data, is_clean = merge_versions(repo, path, versions[0] or b"", kept[0], kept[-1])
            if not is_clean and (found := layout.locate(path)) and found.role in _REWRITTEN_BY_JOBS:
                data, is_clean = kept[0], True
            if path in unsettled:
                del index.conflicts[path]
            file = store.blob(path, data)
            index.add(pygit2.IndexEntry(path, pygit2.Oid(hex=file.id), FileMode(file.mode)))
            unsettled = unsettled - {path} if is_clean else unsettled | {path}
    if unsettled:
        raise NightkeepError(
            f"both sides changed the same lines of {shorten(', '.join(sorted(unsettled)))}",
            "Run `git pull --no-rebase`, and settle the conflict.",
        )
    return GitSnapshot(
        repo, store.commit(str(index.write_tree(repo.objects)), parents, "Merge the upstream's memory")
    )


def _bring_in(ours: GitSnapshot, merged: GitSnapshot) -> Iterator[Concern]:
    """Move the branch and the working files on to `merged`, or say why they stay."""
    if merged.commit is None or merged.commit == ours.commit:
        return
    repo, change = ours.repo, Change.between([ours], merged)
    layouts = [Layout(side, change.old_config) for side in (merged, ours)]
    located = (layouts[0].locate(path) or layouts[1].locate(path) for path in change.steps[0].paths)
    roots = {file.path: file.workspace.root for file in located if file}
    edits = {path: partial(_caught_up, ours, merged, path) for path in roots if merged.read(path) is not None}
    if watched := [path for path, root in roots.items() if needs_hand_over(repo, root, path)]:
        for path in watched:
            with suppress(HandOver):  # it waits for `nightkeep handover`
                write_file(repo, roots[path], path, edits.get(path, lambda _: b""))
            message = "the upstream's change is not brought in, since only the agent may write this file"
            yield Concern(path, message, "Give the agent what `nightkeep handover` prints.", "sync")
        return
    trees = ("-m", "-u", ours.commit_id, merged.commit_id)
    repo.run("update-index", "-q", "--refresh")
    if (trial := repo.run("read-tree", "--dry-run", *trees)).returncode:
        message = f"the upstream's commits are not brought in: {_complaint(trial.stderr)}"
        yield Concern(".", message, "They come in once that file has no uncommitted change.", "sync")
        return
    for path, edit in edits.items():  # git would replace the file, and lose a line that is being added
        write_file(repo, roots[path], path, edit)
    stage_files(repo, {path: merged.file(path) for path in edits})
    repo.git("read-tree", *trees)
    move_ref(repo, "HEAD", merged.commit, ours.commit, "bring in the upstream")


def _caught_up(ours: GitSnapshot, merged: GitSnapshot, path: str, on_disk: bytes) -> bytes:
    data, is_clean = merge_versions(
        ours.repo, path, ours.read(path) or b"", on_disk, merged.read(path) or b""
    )
    if not is_clean:
        raise Refusal(f"{path} was rewritten meanwhile", "Run this again.")
    return data


def _is_memory(layout: Layout, path: str) -> bool:
    return path == LEDGER_PATH or (path.lower().endswith(".md") and layout.locate(path) is not None)


def _complaint(stderr: bytes) -> str:
    return shorten(decode(stderr), 300)
