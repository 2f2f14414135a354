from nightkeep.markdown.document import Document
from nightkeep.review import fit
from nightkeep.review.proposal import Proposal
from nightkeep.review.queue import Queue
from nightkeep.text.strings import utf16_length
from nightkeep.workspace.discovery import Workspace

refuse_unfit_file = fit.require_fit_file


def keeps_diary(queue: Queue, workspace: Workspace, proposals: tuple[Proposal, ...]) -> bool:
    return fit.keeps_diary(queue, workspace.root, proposals)


def size_of(memory: Document | None) -> int:
    return utf16_length(memory.text.rstrip()) if memory else 0
