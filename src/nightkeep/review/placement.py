"""A promotion's line in MEMORY.md: making it, finding it, putting it in and taking it out."""

from __future__ import annotations

import posixpath
import re

from nightkeep.errors import Refusal
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.splice import Splice, closing_lines, spliced
from nightkeep.review.proposal import Proposal
from nightkeep.text.alignment import align
from nightkeep.text.strings import encode, is_utf16, line_end_of, shorten
from nightkeep.workspace.markers import PROMOTION_MARKER, PROMOTIONS_HEADING, ids_in, promotion_marker
from nightkeep.workspace.settings import Settings

HEADING_LINE = f"## {PROMOTIONS_HEADING}"
_CITED_CHARS = 120
_CORRECTION = r"Correction: (?P<text>.+) \(replaces “(?P<old>[^“”]*)”\)"


def entry_line(proposal: Proposal, settings: Settings) -> str:
    """Return its line: a list item, or bare text where delimiters divide the entries."""
    text, source = proposal.text, proposal.sources[0]
    if proposal.corrects:
        cited = re.sub("[“”]", '"', shorten(proposal.corrects, _CITED_CHARS))
        text = f"Correction: {text} (replaces “{cited}”)"
    marker = promotion_marker(proposal.id, posixpath.relpath(source.path, proposal.workspace), source.line)
    return f"{text} {marker}" if settings.profile.delimiter else f"- {text} {marker}"


def spans_of(document: Document, promotion_id: str) -> list[range]:
    """Return the line numbers of each live copy, without the lines that the agent ran on after the marker."""
    spans = []
    for number, line in enumerate(document.lines if promotion_id in document.text else (), 1):
        if promotion_id in line and promotion_id in ids_in(line):
            block = document.block_at(number)
            if block and block.kind == "text":
                spans.append(range(block.line if block.opens_item else number, number + 1))
    return spans


def wording_in(document: Document | None, promotion_id: str) -> tuple[str, str | None] | None:
    """Return the promotion's text as it stands there, and the entry that it corrects."""
    if document is None or not (spans := spans_of(document, promotion_id)):
        return None
    source = PROMOTION_MARKER.sub("", document.source(spans[0][0], spans[0][-1]))
    text = re.sub(r"^[-*+] ", "", " ".join(source.split()))
    correction = re.fullmatch(_CORRECTION, text)
    return (correction["text"], correction["old"]) if correction else (text, None)


def with_promotion(
    data: bytes, proposal: Proposal, settings: Settings, committed: bytes | None = None
) -> bytes:
    """Return the file with the promotion in it.

    Under `position: end` it goes ahead of the lines that `committed` lacks, so that they can follow it.
    """
    document = Document(data)
    if spans_of(document, proposal.id):
        return data
    if is_utf16(data):
        raise Refusal("MEMORY.md is saved as UTF-16", "Save it as UTF-8, which the agent expects too.")
    if settings.position != "end" and not settings.profile.delimiter and (start := _start_of_ours(document)):
        return data[:start] + with_promotion(data[start:], proposal, settings)
    for place, heading in _places(document, settings, committed):
        new = _inserted(document, place, [entry_line(proposal, settings)], heading, settings)
        if spans_of(Document(new), proposal.id):
            return new
    raise Refusal(
        "the entry would not be read as text in MEMORY.md",
        "Close the code fence or comment that is open at the file's end, or reword the entry in `review`.",
    )


def with_promotion_as_in(target: bytes, working: Document, promotion_id: str, settings: Settings) -> bytes:
    """Return `target` with the promotion at the place it has in `working`, and no other new line."""
    document = Document(target)
    if spans_of(document, promotion_id) or not (spans := spans_of(working, promotion_id)):
        return target
    span, ours, theirs = spans[0], _text_lines(document), _text_lines(working)
    ours_at, theirs_at = list(ours), list(theirs)
    pairs = align(list(ours.values()), list(theirs.values()))
    shared = {theirs_at[theirs_index]: ours_at[ours_index] for ours_index, theirs_index in pairs.items()}
    section = _our_section_at(working, span[0])
    heading = [section.block.line] if section and section.block.line not in shared else []
    is_only_change = len(shared) == len(ours) and theirs.keys() - shared.keys() == {*span, *heading}
    if is_only_change and (not target or line_end_of(target) == line_end_of(working.data)):
        return working.data
    place = max((shared[number] for number in shared if number < span[0]), default=0)
    if heading and not any(number > span[0] for number in shared):
        place = len(document.lines)
    lines = [working.lines[number - 1] for number in span]
    return _inserted(document, place, lines, working.lines[heading[0] - 1] if heading else None, settings)


