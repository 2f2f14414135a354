"""Draw the README's picture from a real run: `python docs/draw_demo.py`."""

import re
import subprocess
import sys
from io import StringIO
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

output = subprocess.run(
    [sys.executable, "-m", "nightkeep", "demo"], capture_output=True, text=True, check=True
)
scenes = re.split(r"(?m)^\d\. .*\n", output.stdout)
wipe, edit = (re.sub(r"nightkeep checked .*", "", scene) for scene in scenes[1:3])
log = scenes[4][scenes[4].index("$ git log") : scenes[4].index("\nTo keep")]
story = {
    "# The agent wipes MEMORY.md.": wipe[: wipe.rindex("$ git commit")],
    "# It corrects one fact.": edit[: edit.rindex("$ git commit")],
    "# Overnight, `nightkeep dream` proposes facts worth keeping.": log,
}

text = Text("\n\n".join(re.sub(r"\n+", "\n", f"{title}\n{scene}").strip() for title, scene in story.items()))
for pattern, style in {
    r"(?m)^\$ .*": "bold cyan",
    r"(?m)^# .*": "dim",
    r"error\[\S+\]": "bold red",
    r"(?m)^\w{7} ": "yellow",
}.items():
    text.highlight_regex(pattern, style)
console = Console(record=True, width=118, file=StringIO())
console.print(text)
# Without the web fonts, so that showing the picture fetches nothing.
frame = re.sub(r"(?s)@font-face \{\{.*?\}\}", "", CONSOLE_SVG_FORMAT)
console.save_svg(str(Path(__file__).with_name("demo.svg")), title="nightkeep demo", code_format=frame)
