"""The screens and gates for lines that somebody has picked from a note: the agent, or a reader."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.deep import Gates
from nightkeep.dream.grounding import ungrounded
from nightkeep.dream.light import TAKEN_BACK, screen
from nightkeep.dream.rem import NEAREST_KEPT, Candidate, kept_of
from nightkeep.dream.screening import MARKUP, TEMPLATE, Note, barred_lines, is_inert, made_inert, noise_in
from nightkeep.dream.statements import Statement, read_title, sections_of
from nightkeep.errors import Refusal
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import basis_of, is_in_memory
from nightkeep.review.placement import with_promotion
from nightkeep.review.proposal import Proposal, Source, proposal_id
from nightkeep.review.queue import Queue
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.prose import plain, sentences, word_count
from nightkeep.text.similarity import coverage, overlap
from nightkeep.text.templates import without_list_marker
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Workspace
from nightkeep.workspace.markers import DECLINED

MAX_LINES = 30
MAX_CHARS = 600
_WHOLE = 0.6  # a wording with this much of its source's words says all of it, not one part
_MOVE_ON = "Go on to the next one."


class Vetted(NamedTuple):
    proposal: Proposal
    repeat: str | None  # where it is said already


class Picks:
    """What picks are checked against. It is gathered once, since a reader may bring hundreds."""

    def __init__(
        self,
        queue: Queue,
        workspace: Workspace,
        cues: Cues,
        context: Sequence[Statement],
        queued: Sequence[Proposal],
    ) -> None:
        """`context` has the statements of the picks' notes, and of all later ones."""
        self.cues, self._queue, self._workspace = cues, queue, workspace
        self._gates = Gates(context, queue.fingerprints(workspace.root))
        kept = kept_of(queue.head, workspace, [one for one in queued if one.kind != "retire"])
        self._kept = {entry: terms_of(entry.text) for entry in kept}
        self._barred: dict[str, dict[int, str]] = {}
        # These two objections come from the statements around a pick.
        self._objections: dict[str, list[Statement]] = defaultdict(list)
        for one in context:
            if one.noise == TEMPLATE or one.objection == TAKEN_BACK:
                self._objections[one.place.path].append(one)

    def vet(self, note: Note, source: Source, text: str | None, by: str) -> Vetted:
        """Return the proposal of those lines, or of `text` as their wording. Raises Refusal if unfit."""
        queue, workspace, document = self._queue, self._workspace, note.document
        require_statement(document, source)
        statements = _statements_at(document, source, note.day, self.cues)
        said, memory = _joined(statements), queue.memory(workspace.root)
        proposal = _proposal(workspace, source, document, said, text)._replace(proposed_by=by)
        is_reworded = proposal.text != said
        # The first statement is what gets compared. A note's own knows its heading apart from its claim.
        place = 1 if proposal.text == statements[0].text else 0
        statements.insert(place, Statement(proposal.text, self.cues, source, note.day))
        candidate = self._candidate(note, source, statements)
        repeat = _repeat(queue, proposal, candidate)
        if is_reworded and not is_inert(proposal.text):  # the screens saw it without its comments
            raise Refusal(f"not proposed: the wording has {MARKUP}", "Give plain text.")
        if is_reworded:  # checked for a repeat too, so that its opposite is refused
            _require_grounded(proposal, document, memory)
        if not repeat:  # this refuses a wording that is not read as text
            with_promotion(memory.data, proposal, workspace.settings)
        corrects = candidate.corrects and made_inert(candidate.corrects.text)
        return Vetted(proposal._replace(corrects=corrects), repeat)

    def _candidate(self, note: Note, source: Source, statements: list[Statement]) -> Candidate:
        """Return the wording and the statements behind it as one candidate, after the gates."""
        path, first, last = source
        if path not in self._barred:
            self._barred[path] = barred_lines(note, self._workspace.settings.profile, self.cues)
        for statement in statements:
            statement.noise = noise_in(statement, self._barred[path])
            screen(statement, must_be_whole=False)
        around = [one for one in self._objections[path] if one.place.line <= last and first <= one.source.end]
        # Somebody chose this fact, so only a certain repeat stops it: no likeness is passed on to `relate`.
        terms = terms_of(statements[0].claim)
        nearest = nlargest(NEAREST_KEPT, self._kept, key=lambda entry: overlap(terms, self._kept[entry]))
        candidate = Candidate(statements + around, is_picked=True, nearest_kept=dict.fromkeys(nearest))
        candidate.gates = self._gates.check(candidate)
        return candidate


def own_words(note: Note, source: Source, cues: Cues, near: str) -> str:
    """Return what the lines say or, if that is too long, their sentence that is most like `near`."""
    said = _joined(_statements_at(note.document, source, note.day, cues))
    if len(said) <= MAX_CHARS or not near:
        return said
    return max(sentences(said), key=lambda sentence: overlap(terms_of(near), terms_of(sentence)))


