"""The one way that nightkeep changes a working file, while another process may be appending to it.

The file is changed in place. Writing a new file and renaming it would strand every writer that has the old
one open, and in place it also keeps its mode, owner and links. After each system call here it holds whole
text and at worst one line of blanks, so a kill between two of them loses nothing.
"""

import errno
import fcntl
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from nightkeep.agents import all_profiles, is_agents_version, trust_of
from nightkeep.auto_memory import real
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import exclusive, keep_copy
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.workspace.hand_over import Edit, hand_over

_ATTEMPTS = 20
_STRICT_ATTEMPTS = 2  # after these, lines appended meanwhile are carried over without a new edit
_LEASE_WAIT = 0.05
_QUIET = 0.02
_BLANKS_START = b" \t \t  \t"  # no writer spells white space so


def write_file(
    repo: Repo, workspace_root: str, path: str, edit: Callable[[bytes], bytes], *, force: bool = False
) -> bool:
    """Replace a file's bytes with `edit` of them, and say whether that changed anything.

    `edit` gets b"" for a missing file, and is called again if another process wrote meanwhile.
    `force` writes even where the agent's trust record would have the change handed to the agent.
    """
    location = _locate(repo, path)
    with exclusive(repo), _agents_lock(location):
        for attempt in range(_ATTEMPTS):
            old = WorkingSnapshot(repo).read_or_empty(path)
            new = edit(_without_blanks(old))
            if new == old:
                return False
            is_barred = not force and needs_hand_over(repo, workspace_root, path)
            if is_barred and not is_agents_version(repo, workspace_root, path, new):
                raise hand_over(repo, workspace_root, Edit(path, old, new))
            copy = keep_copy(repo, path, old)
            location.parent.mkdir(parents=True, exist_ok=True)
            if _swap_bytes(location, old, new, carry_appends=attempt >= _STRICT_ATTEMPTS):
                return True
            copy.unlink()
    raise NightkeepError(
        f"{path} was not written: another process is writing it without pause",
        "Run this again when the agent is idle.",
    )


def needs_hand_over(repo: Repo, workspace_root: str, path: str) -> bool:
    """Return whether an edit from outside would cost the file the agent's trust. It is lost only once."""
    return trust_of(repo, workspace_root, path) in ("current", "stale")


def _locate(repo: Repo, path: str) -> Path:
    root = repo.root.resolve()
    location = real(root / path)
    if not location.is_relative_to(root) or ".git" in location.relative_to(root).parts:
        raise Refusal(
            f"{path} is a link that leaves the repository's working files, and was not written",
            "Put the file itself in the repository.",
        )
    if location.exists() and not location.is_file():
        raise NightkeepError(f"{path} is not a regular file", "Move it out of the way.")
    return location


@contextmanager
def _agents_lock(location: Path) -> Iterator[None]:
    """Hold the lock that the agent takes to change this file, if any agent has one."""
    with ExitStack() as stack:
        for lock in filter(None, (profile.lock_file(location) for profile in all_profiles())):
            lock.parent.mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(lock.open("a")), fcntl.LOCK_EX)
        yield


def _swap_bytes(location: Path, old: bytes, new: bytes, *, carry_appends: bool) -> bool:
    """Put `new` in place of `old`. Return False, with nothing written, if the file no longer holds `old`.

    With `carry_appends`, lines added after `old` are no obstacle, and follow `new`.
    """
    with open(os.open(location, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as file:
        descriptor = file.fileno()
        is_alone = _lease(descriptor)
        if len(new) < len(old) and not is_alone and not _is_quiet(descriptor):
            return False
        found = file.readall()
        if found != old and not (carry_appends and found.startswith(old) and old[-1:] in b"\n"):
            return False
        if not os.path.samestat(os.fstat(descriptor), location.stat()):
            return False
        new += found[len(old) :]
        if new.startswith(found):
            _append(descriptor, new[len(found) :])
        elif len(new) > len(found):
            _grow(descriptor, found, new)
        else:
            _shrink(descriptor, found, new)
        os.fsync(descriptor)
        return True


def _lease(descriptor: int) -> bool:
    """On Linux, make every other `open` of this file wait until it is closed."""
    deadline = time.monotonic() + _LEASE_WAIT
    while sys.platform == "linux" and time.monotonic() < deadline:
        try:
            # The holder is told of a waiting process by a signal, and the default one would end it.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            return True
        except BlockingIOError:  # someone has it open
            time.sleep(0.0005)
        except OSError:  # not the file's owner, or a file system without leases
            break
    return False


def _is_quiet(descriptor: int) -> bool:
    size = os.fstat(descriptor).st_size
    time.sleep(_QUIET)
    return os.fstat(descriptor).st_size == size


def _append(descriptor: int, data: bytes) -> int:
    """Append the data, and return the offset at which it landed. A full disk leaves none of it."""
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)
    written = os.write(descriptor, data)
    fcntl.fcntl(descriptor, fcntl.F_SETFL, 0)
    start = os.lseek(descriptor, 0, os.SEEK_CUR) - written
    if written < len(data):
        os.ftruncate(descriptor, start)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    return start


def _grow(descriptor: int, old: bytes, new: bytes) -> None:
    """Claim the room by appending blanks: whatever is appended later lands beyond it."""
    room = _append(descriptor, _blanks(len(new) - len(old)))
    _overwrite(descriptor, new + os.pread(descriptor, room - len(old), len(old)))


def _shrink(descriptor: int, old: bytes, new: bytes) -> None:
    size = len(old)
    while True:
        _overwrite(descriptor, new + _blanks(size - len(new)))
        grown = os.fstat(descriptor).st_size
        if grown <= size:
            os.ftruncate(descriptor, len(new))
            return
        new += os.pread(descriptor, grown - size, size)
        size = grown


def _overwrite(descriptor: int, data: bytes) -> None:
    done = 0
    while done < len(data):
        done += os.pwrite(descriptor, data[done:], done)


def _blanks(count: int) -> bytes:
    return _BLANKS_START.ljust(count)[: count - 1] + b"\n" if count else b""


def _without_blanks(data: bytes) -> bytes:
    """Take out what a killed write left behind."""
    return re.sub(_BLANKS_START + b" *\n", b"", data)
