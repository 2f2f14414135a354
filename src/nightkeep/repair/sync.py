"""`backup --push`: bringing in other machines' commits, and publishing ours if they hold no secret.

The merge is made from objects, so none is ever half done. If the working files cannot take it, it is pushed
all the same, and the branch here stays behind it until they can.
"""

import os
import shlex
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git import remotes
from nightkeep.git.commits import move_ref, refuse_mid_operation, stage_files
from nightkeep.git.history import commit_ids, time_of
from nightkeep.git.local import exclusive
from nightkeep.git.remotes import RemoteBranch
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, folders_above
from nightkeep.lint.outgoing import outgoing_secrets
from nightkeep.loss.change import merge_base
from nightkeep.repair.concerns import Concern
from nightkeep.repair.merge import NotMerged, merge_commits, merge_versions
from nightkeep.review.branch import added_records
from nightkeep.review.intake import forget_redacted
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import decode, plural, shorten
from nightkeep.workspace.config import CONFIG_PATH, usable_config
from nightkeep.workspace.discovery import Layout, locate_in
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, read_ledger, recorded_blocks
from nightkeep.workspace.writer import needs_hand_over, write_file

_ATTEMPTS = 3
_JOIN = "nightkeep backup --push --join"

_Listings = dict[RemoteBranch, dict[str, str]]  # all refs of the remote that each branch is on
_PATIENCE = timedelta(days=3)  # code that is not pushed yet is normal, for a while
_NOT_IN = "the upstream's commits are not brought in"


class Synced(NamedTuple):
    pushed: str | None  # the commit that the remote now has
    concerns: list[Concern]  # what kept either side from being up to date
    notices: list[str]  # what a merge had to decide


def sync(repo: Repo, *, join: bool, only_memory: bool) -> Synced:
    """Merge what the remotes have, and push. `join` also merges a history that began apart from ours."""
    if repo.head is None:
        return Synced(None, [], [])
    try:
        refuse_mid_operation(repo)
        return _sync(repo, join, only_memory)
    except NightkeepError as error:
        if isinstance(error, _Paused) and not error.is_overdue:
            return Synced(None, [], [f"Not synced: {mask_secrets(error.cause)}."])
        path = error.path if isinstance(error, NotMerged) else "."
        return Synced(None, [Concern(path, f"not pushed: {error.cause}", error.remedy, "sync").masked()], [])


def _sync(repo: Repo, join: bool, only_memory: bool) -> Synced:
    upstream, destinations = remotes.upstream(repo), remotes.push_destinations(repo)
    sources = list(dict.fromkeys(filter(None, [upstream, *destinations])))
    notices: list[str] = []

    def list_refs() -> _Listings:
        by_address = {
            address: remotes.remote_refs(repo, address) for address in {one.address for one in sources}
        }
        return {branch: by_address[branch.address] for branch in sources}

    def attempt(refs: _Listings) -> Synced:
        tips = {branch: refs[branch].get(branch.ref) for branch in sources}
        fetched = {
            branch: GitSnapshot(repo, remotes.fetch(repo, branch, tip)) for branch, tip in tips.items() if tip
        }
        for branch in destinations:
            if not tips[branch]:
                _refuse_separate_remote(repo, branch, refs[branch])
        with exclusive(repo):
            ours = merged = GitSnapshot.head(repo)
            if only_memory:
                for branch in destinations:
                    if not (tip := tips[branch]):
                        _require_first_branch(ours, branch, refs[branch])
                    _require_only_memory(ours, [tip] if tip else refs[branch].values())
                for theirs in fetched.values():
                    _require_only_memory(theirs, [ours.commit_id])
            for branch, theirs in fetched.items():
                if not join:
                    _refuse_separate_history(merged, theirs, branch)
                merged = merge_commits(merged, theirs, branch.name, notices)
            concerns = [concern.masked() for concern in _check_out(ours, merged)]
            if not concerns and (changed := merged.paths_changed_from(ours)):
                notices.append(f"Brought in the remote's changes to {plural(len(changed), 'file')}.")
        behind = [branch for branch in destinations if tips[branch] != merged.commit_id]
        secrets = [each for branch in behind for each in _secrets(merged, branch, refs[branch])]
        if behind and not secrets:
            remotes.push(repo, merged.commit_id, behind)
        pushed = None if secrets else merged.commit_id
        return Synced(pushed, list(dict.fromkeys(concerns + secrets)), list(dict.fromkeys(notices)))

    listings = list_refs()
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(listings)
        except NightkeepError:
            earlier, listings = listings, list_refs()
            if listings == earlier:  # no other machine pushed meanwhile, so another try would fail too
                raise
    return attempt(listings)


