"""A promotion's line in MEMORY.md: making it, finding it, putting it in and taking it out."""

import re

from nightkeep.delta.statements import is_mutable_heading, section_name
from nightkeep.errors import Refusal
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.inline import PROMOTION_MARKER, PROMOTIONS_HEADING, ids_in, promotion_marker
from nightkeep.markdown.splice import Splice, closing_lines, spliced
from nightkeep.review.proposal import Proposal
from nightkeep.text.dates import ISO_DATE, has_year
from nightkeep.text.prose import plain
from nightkeep.text.similarity import align
from nightkeep.text.strings import is_utf16, line_end_of, one_line, shorten
from nightkeep.text.words import exact_stems, tokens
from nightkeep.workspace.config import Settings

HEADING_LINE = f"## {PROMOTIONS_HEADING}"
_CITED_CHARS = 120
_CORRECTION = r"Correction: (?P<text>.+) \(replaces “(?P<old>[^“”]*)”\)"
_LABEL = re.compile(r"([^:：]{1,60})(?:: |：)")
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_DAY = re.compile(rf"{ISO_DATE}|\d\d?[/月]\d")
_LOG_STAMP = re.compile(rf"\W*(?:{ISO_DATE}|\d\d?[-/:月]\d)")


def entry_line(proposal: Proposal, settings: Settings) -> str:
    """Return its line: a list item, or bare text where delimiters divide the entries."""
    text = proposal.text
    if proposal.corrects:
        cited = re.sub("[“”]", '"', shorten(proposal.corrects, _CITED_CHARS))
        text = f"Correction: {text} (replaces “{cited}”)"
    marker = promotion_marker(proposal.id)
    return f"{text} {marker}" if settings.profile.delimiter else f"- {text} {marker}"


def span_of(memory: Document, promotion_id: str) -> range | None:
    """Return the promotion's line numbers, up to its marker. A copy in code or a comment does not count."""
    for number, line in enumerate(memory.lines, 1):
        block = memory.block_at(number) if promotion_id in ids_in(line) else None
        if block and block.kind == "text":
            return range(block.line if block.opens_item else number, number + 1)
    return None


def as_worded_in(memory: Document, proposal: Proposal) -> Proposal | None:
    """Return the proposal with the text that its line has in this file, or None if it has no line there."""
    if not (span := span_of(memory, proposal.id)):
        return None
    source = PROMOTION_MARKER.sub("", memory.source(span[0], span[-1]))
    text = re.sub(r"^(?:[-*+]|\d{1,9}[.)]) ", "", one_line(source))
    correction = re.fullmatch(_CORRECTION, text)
    text, corrects = correction.groups() if correction else (text, None)
    return proposal._replace(text=text, corrects=corrects if proposal.kind == "add" else proposal.corrects)


def with_promotion(
    data: bytes, proposal: Proposal, settings: Settings, committed: bytes | None = None
) -> bytes:
    """Return the file with the promotion in it. Raises Refusal if it would not be read as text there.

    Under `position: end` it goes above the lines that were appended since the `committed` version, so that
    they can still be committed after it.
    """
    memory = Document(data)
    if span_of(memory, proposal.id):
        return data
    if is_utf16(data):
        raise Refusal("MEMORY.md is saved as UTF-16", "Save it as UTF-8, which the agent expects too.")
    end = len(memory.lines)
    if settings.position == "end" and committed is not None:
        shared = _shared_lines(memory, Document(committed))
        if len(shared) == len(_text_lines(Document(committed))):  # no committed line has changed
            end = max(shared, default=0)
    places = [(end, "")] if settings.profile.delimiter else _places(memory, settings, end)
    if section := section_for(proposal.text, memory, settings):
        places.insert(0, (_own_blocks(section)[-1].last_line, ""))
    for place, heading in places:
        new = _inserted(memory, place, [entry_line(proposal, settings)], heading, settings)
        if span_of(Document(new), proposal.id):
            return new
    raise Refusal(
        "the entry would not be read as text in MEMORY.md",
        "Close the code fence or comment that is open at the file's end, or reword the entry in `review`.",
    )


def with_promotion_as_in(data: bytes, working: Document, promotion_id: str, settings: Settings) -> bytes:
    """Return a committed or staged MEMORY.md with the promotion where `working` has it, and nothing more."""
    memory, span = Document(data), span_of(working, promotion_id)
    if not span or span_of(memory, promotion_id):
        return data
    shared = _shared_lines(working, memory)
    place = max((shared[number] for number in shared if number < span[0]), default=0)
    heading, section = "", _our_section_at(working, span[0])
    if section and section.block.line not in shared:
        heading = working.lines[section.block.line - 1]
        if max(shared, default=0) < span[0]:  # the new section is the last one
            place = len(memory.lines)
    new = _inserted(memory, place, working.lines[span[0] - 1 : span[-1]], heading, settings)
    # If only blank lines differ, commit the working file as it is, so that git sees no change left over.
    is_same_text = [*_text_lines(Document(new)).values()] == [*_text_lines(working).values()]
    is_same_line_end = not data or line_end_of(data) == line_end_of(working.data)
    return working.data if is_same_text and is_same_line_end else new


