"""Draw the picture of the report: `python docs/draw_report.py`. It needs Chromium and its driver on the PATH.

`nightkeep demo` makes all its commits at once, so this plays the same bakery's month day by day.
"""

import os
import shutil
import subprocess
import sys
from datetime import date
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from nightkeep.cli import demo

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from browser import chromium, set_screen


def run(*command: str) -> str:
    program = [sys.executable, "-m"] if command[0] == "nightkeep" else []
    return subprocess.run([*program, *command], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def commit(message: str) -> None:
    run("git", "add", "--all")
    run("git", "commit", "--quiet", "--no-verify", "--allow-empty", "-m", message)


def play_the_month() -> None:
    memory, lines = Path("MEMORY.md"), demo.MEMORY.splitlines(keepends=True)
    Path("memory").mkdir()
    for number, (day, note) in enumerate(demo.notes(date.today())):
        os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = f"{day}T00:00:00"
        Path(f"memory/{day}.md").write_text(note + (demo.REPORT if number == 17 else ""))
        if length := {0: 6, 3: 11, 6: 13, 9: len(lines), 13: len(lines)}.get(number):
            memory.write_text("".join(lines[:length]))
        if number == 11:
            memory.write_text("- The shop is closed on public holidays.\n")
        commit(f"Notes of {day}")
        if number == 14:
            run("nightkeep", "init")
            Path(".nightkeep.yaml").write_text("agent: openclaw\nload_cap: 2000\n")
            commit("Set up nightkeep")
        if number in (15, 20):
            run("nightkeep", "dream", "--only", "new", "--limit", "1")
            run("nightkeep", "accept", "--all")
        if number == 26:
            memory.write_text(memory.read_text().replace("over 200 euros", "over 250 euros"))
            run("nightkeep", "rewrite", "--yes", "-m", "Odile raised the limit")
    shutil.rmtree(".git/nightkeep/copies")  # they bear today's time, and would look like wipes of today
    memory.write_text("".join(lines[:3]))
    run("nightkeep", "restore")
    run("nightkeep", "dream")
    # With a lower cap, and a loader that keeps only the start, the cut-off is in the picture.
    Path(".nightkeep.yaml").write_text("agent: openclaw\nload_cap: 640\nload_head: 1\nload_tail: 0\n")
    commit("Lower the cap")


picture = Path(__file__).with_name("report.png").absolute()
with TemporaryDirectory() as scratch:
    os.environ |= {"HOME": scratch, "GIT_CONFIG_GLOBAL": f"{scratch}/.gitconfig", "GIT_CONFIG_NOSYSTEM": "1"}
    Path(scratch, ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
    run("git", "init", "--quiet", "--initial-branch=main", f"{scratch}/bakery")
    os.chdir(f"{scratch}/bakery")
    play_the_month()
    with chromium() as browser:
        set_screen(browser, 1200, 1472)
        browser.get(Path(run("nightkeep", "report")).as_uri())
        browser.find_element("css selector", ".entry:has(.reworded) summary").click()
        browser.find_element("css selector", "[value=accept]").click()
        browser.execute_script("scrollTo(0, 0)")
        screenshot = Image.open(BytesIO(browser.get_screenshot_as_png()))
screenshot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(picture, optimize=True)