def _refuse_separate_history(ours: GitSnapshot, theirs: GitSnapshot, branch: RemoteBranch) -> None:
    """Refuse a merge that could publish memory to a stranger's repository, or bring a purged entry back."""
    base = merge_base([ours, theirs])
    is_unrelated = base is None or base.commit is None
    has_purged = any(record.redacted for record in read_ledger(theirs, skip_damaged=True).removals)
    if (is_unrelated or has_purged) and remotes.was_rewritten(ours.repo, branch, theirs.commit_id):
        raise NotMerged(
            branch.name,
            "its history was rewritten, and a push would publish again what was taken out",
            f"Run `git pull --rebase` to follow it. To keep both histories instead, run `{_JOIN}`.",
        )
    if is_unrelated:
        raise NotMerged(
            branch.name,
            "it shares no commit with this branch",
            f"If it holds this agent's memory from another machine, run `{_JOIN}` once, which keeps both.",
        )


def _refuse_separate_remote(repo: Repo, new: RemoteBranch, refs: dict[str, str]) -> None:
    """Refuse to start a branch on a remote whose main one has another history: the two would never meet."""
    branches = [ref for ref in refs if ref.startswith("refs/heads/")]
    if not branches:
        return
    main = new._replace(ref=next((ref for ref in branches if refs[ref] == refs.get("HEAD")), branches[0]))
    if repo.objects.merge_base(repo.commit("HEAD").id, remotes.fetch(repo, main, refs[main.ref]).id) is None:
        rename = shlex.join(["git", "branch", "-m", main.ref.removeprefix("refs/heads/")])
        raise NotMerged(
            main.name,
            "it shares no commit with this branch",
            f"If it holds this agent's memory from another machine, run `{rename} && git branch -u "
            f"{shlex.quote(main.name)} && {_JOIN}`. To keep this branch apart, run `git push -u` once.",
        )


def _secrets(tip: GitSnapshot, branch: RemoteBranch, refs: dict[str, str]) -> Iterator[Concern]:
    for finding in outgoing_secrets(tip, refs.get(branch.ref), refs.values(), whole_tree=True):
        if finding.severity == "error":
            message = (
                f"not pushed: line {finding.line} in commit {str(finding.commit)[:10]} {finding.message}"
            )
            yield Concern(finding.path, message, finding.remedy, "secret")


# The limit on a sync that nobody asked for just now: memory may share its repository with a product


class _Paused(NightkeepError):
    """Sync leaves this step to a person. `oldest` is the commit that has waited longest for it, if any."""

    def __init__(self, cause: str, remedy: str, oldest: GitSnapshot | None) -> None:
        super().__init__(cause, remedy)
        self.is_overdue = oldest is not None and datetime.now(UTC) - time_of(oldest) > _PATIENCE


def _commits_after(tip: GitSnapshot, known: Iterable[str]) -> Iterator[GitSnapshot]:
    """Yield the commits that lead to `tip` and are not among `known`'s, oldest first."""
    repo = tip.repo
    names = commit_ids(repo, tip.commit_id, *(f"^{name}" for name in known if name in repo.objects))
    return (GitSnapshot.at(repo, name) for name in reversed(names))


def _require_first_branch(ours: GitSnapshot, new: RemoteBranch, refs: dict[str, str]) -> None:
    """Raise if the remote has other branches: this one may be private, or was deleted there on purpose."""
    if any(ref.startswith("refs/heads/") for ref in refs):
        raise _Paused(
            f"there is no {new.name}, and sync starts no branch beside others",
            "To publish this branch, run `git push -u` once.",
            next(_commits_after(ours, refs.values()), None),
        )


def _require_only_memory(tip: GitSnapshot, known: Iterable[str]) -> None:
    """Raise for the oldest commit that leads to `tip`, is not among `known`'s, and is more than memory."""
    config = usable_config(GitSnapshot.head(tip.repo))
    last = Layout(tip, config)
    for new in _commits_after(tip, known):
        parents = new.parents
        written = set.intersection(*(set(new.paths_changed_from(parent)) for parent in parents))
        set_up = {CONFIG_PATH, ".gitignore"} if CONFIG_PATH in written else set()
        layouts = [last, *(Layout(side, config) for side in (new, *parents))]
        for path in sorted(written - set_up - {LEDGER_PATH}):
            file = locate_in(layouts, path)
            if not file or file.role == "state" or file.may_be_a_products_page:
                raise _Paused(
                    f"commit {new.commit_id[:10]} changes {path}, and sync moves nothing but memory",
                    "Pull and push that commit yourself, or run `nightkeep backup --push`, "
                    "which moves all commits.",
                    new,
                )


