"""Speed against the baselines: `python benchmarks/speed.py [PART...]`.

gitlint and rumdl are timed where they are on the PATH.
"""

import json
import random
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import synthetic
from timing import Job, compare

NIGHTKEEP = str(Path(sys.executable).with_name("nightkeep"))
PYGIT2 = Job([sys.executable, "-c", "import pygit2"], Path.home())
TFIDF = Job(
    [sys.executable, "-c", "from sklearn.feature_extraction.text import TfidfVectorizer"], Path.home()
)
QUICK, MEDIUM, SLOW = 31, 9, 5  # rounds
HOOK = 1.25  # times the import of pygit2: the target for what git or an agent waits for
DREAMS = "refs/heads/nightkeep/dreams"


def nightkeep(folder: Path, *arguments: str) -> Job:
    return Job([NIGHTKEEP, *arguments], folder)


def cold(job: Job) -> Job:
    def forget() -> None:
        shutil.rmtree(job.folder / ".git/nightkeep", ignore_errors=True)
        synthetic.git(job.folder, "update-ref", "-d", DREAMS)

    return job._replace(prepare=forget)


def after_a_night(job: Job) -> Job:
    """Ten proposals are pending, and HEAD has moved since."""
    job.prepare()
    yesterday = f"--as-of={date.today() - timedelta(1)}"
    subprocess.run([*job.command, yesterday], cwd=job.folder, stdout=subprocess.DEVNULL, check=True)
    synthetic.git(job.folder, "update-ref", "refs/last-night", DREAMS)
    synthetic.git(job.folder, "commit", "-q", "--allow-empty", "--no-verify", "-m", "Move on")
    return job._replace(prepare=lambda: synthetic.git(job.folder, "update-ref", DREAMS, "refs/last-night"))


def neighbour(name: str, folder: Path, *arguments: str) -> Job | None:
    if program := shutil.which(name):
        return Job([program, *arguments], folder, exit_codes=range(100))
    print(f"{name} is not on the PATH, so it was not timed")
    return None


def stage(repo: Path, additions: dict[str, str]) -> Job:
    synthetic.git(repo, "reset", "-q", "--hard")
    for path, text in additions.items():
        with (repo / path).open("a") as file:
            file.write(text)
    synthetic.git(repo, "add", "-A")
    return nightkeep(repo, "check")


def day_of_work(workspace: str = ".", *, with_fact: bool = True) -> dict[str, str]:
    rng = random.Random(1)
    note = {f"{workspace}/memory/{date.today()}.md": synthetic.bullet(rng) + synthetic.bullet(rng)}
    return {**note, f"{workspace}/MEMORY.md": synthetic.fact(rng)} if with_fact else note


def time_check(year: Path, decade: Path) -> None:
    compare("check, no memory file / import pygit2", stage(year, {"other.txt": "x"}), PYGIT2, HOOK, QUICK)
    compare("check, one note / import pygit2", stage(year, day_of_work(with_fact=False)), PYGIT2, HOOK, QUICK)
    usual = stage(year, day_of_work())
    compare("check, a note and an append / import pygit2", usual, PYGIT2, HOOK, QUICK)
    for options in ([], ["--fix"]):
        hook = nightkeep(year, "hook", "pre-commit", *options)
        compare(f"{' '.join(hook.command[1:])}, the same / import pygit2", hook, PYGIT2, HOOK, QUICK)
    if gitlint := neighbour("gitlint", year):
        compare("gitlint / import pygit2", gitlint, PYGIT2, None, QUICK)
    compare("check, ten years / one year", stage(decade, day_of_work()), usual, 1.5, QUICK)

    large = year.with_name("large")
    for number in range(100):
        synthetic.write_workspace(large / f"agents/{number}", 30, 100, seed=number)
    for number in range(50_000):
        (large / f"src/{number // 100}").mkdir(parents=True, exist_ok=True)
        (large / f"src/{number // 100}/{number}.txt").write_text(str(number))
    synthetic.commit_all(large)
    one_note = stage(large, day_of_work("agents/7", with_fact=False))
    compare("check, 100 workspaces and 50,000 files / one year", one_note, usual, 3, QUICK)


