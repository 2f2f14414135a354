"""What `search`, `get` and `log` may not show or store: secrets, dream residue, and redacted entries."""

from collections.abc import Iterable
from functools import cached_property

from nightkeep.agents.profile import Profile
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.markdown.document import Block, Document
from nightkeep.search.terms import id_tags
from nightkeep.secrets import MASK, mask_secrets
from nightkeep.text.strings import encode, strip_comments
from nightkeep.text.words import terms_of
from nightkeep.workspace.ledger import entry_hash, read_ledger, recorded_blocks

REDACTED = "[redacted]"
_FEWEST_TELLING_WORDS = 3
_TELLING_SHARE = 0.7


class Redactions:
    """The entries that `rewrite --redact` removed, which old commits hold until they are purged."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        sides = [GitSnapshot.head(repo), *([] if repo.objects.is_bare else [WorkingSnapshot(repo)])]
        self._records = [record for side in sides for record in read_ledger(side).removals if record.redacted]
        self.hashes = {key for record in self._records for key in record.entries}

    def lines_in(self, document: Document) -> set[int]:
        blocks = filter(self.hides, document.blocks) if self.hashes else ()
        return {line for block in blocks for line in block.span}

    def gives_away(self, text: str) -> bool:
        """Return whether a text has most words of a redacted entry, as its old wording or its note does."""
        words = terms_of(text) if self._wordings else frozenset()
        for wording in self._wordings:
            enough = max(min(_FEWEST_TELLING_WORDS, len(wording)), len(wording) * _TELLING_SHARE)
            if len(words & wording) >= enough:
                return True
        return False

    def hides(self, block: Block) -> bool:
        return bool(self.hashes) and (entry_hash(block) in self.hashes or self.gives_away(block.text))

    @cached_property
    def _wordings(self) -> list[frozenset[str]]:
        blocks = recorded_blocks(self._repo, self._records, "--all").values()
        return [terms for block in blocks if len(terms := terms_of(strip_comments(block.text))) > 1]


def censored(document: Document, profile: Profile, redactions: Redactions | None = None) -> Document:
    """Return what may be indexed: the same line numbers, secrets masked, residue and redactions blank."""
    hidden = profile.residue_lines(document) | (redactions.lines_in(document) if redactions else set())
    lines = masked_lines(document)
    text = "".join("\n" if number in hidden else f"{line}\n" for number, line in enumerate(lines, 1))
    return Document(encode(text), document.path)


def shown_lines(document: Document, redactions: Redactions | None = None) -> list[str]:
    """Return each line as it may be printed."""
    hidden = redactions.lines_in(document) if redactions else set()
    return [REDACTED if n in hidden else line for n, line in enumerate(masked_lines(document), 1)]


def masked_lines(document: Document, *, only_sure: bool = False) -> list[str]:
    """Return the lines with secrets masked. A line of a private key is known only by those around it."""
    return mask_secrets("\n".join(document.lines), only_sure=only_sure).split("\n") if document.lines else []


class MaskedIds:
    """The ids that are masked only because they look random, such as a task's.

    Whoever knows one whole may find its entry, by a tag. A sure credential gets no tag, and nor does a value
    that could be guessed.
    """

    def __init__(self, document: Document, masked: list[str]) -> None:
        self._document, self._masked = document, masked

    def tags(self, lines: Iterable[int]) -> set[str]:
        tags = set()
        for row in (line - 1 for line in lines if MASK in self._masked[line - 1]):
            if hidden := id_tags(self._document.lines[row]) - id_tags(self._masked[row]):
                tags |= hidden & id_tags(self._without_credentials[row])
        return tags

    @cached_property
    def _without_credentials(self) -> list[str]:
        return masked_lines(self._document, only_sure=True)
