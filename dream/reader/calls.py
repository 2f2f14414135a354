"""A night's calls to the reader, and keeping what it said. The write lock is not held here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import zip_longest
from typing import Any, NamedTuple

from nightkeep.dream.night import Sleep
from nightkeep.dream.reader.ask_memory import memory_questions
from nightkeep.dream.reader.ask_notes import note_questions
from nightkeep.dream.reader.command import Reader
from nightkeep.dream.reader.prompt import (
    Question,
    claims_in,
)
from nightkeep.errors import NightkeepError
from nightkeep.git.local import read_replies, write_replies
from nightkeep.git.repository import Repo
from nightkeep.lint.files import masker_of_known
from nightkeep.progress import announce
from nightkeep.text.strings import encode

CALLS_A_NIGHT = 3
_FORMAT = 1  # of the stored replies; those of another are not read


class Calls(NamedTuple):
    """What the reader was asked for one workspace."""

    workspace: str
    made: int
    waiting: int  # for a later night
    failures: list[str]  # the cause of each that failed


class Replies:
    """What one reader has said about one workspace. Lines are kept as hashes, since they move."""

    def __init__(self, repo: Repo, reader: Reader, root: str) -> None:
        self._repo = repo
        self._name = sha256(encode(f"{_FORMAT}\n{reader.name}\n{root}")).hexdigest()[:16]
        self.said = self._stored = read_replies(repo, self._name)

    @contextmanager
    def changing(self) -> Iterator[dict[str, Any]]:
        """Store a change at once, so that an interrupted run has lost one call at most."""
        if self._stored and not read_replies(self._repo, self._name):  # `rewrite --redact` came between
            self.said = {}
        yield self.said
        write_replies(self._repo, self._name, self.said)
        self._stored = read_replies(self._repo, self._name)


def make_calls(reader: Reader, sleep: Sleep, replies: Replies) -> Calls:
    """Ask what is due. A call that fails is due again on the next run, and stops no other."""
    options, size = sleep.options, reader.prompt_bytes
    notes = [] if options.only == "tidy" else note_questions(sleep, replies.said, size)
    memory = [] if options.only == "new" else memory_questions(sleep, replies.said, size)
    due = [question for pair in zip_longest(notes, memory) for question in pair if question]
    tonight = due if options.backfill else due[:CALLS_A_NIGHT]
    failures, unread = [], list(notes)

    mask = masker_of_known(sleep.layout.snapshot.repo) if tonight else str
    for number, question in enumerate(tonight, 1):
        if options.backfill:
            announce(f"Asking the reader: call {number:,} of {len(tonight):,}")
        try:
            claims = _answer(reader, question, mask)
        except NightkeepError as error:
            failures.append(error.cause)
            continue
        unread = [other for other in unread if other is not question]
        with replies.changing() as said:
            question.keep(said, claims)
    with replies.changing() as said:
        # A night reads what is owed even after it has left the window. A backfill is resumed by hand.
        if options.only != "tidy" and not options.backfill:
            days = {str(page.note.day) for one in unread for page, _ in one.prompt.places.values()}
            said["owed"] = sorted(days.union(day for day in said.get("owed", ()) if day > str(sleep.day)))
    return Calls(sleep.workspace.root, len(tonight), len(due) - len(tonight), failures)


def _answer(reader: Reader, question: Question, mask: Callable[[str], str]) -> list[dict[str, Any]]:
    claims = claims_in(reader.ask(question.prompt.text(mask)), question.key)
    checked = list(filter(None, map(question.check, claims[: 2 * len(question.prompt.places)])))
    if claims and not checked:
        raise NightkeepError("no claim in its reply has the form asked for and cites lines that were sent")
    return checked
