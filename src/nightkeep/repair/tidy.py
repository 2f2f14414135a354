"""The edit of MEMORY.md that `rewrite --tidy` prepares."""

from nightkeep.lint.rules.dream_residue import strippable_lines, without_residue
from nightkeep.lint.rules.duplicate_entry import duplicates
from nightkeep.lint.rules.promoted_junk import promotion_leftovers
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.workspace.settings import Settings


def tidied(document: Document, settings: Settings) -> bytes:
    """Return it without residue and needless copies, nor the markers and promotion headings they leave."""
    if leftovers := promotion_leftovers(document, strippable_lines(document)):
        document = Document(without_lines(document, leftovers), document.path)
    document = without_residue(document)
    needless = (copy.entry for copy in duplicates(document, settings) if copy.is_needless)
    copies = {number for entry in needless for number in range(entry.line, entry.end + 1)}
    if not copies:
        return document.data
    return without_lines(
        document, copies | promotion_leftovers(document, copies), delimiter=settings.profile.delimiter
    )
