"""What embeddings gain, on the invented pairs in dream_data/pairs.tsv.

    python benchmarks/dream_embeddings.py

Each pair is a workspace, twice: with both texts in notes, and with the first in MEMORY.md. A paraphrase
should be proposed once and not at all; a near miss must stay a statement of its own.
"""

import csv
import tempfile
from collections import Counter
from contextlib import chdir
from datetime import date
from pathlib import Path

from synthetic import commit_all

from nightkeep.dream.light import screen
from nightkeep.dream.night import DreamOptions, Sleep
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout

PAIRS = Path(__file__).parent / "dream_data" / "pairs.tsv"
DAY = date(2030, 1, 2)


def outcomes(repo: Repo, number: int, embeddings: bool) -> list[str]:
    def candidates(root: str) -> list:
        layout = Layout(GitSnapshot.head(repo), Config())
        options = DreamOptions(backfill=True, as_of=DAY, embeddings=embeddings)
        sleep = Sleep(layout, layout.workspace(root), options, lambda text: True)
        for statement in sleep.light.statements:
            screen(statement)
        return list(sleep.candidates(10, (), ()))

    both = candidates(f"notes-{number}")
    found = {
        "merged": len(both) == 1,
        "merged or held back": len(both) == 1 or both[0].overlaps(both[1]),
        "found in MEMORY.md": candidates(f"memory-{number}")[0].repeats,
    }
    return [name for name, happened in found.items() if happened]


def main() -> None:
    with PAIRS.open(encoding="utf-8", newline="") as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for number, pair in enumerate(pairs):
            for path, text in {
                f"notes-{number}/memory/2030-01-01.md": pair["first"],
                f"notes-{number}/memory/2030-01-02.md": pair["second"],
                f"memory-{number}/MEMORY.md": pair["first"],
                f"memory-{number}/memory/2030-01-02.md": pair["second"],
            }.items():
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_text(f"- {text}\n", "utf-8")
        commit_all(Path(folder))
        repo = Repo()
        for kind, total in Counter(pair["kind"] for pair in pairs).items():
            numbers = [number for number, pair in enumerate(pairs) if pair["kind"] == kind]
            for embeddings in (False, True):
                counts = Counter(name for number in numbers for name in outcomes(repo, number, embeddings))
                shown = ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))
                print(f"{total} × {kind}, {'embeddings' if embeddings else 'TF-IDF'}: {shown or 'all apart'}")


if __name__ == "__main__":
    main()
