"""Speed against the baselines: `python benchmarks/speed.py [PART...] [--workspaces DIR...] [--seconds N]`.

The parts run on invented workspaces. With `--workspaces`, the part "commands" runs on a copy of each
repository instead. gitlint and rumdl are timed where they are on the PATH.
"""

import json
import os
import posixpath
import random
import re
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from compileall import compile_dir
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pygit2
import synthetic
from timing import Job, Table

from nightkeep.installation import PACKAGE_FOLDER

NIGHTKEEP = str(Path(sys.executable).with_name("nightkeep"))
IMPORT_TFIDF = "from sklearn.feature_extraction.text import TfidfVectorizer"
PARSE_FILES = """
import json, sys
from markdown_it import MarkdownIt
parser = MarkdownIt()
for path in json.load(sys.stdin):
    parser.parse(open(path, encoding="utf-8", errors="replace").read())
"""
SEARCH_BY_API = "import sys, nightkeep; nightkeep.open().search(sys.argv[1])"
HOOK = 1.25  # times the import of pygit2: the target for what git or an agent waits for
DREAMS = "refs/heads/nightkeep/dreams"
NEW_FACT = "\n- The oven is on circuit 4.\n"


def python(code: str, *arguments: str, folder: Path = Path("/")) -> Job:
    return Job([sys.executable, "-P", "-c", code, *arguments], folder)


PYGIT2, TFIDF = python("import pygit2"), python(IMPORT_TFIDF)


def nightkeep(folder: Path, *arguments: str) -> Job:
    return Job([NIGHTKEEP, *arguments], folder, exit_codes=(0, 1))  # real notes have findings


def answer_of(folder: Path, *arguments: str) -> dict:
    done = subprocess.run([NIGHTKEEP, *arguments, "--format=json"], cwd=folder, stdout=subprocess.PIPE)
    return json.loads(done.stdout or sys.exit("This workspace cannot be timed."))


def given(job: Job, request: object) -> Job:
    """Return the job with text or JSON on its standard input."""
    file = job.folder.with_name(f"input-{random.getrandbits(64)}")
    file.write_text(request if isinstance(request, str) else json.dumps(request))
    return job._replace(stdin=file)


def cold(job: Job) -> Job:
    def forget() -> None:
        shutil.rmtree(job.folder / ".git/nightkeep", ignore_errors=True)
        synthetic.git(job.folder, "update-ref", "-d", DREAMS)

    return job._replace(prepare=forget, is_cold=True)


def night_of(repo: Path, day: date) -> Job:
    """Return a night's `dream`. The proposals of the night before are pending, and HEAD has moved since."""
    synthetic.git(repo, "update-ref", "-d", DREAMS)
    answer_of(repo, "dream", f"--as-of={day - timedelta(1)}")
    tip = subprocess.check_output(["git", "for-each-ref", "--format=%(objectname)", DREAMS], cwd=repo).strip()
    synthetic.git(repo, "commit", "-q", "--allow-empty", "--no-verify", "-m", "Move on")
    reset = (DREAMS, tip.decode()) if tip else ("-d", DREAMS)
    night = nightkeep(repo, "dream", f"--as-of={day}")
    return night._replace(prepare=lambda: synthetic.git(repo, "update-ref", *reset))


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