# Moving the branch and the working files on to a merged commit, beside an agent that may be writing


def _check_out(ours: GitSnapshot, merged: GitSnapshot) -> Iterator[Concern]:
    """Move the branch and the working files from `ours` on to `merged`, or say why they stay."""
    if merged.commit is None or merged.commit == ours.commit:
        return
    repo, paths = ours.repo, merged.paths_changed_from(ours)
    layouts = [Layout(side, usable_config(ours)) for side in (merged, ours)]
    located = (locate_in(layouts, path) for path in paths)
    roots = {file.path: file.workspace.root for file in located if file}
    # Deletions are left to git, and so is a new file that is empty, which `write_file` would not make.
    written = [path for path in roots if merged.read(path) or (merged.file(path) and ours.file(path))]
    edits = {path: partial(_caught_up, ours, merged, path) for path in written}
    if watched := [path for path, root in roots.items() if needs_hand_over(repo, root, path)]:
        for path in watched:
            with suppress(HandOver):  # it waits for `nightkeep handover`
                write_file(repo, roots[path], path, edits.get(path, lambda _: b""))
            message = "the upstream's change is not brought in, since only the agent may write this file"
            yield Concern(path, message, "Give the agent what `nightkeep handover` prints.", "sync")
        return
    # git overwrites an ignored file without a word, and in an agent's home that may be its login.
    if ignored := _ignored_in_the_way(repo, [path for path in paths if not ours.file(path)]):
        message = f"{_NOT_IN}, since they would overwrite this ignored file"
        remedy = "Move it away, or stop tracking it on the machine that added it."
        yield from (Concern(path, message, remedy, "sync") for path in ignored)
        return
    trees = ("-m", "-u", ours.commit_id, merged.commit_id)
    repo.run("update-index", "-q", "--refresh")
    if (trial := repo.run("read-tree", "--dry-run", *trees)).returncode:
        message = f"{_NOT_IN}: {shorten(decode(trial.stderr), 300)}"
        yield Concern(".", message, "They come in once that file has no uncommitted change.", "sync")
        return
    for path, edit in edits.items():  # git would replace the file, and lose a line that is being added
        write_file(repo, roots[path], path, edit)
        _match_mode(merged, path)
    stage_files(repo, {path: merged.file(path) for path in edits})
    with _keeping_ignored(repo, [path for path in paths if not merged.file(path)]):
        repo.git("read-tree", *trees)
    move_ref(repo, "HEAD", merged.commit, ours.commit, "bring in the upstream")
    removals = (record for record in added_records(ours, merged) if isinstance(record, Removal))
    if redactions := [record for record in removals if record.redacted]:  # another machine's
        blocks = recorded_blocks(repo, redactions, merged.commit_id).values()
        forget_redacted(repo, [block.text for block in blocks])


def _match_mode(merged: GitSnapshot, path: str) -> None:
    """Make the file executable, or not, as the commit has it. git keeps no other permission."""
    location, file = merged.repo.root / path, merged.file(path)
    if file and not file.is_link and location.is_file():
        mode = location.stat().st_mode
        if (mode ^ file.mode) & stat.S_IXUSR:
            location.chmod(mode ^ stat.S_IXUSR)


def _ignored_in_the_way(repo: Repo, added: list[str]) -> list[str]:
    """Return the ignored files that lie where new files, or their folders, are to go."""
    places = {path for path in added if os.path.lexists(repo.root / path)}
    places |= {above for path in added for above in folders_above(path) if (repo.root / above).is_file()}
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *places)
    return repo.git_fields(*listing) if places else []


def _caught_up(ours: GitSnapshot, merged: GitSnapshot, path: str, on_disk: bytes) -> bytes:
    data, is_clean = merge_versions(
        ours.repo, path, ours.read_or_empty(path), on_disk, merged.read_or_empty(path)
    )
    if not is_clean:
        raise Refusal(f"{path} was rewritten meanwhile", "Run this again.")
    return data


@contextmanager
def _keeping_ignored(repo: Repo, deleted: list[str]) -> Iterator[None]:
    """Put back each deleted file that is now ignored: the other machine only stopped tracking it."""
    with TemporaryDirectory(dir=repo.private_dir("merges")) as folder:
        copies = {
            path: Path(folder, str(n)) for n, path in enumerate(deleted) if (repo.root / path).is_file()
        }
        for path, copy in copies.items():
            shutil.copy2(repo.root / path, copy, follow_symlinks=False)
        yield
        for path, copy in copies.items():
            if repo.is_ignored(path) and not os.path.lexists(repo.root / path):
                (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(copy, repo.root / path)