def without_promotion(
    data: bytes, promotion_id: str, settings: Settings, *, keep_heading: bool = False
) -> bytes:
    """Return the file without any copy of the promotion.

    Our heading goes with its last entry. Lines that the agent wrote under the promotion stay.
    """
    while span := span_of(memory := Document(data), promotion_id):
        node = memory.node_at(span[-1])
        assert node is not None
        deleted, below = set(span), range(span.stop, node.last_line + 1)
        is_whole_block = node.block.line == span[0]
        dedented = {}
        if is_whole_block and node.block.depth == 1:  # or its children would pass to the entry above
            dedented = {number: [memory.lines[number - 1].removeprefix("  ")] for number in below}
        section = _our_section_at(memory, span[0])
        is_last_entry = section and section.children == [node] and is_whole_block and not below
        # The guard refuses an emptied file, so a heading with nothing above it stays.
        if section and is_last_entry and not keep_heading and section is not memory.nodes[0]:
            deleted.update(range(section.block.line, span[0]))
        data = spliced(memory, Splice({}, deleted, dedented), delimiter=settings.profile.delimiter)
    return data


def our_section(memory: Document) -> Node | None:
    """Return the last heading of nightkeep's own, with all that stands under it."""
    return next(filter(_is_ours, reversed(memory.nodes)), None)


def _places(memory: Document, settings: Settings, end: int) -> list[tuple[int, str]]:
    """Return the lines to try putting a promotion after, best first, each with any heading that it needs."""
    last_blocks = memory.blocks[-1:]
    if settings.position == "end":
        places = [(end, "" if _our_section_at(memory, end) else HEADING_LINE)]
    elif section := our_section(memory):
        item_ends = [node.last_line for node in section.children if node.block.depth]
        places = [(max(item_ends, default=section.block.end), ""), (section.block.end, "")]
    else:
        last_headings = [block for block in memory.blocks if block.kind == "heading"][-1:]
        fallbacks = [block for block in last_headings if block.level > 1] + last_blocks
        places = [(place, HEADING_LINE) for place in (end, *(block.line - 1 for block in fallbacks))]
    # Closing a fence that was left open would change the agent's text, so the entry goes above it.
    for block in last_blocks:
        if closing_lines(memory, block):
            return [(place, heading) for place, heading in places if place < block.line]
    return places


def _inserted(memory: Document, place: int, lines: list[str], heading: str, settings: Settings) -> bytes:
    above = memory.block_at(place)
    if heading:
        lines = [heading, "", *lines]
    elif place and not (above and above.depth):  # it starts a list
        lines = ["", *lines]
    return spliced(memory, Splice({place: lines}), delimiter=settings.profile.delimiter)


def _shared_lines(working: Document, committed: Document) -> dict[int, int]:
    """Return the number in `committed` of each line of `working` that both have."""
    old, new = _text_lines(committed), _text_lines(working)
    old_numbers, new_numbers = list(old), list(new)
    pairs = align([*old.values()], [*new.values()])
    return {new_numbers[new_index]: old_numbers[old_index] for old_index, new_index in pairs.items()}


def _text_lines(memory: Document) -> dict[int, str]:
    """Return the lines that are neither blank nor delimiters, by number."""
    lines, delimiters = enumerate(memory.lines, 1), set(memory.delimiter_lines)
    return {number: line.rstrip() for number, line in lines if line.strip() and number not in delimiters}


def _our_section_at(memory: Document, line: int) -> Node | None:
    """Return our heading, if it is the nearest one at or above a line."""
    node = memory.node_at(line)
    while node and node.block.kind != "heading":
        node = node.parent
    return node if node and _is_ours(node) else None


def _is_ours(node: Node) -> bool:
    return node.block.kind == "heading" and node.block.text.casefold() == PROMOTIONS_HEADING.casefold()


# Which of MEMORY.md's own sections a new fact belongs in, if that is clear


def section_for(text: str, memory: Document, settings: Settings) -> Node | None:
    """Return the one section whose heading is the fact's label or its opening words, if it takes facts."""
    if settings.position == "end" or settings.profile.delimiter:
        return None
    said = plain(text)
    label = _LABEL.match(said)
    opening = tokens(said)

    def names_it(heading: Node) -> bool:
        name = section_name(_ASIDE.sub(" ", heading.block.text))
        if not (stems := exact_stems(name)):
            return False
        # A label that says more, such as "Marta's feedback", has another subject.
        return stems == exact_stems(label[1]) if label else opening[: len(tokens(name))] == tokens(name)

    named = [node for node in memory.nodes if node.block.level > 1 and names_it(node)]
    return named[0] if len(named) == 1 and _takes_facts(named[0], memory, settings) else None


def _own_blocks(section: Node) -> list[Node]:
    """Return what stands under a heading, above its first subsection."""
    return [node for node in section.children if node.block.kind not in ("heading", "comment")]


def _takes_facts(section: Node, memory: Document, settings: Settings) -> bool:
    """Return whether it is a plain list, and neither mutable nor dated nor a log."""
    items = _own_blocks(section)
    titles = [node.block.text for node in (*section.ancestors, section) if node.block.level > 1]
    return (
        bool(items)
        and not closing_lines(memory, memory.blocks[-1])  # an open fence may hide the list's true end
        and all(memory.lines[item.block.line - 1].startswith("- ") for item in items)
        and not any(item.block.text.startswith(("[ ]", "[x]", "[X]")) for item in items)
        and not any(
            is_mutable_heading(title, settings.mutable_sections) for title in (*section.headings, *titles)
        )
        and not any(has_year(title) or _DAY.search(title) for title in titles)
        and sum(bool(_LOG_STAMP.match(item.block.text)) for item in items) * 2 < len(items)
    )
