"""Timing whole processes in turn, so that a ratio of two is fair on a busy machine."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Job(NamedTuple):
    command: Sequence[str]
    folder: Path
    prepare: Callable[[], object] = lambda: None  # before each run, not timed
    is_cold: bool = False  # `prepare` undoes whatever a run to warm up would gain
    exit_codes: Sequence[int] = (0,)
    stdin: Path = Path(os.devnull)


class Failure(Exception):
    pass


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_once(job: Job) -> Cost:
    job.prepare()
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with job.stdin.open("rb") as stdin:
        process = subprocess.Popen(job.command, cwd=job.folder, stdin=stdin, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in job.exit_codes:
        raise Failure(f"exit code {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / 1024)


@dataclass
class Table:
    seconds: float  # for which each row is repeated; a slower one is run once
    failures: int = 0

    def compare(self, label: str, job: Job, baseline: Job, target: float | None = None) -> None:
        """Print the median ratio of neighbouring runs."""
        try:
            pairs = self._pairs(job, baseline)
        except Failure as failure:
            self.failures += 1
            print(f"{label:<58}FAILED with {failure}", flush=True)
            return
        ratio = median(ours.seconds / theirs.seconds for ours, theirs in pairs)
        ours, theirs = (median(pair[side].seconds for pair in pairs) * 1000 for side in (0, 1))
        peak = max(pair[0].megabytes for pair in pairs)
        verdict = "" if target is None else f"{'met' if ratio <= target else 'MISSED'} (at most {target:g})"
        figures = f"{ratio:6.2f}x {ours:7.0f} /{theirs:6.0f} ms {peak:5.0f} MB {len(pairs):3} runs"
        print(f"{label:<58}{figures}  {verdict}", flush=True)

    def _pairs(self, job: Job, baseline: Job) -> list[tuple[Cost, Cost]]:
        for each in (job, baseline):
            if not each.is_cold:
                run_once(each)
        pairs, end = [], time.perf_counter() + self.seconds
        while not pairs or time.perf_counter() < end:
            pairs.append((run_once(job), run_once(baseline)))
        return pairs
