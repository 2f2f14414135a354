"""Moving the branch and the working files on to a merged commit, beside an agent that may be writing."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from nightkeep.errors import Refusal
from nightkeep.git.commits import move_ref, stage_files
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, folders_above
from nightkeep.repair.concerns import Concern
from nightkeep.repair.merge_files import merge_versions
from nightkeep.repair.redaction import follow_redactions
from nightkeep.text.strings import decode, shorten
from nightkeep.workspace.config import usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import HandOver
from nightkeep.workspace.writer import needs_hand_over, write_file

_NOT_IN = "the upstream's commits are not brought in"


def check_out(ours: GitSnapshot, merged: GitSnapshot) -> Iterator[Concern]:
    """Move the branch and the working files from `ours` on to `merged`, or say why they stay."""
    if merged.commit is None or merged.commit == ours.commit:
        return
    repo, paths = ours.repo, merged.paths_changed_from(ours)
    layouts = [Layout(side, usable_config(ours)) for side in (merged, ours)]
    located = (layouts[0].locate(path) or layouts[1].locate(path) for path in paths)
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
    follow_redactions(ours, merged)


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
    return os.fsdecode(repo.git(*listing)).split("\0")[:-1] if places else []


def _caught_up(ours: GitSnapshot, merged: GitSnapshot, path: str, on_disk: bytes) -> bytes:
    data, is_clean = merge_versions(
        ours.repo, path, ours.read(path) or b"", on_disk, merged.read(path) or b""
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
