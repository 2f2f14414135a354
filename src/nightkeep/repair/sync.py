"""`backup --push`: bringing in other machines' commits, and publishing ours if they hold no secret.

The merge is made from objects, so none is ever half done. If the working files cannot take it, it is pushed
all the same, and the branch here stays behind it until they can.
"""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git import remotes
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.local import exclusive
from nightkeep.git.remotes import RemoteBranch
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint.outgoing import outgoing_secrets
from nightkeep.loss.change import merge_base
from nightkeep.repair.checkout import check_out
from nightkeep.repair.concerns import Concern
from nightkeep.repair.merge_commits import NotMerged, merge_commits
from nightkeep.repair.only_memory import NotOnlyMemory, require_only_memory
from nightkeep.secrets.scan import mask_secrets
from nightkeep.workspace.ledger import read_ledger

_ATTEMPTS = 3
_JOIN = "nightkeep backup --push --join"

_Listings = dict[str, dict[str, str]]  # the refs at each address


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
        return _Sync(repo, join, only_memory).run()
    except NightkeepError as error:
        if isinstance(error, NotOnlyMemory) and not error.is_overdue:
            return Synced(None, [], [f"Not synced: {mask_secrets(error.cause)}."])
        path = error.path if isinstance(error, NotMerged) else "."
        return Synced(None, [Concern(path, f"not pushed: {error.cause}", error.remedy, "sync").masked()], [])


class _Sync:
    def __init__(self, repo: Repo, join: bool, only_memory: bool) -> None:
        self._repo, self._join, self._only_memory = repo, join, only_memory
        upstream = remotes.upstream(repo)
        self._destinations = remotes.push_destinations(repo)
        self._sources = list(dict.fromkeys(filter(None, [upstream, *self._destinations])))
        self._notices: list[str] = []

    def run(self) -> Synced:
        listings = self._list_refs()
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._attempt(listings)
            except NightkeepError:
                earlier, listings = listings, self._list_refs()
                if listings == earlier:  # no other machine pushed meanwhile, so another try would fail too
                    raise
        return self._attempt(listings)

    def _list_refs(self) -> _Listings:
        addresses = {branch.address for branch in self._sources}
        return {address: remotes.remote_refs(self._repo, address) for address in addresses}

    def _attempt(self, listings: _Listings) -> Synced:
        repo = self._repo
        tips = {branch: listings[branch.address].get(branch.ref) for branch in self._sources}
        fetched = {branch: remotes.fetch(repo, branch, tip) for branch, tip in tips.items() if tip}
        for branch in self._destinations:
            if not tips[branch]:
                _refuse_separate_remote(repo, branch, listings[branch.address])
        with exclusive(repo):
            ours = merged = GitSnapshot.head(repo)
            if self._only_memory:
                for branch in self._destinations:
                    tip = tips[branch]
                    require_only_memory(ours, [tip] if tip else listings[branch.address].values())
                for commit in fetched.values():
                    require_only_memory(GitSnapshot(repo, commit), [ours.commit_id])
            for branch, commit in fetched.items():
                theirs = GitSnapshot(repo, commit)
                if not self._join:
                    _refuse_separate_history(merged, theirs, branch)
                merged = merge_commits(merged, theirs, branch.name, self._notices)
            concerns = [concern.masked() for concern in check_out(ours, merged)]
        behind = [branch for branch in self._destinations if tips[branch] != merged.commit_id]
        secrets = [each for branch in behind for each in _secrets(merged, branch, listings[branch.address])]
        if behind and not secrets:
            remotes.push(repo, merged.commit_id, behind)
        return Synced(
            None if secrets else merged.commit_id,
            list(dict.fromkeys([*concerns, *secrets])),
            list(dict.fromkeys(self._notices)),
        )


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