def time_turn(year: Path, _: Path) -> None:
    """What runs before each of the agent's writes, and after each of its turns."""
    memory = (year / "MEMORY.md").read_text()
    versions = {
        "an append": memory + "- The oven is on circuit 4.\n",
        "an edit": memory.replace("e ", "es ", 1),
    }
    for label, text in versions.items():
        draft = year.with_name("draft.md")
        draft.write_text(text)
        write = nightkeep(year, "check", "--stdin-filename", "MEMORY.md")._replace(stdin=draft)
        target = HOOK if text.startswith(memory) else 1.3
        compare(f"check --stdin-filename, {label} / import pygit2", write, PYGIT2, target, QUICK)
    event = year.with_name("event.json")
    call = {"file_path": str(year / "MEMORY.md"), "content": versions["an append"]}
    event.write_text(json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": call}))
    hook = nightkeep(year, "hook", "claude-code", str(year))._replace(stdin=event)
    compare("hook claude-code, an append / import pygit2", hook, PYGIT2, HOOK, QUICK)
    compare("idle backup / import pygit2", nightkeep(year, "backup", "--quiet"), PYGIT2, 1.5, QUICK)


def time_range(year: Path, _: Path) -> None:
    """Each commit adds two lines to a note, ten commits a note, and every fifth adds a fact to MEMORY.md."""
    history = year.with_name("history")
    synthetic.git(year, "clone", "-q", ".", str(history))
    rng, memory, note, script = random.Random(2), (history / "MEMORY.md").read_text(), "", []
    for number in range(1000):
        day = date.today() - timedelta(100 - number // 10)
        note = (note if number % 10 else f"# {day}\n\n") + synthetic.bullet(rng) + synthetic.bullet(rng)
        files = {f"memory/{day}-late.md": note}
        if number % 5 == 0:
            files["MEMORY.md"] = memory = memory + synthetic.fact(rng)
        moment = (day - date(1970, 1, 1)).days * 86_400 + number
        script.append(f"commit refs/heads/long\ncommitter B <b@example.com> {moment} +0000\ndata 1\nx\n")
        script.append("" if number else "from refs/heads/main\n")
        script += [
            f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n" for path, text in files.items()
        ]
    synthetic.git(history, "fast-import", "--quiet", stdin="".join(script).encode())
    whole = nightkeep(history, "check", "--range", "main..long")
    compare("check --range, 1,000 commits / one check", whole, stage(year, day_of_work()), 15, SLOW)


def time_lint(year: Path, decade: Path) -> None:
    lint = nightkeep(year, "lint")
    if rumdl := neighbour("rumdl", year, "check", "--no-cache", "."):
        compare("lint, warm / rumdl", lint, rumdl, 3, QUICK)
        compare("lint, cold / rumdl", cold(lint), rumdl, None, MEDIUM)
    compare("lint, cold, ten years / one year", cold(nightkeep(decade, "lint")), cold(lint), 12, SLOW)


def time_dream(year: Path, decade: Path) -> None:
    for label, repo in (("one year", year), ("ten years", decade)):
        night = cold(nightkeep(repo, "dream"))
        compare(f"dream, {label} / import TfidfVectorizer", night, TFIDF, 1.5, MEDIUM)
        compare("  with last night's proposals to rebuild", after_a_night(night), TFIDF, 1.5, MEDIUM)
    backfills = [cold(nightkeep(repo, "dream", "--backfill")) for repo in (year, decade)]
    compare("dream --backfill, one year / import TfidfVectorizer", backfills[0], TFIDF, 3, MEDIUM)
    compare("dream --backfill, ten years / one year", backfills[1], backfills[0], 12, 3)


def time_search(year: Path, decade: Path) -> None:
    searches = [nightkeep(repo, "search", "stale invoice queue") for repo in (year, decade)]
    compare("search, warm / import pygit2", searches[0], PYGIT2, 2.5, QUICK)
    compare("first search, ten years / one year", cold(searches[1]), cold(searches[0]), 12, 3)


def time_history(year: Path, _: Path) -> None:
    repos = [year.with_name(f"backed-up-{years}") for years in (10, 1)]
    for repo, years in zip(repos, (10, 1), strict=True):
        synthetic.build_history(repo, years)
        synthetic.adopt(repo, NIGHTKEEP)
    for command in ("log --since 7d", "status"):
        ten, one = (nightkeep(repo, *command.split()) for repo in repos)
        compare(f"{command}, ten years / one year", ten, one, 2, MEDIUM)
    compare("first status, ten years / one year", cold(ten), cold(one), None, 1)


PARTS = {
    "check": time_check,
    "turn": time_turn,
    "range": time_range,
    "lint": time_lint,
    "dream": time_dream,
    "search": time_search,
    "history": time_history,
}

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        repos = {Path(scratch, "year"): 1, Path(scratch, "decade"): 10}
        for repo, years in repos.items():
            synthetic.build(repo, years)
            synthetic.adopt(repo, NIGHTKEEP)
        for name in sys.argv[1:] or PARTS:
            for repo in repos:
                synthetic.git(repo, "reset", "-q", "--hard")
            PARTS[name](*repos)
