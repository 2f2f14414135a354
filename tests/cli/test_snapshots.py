"""What each command prints, as text and as JSON, through the entry point that users run.

After a change that is meant, run `pytest tests/cli --snapshot-update` and read the difference.
"""

import shlex
import shutil
import sys
from datetime import date, datetime

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from nightkeep.cli import demo
from nightkeep.cli.app import JOBS
from support import TOKEN, Sandbox

NOW = "2026-03-31T12:00:00+00:00"
# With the clock stopped, every commit has the same id in each run.
START = f"""
import time_machine
time_machine.travel({datetime.fromisoformat(NOW).timestamp()}, tick=False).start()
from nightkeep.hooks.install import settings
settings.suggest_reader = lambda *_: ()  # it depends on what is installed
from nightkeep.cli.entry import main
main()
"""
ENVIRONMENT = {"TZ": "UTC", "COLUMNS": "120", "GIT_AUTHOR_DATE": NOW, "GIT_COMMITTER_DATE": NOW}
TEXT_ONLY = ("demo", "merge-driver")
NOTE = "memory/2026-03-31.md"
SAVE = "$ git add -A && git commit -qm Save --no-verify"
REWORD = "$ sed -i 's/Tuesdays and Fridays/Wednesdays/' MEMORY.md"
WIPE = "$ echo '- The van is due for its service in June.' > MEMORY.md"

# A step is nightkeep's arguments, or a shell command after `$`. ID stands for the first pending proposal.
SCENARIOS = {
    "set-up": ["init", "status", "status --files", "rules secret", "rules no-such-rule", "uninstall"],
    "small-edit": [
        *(REWORD, "$ git add -A", "check", "check --fix", SAVE, "check --range HEAD~1..HEAD"),
        *("log --since HEAD~1", "log flour", "search --lost flour", "restore --from HEAD~1 --to HEAD"),
    ],
    "wipe": [
        *(
            "check --stdin-filename MEMORY.md",
            WIPE,
            "lint",
            "$ git add -A",
            "check",
            "backup",
            "status --strict",
        ),
        *("restore --dry-run", "restore", "backup"),
    ],
    "committed-wipe": [
        *(WIPE, "$ rm memory/2026-03-2[1-5].md", SAVE, "check --range HEAD~1..HEAD", "status --strict"),
        *("log --since HEAD~1", "search --lost Odile", "restore", "restore --from HEAD~1 MEMORY.md"),
    ],
    "rewrite": [
        *("$ sed -i '/Odile/d' MEMORY.md", "rewrite --yes -m 'Odile has left'", "log --since HEAD~1"),
        *(
            WIPE,
            "rewrite --yes -m Afresh",
            "rewrite --yes --allow-large -m Afresh",
            "rewrite --tidy --yes -m Tidy",
        ),
    ],
    "secret": [
        f"$ echo '- Deploy with {TOKEN}' >> MEMORY.md",
        "lint",
        "backup",
        "get MEMORY.md",
        "status --strict",
    ],
    "long-note": [
        *(
            f"$ seq -f '- Checked shelf %g.' 55 >> {NOTE}",
            "$ git add -A",
            "check",
            "lint --diff",
            "lint --fix",
        ),
        "backup",
    ],
    "search": [
        "search 'when does the flour come'",
        "search --at HEAD till",
        "search xyzzy",
        "get MEMORY.md:1-6",
    ],
    "review": [
        *("dream --dry-run", "explain heartbeat", "review --list", "accept ID", "reject ID -m No"),
        *("review --declined", "accept --all", "undo ID", "handover", "dream"),
    ],
    "propose": [
        f"$ printf '\\n## People\\n- Ravi is allergic to walnuts.\\n- It rained until Friday.\\n' > {NOTE}",
        *(
            f"propose {NOTE}:3",
            f"propose {NOTE}:3",
            f"propose {NOTE}:4",
            f"propose {NOTE}:3 --text 'Ines hates rye.'",
        ),
    ],
    "trim": [
        "$ echo '- 2020-03-06: Painted the back door.' >> MEMORY.md",
        "$ echo 'load_cap: 500' >> .nightkeep.yaml",
        *(SAVE, "trim --dry-run", "trim --yes", "search 'back door'"),
    ],
    "report": ["report", "report -o page.html", "report -o MEMORY.md", "report -o page.txt"],
    "sync": [
        "$ git init -q --bare ../server && git remote add origin ../server",
        *("backup --push", f"$ echo {TOKEN} > .env && git add .env && git commit -qm Keys", "backup --push"),
    ],
}


class Transcript(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


def run(folder, *arguments):
    return folder.run(sys.executable, "-P", "-c", START, *arguments, env=ENVIRONMENT)


@pytest.fixture
def bakery(tmp_path, tmp_path_factory):
    """The demo's workspace, set up, with a night's proposals waiting. It is made once, and copied."""
    original = tmp_path_factory.getbasetemp() / "bakery"
    if not original.exists():
        made = Sandbox.create(original)
        notes = {f"memory/{day}.md": text for day, text in demo.notes(date.fromisoformat(NOW[:10]))}
        made.write({"MEMORY.md": demo.MEMORY, **notes})
        for command in (("init", "--git-init"), ("dream",)):
            assert run(made, *command).code == 0
    return Sandbox(shutil.copytree(original, tmp_path / "bakery"))


@pytest.mark.parametrize("output", ["text", "json"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_output(bakery, tmp_path, snapshot, name, output):
    lines = []
    ids = "--format=%(trailers:key=Nightkeep-Promotion,valueonly)"
    pending = iter(bakery.git("log", "--reverse", ids, "..nightkeep/dreams").split())
    for step in SCENARIOS[name]:
        if step.startswith("$"):
            assert bakery.run("sh", "-ec", step[1:], env=ENVIRONMENT).code == 0
            lines.append(step.replace(TOKEN, "TOKEN"))
            continue
        arguments = [next(pending) if word == "ID" else word for word in shlex.split(step)]
        outcome = run(bakery, *arguments, "--format", output)
        lines += [f"$ nightkeep {shlex.join(arguments)}", f"{outcome.text}[exit {outcome.code}]\n"]
    transcript = "\n".join(lines).replace(str(tmp_path), "TMP").replace(sys.executable, "PYTHON")
    assert transcript == snapshot.use_extension(Transcript)


def test_every_command_is_in_a_scenario():
    used = {step.split()[0] for steps in SCENARIOS.values() for step in steps}
    assert {name for names in JOBS.values() for name in names} - used == set(TEXT_ONLY)