def phrase_from(repo: Path, paths: list[str]) -> str:
    """Return a few words in a row from the last of these files that has a list item to take them from."""
    for path in reversed(paths):
        if items := re.findall(
            r"(?m)^[-*] .*?(\w{4,}(?: \w+){3}|\w{12})", (repo / path).read_text(errors="replace")
        ):
            return items[len(items) // 2]
    return "stale invoice queue"


def time_commands(table: Table, repo: Path, *_: Path) -> None:
    """Time every command that has a goal, on any workspace."""
    files = [file for file in answer_of(repo, "status", "--files")["files"] if file["path"].endswith(".md")]
    paths = [file["path"] for file in files]
    notes = [file["path"] for file in files if file["role"] == "note"]
    query = phrase_from(repo, notes or paths)
    print(f"{len(paths):,} files, {sum((repo / path).stat().st_size for path in paths) / 1e6:.1f} MB")

    parse = given(python(PARSE_FILES, folder=repo), paths)._replace(is_cold=True)
    for command in (["search", query], ["lint"], ["report", "-o", str(repo.with_name("report.html"))]):
        table.compare(f"first {command[0]} / parsing", cold(nightkeep(repo, *command)), parse, 2)

    largest = max(answer_of(repo, "status")["workspaces"], key=lambda workspace: workspace["notes"])
    if last_note := largest["last_note"]:
        backfill = cold(nightkeep(repo, "dream", "--backfill"))
        both = parse._replace(command=python(IMPORT_TFIDF + PARSE_FILES).command)
        table.compare("dream --backfill / parsing and import scikit-learn", backfill, both, 2)
        table.compare("warm explain / import scikit-learn", nightkeep(repo, "explain", query), TFIDF, 1.5)
        night = night_of(repo, min(date.fromisoformat(last_note), date.today()))
        table.compare("nightly dream / import scikit-learn", night, TFIDF, 1.5)
    else:
        print("There is no daily note, so `dream` and `explain` were not timed.")

    for label, job, target in (
        ("warm status", nightkeep(repo, "status"), 6),
        ("warm log QUERY", nightkeep(repo, "log", query), 6),
        ("warm search --lost", nightkeep(repo, "search", "--lost", query), 6),
        ("warm search", nightkeep(repo, "search", query), 2.5),
        ("warm search through the Python API", python(SEARCH_BY_API, query, folder=repo), 2.5),
        ("idle backup", nightkeep(repo, "backup", "--quiet"), 1.5),
    ):
        table.compare(f"{label} / import pygit2", job, PYGIT2, target)
    time_hooks(table, repo, largest["workspace"], largest["memory_path"])


def time_hooks(table: Table, repo: Path, workspace: str, memory_path: str) -> None:
    """Time what an agent waits for before it appends to MEMORY.md, and what git waits for afterwards."""
    memory, inner_path = (repo / memory_path).resolve(), posixpath.relpath(memory_path, workspace)
    if not (memory.is_relative_to(repo) and memory.is_file()):  # a link may lead out of the copy
        print("There is no MEMORY.md in the repository, so the hooks were not timed.")
        return
    call = {
        "path": inner_path,
        "file_path": str(memory),
        "content": memory.read_text(errors="replace") + NEW_FACT,
    }
    requests = {
        ("Claude Code", "hook", "claude-code", str(repo)): {
            "hook_event_name": "PreToolUse",
            "tool_name": "Write",
            "tool_input": call,
        },
        ("Hermes", "hook", "hermes"): {
            "home": str(repo),
            "tool": "write_file",
            "args": call,
            "paths": [str(memory)],
        },
        ("OpenClaw", "openclaw"): {
            "protocol": 1,
            "folder": str(repo / workspace),
            "event": "write",
            "tool": "write",
            "params": call,
            "paths": {inner_path: inner_path},
            "origin": {},
        },
    }
    for (agent, *arguments), request in requests.items():
        hook = given(Job([NIGHTKEEP, *arguments], repo), request)
        table.compare(f"{agent}'s hook before a write / import pygit2", hook, PYGIT2, HOOK)
    stage(repo, {str(memory): NEW_FACT})
    table.compare(
        "the commit hook / import pygit2", nightkeep(repo, "hook", "pre-commit", "--fix"), PYGIT2, HOOK
    )


def time_check(table: Table, year: Path, decade: Path) -> None:
    memory = (year / "MEMORY.md").read_text()
    write = nightkeep(year, "check", "--stdin-filename", "MEMORY.md")
    for label, text, target in (
        ("an append", memory + NEW_FACT, HOOK),
        ("an edit", memory.replace("e ", "es ", 1), 1.3),
    ):
        table.compare(f"check --stdin-filename, {label} / import pygit2", given(write, text), PYGIT2, target)
    table.compare("check, no memory file / import pygit2", stage(year, {"other.txt": "x"}), PYGIT2, HOOK)
    table.compare("check, one note / import pygit2", stage(year, day_of_work(with_fact=False)), PYGIT2, HOOK)
    usual = stage(year, day_of_work())
    table.compare("check, a note and an append / import pygit2", usual, PYGIT2, HOOK)
    if gitlint := neighbour("gitlint", year):
        table.compare("gitlint / import pygit2", gitlint, PYGIT2)
    table.compare("check, ten years / one year", stage(decade, day_of_work()), usual, 1.5)

    large = year.with_name("large")
    for number in range(100):
        synthetic.write_workspace(large / f"agents/{number}", 30, 100, seed=number)
    for number in range(50_000):
        (large / f"src/{number // 100}").mkdir(parents=True, exist_ok=True)
        (large / f"src/{number // 100}/{number}.txt").write_text(str(number))
    synthetic.commit_all(large)
    synthetic.git(large, "gc", "-q")
    one_note = stage(large, day_of_work("agents/7", with_fact=False))
    table.compare("check, 100 workspaces and 50,000 files / one year", one_note, usual, 3)


def time_range(table: Table, year: Path, _: Path) -> None:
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
    table.compare("check --range, 1,000 commits / one check", whole, stage(year, day_of_work()), 15)


def time_lint(table: Table, year: Path, _: Path) -> None:
    if rumdl := neighbour("rumdl", year, "check", "--no-cache", "."):
        table.compare("lint, warm / rumdl", nightkeep(year, "lint"), rumdl, 3)
        table.compare("lint, cold / rumdl", cold(nightkeep(year, "lint")), rumdl)


def time_growth(table: Table, year: Path, decade: Path) -> None:
    for command in (["lint"], ["search", "stale invoice queue"], ["dream", "--backfill"]):
        ten, one = (cold(nightkeep(repo, *command)) for repo in (decade, year))
        table.compare(f"first {command[0]}, ten years / one year", ten, one, 12)
    table.compare(
        "nightly dream, ten years / import scikit-learn", night_of(decade, date.today()), TFIDF, 1.5
    )


def time_history(table: Table, year: Path, _: Path) -> None:
    repos = [year.with_name(f"backed-up-{years}") for years in (10, 1)]
    for repo, years in zip(repos, (10, 1), strict=True):
        synthetic.build_history(repo, years)
        synthetic.adopt(repo, NIGHTKEEP)
    for command in ("log --since 7d", "status"):
        ten, one = (nightkeep(repo, *command.split()) for repo in repos)
        table.compare(f"{command}, ten years / one year", ten, one, 2)
    table.compare("first status, ten years / one year", cold(ten), cold(one), 12)


PARTS = {
    "commands": time_commands,
    "check": time_check,
    "range": time_range,
    "lint": time_lint,
    "growth": time_growth,
    "history": time_history,
}


def time_invented(table: Table, scratch: Path, parts: list[str]) -> None:
    repos = {scratch / "year": 1, scratch / "decade": 10}
    for repo, years in repos.items():
        synthetic.build(repo, years)
        synthetic.adopt(repo, NIGHTKEEP)
    for name in parts or PARTS:
        for repo in repos:
            synthetic.git(repo, "reset", "-q", "--hard")
        PARTS[name](table, *repos)


def time_real(table: Table, scratch: Path, originals: list[Path]) -> None:
    for number, original in enumerate(originals):
        print(f"\n{original}", end=": ", flush=True)
        copy = copy_of(original, scratch / f"real-{number}")
        synthetic.adopt(copy, NIGHTKEEP)
        time_commands(table, copy)


def copy_of(original: Path, copy: Path) -> Path:
    """Copy the files and the history, but no hook, reader, alert or remote that could reach outside."""

    def left_out(folder: str, _names: list[str]) -> list[str]:
        return ["config", "hooks", "nightkeep", "worktrees"] if Path(folder) == original / ".git" else []

    shutil.copytree(original, copy, symlinks=True, ignore=left_out)
    synthetic.git(copy, "init", "-q")
    # A partial clone lacks its large files, and git makes no commit while the index names one.
    objects = pygit2.Repository(copy)
    absent = [entry.path for entry in objects.index if entry.id not in objects]
    synthetic.git(
        copy, "update-index", "--force-remove", "-z", "--stdin", stdin=os.fsencode("\0".join(absent))
    )
    return copy


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--workspaces", nargs="+", default=[], metavar="DIR", type=Path)
    parser.add_argument("--seconds", type=float, default=5, help="how long to repeat each row for")
    options = parser.parse_args()
    originals, table = [folder.resolve() for folder in options.workspaces], Table(options.seconds)
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    for folder in originals:
        if not (folder / ".git").is_dir() or any(
            path.is_symlink() for path in [folder / ".git", *folder.glob(".git/*")]
        ):
            parser.error(f"{folder} has no .git folder of its own")
    for folder, _, _ in os.walk(PACKAGE_FOLDER, followlinks=True):  # or a first run would pay for that
        compile_dir(folder, maxlevels=0, quiet=2)
    with TemporaryDirectory() as name:
        # No command may find the user's own agents, git config or list of repositories.
        scratch, path = Path(name).resolve(), os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(scratch), PYTHONUTF8="1")
        if originals:
            time_real(table, scratch, originals)
        else:
            time_invented(table, scratch, options.parts)
    return 1 if table.failures else 0


if __name__ == "__main__":
    sys.exit(main())
