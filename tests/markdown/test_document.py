import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightkeep.errors import LimitError
from nightkeep.markdown.document import Document, Piece
from nightkeep.text.strings import strip_comments

SAMPLE = """\
---
title: Notes
---
# Shop
## Oven
- Deck oven
  - runs hot
A lazy line.

Ring first.
---
| Day | Van |
|---|---|
| Mon | yes |
# Home
```
# not a heading
```
<!-- aside -->
"""


def test_entries_have_spans_and_heading_paths():
    entries = Document(SAMPLE.encode()).entries
    assert [(entry.kind, entry.line, entry.end, entry.headings, entry.text) for entry in entries] == [
        ("front-matter", 1, 3, (), "title: Notes"),
        ("text", 6, 8, ("Shop", "Oven"), "Deck oven\nruns hot\nA lazy line."),
        ("text", 10, 11, ("Shop", "Oven"), "Ring first."),
        ("header-row", 12, 12, ("Shop", "Oven"), "Day | Van"),
        ("row", 14, 14, ("Shop", "Oven"), "Mon | yes"),
        ("code", 16, 18, ("Home",), "# not a heading"),
        ("comment", 19, 19, ("Home",), "<!-- aside -->"),
    ]


def test_a_file_saved_on_windows_reads_the_same():
    assert (
        Document(("\ufeff" + SAMPLE.replace("\n", "\r\n")).encode()).blocks
        == Document(SAMPLE.encode()).blocks
    )


def test_a_no_break_space_after_a_bullet_or_a_hash_is_a_space():
    assert Document("#\xa0Shop\n-\xa0a\n-\xa0b\n".encode()).blocks == Document(b"# Shop\n- a\n- b\n").blocks


def test_line_numbers_are_gits():
    document = Document("- ab\u2028c\x0cd\x85e\n- f\n".encode())
    assert [entry.line for entry in document.entries] == [1, 2]
    assert [document.block_at(line) and document.block_at(line).line for line in (0, 2, 3)] == [None, 2, None]


@pytest.mark.parametrize(
    "text", [">" * 10_000 + " deep\n", "- " * 10_000 + "deep\n", "- " * 50 + "x\n```\n```\n# h\n"]
)
def test_deep_nesting_is_refused_by_name(text):
    with pytest.raises(LimitError, match=r"MEMORY\.md: .* nested"):
        _ = Document(text.encode(), "MEMORY.md").blocks


def test_strip_comments_leaves_an_open_one():
    assert strip_comments("a <!-- b --> c <!-- d") == "a  c <!-- d"


LINES = [
    "- a",
    "* b",
    "  - c",
    "text",
    "",
    "# h",
    "```",
    "  ```",
    "~~~",
    "<!--",
    "-->",
    "<div>",
    "> q",
    "|a|",
    "|-|",
    "    x",
    "1. n",
    "===",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(LINES), min_size=15, max_size=70))
def test_parsing_in_pieces_equals_parsing_whole(lines):
    text = "\n".join(lines) + "\n"
    assert Document(text.encode()).blocks == list(Piece(0, text).blocks())


def test_a_delimiter_in_an_example_divides_nothing():
    document = Document("- a\n- b\n```\none\n§\ntwo\n```\n".encode())
    assert [entry.text for entry in document.entries] == ["a", "b", "one\n§\ntwo"]


def test_markdown_too_long_for_one_entry_keeps_its_own_beside_delimited_ones():
    facts = [f"Shelf {number} holds the bisque ware." for number in range(100)]
    document = Document(("# Studio\n" + "".join(f"- {fact}\n" for fact in facts) + "§\n- a\n- b").encode())
    assert [(entry.headings, entry.text) for entry in document.entries] == [
        *((("Studio",), fact) for fact in facts),
        ((), "a\nb"),
    ]