def without_promotion(
    data: bytes, promotion_id: str, settings: Settings, *, keep_heading: bool = False
) -> bytes:
    """Return the file without it. The heading goes with its last entry; the agent's lines under it stay."""
    while spans := spans_of(document := Document(data), promotion_id):
        span, node = spans[0], document.node_at(spans[0][-1])
        assert node is not None
        deleted, below = set(span), range(span.stop, node.last_line + 1)
        is_top = node.block.depth == 1 and node.block.line == span[0]
        # Its children must not pass to the entry above.
        dedented = {n: [document.lines[n - 1].removeprefix("  ")] for n in (below if is_top else ())}
        section = _our_section_at(document, span[0])
        is_alone = section and section.children == [node] and node.block.line == span[0] and not below
        # The guard refuses an emptied file, so a heading with nothing above it stays.
        if section and is_alone and not keep_heading and section is not document.nodes[0]:
            deleted.update(range(section.block.line, span[0]))
        data = spliced(document, Splice({}, deleted, dedented), delimiter=settings.profile.delimiter)
    return data


def our_section(document: Document) -> Node | None:
    """Return the last heading of nightkeep's own, with all that stands under it."""
    return next(filter(_is_ours, reversed(document.nodes)), None)


def _start_of_ours(document: Document) -> int:
    """The offset of our heading, or 0. Rebuilding a queue is quicker if only the rest is taken apart."""
    start = document.data.rfind(encode(f"\n{HEADING_LINE}")) + 1
    block = document.block_at(document.data.count(b"\n", 0, start) + 1) if start else None
    return start if block and block.kind == "heading" and block.text == PROMOTIONS_HEADING else 0


def _places(document: Document, settings: Settings, committed: bytes | None) -> list[tuple[int, str | None]]:
    """The lines to try putting it after, each with the heading that it would need."""
    end, last = len(document.lines), document.nodes[-1:]
    places: list[tuple[int, str | None]]
    if settings.position == "end" and committed is not None:
        kept, filled = list(_text_lines(Document(committed)).values()), _text_lines(document)
        if len(filled) > len(kept) and list(filled.values())[: len(kept)] == kept:
            end = list(filled)[len(kept) - 1] if kept else 0
    if settings.profile.delimiter:
        return [(end, None)]
    if settings.position == "end":
        places = [(end, None if _our_section_at(document, end) else HEADING_LINE)]
    elif section := our_section(document):
        items = [node.last_line for node in section.children if node.block.depth]
        places = [(max(items, default=section.block.end), None), (section.block.end, None)]
    else:
        headings = [node for node in document.nodes if node.block.kind == "heading"][-1:]
        above = [*(node for node in headings if node.block.level > 1), *last]
        places = [(place, HEADING_LINE) for place in (end, *(node.block.line - 1 for node in above))]
    # Closing a fence that was left open would change the agent's text, so the entry goes above it.
    open_from = [node.block.line for node in last if closing_lines(document, node.block)]
    return [(place, heading) for place, heading in places if all(place < line for line in open_from)]


def _inserted(
    document: Document, place: int, lines: list[str], heading: str | None, settings: Settings
) -> bytes:
    above = document.block_at(place)
    if heading:
        lines = [heading, "", *lines]
    elif place and not (above and above.depth):
        lines = ["", *lines]
    return spliced(document, Splice({place: lines}), delimiter=settings.profile.delimiter)


def _text_lines(document: Document) -> dict[int, str]:
    lines, dividers = enumerate(document.lines, 1), set(document.delimiter_lines)
    return {number: line.rstrip() for number, line in lines if line.strip() and number not in dividers}


def _our_section_at(document: Document, line: int) -> Node | None:
    """Our heading, if it is the nearest one at or above a line."""
    node = document.node_at(line)
    while node and node.block.kind != "heading":
        node = node.parent
    return node if node and _is_ours(node) else None


def _is_ours(node: Node) -> bool:
    return node.block.kind == "heading" and node.block.text.casefold() == PROMOTIONS_HEADING.casefold()
