"""Invented workspaces of any age, to time nightkeep on: `python benchmarks/synthetic.py DIR YEARS`."""

import random
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path

from nightkeep.markdown.document import Document
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, entry_hash, with_records

NOTE_LINES = 30
BACKUPS_A_DAY = 12
MEMORY_LINES_A_YEAR = 300
IDENTITY = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")

_SYLLABLES = "ka lo mir ten sa vu dor ni pel ra zu fen ob lix tha wem".split()  # noqa: SIM905
_EVENTS = (
    "Looked into the {0} queue and found {n} stale {1} jobs waiting on {2}.",
    "Sent the {0} summary to the {1} channel, with {n} items about {2}.",
    "Restarted {0} after the {1} update; {2} came back in {n} seconds.",
    "Drafted a reply about the {0} invoice and the {1} order for {2}.",
    "今天检查了 {0} 的 {1} 日志，发现 {n} 条关于 {2} 的警告。",
)
_FACTS = (
    "Always run the {0} check before touching {1}, because {2} has no rollback.",
    "The operator prefers {0} reports as plain text, grouped by {1} and {2}.",
    "Decided to keep {0} on the {1} host, since {2} needs a local disk.",
    "以后 {0} 的备份必须先写入 {1}，不要直接覆盖 {2}。",
)


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> None:
    subprocess.run(["git", *IDENTITY, "-C", str(folder), *arguments], input=stdin, check=True)


def bullet(rng: random.Random, templates: tuple[str, ...] = _EVENTS) -> str:
    names = ("".join(rng.choices(_SYLLABLES, k=3)) for _ in range(3))
    return f"- {rng.choice(templates).format(*names, n=rng.randint(2, 500))}\n"


def fact(rng: random.Random) -> str:
    return bullet(rng, _FACTS)


def note(rng: random.Random, day: date) -> str:
    lines = [f"# {day}\n", "\n", "## Heartbeat\n"]
    lines += [f"- {hour:02}:00 heartbeat OK, disk at {rng.randint(30, 80)}%\n" for hour in (8, 14)]
    lines += ["\n", "## Lessons\n", fact(rng), fact(rng), "\n", "## Work\n"]
    return "".join(lines + [bullet(rng) for _ in range(NOTE_LINES - len(lines))])


def memory(rng: random.Random, length: int) -> str:
    lines = (
        f"## Topic {n // 20}\n" if n % 20 == 1 else fact(rng) if n % 20 else "\n"
        for n in range(1, length + 1)
    )
    return "".join(lines)


def write_workspace(folder: Path, days: int, memory_lines: int, seed: int = 0) -> None:
    rng = random.Random(seed)
    (folder / "memory").mkdir(parents=True)
    (folder / "MEMORY.md").write_text(memory(rng, memory_lines))
    for day in (date.today() - timedelta(age) for age in range(days)):
        (folder / "memory" / f"{day}.md").write_text(note(rng, day))


def commit_all(folder: Path) -> None:
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--no-verify", "--allow-empty", "-m", "Write the workspace")


def adopt(folder: Path, nightkeep: str) -> None:
    """As a user would have it: the config that `init` writes, committed."""
    git(folder, "config", "core.hooksPath", ".git/hooks")
    git(folder, "config", "user.name", "Benchmark")
    git(folder, "config", "user.email", "benchmark@example.com")
    done = subprocess.run([nightkeep, "init"], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode > 1:  # 1 names something that is left unguarded, as a real workspace may have
        raise SystemExit(done.stderr)
    commit_all(folder)


def build(folder: Path, years: int) -> None:
    write_workspace(folder, 365 * years, MEMORY_LINES_A_YEAR * years)
    commit_all(folder)
    git(folder, "gc", "-q")


def build_history(folder: Path, years: int) -> None:
    """Each day, a note grows over several commits, and one entry is reworded with an automatic record."""
    rng, today = random.Random(0), int(time.time())
    facts, ledger = [fact(rng) for _ in range(200)], b""
    stream = folder / "stream"
    folder.mkdir(parents=True)
    with stream.open("wb") as script:
        for age in range(365 * years, 0, -1):
            start = today - age * 86_400
            day, number = date.fromtimestamp(start), rng.randrange(len(facts))
            text, old = note(rng, day), Document(facts[number].encode())
            facts[number] = f"{facts[number].partition(' (')[0].rstrip()} (checked on {day})\n"
            record = Removal("MEMORY.md", {entry_hash(old.blocks[0]): 0}, "1 reworded", automatic=True)
            ledger = with_records(ledger, [record])
            for turn in range(BACKUPS_A_DAY):
                text += bullet(rng)
                files = {f"memory/{day}.md": text.encode()}
                files |= {} if turn else {"MEMORY.md": "".join(facts).encode(), LEDGER_PATH: ledger}
                who = f"committer B <b@example.com> {start + 3600 * (turn + 1)} +0000"
                script.write(f"commit refs/heads/main\n{who}\ndata 7\nBack up\n".encode())
                for path, data in files.items():
                    script.write(f"M 644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n")
    git(folder, "init", "-q", "-b", "main")
    with stream.open("rb") as script:
        subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, stdin=script, check=True)
    stream.unlink()
    git(folder, "reset", "-q", "--hard")


if __name__ == "__main__":
    build(Path(sys.argv[1]), int(sys.argv[2]))
