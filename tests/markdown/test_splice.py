import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import Splice, spliced

MARKDOWN = {
    "an-item-joins-its-list": ("- a\n- b\n", Splice({1: ["- x"]}), "- a\n- x\n- b\n"),
    "a-paragraph-gets-gaps": ("- a\n## B\n", Splice({1: ["Text."]}), "- a\n\nText.\n\n## B\n"),
    "no-second-gap": ("- a\n\n", Splice({2: ["", "## B"]}), "- a\n\n## B\n"),
    "a-list-stays-tight": ("# T\n\n- b\n", Splice({1: ["", "- a"]}), "# T\n\n- a\n- b\n"),
    "below-an-unfinished-line": ("- a", Splice({1: ["- b"]}), "- a\n- b\n"),
    "an-open-fence-is-closed": ("```\nx\n", Splice({2: ["- b"]}), "```\nx\n```\n- b\n"),
    "one-gap-stays": ("a\n\nb\n\nc\n", Splice({}, {3}), "a\n\nc\n"),
    "no-gap-at-either-end": ("a\n\nb\n\nc\n", Splice({}, {1, 5}), "b\n"),
    "other-gaps-stay": ("\na\n\n\n- b\n- c\n- d\n\n", Splice({}, {6}), "\na\n\n\n- b\n- d\n\n"),
    "a-replacement-gets-no-gap": ("# T\na\nb\n", Splice({}, replacements={2: ["x", "y"]}), "# T\nx\ny\nb\n"),
}
DELIMITED = {
    "into-an-empty-file": ("", Splice({0: ["", "x", ""]}), "x"),
    "after-the-only-entry": ("a", Splice({1: ["x"]}), "a\n§\nx"),
    "at-the-top": ("a\n§\nb", Splice({0: ["x", "§", "y"]}), "x\n§\ny\n§\na\n§\nb"),
    "never-inside-an-entry": ("a\n\nb\n§\nc\n", Splice({1: ["§", "x"]}), "a\n\nb\n§\nx\n§\nc\n"),
    "the-first-goes": ("a\n§\nb\n§\nc", Splice({}, {1}), "b\n§\nc"),
    "the-last-goes": ("a\n§\nb\n§\nc", Splice({}, {5}), "a\n§\nb"),
    "a-delimiter-alone-stays": ("a\n§\nb", Splice({}, {2}), "a\n§\nb"),
    "a-line-of-an-entry": ("a\nb\n§\nc", Splice({}, {2}, {4: ["c", "d"]}), "a\n§\nc\nd"),
}


@pytest.mark.parametrize(("bom", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("case", [*MARKDOWN, *DELIMITED])
def test_splices_and_keeps_the_way_that_the_file_is_saved(case, bom, line_end):
    old, splice, new = (MARKDOWN | DELIMITED)[case]
    old, new = ((bom + text.replace("\n", line_end)).encode() for text in (old, new))
    delimiter = "§" if case in DELIMITED else None
    assert spliced(Document(old), splice, line_end.encode(), delimiter=delimiter) == new


def test_an_empty_splice_changes_no_byte():
    data = b"\n\xff a\r\n\n\n- b\n \nc\r"
    assert spliced(Document(data), Splice({})) == data


ENTRIES = st.lists(
    st.sampled_from(["a", "b\nc", "- d\n- e", "## F\ng\n\nh", "# I", "```\nopen", "<!-- open", "see § 4"]),
    max_size=6,
)


@settings(max_examples=200)
@given(ENTRIES, ENTRIES, st.data())
def test_a_store_that_splits_at_delimiters_loads_the_intended_entries(entries, added, data):
    document = Document("\n§\n".join(entries).encode())
    ends = [*(number - 1 for number in document.delimiter_lines), len(document.lines)]
    if not document.delimiter_lines and len(entries) > 1:  # its two fences made one example
        return
    starts = [1, *(end + 2 for end in ends)]
    if len(entries) > 1:
        assert [document.source(entry.line, entry.end) for entry in document.entries] == entries
        assert not any(entry.headings for entry in document.entries)
    gone = data.draw(st.sets(st.sampled_from(range(len(entries))))) if entries else set()
    place = data.draw(st.integers(0, len(entries)))
    splice = Splice(
        {ends[place - 1] if place else 0: "\n§\n".join(added).split("\n")},
        {number for index in gone for number in range(starts[index], ends[index] + 1)},
    )
    kept = [None if index in gone else entry for index, entry in enumerate(entries)]
    expected = filter(None, [*kept[:place], *added, *kept[place:]])
    assert spliced(document, splice, delimiter="§").decode() == "\n§\n".join(expected)
