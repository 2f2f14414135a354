"""Draw the README's picture from a real run: `python docs/draw_demo.py`."""

import re
import subprocess
import sys
from io import StringIO
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

output = subprocess.run(
    [sys.executable, "-m", "nightkeep.cli", "demo"], capture_output=True, text=True, check=True
)
scenes = re.split(r"(?m)^\d\. .*\n", output.stdout)
refusal = scenes[1][: scenes[1].index("nightkeep checked")]
log = scenes[4][scenes[4].index("$ git log") : scenes[4].index("\nTo keep")]

text = Text(f"{refusal.strip()}\n\n$ nightkeep dream > /dev/null\n{log.strip()}")
for pattern, style in {
    r"(?m)^\$ .*": "bold cyan",
    r"error\[\S+\]": "bold red",
    r"(?m)^\w{7} ": "yellow",
}.items():
    text.highlight_regex(pattern, style)
console = Console(record=True, width=104, file=StringIO())
console.print(text)
# Without the web fonts, so that showing the picture fetches nothing.
frame = re.sub(r"(?s)@font-face \{\{.*?\}\}", "", CONSOLE_SVG_FORMAT)
console.save_svg(str(Path(__file__).with_name("demo.svg")), title="nightkeep demo", code_format=frame)
