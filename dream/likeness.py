"""Whether two statements say the same thing. Review uses this too, so it imports no scikit-learn."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from hashlib import blake2b
from typing import Literal

from nightkeep.dream.night import Proposal
from nightkeep.dream.prose import plain
from nightkeep.dream.reversal import is_reversed
from nightkeep.dream.wording import Wording, is_unspaced, split_words, terms_of, wording
from nightkeep.workspace.document import Document
from nightkeep.workspace.errors import NightkeepError
from nightkeep.workspace.snapshot import Snapshot
from nightkeep.workspace.text import encode

Difference = Literal["subject", "number", "name", "negation", "reversal", "word"]

FINGERPRINT_VERSION = "v1"
MAX_BLOCK_CHARS = 4000  # longer text is a paste, not a statement
_CLAUSE_END = re.compile(r"[.!?;:](?: |$)|[。！？；：]| \| ")


def overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def coverage(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """The share of `ours` that `theirs` holds."""
    return len(ours & theirs) / (len(ours) or 1)


def clash(ours: Wording, theirs: Wording) -> Difference | None:
    """What makes two look-alikes different facts: each has its own word where the other differs."""
    our_gaps, their_gaps = _gaps(ours, theirs), _gaps(theirs, ours)
    swaps = [
        place
        for place, words in our_gaps.items()
        if place in their_gaps
        and max(len(words), len(their_gaps[place])) <= (3 if is_unspaced(words[0]) else 1)
    ]
    for before, after in swaps:
        # "Room 2 is..." is another subject than "Room 1 is...".
        opens = not before and not (ours.is_command or theirs.is_command)
        if opens or (before == ours.words[0] and after and our_gaps[before, after][0].isdigit()):
            return "subject"
    if ours.numbers - theirs.terms and theirs.numbers - ours.terms:
        return "number"
    if ours.names - theirs.terms and theirs.names - ours.terms:
        return "name"
    if (_denials(ours, theirs) + _denials(theirs, ours)) % 2:
        return "negation"
    if is_reversed(ours, theirs):
        return "reversal"
    return "word" if swaps and len(our_gaps) == len(their_gaps) == 1 else None


def _denials(ours: Wording, theirs: Wording) -> int:
    """Only of words that both have: "..., or the glaze won't set" denies nothing that the other says."""
    return sum(not denied or not denied.isdisjoint(theirs.terms) for denied in ours.negations)


def _gaps(ours: Wording, theirs: Wording) -> dict[tuple[str, str], list[str]]:
    """Each run of words that `theirs` lacks, by the shared words on either side of it."""
    gaps, before, run = {}, "", []
    for word in (*ours.words, ""):
        if word and word not in theirs.terms:
            run.append(word)
            continue
        if run and (before or word):
            gaps[before, word] = run
        before, run = word, []
    return gaps


def refills(ours: Wording, theirs: Wording) -> bool:
    """Whether they are one frame, such as "always ... before a deploy", with different things in it."""
    places = _gaps(ours, theirs).keys()
    return bool(places) and places == _gaps(theirs, ours).keys()


def is_other_fact(ours: Wording, theirs: Wording) -> bool:
    """Loose paraphrases differ here and there. A difference within a like sentence makes another fact."""
    difference = clash(ours, theirs)
    if difference == "subject":
        return overlap(ours.terms, theirs.terms) >= 0.3
    if refills(ours, theirs):
        # One plain word in a long sentence is more often a synonym than another fact.
        size = _size(ours.words)
        return (
            difference not in (None, "word") or size <= 6 or _size(set(ours.words) - theirs.terms) >= size / 4
        )
    if difference == "number" and _size(ours.words) <= 9:
        return overlap(ours.terms, theirs.terms) >= 0.45
    return difference is not None and _differ_little(ours, theirs)


def shared_words(ours: Wording, theirs: Wording) -> float:
    return _size(theirs.terms.intersection(ours.words))


def _size(words: Iterable[str]) -> float:
    return sum(0.5 if is_unspaced(word) else 1 for word in words)


def _differ_little(ours: Wording, theirs: Wording) -> bool:
    """A negation or a name in a clause that only one of them has is detail, not disagreement."""
    size = _size(set(ours.words) ^ set(theirs.words))
    return size <= (2 if ours.negated != theirs.negated else 4) and overlap(ours.terms, theirs.terms) >= 0.5


def may_merge(ours: Wording, theirs: Wording) -> bool:
    """Not if either has a number, a name or a negation that the other lacks."""
    return (
        ours.numbers == theirs.numbers
        and len(ours.negations) == len(theirs.negations)
        and ours.names <= theirs.terms
        and theirs.names <= ours.terms
        and clash(ours, theirs) is None
    )


def contradicts(new: Wording, old: Wording, *, replaces: bool) -> bool:
    """Whether it is the same sentence with another value. `replaces`: it has a word such as "now"."""
    difference = clash(new, old) if coverage(new.terms, old.terms) >= 0.45 else None
    if difference in (None, "subject"):
        return False
    if difference == "reversal":
        return _differ_little(new, old) and old.names <= new.terms and new.names <= old.terms
    if difference == "negation":
        is_same_sentence = (
            _differ_little(new, old) and SequenceMatcher(None, new.words, old.words).ratio() >= 0.7
        )
        return is_same_sentence and old.names <= new.terms and new.names <= old.terms
    if difference != "number" and (new.negated or not replaces or not _differ_little(new, old)):
        return False  # one can avoid two hosts, and like two drinks
    if difference == "word":
        return True
    if difference == "number" and (old.names - new.terms or len(new.names - old.terms) > 1):
        return False  # the number of something else
    frame = frozenset(old.words) - (old.numbers if difference == "number" else old.names - new.terms)
    return len(frame) >= 2 and coverage(frame, new.terms) >= 0.8


def fingerprint(text: str) -> str:
    """Sorted 16-bit hashes: enough to know a rewording again, too little to read the text back."""
    said = wording(plain(text))
    groups = ("".join(sorted(_hashes(terms))) for terms in (said.terms, said.numbers, said.names))
    return ":".join([FINGERPRINT_VERSION, *groups, "-" if said.negated else "+"])


def resembles(text: str, fingerprint: str) -> bool:
    version, *fields = fingerprint.split(":")
    if version != FINGERPRINT_VERSION or len(fields) != 4:
        raise NightkeepError(
            "the ledger holds a fingerprint that this release cannot read",
            "Upgrade nightkeep, or undo the edit that damaged that line.",
        )
    terms, numbers, names = (frozenset(re.findall("....", field)) for field in fields[:3])
    said = wording(plain(text))
    ours = _hashes(said.terms)
    if said.negated != (fields[3] == "-"):
        return False
    if (numbers - ours and _hashes(said.numbers) - terms) or (names - ours and _hashes(said.names) - terms):
        return False
    is_held = min(len(ours), len(terms)) >= 4 and max(coverage(ours, terms), coverage(terms, ours)) >= 0.85
    # One other character spoils two pairs as well, so like Chinese sentences share fewer terms.
    return is_held or overlap(ours, terms) >= (0.5 if any(map(is_unspaced, said.words)) else 0.65)


def _hashes(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(blake2b(encode(term), digest_size=2).hexdigest() for term in terms)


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
