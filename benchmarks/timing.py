"""Timing whole processes in turn, so that a ratio of two is fair on a busy machine."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

# Without its bytecode, an editable install would be compiled anew on every run.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Job(NamedTuple):
    command: Sequence[str]
    folder: Path
    prepare: Callable[[], object] = lambda: None  # before each run, not timed
    exit_codes: Sequence[int] = (0,)
    stdin: Path = Path(os.devnull)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_once(job: Job) -> Cost:
    job.prepare()
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with job.stdin.open("rb") as stdin:
        process = subprocess.Popen(
            job.command, cwd=job.folder, env=_ENVIRONMENT, stdin=stdin, stdout=quiet, stderr=quiet
        )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in job.exit_codes:
        raise SystemExit(f"{' '.join(job.command)} exited with {process.returncode} in {job.folder}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def compare(label: str, job: Job, baseline: Job, target: float | None, rounds: int) -> None:
    """Print the median ratio of neighbouring runs, after one round to warm up."""
    pairs = [(run_once(job), run_once(baseline)) for _ in range(rounds + 1)][1:]
    ratio = median(ours.seconds / theirs.seconds for ours, theirs in pairs)
    ours, theirs = (median(pair[side].seconds for pair in pairs) * 1000 for side in (0, 1))
    peak = max(pair[0].megabytes for pair in pairs)
    verdict = "" if target is None else f"{'met' if ratio <= target else 'MISSED'} (at most {target:g})"
    print(f"{label:<58}{ratio:6.2f}x {ours:7.0f} /{theirs:6.0f} ms {peak:5.0f} MB  {verdict}", flush=True)
