"""How many of `dream`'s picks are worth keeping, by blind labels.

    python benchmarks/dream_precision.py sheet REPOS.tsv FOLDER
    python benchmarks/dream_precision.py score FOLDER/labels.tsv FOLDER/key.json

REPOS.tsv has the columns path, language and split (such as tuned or held-out). `sheet` runs
`dream --dry-run --backfill --limit 5` on each, mixes the picks with the baseline's, and writes sheet.tsv
(id, text) and key.json. Give the labeller the sheet and the rubric only. Labels come back as lines of
id, tab, label. The picks are people's notes, so FOLDER must lie outside this project.
"""

import argparse
import csv
import json
import math
import random
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import chdir
from datetime import date
from pathlib import Path

from dream_baseline import most_recurring, statements

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.text.strings import printable
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout

PROJECT = Path(__file__).resolve().parent.parent
LIMIT = 5
LABELS = ("durable", "transient", "fragment", "junk")
RUBRIC = """\
Give each line of sheet.tsv one label, by its text alone.

- durable: likely true and useful in a month, and understandable alone: a preference, standing rule,
  decision, lesson, or stable fact about a person, system or tool. When in doubt it is not durable.
- transient: work log, status, metric, to-do, news, one-off event.
- fragment: needs its surroundings.
- junk: template, transcript, boilerplate.

Write labels.tsv: for each line its id, a tab, and the label.
"""


def picks_in(path: str) -> list[dict]:
    """For each workspace, what each ranker picks."""
    command = ["-C", path, "dream", "--dry-run", "--backfill", f"--limit={LIMIT}", "--format=json"]
    done = subprocess.run([sys.executable, "-m", "nightkeep.cli", *command], capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"{path}: {done.stderr}")
    print(done.stderr, end="", file=sys.stderr)
    proposals = [one for one in json.loads(done.stdout)["proposals"] if one["kind"] == "add"]
    with chdir(path):
        head = GitSnapshot.head(Repo())
    found = {
        one.root: statements(head, one, date.min, date.max) for one in Layout(head, Config()).workspaces()
    }
    return [
        {
            "workspace": root,
            "statements": len(said),
            "dream": [proposal["text"] for proposal in proposals if proposal["workspace"] == root],
            "baseline": most_recurring(said, LIMIT),
        }
        for root, said in found.items()
    ]


def write_sheet(repos: Path, folder: Path) -> None:
    if folder.resolve().is_relative_to(PROJECT):
        sys.exit("The sheet holds people's notes. Choose a folder outside the project.")
    with repos.open(encoding="utf-8-sig", newline="") as file:
        listed = list(csv.DictReader(file, delimiter="\t"))
    workspaces = [repo | picks for repo in listed for picks in picks_in(repo["path"])]
    texts = sorted({text for one in workspaces for text in (*one["dream"], *one["baseline"])})
    random.Random(0).shuffle(texts)
    ids = {text: f"s{number:03}" for number, text in enumerate(texts, 1)}
    for one in workspaces:
        one.update({ranker: [ids[text] for text in one[ranker]] for ranker in ("dream", "baseline")})
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{name}\t{printable(text)}\n" for text, name in ids.items()]
    (folder / "sheet.tsv").write_text("".join(["id\ttext\n", *lines]), "utf-8")
    (folder / "rubric.md").write_text(RUBRIC)
    (folder / "key.json").write_text(json.dumps(workspaces, indent=1))
    print(f"{len(ids)} lines to label in {folder / 'sheet.tsv'}")
    print_coverage(workspaces)


def print_coverage(workspaces: list[dict]) -> None:
    by_repo = Counter()
    for one in workspaces:
        by_repo[one["path"]] += len(one["dream"])
    counts = {
        "repositories": list(by_repo.values()),
        "workspaces": [len(one["dream"]) for one in workspaces],
        "workspaces with any statement besides noise": [
            len(w["dream"]) for w in workspaces if w["statements"]
        ],
    }
    for what, numbers in counts.items():
        print(f"at least 3 proposals: {sum(number >= 3 for number in numbers)} of {len(numbers)} {what}")


def score(labels_path: Path, key_path: Path) -> None:
    rows = [line.split("\t") for line in labels_path.read_text("utf-8-sig").splitlines() if line.strip()]
    labels = {row[0].strip(): row[-1].strip().lower() for row in rows}
    workspaces = json.loads(key_path.read_text())
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for one in workspaces:
        for ranker in ("dream", "baseline"):
            if unlabelled := [name for name in one[ranker] if labels.get(name) not in LABELS]:
                sys.exit(f"{', '.join(unlabelled)} must have one of the labels {', '.join(LABELS)}")
            for group in ("all", one["language"], one["split"], f"{one['split']}, {one['language']}"):
                groups[ranker, group] += [labels[name] for name in one[ranker]]
    print(f"{'ranker':10}{'group':20}{'n':>4}", *(f"{label:>10}" for label in LABELS), " 95% interval")
    for (ranker, group), given in sorted(groups.items()):
        if given:
            shares = (f"{given.count(label) / len(given):>10.0%}" for label in LABELS)
            print(
                f"{ranker:10}{group:20}{len(given):>4}", *shares, wilson(given.count("durable"), len(given))
            )
    print_coverage(workspaces)


def wilson(hits: int, count: int, z: float = 1.96) -> str:
    middle = (hits + z * z / 2) / (count + z * z)
    spread = z * math.sqrt(hits * (count - hits) / count + z * z / 4) / (count + z * z)
    return f" {abs(middle - spread):.0%}-{middle + spread:.0%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["sheet", "score"])
    parser.add_argument("paths", nargs=2, type=Path)
    arguments = parser.parse_args()
    (write_sheet if arguments.job == "sheet" else score)(*arguments.paths)
