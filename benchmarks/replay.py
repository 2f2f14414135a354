"""Four weeks of real histories under hourly `backup`: replay.py WORKSPACES.tsv MIRRORS [HISTORIES]

MIRRORS holds each repository as OWNER+NAME/repo. The histories with the most hours of memory changes in any
four weeks are replayed, by agents that never saw nightkeep's rules, on the clock of the time. Each evening
the operator settles that day's alerts: a wipe is signed off, and a secret is taken out. It reports the days
on which a person was needed, and checks that `log` shows every entry that left MEMORY.md.
"""

import csv
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import time_machine

import nightkeep
from nightkeep.loss.file_losses import find_losses
from nightkeep.markdown.document import Document
from nightkeep.repair.concerns import Concern
from nightkeep.repair.rewrite import RewriteOptions
from nightkeep.secrets import find_secrets, mask_secrets
from nightkeep.text.strings import decode, encode
from nightkeep.workspace.config import Settings

HOUR, DAY = 3600, 86_400
SPAN = 28 * DAY


def git(folder: Path, *arguments: str) -> bytes:
    return subprocess.check_output(["git", "-C", str(folder), *arguments])


class History:
    def __init__(self, row: dict[str, str], mirrors: Path) -> None:
        self.mirror = mirrors / row["repo"].replace("/", "+") / "repo"
        roots = ["" if root == "." else f"{root}/" for root in row["workspaces"].split(";")]
        self.paths = [f":(glob){root}{pattern}" for root in roots for pattern in ("*.md", "memory/**/*.md")]
        log = git(self.mirror, "log", "--first-parent", "--format=%ct %H", row["head_sha"], "--", *self.paths)
        commits = [line.split() for line in reversed(log.decode().splitlines())]
        hours = sorted({int(time) // HOUR * HOUR + HOUR - 600: commit for time, commit in commits}.items())
        spans = ([hour for hour in hours if 0 <= hour[0] - start < SPAN] for start, _ in hours)
        self.hours = max(spans, key=len)

    def changes(self, old: str, new: str) -> dict[str, bytes | None]:
        listing = git(self.mirror, "diff-tree", "-r", "-z", "--no-renames", old, new, "--", *self.paths)
        fields = os.fsdecode(listing).split("\0")
        blobs = {path: status.split() for status, path in zip(fields[::2], fields[1::2], strict=False)}
        return {
            path: git(self.mirror, "cat-file", "blob", blob) if mode.startswith("100") else None
            for path, (_, mode, _, blob, _) in blobs.items()
        }


def replay(history: History, folder: Path) -> str:
    git(folder, "init", "--quiet")
    previous = git(folder, "hash-object", "-t", "tree", os.devnull).decode().strip()
    revoked: set[str] = set()
    days: list[set[str]] = []  # the kinds of alert on each
    for _, hours in groupby(history.hours, lambda hour: hour[0] // DAY):
        days.append(set())
        for time, commit in hours:
            os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = f"{time} +0000"
            write(folder, history.changes(previous, commit), revoked)
            previous = commit
            if time == history.hours[0][0]:
                git(folder, "add", "--all")
                git(folder, "commit", "--quiet", "--message=Start")
            with time_machine.travel(datetime.fromtimestamp(time, UTC)):
                concerns = nightkeep.open(folder).backup().concerns
            days[-1].update(concern.kind for concern in concerns)
        with time_machine.travel(datetime.fromtimestamp(time, UTC)):
            settle(folder, concerns, revoked)
    left, shown = entries_that_left(folder)
    return (
        f"{len(history.hours)} backups; a person on {len(list(filter(None, days)))} days "
        f"{dict(Counter(kind for day in days for kind in day))}; "
        f"{len(left)} entries left, {len(left - shown)} of them not in log"
    )


def write(folder: Path, files: dict[str, bytes | None], revoked: set[str]) -> None:
    """A secret that the operator took out is no longer there for the agent to copy."""
    for name, data in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if data is None:
            path.unlink(missing_ok=True)
            continue
        for secret in sorted(revoked, key=len, reverse=True):
            data = data.replace(encode(secret), b"[secret]")
        path.write_bytes(data)


def settle(folder: Path, concerns: Sequence[Concern], revoked: set[str]) -> None:
    leaking = {item.path: (folder / item.path).read_bytes() for item in concerns if item.kind == "secret"}
    for text in map(decode, leaking.values()):
        revoked.update(text[secret.start : secret.end] for secret in find_secrets(text))
    write(folder, dict(leaking), revoked)
    if wiped := [item.path for item in concerns if item.kind == "wipe"]:
        nightkeep.open(folder).rewrite("Meant", RewriteOptions(wiped, allow_large=True))
    if concerns and (left := nightkeep.open(folder).backup().concerns):
        print("  not settled:", Counter(concern.kind for concern in left))


def entries_that_left(folder: Path) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """By commit and text: those that the guard's own comparison misses in each commit, and those in `log`."""
    left = set()
    log = git(folder, "log", "--raw", "--no-abbrev", "--format=%H", "--", ":(glob)**/MEMORY.md")
    for line in filter(None, log.decode().splitlines()):
        if not line.startswith(":"):
            commit = line
            continue
        blobs = line.split()[2:4]
        old, new = (Document(git(folder, "cat-file", "blob", b) if b.strip("0") else b"") for b in blobs)
        losses = (loss for loss in find_losses(old, new, Settings()) if loss.statement.is_entry)
        left |= {(commit, words(loss.statement.block.text)) for loss in losses if loss.cause != "moved"}
    events = nightkeep.open(folder).log(since="1970-01-02").events
    return left, {(event.commit, words(event.old)) for event in events if event.old}


def words(text: str) -> str:
    return "".join(filter(str.isalnum, mask_secrets(text.partition("<!--")[0])))[:40]


def main(workspaces: Path, mirrors: Path, count: int) -> None:
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Operator", f"GIT_{role}_EMAIL": "operator@example.invalid"}
    rows = csv.DictReader(workspaces.read_text().splitlines(), delimiter="\t")
    histories = sorted((History(row, mirrors) for row in rows), key=lambda history: -len(history.hours))
    for number, history in enumerate(histories[:count], 1):
        with TemporaryDirectory() as folder:
            print(f"history {number}:", replay(history, Path(folder)), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 5)
