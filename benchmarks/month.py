"""A month with `dream`: month.py WORKSPACES.tsv MIRRORS FOLDER [READER]

The three busiest histories whose MEMORY.md ends at half to twice its cap are replayed. Each week the
agent's own edits are merged in, `dream` runs once, and everything is accepted. FOLDER gets each workspace,
with the agent's own last MEMORY.md beside it, for judging. A reader that fails stops that history, and a new
run goes on from that week.
"""

import csv
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

import time_machine
from replay import DAY, History, git

from nightkeep.dream.night import DreamOptions
from nightkeep.dream.run import run_dream
from nightkeep.git.repository import Repo
from nightkeep.repair.merge import merge_by_lines, merge_versions
from nightkeep.review.deciding import decide_all

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
NEAR_THE_CAP = range(10_000, 40_000)


def memory_at(history: History, root: str, commit: str) -> bytes:
    has_it = git(history.mirror, "ls-tree", commit, "--", f"{root}MEMORY.md")
    return git(history.mirror, "cat-file", "blob", f"{commit}:{root}MEMORY.md") if has_it else b""


def take_week(history: History, root: str, folder: Path, old: str, new: str, when: int) -> None:
    """Commit what the agent wrote between two commits. If it edited a tidied entry, both wordings stay."""
    for path, data in history.changes(old, new).items():
        file = folder / path.removeprefix(root)
        if path == f"{root}MEMORY.md" and data and file.exists():
            versions = memory_at(history, root, old), file.read_bytes(), data
            data, is_clean = merge_versions(Repo(str(folder)), file.name, *versions)
            data = data if is_clean else merge_by_lines(Repo(str(folder)), *versions, keep_both=True)[0]
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.name != "DREAMS.md":
            file.unlink(missing_ok=True) if data is None else file.write_bytes(data)
    os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = f"@{when} +0000"
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "A week")


def replay(history: History, root: str, folder: Path, reader: str | None) -> str:
    if not folder.exists():
        folder.mkdir(parents=True)
        git(folder, "init", "-q")
        git(folder, "config", "user.name", "Operator")
        git(folder, "config", "user.email", "operator@example.invalid")
        (folder / ".nightkeep.yaml").write_text(
            "agent: openclaw\ndream: {days: 7, limit: 40, max_pending: 40}\n"
        )
    start, old = history.hours[0][0], EMPTY_TREE
    for week in range(1, 5):
        end = start + week * 7 * DAY
        new = [commit for hour, commit in history.hours if hour <= end][-1]
        tags = git(folder, "tag").decode().split()
        if f"written-{week}" not in tags:
            take_week(history, root, folder, old, new, end)
            git(folder, "tag", f"written-{week}")
        if f"accepted-{week}" not in tags:
            with time_machine.travel(datetime.fromtimestamp(end, UTC)):
                dreamt = run_dream(Repo(str(folder)), DreamOptions(reader=reader))
                if any(calls.failures for calls in dreamt.calls):
                    return f"the reader failed in week {week}"
                decide_all(Repo(str(folder)), "accept")
            git(folder, "tag", f"accepted-{week}")
        old = new
    own = memory_at(history, root, old)
    folder.with_suffix(".own.md").write_bytes(own)
    sizes = (len(data.decode(errors="replace")) for data in (own, (folder / "MEMORY.md").read_bytes()))
    return "the agent's own has {:,} characters, and this one {:,}".format(*sizes)


def main(workspaces: Path, mirrors: Path, folder: Path, reader: str | None) -> None:
    rows = [
        row
        for row in csv.DictReader(workspaces.read_text().splitlines(), delimiter="\t")
        if ";" not in row["workspaces"]
    ]
    found = [
        (History(row, mirrors), "" if row["workspaces"] == "." else f"{row['workspaces']}/") for row in rows
    ]
    full = [
        each
        for each in found
        if len(memory_at(*each, each[0].hours[-1][1]).decode(errors="replace")) in NEAR_THE_CAP
    ]
    for number, (history, root) in enumerate(sorted(full, key=lambda each: -len(each[0].hours))[:3], 1):
        print(f"{number}: {replay(history, root, folder / str(number), reader)}", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4] if sys.argv[4:] else None)
