"""Which of MEMORY.md's own sections a new fact belongs in, if that is clear."""

import re

from nightkeep.delta.statements import is_mutable_heading, section_name
from nightkeep.markdown.document import Document, Node
from nightkeep.markdown.splice import closing_lines
from nightkeep.text.dates import ISO_DATE, has_year
from nightkeep.text.prose import plain
from nightkeep.text.words import exact_stems, tokens
from nightkeep.workspace.config import Settings

_LABEL = re.compile(r"([^:：]{1,60})(?:: |：)")
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_DAY = re.compile(rf"{ISO_DATE}|\d\d?[/月]\d")
_LOG_STAMP = re.compile(rf"\W*(?:{ISO_DATE}|\d\d?[-/:月]\d)")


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


def own_blocks(section: Node) -> list[Node]:
    """Return what stands under a heading, above its first subsection."""
    return [node for node in section.children if node.block.kind not in ("heading", "comment")]


def _takes_facts(section: Node, memory: Document, settings: Settings) -> bool:
    """Return whether it is a plain list, and neither mutable nor dated nor a log."""
    items = own_blocks(section)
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
