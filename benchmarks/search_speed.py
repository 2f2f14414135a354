"""Whole `nightkeep search` processes beside their baselines: `python benchmarks/search_speed.py`."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from synthetic import build

NIGHTKEEP = str(Path(sys.executable).with_name("nightkeep"))
QUERIES = {"rare words": "kalomir sadorni", "common words": "stale queue jobs", "Chinese": "检查日志的警告"}
WARM_ROUNDS, FIRST_ROUNDS = 15, 3


def run(*command: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    # An installed package has its bytecode, as pygit2 has.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def search(folder: Path, query: str) -> tuple[float, float, float]:
    return run(NIGHTKEEP, "-C", str(folder), "search", query)


def first_search(folder: Path) -> tuple[float, float, float]:
    shutil.rmtree(folder / ".git/nightkeep", ignore_errors=True)
    return search(folder, QUERIES["common words"])


def compare(label: str, pairs: list[tuple[tuple[float, ...], tuple[float, ...]]]) -> None:
    ours, base = (
        [statistics.median(column) for column in zip(*side, strict=True)] for side in zip(*pairs, strict=True)
    )
    ratios = f"{ours[0] / base[0]:5.2f}x clock {ours[1] / base[1]:5.2f}x CPU"
    print(f"{label:<52} {ratios} {ours[1] * 1000:6.0f} ms {ours[2]:4.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        year, decade = Path(scratch, "1"), Path(scratch, "10")
        build(year, 1)
        build(decade, 10)
        pairs = [(first_search(decade), first_search(year)) for _ in range(FIRST_ROUNDS)]
        compare("first search, ten years / one year (target 12)", pairs)
        for folder, age, target in [(year, "a year", " (2.5)"), (decade, "ten years", "")]:
            for kind, query in QUERIES.items():
                baseline = (sys.executable, "-c", "import pygit2")
                pairs = [(search(folder, query), run(*baseline)) for _ in range(WARM_ROUNDS)]
                compare(f"warm, {age}, {kind} / import pygit2{target}", pairs)


if __name__ == "__main__":
    main()
