from nightkeep.delta import statements as _new  # TEMPORARY
from nightkeep.delta.statements import Statement
from nightkeep.delta.statements import section_name as section_name
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.workspace.settings import Settings


def is_mutable_heading(title: str, settings: Settings) -> bool:
    return _new.is_mutable_heading(title, settings.mutable_sections)


def statements(document: Document, settings: Settings, blocks: list[Block] | None = None) -> list[Statement]:
    return _new.statements(document, settings.mutable_sections, blocks)
