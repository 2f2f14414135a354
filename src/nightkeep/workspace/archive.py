"""Adding entries that leave memory to its archive, word for word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from textwrap import dedent
from typing import NamedTuple

from nightkeep.markdown.document import Document, Entry
from nightkeep.markdown.splice import Splice, closing_lines, last_line, spliced
from nightkeep.text.strings import one_line
from nightkeep.workspace.budget import ARCHIVE_TITLE, archive_title


class Leaving(NamedTuple):
    """Entries that go for one reason, from one place."""

    source: Document
    entries: Sequence[Entry]
    reason: str
    file_name: str = ""  # unless it is MEMORY.md

    @property
    def place(self) -> str:
        """The headings above them, without the file's title."""
        above = [node.block for node in self.entries[0].nodes[0].ancestors]
        headings = (one_line(block.text) for block in above if block.level > 1 or block.line > 1)
        return " > ".join(filter(None, [self.file_name, *headings]))


def archived(archive: Document, leaving: Sequence[Leaving], today: date) -> bytes:
    """Return the archive with the entries that it lacks, under their reason and old headings."""
    present: dict[str, str] = defaultdict(str)
    for node in archive.nodes:
        if node.block.level > 1:
            present[node.block.text] += f"\n{archive.source(node.block.line, node.last_line)}\n"
    sections: dict[str, dict[str, list[tuple[Document, Entry]]]] = defaultdict(lambda: defaultdict(list))
    for each in leaving:
        heading = each.place or "No heading"
        if not all(f"\n{each.source.source(e.line, e.end)}\n" in present[heading] for e in each.entries):
            sections[each.reason][heading] += ((each.source, entry) for entry in each.entries)
    lines: list[str] = []
    for reason, headings in sections.items():
        lines += ["", f"## {archive_title(reason, today)}"]
        for heading, entries in headings.items():
            lines += ["", f"### {heading}", *_source_lines(entries)]
    if not lines:
        return archive.data
    opening = [] if archive.text.strip() else [f"# {ARCHIVE_TITLE}"]
    return spliced(archive, Splice({len(archive.lines): [*opening, *lines]}))


def lines_with_markers(document: Document, entry: Entry) -> range:
    """Return its lines, with the comments right above it, which say where a promotion came from."""
    first = entry.line
    while first > 1 and (above := document.block_at(first - 1)) and above.kind == "comment":
        first = above.line
    return range(first, last_line(entry.blocks[-1]) + 1)


def _source_lines(entries: list[tuple[Document, Entry]]) -> Iterator[str]:
    """Yield their lines, with a blank one above each entry that would run into the line before."""
    is_in_list = False
    for index, (document, entry) in enumerate(entries):
        is_item = entry.blocks[0].opens_item
        if not index or not ((is_in_list and is_item) or entry.kind == "row"):
            yield ""
        is_in_list = is_item
        if entry.kind == "front-matter":  # which is that only at the top of a file
            yield from ("```yaml", *entry.text.split("\n"), "```")
            continue
        lines = [document.lines[number - 1] for number in lines_with_markers(document, entry)]
        yield from dedent("\n".join(lines)).split("\n") if entry.blocks[0].depth > 1 else lines
        yield from closing_lines(document, entry.blocks[-1])
