"""Checking a proposal against the files: whether MEMORY.md says it, and whether its note still does."""

from __future__ import annotations

import re

from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Proposal
from nightkeep.text.prose import plain
from nightkeep.text.similarity import clash, coverage
from nightkeep.text.words import split_words, terms_of, wording

MAX_BLOCK_CHARS = 4000  # longer text is a paste, not a statement
_CLAUSE_END = re.compile(r"[.!?;:](?: |$)|[。！？；：]| \| ")


def is_in_memory(text: str, document: Document) -> bool:
    """Whether an entry says this in the same or nearly the same words. Strict: a yes settles a proposal."""
    said = wording(plain(text))
    for entry in document.entries:
        if entry.kind in ("comment", "code") or len(entry.text) > MAX_BLOCK_CHARS:
            continue
        whole = plain(entry.text)
        if coverage(said.terms, terms_of(f"{' '.join(entry.headings[-1:])} {whole}")) < 0.85:
            continue
        for part in (whole, *(plain(block.text) for block in entry.blocks), *_CLAUSE_END.split(whole)):
            kept = wording(part)
            if (
                coverage(said.terms, kept.terms) >= 0.6
                and said.numbers <= kept.terms
                and not clash(said, kept)
            ):
                return True
    return False


def source_stands(proposal: Proposal, snapshot: Snapshot) -> bool:
    """Whether one of its notes, or that note's overflow, still holds each of its clauses, on any line."""
    wanted = _clauses(proposal.text)
    folder, _, name = proposal.sources[0].path.rpartition("/")
    folder = folder.removesuffix("/overflow")
    paths = [f"{folder}/{name}", f"{folder}/overflow/{name}", *(source.path for source in proposal.sources)]
    for path in dict.fromkeys(paths):
        document = snapshot.document(path)
        if document is None:
            continue
        standing: set[str] = set()
        titles = []
        for block in document.blocks:
            if block.kind == "heading":
                titles.append(" ".join(_clauses(block.text[:MAX_BLOCK_CHARS])))
            elif block.kind in ("text", "row") and len(block.text) <= MAX_BLOCK_CHARS:
                for text in (block.text, *block.text.split("\n")):
                    standing.update(() if "~~" in text else _clauses(text))
        if all(clause in standing or any(clause in title for title in titles) for clause in wanted):
            return True
    return False


def _clauses(text: str) -> list[str]:
    clauses = (" ".join(split_words(clause)) for clause in _CLAUSE_END.split(plain(text)))
    return [clause for clause in clauses if clause]
