"""Asking git where a branch is pulled from and pushed to, and fetching and pushing unattended."""

from typing import NamedTuple

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.text.strings import decode, shorten

# Nobody is there to type a password, and a dead connection must not hang the next hour's run too.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "60"}
# Tags and submodules would be published without having been scanned.
_THIS_BRANCH_ALONE = ("--no-follow-tags", "--recurse-submodules=no")
_KEEP_REFLOG = "core.logAllRefUpdates=true"  # `was_rewritten` reads it
_SEE_IT_ALL = "Run `git push --dry-run` to see git's whole answer."


class RemoteBranch(NamedTuple):
    remote: str
    ref: str  # its full name there
    address: str  # what to read it from: the remote's name, or a URL that is only pushed to

    @property
    def name(self) -> str:
        return f"{self.remote}/{self.ref.removeprefix('refs/heads/')}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.name}"


def upstream(repo: Repo) -> RemoteBranch | None:
    """Return what `git pull` would merge. A branch with no upstream gets one, if there is only one remote."""
    branch, remotes = repo.objects.head.shorthand, _remote_names(repo)
    remote, ref = _field(repo, "upstream:remotename"), _field(repo, "upstream:remoteref")
    if not ref and len(remotes) == 1 and _field(repo, "push:remotename") in ("", *remotes):
        remote, ref = remotes[0], f"refs/heads/{branch}"
        repo.git("config", f"branch.{branch}.remote", remote)
        repo.git("config", f"branch.{branch}.merge", ref)
    return RemoteBranch(remote, ref, remote) if remote in remotes and ref else None


def push_destinations(repo: Repo) -> list[RemoteBranch]:
    """Return where a plain `git push` would put this branch. If git would refuse, raise its reason."""
    if not (remotes := _remote_names(repo)):
        raise NightkeepError("this repository has no remote", "Run `git remote add origin URL`.")
    trial = repo.run("push", "--dry-run", "--porcelain", "--no-verify", *_THIS_BRANCH_ALONE, env=_UNATTENDED)
    # For each ref, even one that it would reject, git prints FLAG, FROM:TO and a summary.
    moves = [line.split("\t")[1].split(":") for line in decode(trial.stdout).splitlines() if "\t" in line]
    refs = dict.fromkeys(to for source, to in moves if source in ("HEAD", repo.objects.head.name))
    if not refs:
        raise NightkeepError(
            shorten(decode(trial.stderr), 300) or "`git push` leaves this branch out", _SEE_IT_ALL
        )
    remote = _field(repo, "push:remotename") or "origin"
    if remote not in remotes:
        raise NightkeepError(
            "git pushes this branch to no named remote",
            "Run `git remote add NAME URL`, then `git push -u NAME`.",
        )
    fetch_url = repo.git_text("remote", "get-url", "--", remote)
    push_urls = repo.git_text("remote", "get-url", "--push", "--all", "--", remote).splitlines()
    return [
        RemoteBranch(remote, ref, remote if url == fetch_url else url) for ref in refs for url in push_urls
    ]


def remote_refs(repo: Repo, address: str) -> dict[str, str]:
    """Return the object that each ref of a remote is at now. Remote-tracking branches may be out of date."""
    listing = _talk(repo, "ls-remote", "--", address)
    return {ref: name for name, ref in (line.split("\t") for line in listing.splitlines())}


def fetch(repo: Repo, branch: RemoteBranch, tip: str) -> pygit2.Commit:
    """Return the commit `tip`, at which `remote_refs` showed the branch."""
    is_tracked = branch.address == branch.remote
    tracking = repo.objects.references.get(branch.tracking_ref)
    if tip not in repo.objects or (is_tracked and not (tracking and str(tracking.target) == tip)):
        refspec = f"+{branch.ref}:{branch.tracking_ref}" if is_tracked else branch.ref
        _talk(repo, "fetch", "--quiet", "--no-tags", "--", branch.address, refspec)
    return repo.commit(tip)


def push(repo: Repo, tip: str, destinations: list[RemoteBranch]) -> None:
    """Push a commit to each destination. It is never forced, whatever the configured refspecs say."""
    refspecs = dict.fromkeys(f"{tip}:{branch.ref}" for branch in destinations)
    remote = destinations[0].remote
    arguments = ("--quiet", *_THIS_BRANCH_ALONE, "--", remote, *refspecs)
    _talk(repo, "push", *arguments, setting=f"remote.{remote}.mirror=false")


def last_pushed(repo: Repo) -> pygit2.Reference | None:
    """Return the remote-tracking branch that a push of the current branch moves, or else its upstream."""
    if repo.head is None or repo.objects.head_is_detached:
        return None
    # git names no branch for `push.default=simple` with another remote, although it pushes to this one.
    same_name = f"refs/remotes/{_field(repo, 'push:remotename')}/{repo.objects.head.shorthand}"
    names = filter(
        pygit2.reference_is_valid_name, (_field(repo, "push"), same_name, _field(repo, "upstream"))
    )
    return next(filter(None, map(repo.objects.references.get, names)), None)


def was_rewritten(repo: Repo, branch: RemoteBranch, tip: str) -> bool:
    """Return whether a force push took commits off a remote branch that the current branch still has."""
    shared = decode(repo.run("merge-base", "--fork-point", branch.tracking_ref, "HEAD").stdout).strip()
    return bool(shared) and shared != tip and not repo.objects.descendant_of(tip, shared)


def _remote_names(repo: Repo) -> list[str]:
    return list(filter(None, repo.objects.remotes.names()))


def _field(repo: Repo, name: str) -> str:
    return repo.git_text("for-each-ref", f"--format=%({name})", repo.objects.head.name)


def _talk(repo: Repo, command: str, *arguments: str, setting: str = _KEEP_REFLOG) -> str:
    result = repo.run("-c", setting, command, *arguments, env=_UNATTENDED)
    if result.returncode:
        remedy = f"Check that `git {'push' if command == 'push' else 'fetch'}` works with nobody there."
        raise NightkeepError(shorten(decode(result.stderr), 300), remedy)
    return decode(result.stdout)
