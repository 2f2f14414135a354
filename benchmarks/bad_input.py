"""Every command on each outsize or damaged input, under caps: `python benchmarks/bad_input.py [INPUT...]`.

Prints each exit code and its CPU time. Fails on a crash, a run past a cap, or an exit 2 without a cause.
"""

import os
import resource
import subprocess
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import synthetic
from speed import NIGHTKEEP

CPU_SECONDS, MEGABYTES = 60, 1000
NOTE, LEDGER = f"memory/{date.today()}.md", ".nightkeep/ledger.jsonl"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def in_both(make: Callable[[], str]) -> Callable[[], dict[str, str]]:
    return lambda: dict.fromkeys((NOTE, "MEMORY.md"), make())


INPUTS: dict[str, Callable[[], dict[str, str]]] = {
    "100-mb-note": lambda: {NOTE: "- Checked the oven, and it was warm.\n" * 2_800_000},
    "5-mb-line": in_both(lambda: "- " + "Always check the oven, 3 times. " * 160_000 + "\n"),
    "5-mb-word": in_both(lambda: "- " + "a1" * 2_500_000 + "\n"),
    "5-mb-of-marks": in_both(lambda: "- x " + "[*`<!-- =: (" * 400_000 + "\n"),
    "identical-items": in_both(lambda: "- Always check the oven first.\n" * 100_000),
    "identical-lines": in_both(lambda: "Always check the oven first.\n" * 100_000),
    "nested-quotes": in_both(lambda: "> " * 10_000 + "deep\n"),
    "nested-lists": in_both(lambda: "- " * 10_000 + "deep\n"),
    "indented-lists": in_both(lambda: "".join("  " * depth + "- deep\n" for depth in range(2000))),
    "alias-bomb": lambda: {".nightkeep.yaml": ALIASES},
    "cut-off-ledger": lambda: {LEDGER: '{"v": 1, "kind": "remo'},
    "newer-ledger": lambda: {LEDGER: '{"v": 2, "kind": "removal"}\n'},
}
BEFORE_COMMIT = (
    *("check", "check --stdin-filename MEMORY.md", "lint", "lint --diff", "restore --dry-run", "search oven"),
    *("status", "trim --dry-run", "handover", "check --fix", "backup"),
)
AFTER_COMMIT = ("check --range HEAD", "dream", f"propose {NOTE}:1", "search --lost oven", "log", "uninstall")


def run_capped(repo: Path, command: str) -> tuple[str, bool]:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    with TemporaryFile() as errors, (repo / "MEMORY.md").open("rb") as memory:
        arguments = [NIGHTKEEP, *command.split()]
        process = subprocess.Popen(
            arguments, cwd=repo, stdin=memory, stdout=subprocess.DEVNULL, stderr=errors, preexec_fn=cap
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = code = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read()
    megabytes = usage.ru_maxrss / 1024
    is_clear = b"Traceback" not in said and b"is a bug" not in said and (code != 2 or b"nightkeep: " in said)
    is_sound = code in (0, 1, 2) and is_clear and megabytes <= MEGABYTES
    seconds = usage.ru_utime + usage.ru_stime
    return (
        f"  {command:<34} exit {code} {seconds:5.1f} s {megabytes:5.0f} MB{'' if is_sound else '  FAILED'}",
        is_sound,
    )


def try_input(name: str, repo: Path) -> bool:
    synthetic.write_workspace(repo, days=5, memory_lines=20)
    synthetic.commit_all(repo)
    synthetic.adopt(repo, NIGHTKEEP)
    for path, text in INPUTS[name]().items():
        (repo / path).parent.mkdir(exist_ok=True)
        (repo / path).write_text(text)
    synthetic.git(repo, "add", "-A")
    results = [run_capped(repo, command) for command in BEFORE_COMMIT]
    synthetic.git(repo, "add", "-A")
    synthetic.git(repo, "commit", "-q", "--no-verify", "--allow-empty", "-m", "Bad input")
    results += [run_capped(repo, command) for command in AFTER_COMMIT]
    print(name, *(line for line, _ in results), sep="\n", flush=True)
    return all(is_sound for _, is_sound in results)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        verdicts = [try_input(name, Path(scratch, name)) for name in sys.argv[1:] or INPUTS]
    sys.exit(not all(verdicts))
