"""Rebuild the hashes of the agents' stock templates: stock_text.py FOLDER...

Each folder is an unpacked release, or holds several. Nothing in them is run. The shipped hashes come from:

    npm   clawdbot      2026.1.24-3
    npm   openclaw      2026.1.29, .2.2, .2.9, .2.17, .2.26, .3.13, .3.31, .4.15, .4.29, .5.12, .5.28, .6.11,
                        .7.1, .8.2, .9.6
    PyPI  nanobot-ai    0.1.3.post7, 0.1.4 and its .post2, .post4 and .post6, 0.1.5 and its .post3, 0.2.0,
                        0.2.2, 0.3.0, 0.3.5, 0.5.0
    PyPI  hermes-agent  0.13.0, 0.15.2, 0.17.0, 0.19.0
"""

import ast
import re
import sys
from pathlib import Path

from nightkeep.delta.information import STOCK_HASHES, stock_hash
from nightkeep.delta.statements import statements
from nightkeep.markdown.document import Document

NAME = re.compile(r"(AGENTS|BOOT|BOOTSTRAP|HEARTBEAT|IDENTITY|MEMORY|SOUL|TOOLS|USER)(\.dev)?\.md")


def templates(folder):
    """Yield the text of each template. Hermes and early nanobot keep theirs in Python strings."""
    for path in folder.rglob("*.md"):
        if NAME.fullmatch(path.name) and "templates" in path.parts:
            yield path.read_text(encoding="utf-8")
    for path in folder.rglob("hermes_cli/default_soul.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Assign):
                yield from strings(node.value)
    for path in folder.rglob("nanobot/cli/commands.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and node.name == "_create_workspace_templates":
                yield from (text for text in strings(node) if text.startswith("# "))


def strings(tree):
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def hashes(folders):
    texts = {text for folder in folders for text in templates(Path(folder))}
    return sorted({stock_hash(item.words) for text in texts for item in statements(Document(text.encode()))})


if __name__ == "__main__":
    found = hashes(sys.argv[1:]) or sys.exit(__doc__)
    STOCK_HASHES.write_text("".join(f"{each}\n" for each in found), encoding="ascii")
    print(f"{len(found):,} statements")
