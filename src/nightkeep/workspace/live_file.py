"""Changing a file in place while another process may be appending to it.

Writing a new file and renaming it would strand every writer that has the old one open. In place, the
file also keeps its mode, owner and links. After each system call here it holds whole text and at worst
one line of blanks, so a kill between two of them loses nothing.
"""

from __future__ import annotations

import errno
import fcntl
import os
import re
import signal
import sys
import time
from pathlib import Path

_LEASE_WAIT = 0.05
_QUIET = 0.02
_BLANKS_START = b" \t \t  \t"  # no writer spells white space so


def swap_bytes(location: Path, old: bytes, new: bytes, *, carry_appends: bool) -> bool:
    """Put `new` in place of `old`. False, with nothing written, if the file no longer holds `old`.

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
    """Where the data landed. A full disk leaves none of it."""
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


def without_blanks(data: bytes) -> bytes:
    """Take out what a killed write left behind."""
    return re.sub(_BLANKS_START + b" *\n", b"", data)
