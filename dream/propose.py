"""`propose`, and the screens and gates for lines that the agent or a reader has picked from a note."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from heapq import nlargest
from itertools import chain
from typing import Literal, NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.deep import Gates
from nightkeep.dream.grounding import ungrounded
from nightkeep.dream.light import TAKEN_BACK, light_sleep, rater_of, screen
from nightkeep.dream.rem import NEAREST_KEPT, Candidate, kept_of
from nightkeep.dream.screening import (
    MARKUP,
    TEMPLATE,
    Note,
    barred_lines,
    days_of_notes,
    is_inert,
    made_inert,
    noise_in,
    read_notes,
)
from nightkeep.dream.selection import Selection, queued_in
from nightkeep.dream.statements import Statement, blocks_above, sections_of, statement_of
from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.local import exclusive
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.branch import DiaryEntry, proposal_line
from nightkeep.review.evidence import basis_of, is_in_memory
from nightkeep.review.intake import Batch, outdated, remaining, room, submit
from nightkeep.review.listing import ListedProposal, listed
from nightkeep.review.placement import with_promotion
from nightkeep.review.proposal import DREAM, READER, Proposal, Source, proposal_id
from nightkeep.review.queue import Queue
from nightkeep.secrets import mask_secrets
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.prose import plain, sentences, without_list_marker, word_count
from nightkeep.text.similarity import coverage, overlap
from nightkeep.text.strings import one_line
from nightkeep.text.words import terms_of
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace, role_by_name
from nightkeep.workspace.markers import DECLINED

MAX_LINES = 30
MAX_CHARS = 600
_WHOLE = 0.6  # a wording with this much of its source's words says all of it, not one part
_MOVE_ON = "Go on to the next one."


class Proposed(NamedTuple):
    result: Literal["proposed", "unchanged"]
    detail: str  # why nothing changed
    proposal: ListedProposal | None = None


def propose(repo: Repo, source: Source, *, text: str | None = None, by: str = "agent") -> Proposed:
    """Queue those lines of a note on disk, or `text` as their wording, and return the proposal.

    Raises Refusal for what `dream` would not propose either, and for a wording that the lines do not bear.
    """
    if by in (DREAM, READER) or not re.fullmatch(r"\w(?:[\w .-]{0,38}\w)?", by):
        raise NightkeepError(
            f"the proposer needs a plain name of up to 40 characters, other than {DREAM} or {READER}"
        )
    with exclusive(repo):
        queue = Queue(repo)
        on_disk = Layout(WorkingSnapshot(repo), queue.config)
        file = _note_at(queue, on_disk, source)
        workspace = queue.workspaces[file.workspace.root]
        workspace.require_memory_md(queue.head)
        today = workspace.today
        own = {source.path: file.day or today}
        days = days_of_notes(on_disk, workspace, own[source.path], today) | own
        [note] = read_notes(on_disk.snapshot, workspace, own)
        picks = Picks(
            queue, workspace, read_notes(on_disk.snapshot, workspace, days), queued_in(queue, workspace.root)
        )
        proposal, repeat = picks.vet(note, source, text, by)
        if repeat:
            return Proposed("unchanged", mask_secrets(repeat))
        dropped = outdated(queue)
        proposal = Selection(queue, workspace, queued_in(queue, workspace.root, dropped)).as_correction(
            proposal
        )
        if why_full := room(queue, workspace, today, dropped=dropped, for_dream=False).why_full:
            raise Refusal(
                f"not proposed: {why_full}", "Stop here, and ask your owner to run `nightkeep review`."
            )
        submit(queue, [Batch(workspace.root, today, [proposal], _diary(queue, proposal, today))], dropped)
        return Proposed("proposed", "", listed(queue, proposal._replace(night=today)))


def _note_at(queue: Queue, on_disk: Layout, source: Source) -> MemoryFile:
    """Return the note that `source` is in. Raises if those are not lines that can be proposed."""
    file, note = on_disk.locate(source.path), on_disk.snapshot.document(source.path)
    if note is None:
        raise NightkeepError(
            f"{source.path} does not exist", "Give a note's path, such as memory/2026-03-04.md:12."
        )
    role = file and (role_by_name(file.inner_path, file.workspace) if file.role == "linked" else file.role)
    if file is None or role not in ("note", "overflow", "topic"):
        raise Refusal(
            f"{source.path} is not a note", "Propose from the notes in the workspace's memory folder."
        )
    if not 1 <= source.line <= source.end <= len(note.lines):
        raise NightkeepError(
            f"{source.path} has lines 1 to {len(note.lines)}", "Give them as PATH:FIRST-LAST."
        )
    if source.end - source.line >= MAX_LINES:
        raise LimitError(
            f"a proposal may rest on at most {MAX_LINES} lines", "Give the fewest that hold the fact."
        )
    if file.workspace.root not in queue.workspaces:
        raise Refusal("this workspace has no commit yet", "Run `nightkeep backup` first.")
    return file


def _diary(queue: Queue, proposal: Proposal, today: date) -> str:
    """Return the diary's entry for this night and proposer, with the proposal added.

    After a squash merge, this entry is the only trace of a proposal that was left out.
    """
    opening = f"## nightkeep, {today}, proposed by {proposal.proposed_by}\n"
    items = [] if queue.unmerged_commits() else remaining(queue)
    entries = (
        item for item in items if isinstance(item, DiaryEntry) and item.workspace == proposal.workspace
    )
    so_far = next((entry.text for entry in entries if entry.text.startswith(opening)), opening)
    return f"{so_far}\n{proposal_line(proposal)}"


class Vetted(NamedTuple):
    proposal: Proposal
    repeat: str | None  # where it is said already


class Picks:
    """What picks are checked against. It is gathered once, since a reader may bring hundreds."""

    def __init__(
        self, queue: Queue, workspace: Workspace, notes: Iterable[Note], queued: Sequence[Proposal]
    ) -> None:
        """`notes` are those of the picks, and all later ones."""
        rater = rater_of(queue.head, workspace)
        context = light_sleep(notes, rater).statements
        self._cues, self._queue, self._workspace = rater.cues, queue, workspace
        self._gates = Gates(context, queue.fingerprints(workspace.root))
        kept = kept_of(queue.head, workspace, queued)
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
        _require_statement(document, source)
        statements = _statements_at(document, source, note.day, self._cues)
        said, memory = _joined(statements), queue.memory(workspace.root)
        proposal = _proposal(workspace, source, document, said, text)._replace(proposed_by=by)
        # The first statement is what gets compared. A note's own knows its heading apart from its claim.
        place = 1 if proposal.text == statements[0].text else 0
        statements.insert(place, Statement(proposal.text, self._cues, source, note.day))
        candidate = self._candidate(note, source, statements)
        repeat = _repeat(queue, proposal, candidate)
        if proposal.text != said:  # checked for a repeat too, so that its opposite is refused
            _require_fair(proposal.text, document, source, memory)
        if not repeat:  # this refuses a wording that is not read as text
            with_promotion(memory.data, proposal, workspace.settings)
        corrects = candidate.corrects and made_inert(candidate.corrects.text)
        return Vetted(proposal._replace(corrects=corrects), repeat)

    def _candidate(self, note: Note, source: Source, statements: list[Statement]) -> Candidate:
        """Return the wording and the statements behind it as one candidate, after the gates."""
        path, first, last = source
        if path not in self._barred:
            self._barred[path] = barred_lines(note, self._workspace.profile, self._cues)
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


def _require_statement(note: Document, source: Source) -> None:
    """Raise Refusal if those lines can hold no fact."""
    if not basis_of(note.lines[source.line - 1 : source.end]):
        raise Refusal("those lines are empty or struck out", "Check the line numbers.")
    blocks = filter(None, map(note.block_at, source.span))
    if all(block.kind == "heading" for block in blocks) and word_count(_plain_lines(note, source)) < 3:
        raise Refusal("those lines hold only a heading", "Check the line numbers.")


def _proposal(
    workspace: Workspace, source: Source, note: Document, said: str, wording: str | None
) -> Proposal:
    """A rewording of a whole statement takes that statement's id, so that no night proposes it again."""
    text = said if wording is None else one_line(wording).removeprefix("- ")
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
    unread = statement_of(_plain_lines(note, source), cues, day, _titles(note, source), source)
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


def _require_fair(wording: str, note: Document, source: Source, memory: Document) -> None:
    """Raise Refusal unless the wording is plain text that says only what those lines do."""
    if not is_inert(wording):  # the screens saw it without its comments
        raise Refusal(f"not proposed: the wording has {MARKUP}", "Give plain text.")
    if fault := ungrounded(
        wording, lines_text(note, source), _titles(note, source), f"{note.text}\n{memory.text}"
    ):
        raise Refusal(
            f"not proposed: {mask_secrets(fault)}",
            "Keep closer to the words of those lines, or give the lines that say it.",
        )


def lines_text(note: Document, source: Source) -> str:
    """Return a line for each block, so that a negation reaches across a wrapped line and no further."""
    blocks: dict[int, list[str]] = {}
    for number in source.span:
        if (block := note.block_at(number)) and block.kind != "comment":
            blocks.setdefault(block.line, []).append(note.lines[number - 1])
    return "\n".join(" ".join(lines) for lines in blocks.values())


def _titles(note: Document, source: Source) -> tuple[str, ...]:
    return tuple(block.text for block in blocks_above(note, source.line))
