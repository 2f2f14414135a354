"""What `search` and `get` may not show or store: secrets, dream residue, and redacted entries.

The rules are lint's, and are imported only when a file has to be read: a warm search needs none.
"""

from __future__ import annotations

from functools import cached_property

from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.git.working import WorkingSnapshot
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Document
from nightkeep.search.terms import words_of
from nightkeep.text.strings import encode, strip_comments

_REDACTED_LINE = "[redacted]"
_FEWEST_TELLING_WORDS = 3
_TELLING_SHARE = 0.7


def masked(text: str) -> str:
    from nightkeep.text.secrets import mask_secrets

    return mask_secrets(text)


def for_search(document: Document, redactions: Redactions | None = None) -> Document:
    """The same line numbers, with residue and redacted lines blank."""
    from nightkeep.agents.openclaw.residue import residue_lines

    hidden = residue_lines(document) | (redactions.lines_in(document) if redactions else set())
    lines = masked_lines(document)
    if not hidden and lines == document.lines:
        return document
    text = "".join("\n" if number in hidden else f"{line}\n" for number, line in enumerate(lines, 1))
    return Document(encode(text), document.path)


def for_display(document: Document, redactions: Redactions | None = None) -> list[str]:
    hidden = redactions.lines_in(document) if redactions else set()
    return [_REDACTED_LINE if n in hidden else line for n, line in enumerate(masked_lines(document), 1)]


def masked_lines(document: Document) -> list[str]:
    """Masked as a whole, since a line of a private key is known only by the lines around it."""
    return masked("\n".join(document.lines)).split("\n") if document.lines else []


class Redactions:
    """The entries that `rewrite --redact` removed, which old commits hold until they are purged."""

    def __init__(self, repo: Repo) -> None:
        from nightkeep.workspace.ledger import read_ledger

        self._repo = repo
        sides: list[Snapshot] = [GitSnapshot.head(repo)]
        sides += [] if repo.objects.is_bare else [WorkingSnapshot(repo)]
        records = [record for side in sides for record in read_ledger(side).removals if record.redacted]
        self._paths = {record.path for record in records}
        self.hashes = {key for record in records for key in record.entries}

    def lines_in(self, document: Document) -> set[int]:
        blocks = filter(self._is_redacted, document.blocks) if self.hashes else ()
        return {line for block in blocks for line in range(block.line, block.end + 1)}

    def _is_redacted(self, block: Block) -> bool:
        """An earlier wording of the entry, or the note that it came from, gives as much away."""
        from nightkeep.workspace.ledger import entry_hash

        words = words_of(block.text)
        return entry_hash(block) in self.hashes or any(
            len(words & wording) >= max(_FEWEST_TELLING_WORDS, len(wording) * _TELLING_SHARE)
            for wording in self._wordings
        )

    @cached_property
    def _wordings(self) -> list[frozenset[str]]:
        """The ledger has only hashes, so the words are looked up in the file's history."""
        from nightkeep.workspace.ledger import entry_hash

        found: dict[str, frozenset[str]] = {}
        commits = self._repo.git_text("rev-list", "--all", "--full-history", "--", *self._paths).split()
        for commit in commits:
            if len(found) == len(self.hashes):
                break
            version = GitSnapshot.at(self._repo, commit)
            for document in filter(None, map(version.document, self._paths)):
                for block in document.blocks:
                    if (key := entry_hash(block)) in self.hashes:
                        found[key] = words_of(strip_comments(block.text))
        return list(found.values())
