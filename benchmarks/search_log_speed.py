"""`log --since 7d` at ten years against one: `python benchmarks/search_log_speed.py`."""

import random
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import synthetic
from timing import Job, compare

from nightkeep.markdown.document import Document
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, entry_hash, with_records

NIGHTKEEP = str(Path(sys.executable).with_name("nightkeep"))
BACKUPS_A_DAY = 12


def build_history(folder: Path, years: int) -> None:
    """Each day, a note grows over several commits, and one entry is reworded with an automatic record."""
    rng, today = random.Random(0), int(time.time())
    facts, ledger = [synthetic.fact(rng) for _ in range(200)], b""
    stream = folder / "stream"
    folder.mkdir(parents=True)
    with stream.open("wb") as script:
        for age in range(365 * years, 0, -1):
            start = today - age * 86_400
            day, number = date.fromtimestamp(start), rng.randrange(len(facts))
            note, old = synthetic.note(rng, day), Document(facts[number].encode())
            facts[number] = f"{facts[number].partition(' (')[0].rstrip()} (checked on {day})\n"
            record = Removal("MEMORY.md", {entry_hash(old.blocks[0]): 0}, "1 reworded", automatic=True)
            ledger = with_records(ledger, [record])
            for turn in range(BACKUPS_A_DAY):
                note += synthetic.bullet(rng)
                files = {f"memory/{day}.md": note.encode()}
                files |= {} if turn else {"MEMORY.md": "".join(facts).encode(), LEDGER_PATH: ledger}
                who = f"committer B <b@example.com> {start + 3600 * (turn + 1)} +0000"
                script.write(f"commit refs/heads/main\n{who}\ndata 7\nBack up\n".encode())
                for path, data in files.items():
                    script.write(f"M 644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n")
    synthetic.git(folder, "init", "-q", "-b", "main")
    with stream.open("rb") as script:
        subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, stdin=script, check=True)
    stream.unlink()
    synthetic.git(folder, "reset", "-q", "--hard")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        year, decade = Path(scratch, "year"), Path(scratch, "decade")
        build_history(year, 1)
        build_history(decade, 10)
        command = [NIGHTKEEP, "log", "--since", "7d"]
        compare("log --since 7d, ten years / one year", Job(command, decade), Job(command, year), 2, 7)


if __name__ == "__main__":
    main()
