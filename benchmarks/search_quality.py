"""Recall at 5 of `nightkeep search` on an invented set: `python benchmarks/search_quality.py [-v]`.

The answers and their near misses are scattered over a year of synthetic notes, so that age, heartbeat
lines and some ten thousand other entries all stand in the way.
"""

import argparse
import json
import random
import tempfile
from contextlib import chdir
from pathlib import Path

import yaml
from click.testing import CliRunner
from synthetic import commit_all, write_workspace

from nightkeep.cli.app import nightkeep

CASES = yaml.load((Path(__file__).parent / "data/search_set.yaml").read_bytes(), yaml.BaseLoader)


def build(folder: Path, days: int) -> None:
    write_workspace(folder, days, memory_lines=300)
    rng, notes = random.Random(0), sorted((folder / "memory").iterdir())
    for _, *entries in (case for cases in CASES.values() for case in cases):
        for entry in entries:
            with rng.choice(notes).open("a", encoding="utf-8") as note:
                note.write(f"- {entry}\n")
    commit_all(folder)


def top_five(query: str, flag: str) -> list[str]:
    arguments = ["search", flag, "--no-record", "-n", "5", "--format", "json", "--", query]
    outcome = CliRunner().invoke(nightkeep, arguments)
    if outcome.exit_code:
        raise SystemExit(outcome.output)
    return [result["text"] for result in json.loads(outcome.stdout)["results"]]


def report(flag: str, verbose: bool) -> None:
    ranks: dict[str, list[int | None]] = {}
    for kind, cases in CASES.items():
        for query, answer, *_ in cases:
            found = top_five(query, flag)
            ranks.setdefault(kind, []).append(found.index(answer) + 1 if answer in found else None)
            if verbose and found[:1] != [answer]:
                print(f"  rank {ranks[kind][-1]}: {query} -> {found[:1]}")
    ranks["all"] = [rank for group in ranks.values() for rank in group]
    print(f"{flag:<18} {'in top 5':>12} {'first':>7}")
    for kind, group in ranks.items():
        hits = sum(rank is not None for rank in group)
        print(f"  {kind:<16} {hits:>3}/{len(group):<3} {hits / len(group):>4.0%} {group.count(1):>7}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-v", "--verbose", action="store_true", help="list each query not answered first")
    parser.add_argument("--days", type=int, default=365, help="how many notes to hide the answers in")
    parser.add_argument("--model", help="an embedding model other than the default")
    parser.add_argument("--url", help="the server that has that model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        build(Path(folder), options.days)
        settings = {"embeddings": {"model": options.model, "url": options.url}}
        Path(".nightkeep.yaml").write_text(yaml.safe_dump(settings))
        for flag in ("--no-embeddings", "--embeddings"):
            report(flag, options.verbose)


if __name__ == "__main__":
    main()
