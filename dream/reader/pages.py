"""What a reader may see of a file, and finding the lines that it cited again after they have moved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from hashlib import sha256

from nightkeep.agents.profile import Profile
from nightkeep.dream.cues import Cues
from nightkeep.dream.screening import SECRET, Note, barred_lines, holds_secret, read_notes
from nightkeep.dream.statements import Statement
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Source
from nightkeep.secrets.scan import MASK, mask_secrets
from nightkeep.text.strings import encode, printable, strip_comments, valid_unicode
from nightkeep.workspace.discovery import Workspace


class Page:
    """One file, without its secrets, residue, transcripts and untrusted lines."""

    def __init__(self, note: Note, profile: Profile, cues: Cues) -> None:
        self.note, self.document, self.path = note, note.document, note.document.path
        self._profile, self._cues = profile, cues

    @cached_property
    def lines(self) -> dict[int, str]:
        """The text of each line that has any, by number. `shown` screens it further, which is slower."""
        masked = mask_secrets("\n".join(self.document.lines))
        barred = barred_lines(self.note, self._profile, self._cues)
        if SECRET in barred.values():  # that reason hides any other that the line has
            note = self.note._replace(document=Document(encode(masked), self.path))
            barred = {number: why for number, why in barred.items() if why != SECRET}
            barred |= barred_lines(note, self._profile, self._cues)
        lines = enumerate(masked.split("\n"), 1)
        texts = {n: strip_comments(line).rstrip() for n, line in lines if n not in barred}
        return {number: text for number, text in texts.items() if any(map(str.isalnum, text))}

    def shown(self, number: int) -> str:
        """Return a line as it may be sent, or "" if it may not."""
        text = printable(valid_unicode(self.lines.get(number, "").expandtabs(4)))
        kinds = self._cues.kinds_in(text)
        if kinds & {"credential", "login"} and MASK not in text:  # perhaps by a word of the user's own
            line = Statement(text, self._cues, Source(self.path, number, number), self.note.day)
            return "" if holds_secret(line) else text
        return "" if "injection" in kinds else text

    def above(self, number: int) -> list[int]:
        """Return the lines that one needs to be understood: its headings, parents and table header."""
        node = self.document.node_at(number)
        if node is None:
            return []
        numbers = [one.block.line for one in (*node.ancestors, node)]
        if node.block.kind == "row":
            headers = [one.line for one in self.document.blocks if one.kind == "header-row"]
            numbers += [line for line in headers if line < number][-1:]
        return sorted(line for line in numbers if line < number)

    @cached_property
    def marks(self) -> dict[int, str]:
        """A hash of each line with its heading, which tells copies under one heading apart by their order."""
        marks, heading = {}, ""
        copies: dict[str, int] = defaultdict(int)
        for number, text in self.lines.items():
            heading = text if text.startswith("#") else heading
            key = f"{heading}\n{text}"
            copies[key] += 1
            marks[number] = sha256(encode(f"{key}\n{copies[key]}")).hexdigest()[:12]
        return marks

    def marks_of(self, first: int, last: int) -> list[str]:
        return [self.marks[number] for number in range(first, last + 1) if number in self.marks]

    def find(self, marks: Sequence[str]) -> Source | None:
        """Return where those lines are now, if they are unchanged and still together."""
        first, last = self._numbers.get(marks[0]), self._numbers.get(marks[-1])
        if first and last and self.marks_of(first, last) == list(marks):
            return Source(self.path, first, last)
        return None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {mark: number for number, mark in self.marks.items()}


def pages_of(snapshot: Snapshot, workspace: Workspace, cues: Cues, days: dict[str, date]) -> Iterator[Page]:
    """Yield a page for each of these files, in their order."""
    return (Page(note, workspace.settings.profile, cues) for note in read_notes(snapshot, workspace, days))
