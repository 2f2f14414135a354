"""Opening the repository that git itself would use, and running git in it."""

import os
import signal
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import pygit2
from pygit2.enums import RepositoryOpenFlag

from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, one_line

FETCH_REMEDY = (
    "Fetch the whole history: `git fetch --unshallow`, or `fetch-depth: 0` on GitHub, or `GIT_DEPTH: 0` "
    "on GitLab. A partial clone needs cloning again without --filter."
)
_PATH_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_LOCATING_VARIABLES = (*_PATH_VARIABLES, "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH")
_OPEN_REMEDIES = {
    "not owned": "If you trust it, run `git config --global --add safe.directory PATH`.",
    "refstorage": "libgit2 cannot read reftable. Run `git refs migrate --ref-format=files`.",
    "object format": "libgit2 cannot read SHA-256 repositories. Keep the workspace in a SHA-1 one.",
    "extension": "libgit2 cannot read this kind of repository. Clone it again with git's defaults.",
}


class Repo:
    is_committing = False  # this process is its pre-commit hook

    def __init__(self, folder: str | os.PathLike[str] = ".", *, as_git_would: bool = False) -> None:
        """Open the repository that holds `folder`.

        `as_git_would` lets git's variables name another, as they do in a hook: that is how one learns where
        the pushed objects and the index of `commit -a` are.
        """
        self.folder = Path(os.path.abspath(folder))  # where typed paths start from
        located = {name: os.environ[name] for name in _LOCATING_VARIABLES if name in os.environ}
        self._hidden_variables = () if as_git_would else tuple(located)
        start = self.folder / located.get("GIT_DIR", ".") if as_git_would else self.folder
        flags = RepositoryOpenFlag.DEFAULT if self._hidden_variables else RepositoryOpenFlag.FROM_ENV
        try:
            self.objects = pygit2.Repository(start, flags)
        except (pygit2.GitError, OSError, ValueError) as error:
            remedy = next(
                (remedy for sign, remedy in _OPEN_REMEDIES.items() if sign in str(error)),
                "Run nightkeep inside the workspace's repository (`nightkeep -C DIR`), or `git init` there.",
            )
            raise NightkeepError(f"cannot read a git repository here: {error}", remedy) from None
        self.git_dir = Path(self.objects.path)

    @property
    def root(self) -> Path:
        if self.objects.workdir is None:
            raise NightkeepError("this repository has no working files", "Run this command in a clone.")
        return Path(self.objects.workdir)

    @property
    def common_dir(self) -> Path:
        """The git folder that all linked worktrees share."""
        pointer = self.git_dir / "commondir"
        if not pointer.exists():
            return self.git_dir
        return (self.git_dir / os.fsdecode(pointer.read_bytes()).rstrip("\n")).resolve()

    @cached_property
    def local_attributes(self) -> bytes:
        """The attributes that this clone sets for itself, outside any commit."""
        path = self.common_dir / "info" / "attributes"
        return path.read_bytes() if path.is_file() else b""

    def private_path(self, *names: str) -> Path:
        """Return a path in .git/nightkeep, and create nothing. `git/local.py` has the stores there."""
        return self.common_dir.joinpath("nightkeep", *names)

    def private_dir(self, name: str) -> Path:
        """Make a folder in .git/nightkeep, which no push can publish and no other user can read."""
        for folder in (self.private_path(), self.private_path(name)):
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @property
    def head(self) -> pygit2.Commit | None:
        """None before the first commit."""
        return None if self.objects.head_is_unborn else self.commit("HEAD")

    def commit(self, revision: str | pygit2.Oid) -> pygit2.Commit:
        try:
            return self.objects.revparse_single(str(revision)).peel(pygit2.Commit)
        except (KeyError, ValueError, pygit2.GitError):
            remedy = FETCH_REMEDY if self.objects.is_shallow else "Check its spelling, or `git fetch` it."
            raise NightkeepError(f"'{revision}' is not a commit in this repository", remedy) from None

    def relative(self, path: str | Path) -> str:
        """Return a path that a user typed, as git names it: from the repository's root."""
        typed = Path(os.path.abspath(self.folder / path))
        located = typed.resolve() if typed.is_dir() else typed.parent.resolve() / typed.name
        try:
            return located.relative_to(self.root.resolve()).as_posix()
        except ValueError:
            raise NightkeepError(f"{path} is outside the repository") from None

    def require_history(self) -> None:
        if self.objects.is_shallow:
            raise NightkeepError("this clone is shallow, so what history lost cannot be known", FETCH_REMEDY)

    def has_filter(self, driver: str, direction: str) -> bool:
        """Return whether this clone can run a git filter in one direction: "clean" or "smudge"."""
        return any(f"filter.{driver}.{key}" in self.objects.config for key in (direction, "process"))

    def smudged(self, path: str, driver: str, blob_id: object) -> bytes:
        """Return a blob as a checkout would write it. If the file's filter fails, so does this."""
        required = ("-c", f"filter.{driver}.required=true")
        return self.git(*required, "cat-file", "--filters", f"--path={path}", str(blob_id))

    def is_ignored(self, path: str) -> bool:
        return self.objects.path_is_ignored(path.encode(errors="replace").decode())  # pygit2 takes only UTF-8

    def run(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git at the repository's root. Paths are literal, never patterns."""
        environment = {k: v for k, v in os.environ.items() if k not in self._hidden_variables}
        environment |= env or {}
        for name in environment.keys() & _PATH_VARIABLES:
            environment[name] = os.path.abspath(self.folder / environment[name])
        try:
            return subprocess.run(
                ["git", "--no-replace-objects", "--literal-pathspecs", *arguments],
                cwd=self.objects.workdir or self.git_dir,
                env=environment,
                input=stdin,
                capture_output=True,
                check=False,
            )
        except FileNotFoundError:
            raise NightkeepError(
                "git is not on the PATH", "Install git, or add its folder to PATH."
            ) from None

    def git(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        """Return the output of a git command that must succeed."""
        result = self.run(*arguments, stdin=stdin, env=env)
        if result.returncode:
            command = next(word for word in arguments if not word.startswith("-") and "=" not in word)
            said = one_line(decode(result.stderr))
            if result.returncode < 0:
                said = f"{signal.strsignal(-result.returncode)} {said}".strip()
            raise NightkeepError(f"git {command} failed: {said or f'exit {result.returncode}'}")
        return result.stdout

    def git_text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return decode(self.git(*arguments, stdin=stdin, env=env)).removesuffix("\n")

    def git_fields(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        """Return the output of a command that was given `-z`, split at each NUL. File names survive it."""
        listing = self.git(*arguments, stdin=stdin, env={"GIT_OPTIONAL_LOCKS": "0"})
        return os.fsdecode(listing).split("\0")[:-1]


def uncommitted_paths(repo: Repo) -> list[str]:
    """Return each path that is changed, deleted or new, on disk or in the index, and is not ignored."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    return sorted({record[3:] for record in repo.git_fields("status", *options)})
