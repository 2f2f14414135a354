"""`make test-openclaw` also compares these predictions with OpenClaw's own tools."""

import pytest

from nightkeep.cli.openclaw.file_tools import appended, edited, patched
from nightkeep.errors import Refusal

TEXT = "# Shop\n- rye\n- It’s 9–5\n- rye flour\n"
PATHS = {"MEMORY.md": "MEMORY.md", "./MEMORY.md": "MEMORY.md", "memory/old.md": "memory/old.md"}
UPDATE = "*** Update File: MEMORY.md\n"


def edits(*pairs):
    return [{"oldText": old, "newText": new} for old, new in pairs]


def patch(body, text=TEXT):
    return patched(f"*** Begin Patch\n{body}\n*** End Patch\n", PATHS, lambda _: text)


@pytest.mark.parametrize(
    ("text", "pairs", "result"),
    [
        ("a b\n", [("a", "b"), ("b", "a")], "b a\n"),
        ("It’s 9–5, “open”\n", [("It's 9-5", "Shut")], "Shut, “open”\n"),
        ("\ufeffa\r\nb\r\n", [("a\nb", "a\nc\nb")], "\ufeffa\r\nc\r\nb\r\n"),
        ("a\n", [("a", r"\1 $&")], "\\1 $&\n"),
    ],
    ids=["each in the original", "retyped punctuation", "BOM and CRLF", "no patterns"],
)
def test_edit(text, pairs, result):
    assert edited(text, edits(*pairs)) == result


@pytest.mark.parametrize(
    "bad",
    [
        edits(("rye", "")),
        edits(("oats", "")),
        edits(("# Sh", ""), ("Shop", "")),
        edits(("", "x")),
        "[]",
        [None],
    ],
)
def test_an_edit_with_no_sure_result_is_refused(bad):
    with pytest.raises(Refusal):
        edited(TEXT, bad)


@pytest.mark.parametrize(
    ("body", "result"),
    [
        (f"{UPDATE}@@\n+- oats", f"{TEXT}- oats\n"),
        (f"{UPDATE}@@ # Shop\n+- oats", TEXT.replace("Shop\n", "Shop\n- oats\n")),
        (f"{UPDATE} - It's 9-5\n-- rye flour\n\n*** End of File", "# Shop\n- rye\n- It’s 9–5\n"),
        (f"{UPDATE}-- rye\n*** Update File: ./MEMORY.md\n-# Shop", "- It’s 9–5\n- rye flour\n"),
        ("*** Delete File: MEMORY.md\n*** Add File: MEMORY.md\n+new", "new\n"),
        (f"*** Update File: app.py\n-x\n{UPDATE}*** Move to: old.txt\n@@\n+- oats", ""),
    ],
    ids=["at the end", "after a line", "loose context", "twice", "replaced", "moved away"],
)
def test_apply_patch(body, result):
    assert patch(body) == {"MEMORY.md": result}


def test_a_move_within_memory_gives_both_files():
    moved = patch(f"{UPDATE}*** Move to: memory/old.md\n@@\n+- oats")
    assert moved == {"MEMORY.md": "", "memory/old.md": f"{TEXT}- oats\n"}


@pytest.mark.parametrize(
    "body",
    [
        f"{UPDATE}-- oats",
        f"{UPDATE}@@ ## Nowhere\n+- oats",
        f"{UPDATE}no sign",
        "*** Update File: app.py\n-x\n *** Delete File: MEMORY.md",
        "*** Update File: draft.txt\n*** Move to: MEMORY.md\n@@\n+x",
    ],
)
def test_a_patch_with_no_sure_result_is_refused(body):
    with pytest.raises(Refusal):
        patch(body)


def test_a_flush_starts_a_new_line():
    assert [appended(text, "b") for text in ("", "a", "a\n")] == ["b", "a\nb", "a\nb"]