def require_statement(note: Document, source: Source) -> None:
    """Raise Refusal if those lines can hold no fact."""
    if not basis_of(note.lines[source.line - 1 : source.end]):
        raise Refusal("those lines are empty or struck out", "Check the line numbers.")
    blocks = filter(None, map(note.block_at, range(source.line, source.end + 1)))
    if all(block.kind == "heading" for block in blocks) and word_count(_plain_lines(note, source)) < 3:
        raise Refusal("those lines hold only a heading", "Check the line numbers.")


def _proposal(
    workspace: Workspace, source: Source, note: Document, said: str, wording: str | None
) -> Proposal:
    """A rewording of a whole statement takes that statement's id, so that no night proposes it again."""
    text = said if wording is None else " ".join(wording.split()).removeprefix("- ")
    if not text or len(text) > MAX_CHARS:
        fault = f"it is over {MAX_CHARS} characters" if text else "there is no statement in it"
        raise Refusal(f"not proposed: {fault}", "Say the fact in one sentence, with --text.")
    is_whole = bool(said) and coverage(terms_of(said), terms_of(text)) >= _WHOLE
    return Proposal(
        id=proposal_id(workspace.root, said if is_whole else text),
        workspace=workspace.root,
        text=text,
        score=0.0,
        sources=(source,),
        route="stated",
        signals={},
        basis=basis_of(note.lines[source.line - 1 : source.end]),
        rewords=fingerprint(said) if is_whole and text != said else "",
    )


def _statements_at(note: Document, source: Source, day: date, cues: Cues) -> list[Statement]:
    """Return the statements on those lines: the children of one, if the lines leave out its own."""

    def within(statements: Iterable[Statement]) -> Iterator[Statement]:
        for statement in statements:
            if source.line > statement.place.end or statement.is_caption:
                yield from within(statement.children())
            elif statement.place.line <= source.end:
                yield statement

    # `dream` does not read rows or code, but their headings can end or bar them too.
    titles = tuple(read_title(text, cues) for text in _titles(note, source))
    unread = Statement(_plain_lines(note, source), cues, source, day, titles)
    unread.topic = ""
    return list(within(chain(*sections_of(note, day, cues)))) or [unread]


def _plain_lines(note: Document, source: Source) -> str:
    lines = note.lines[source.line - 1 : source.end]
    return plain(" ".join(without_list_marker(line).strip("#| ") for line in lines))


def _joined(statements: list[Statement]) -> str:
    """Return them as one text, with a heading in front only once."""
    text = statements[0].text
    for statement in statements[1:]:
        text += " " if text.endswith(tuple(".!?;。！？；")) else "; "
        text += statement.body if statement.topic == statements[0].topic else statement.text
    return text


def _repeat(queue: Queue, proposal: Proposal, candidate: Candidate) -> str | None:
    """Return where it is said already. Raises Refusal if another gate stops it."""
    if queue.has_seen(proposal.id):
        if (state := queue.state(proposal.id)) in DECLINED:
            raise Refusal(f"not proposed: it was {state} before, as {proposal.id}", _MOVE_ON)
        return f"{'MEMORY.md' if state == 'kept' else 'the queue'} has it already, as {proposal.id}"
    if is_in_memory(proposal.text, queue.working_memory(proposal.workspace)):
        return "MEMORY.md says it already"
    gate = next((gate for gate in candidate.gates if not gate.is_open), None)
    if gate and gate.name not in ("memory", "pending"):
        raise Refusal(f"not proposed: {mask_secrets(gate.detail)}", _MOVE_ON)
    return gate and gate.detail


def _require_grounded(proposal: Proposal, note: Document, memory: Document) -> None:
    source = proposal.sources[0]
    lines, nearby = lines_text(note, source), f"{note.text}\n{memory.text}"
    if fault := ungrounded(proposal.text, lines, _titles(note, source), nearby):
        raise Refusal(
            f"not proposed: {mask_secrets(fault)}",
            "Keep closer to the words of those lines, or give the lines that say it.",
        )


def lines_text(note: Document, source: Source) -> str:
    """Return a line for each block, so that a negation reaches across a wrapped line and no further."""
    blocks: dict[int, list[str]] = {}
    for number in range(source.line, source.end + 1):
        if (block := note.block_at(number)) and block.kind != "comment":
            blocks.setdefault(block.line, []).append(note.lines[number - 1])
    return "\n".join(" ".join(lines) for lines in blocks.values())


def _titles(note: Document, source: Source) -> tuple[str, ...]:
    """Return the headings and list items above the lines, and a table's header."""
    above = [node for node in note.nodes if node.block.line <= source.line]
    if not above:
        return ()
    headers = [node for node in above if node.block.kind == "header-row" and above[-1].block.kind == "row"]
    return tuple(node.block.text for node in (*above[-1].ancestors, *headers[-1:]))
