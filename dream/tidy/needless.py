"""Entries that add nothing: repeats, what a later line corrects, residue, and pointers to lost files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from nightkeep.dream.endings import LaterStatements, corrects
from nightkeep.dream.tidy.page import MUST_KEEP, Page, Record
from nightkeep.git.history import commit_ids
from nightkeep.git.snapshot import WorkingSnapshot, join, parent_of
from nightkeep.lint import Subject
from nightkeep.lint.rules import promoted_junk
from nightkeep.lint.rules.duplicate_entry import Duplicate, duplicates
from nightkeep.lint.rules.repeated_status import MIN_REPEATS
from nightkeep.markdown.document import Entry
from nightkeep.markdown.inline import Link, links_in
from nightkeep.review.proposal import Proposal
from nightkeep.review.targets import wording_of
from nightkeep.text.prose import find_templates, sentences, word_count
from nightkeep.text.similarity import REPEATS, relate, size_in_words
from nightkeep.text.words import exact_stems, terms_of

_LEAST_WORDS = 3  # telling ones; fewer are a name or a caption, which many entries may open with
_MOST_WORDS = 60
_MOST_COMPARED = 10
_MOSTLY = 0.6


_MOST_POINTER_WORDS = 20  # a longer entry says something of its own
_MOST_WORDS_BEFORE = 4  # "Details are in", or a label


def exact_copies(page: Page) -> Iterator[Proposal]:
    """In instructions, saying a thing again in other words may be meant."""
    return copies(page, reworded=False)


def copies(page: Page, *, reworded: bool = True) -> Iterator[Proposal]:
    """Yield one proposal for all the copies of an entry, or of a whole record."""
    yield from _copied_records(page)
    found: dict[Entry, list[Duplicate]] = defaultdict(list)
    for copy in duplicates(page.document, page.settings, reworded=reworded):
        # Its first copy may be under another subject, and then one must stay under this one.
        is_beside = copy.is_beside and copy.entry.headings == copy.original.headings
        if (is_beside or copy.is_needless) and page.is_free(copy.entry):
            found[copy.original].append(copy)
    record_at = {entry.line: record for record in page.records for entry in record} if found else {}
    for original, group in found.items():
        going = [
            copy.entry
            for copy in group
            if _leaves_no_gap(page, copy.entry, record_at[copy.entry.line])
            and (len(record := record_at[copy.entry.line]) == 1 or record[0].line <= original.line)
            and _numbers(page.text_of(copy.entry)) == _numbers(page.text_of(original))
        ]
        why = f"line {original.line} says {'as much' if group[0].is_reworded else 'the same'}"
        yield from page.propose(going, "repeated", why, evidence=[original])


def _copied_records(page: Page) -> Iterator[Proposal]:
    """A section that was pasted in twice has its steps, tables and lists of fields twice."""
    same: dict[object, list[Record]] = defaultdict(list)
    for record in page.records:
        if len(record) > 1:
            same[record[0].headings, page.document.source(record[0].line, record[-1].end)].append(record)
    for first, *others in same.values():
        # Under one heading, the text above each may give it another meaning.
        parent = first[0].nodes[0].parent
        going = [entry for record in others if record[0].nodes[0].parent is not parent for entry in record]
        yield from page.propose(going, "repeated", f"line {first[0].line} starts the same", evidence=first)


def _numbers(text: str) -> set[str]:
    """`relate` passes over a date in brackets, but two runs of a job are no repeat."""
    return set(re.findall(r"\d+(?:[-.:/]\d+)*", text))


def near_copies(page: Page) -> Iterator[Proposal]:
    """Yield a `merge` where one entry says all that its neighbours do, and more. Its wording is kept."""
    for texts in _neighbours(page):
        holders = defaultdict(list)
        for entry, text in texts.items():
            for term in terms_of(text):
                holders[term].append(entry)
        shorter: dict[Entry, list[Entry]] = defaultdict(list)
        for entry, text in texts.items():
            # An entry that says it all has its rarest word too.
            rarest = min(sorted(terms_of(text)), key=lambda term: len(holders[term]), default="")
            fuller = [one for one in holders[rarest][:_MOST_COMPARED] if _adds_to(texts[one], text, page)]
            fullest = max(fuller, key=lambda one: len(texts[one]), default=None)
            # What two different entries begin with may be a third thing.
            if fullest and all(
                one == fullest or _adds_to(texts[fullest], texts[one], page) for one in fuller
            ):
                shorter[fullest].append(entry)
        for fullest, others in shorter.items():
            why = f"line {fullest.line} says all that line {others[0].line} does, and more"
            text = page.settings.profile.without_provenance(wording_of(fullest)).strip()
            yield from page.propose([fullest, *others], "repeated", why, kind="merge", text=text)


def _adds_to(fuller: str, text: str, page: Page) -> bool:
    if len(fuller) <= len(text) or not _numbers(text) <= _numbers(fuller):
        return False
    start, whole = exact_stems(text), exact_stems(fuller)
    if size_in_words(start) < _LEAST_WORDS or len(whole) <= len(start):
        return False
    # "On Tuesdays and Fridays" goes on within its clause, which `relate` allows only of texts that are alike.
    is_continued = whole[: len(start)] == start and len(start) >= _MOSTLY * len(whole)
    return (
        relate(text, fuller, alike_in="words" if is_continued else None, negations=page.cues.negations)
        in REPEATS
    )


def _neighbours(page: Page) -> Iterator[dict[Entry, str]]:
    """Yield the texts of the short entries of each list, and of each section's paragraphs."""
    lists: dict[object, dict[Entry, str]] = defaultdict(dict)
    loose = {one.line for record in page.records for one in record if _leaves_no_gap(page, one, record)}
    above = 0
    for entry in page.document.entries:
        block = entry.blocks[0]
        if not block.opens_item and entry.kind != "comment":
            above = entry.line  # it may name what the list under it is about
        is_plain = len(entry.blocks) == 1 and not block.quoted and not entry.text.startswith(("[ ]", "[x]"))
        if is_plain and entry.line in loose and entry.line not in page.claimed and "~~" not in entry.text:
            text = page.text_of(entry)
            if word_count(text) <= _MOST_WORDS and "<!--" not in wording_of(entry):
                lists[entry.headings, above if block.opens_item else None][entry] = text
    return (texts for texts in lists.values() if len(texts) > 1)


def _leaves_no_gap(page: Page, entry: Entry, record: Record) -> bool:
    """Return False for a step, and for a paragraph that leads into something."""
    is_text = entry.kind == "text" and not entry.text.endswith((":", "："))
    return is_text and (entry.blocks[0].opens_item or len(record) == 1) and not page.document.is_step(entry)


def superseded(page: Page) -> Iterator[Proposal]:
    """Yield each entry that a later one surely corrects: the same sentence, beside it, with a "now"."""
    changes = [said for said in page.simple if said.reports_change]
    if not changes:
        return
    later, places = LaterStatements(changes), {said.titles for said in changes}
    # Many lines that differ only in their numbers are readings, of which none corrects another.
    series = find_templates([said.raw for said in page.simple], MIN_REPEATS)
    logged = {index for indexes in series.values() for index in indexes}
    for index, (old, entry) in enumerate(page.simple.items()):
        if index in logged or old.titles not in places:
            continue
        for new in later.superseding(old, old):
            if new.titles == old.titles and new.place > old.place and corrects(new, old.claim):
                why = f"line {new.place.line} corrects it"
                yield from page.propose([entry], "superseded", why, evidence=[page.simple[new]])
                break


def residue(page: Page) -> Iterator[Proposal]:
    """Yield what an agent's own dreaming left in memory: its workings, and promotions that are no fact."""
    document = page.document
    problems = promoted_junk.RULE.check(Subject(page.file, document, page.layout.snapshot))
    junk = {problem.line: problem.message for problem in problems}
    workings = page.settings.profile.residue_lines(document)
    if not junk and not workings:
        return
    whys = {}
    for entry in document.entries:
        if entry.line in junk and (entry.line in workings or not _holds_a_rule(page, entry)):
            whys[entry] = junk[entry.line]
        elif entry.kind != "comment" and all(block.line in workings for block in entry.blocks):
            whys[entry] = "the agent's dreaming left its workings here"
    for (_, why), entries in groupby(whys, lambda one: (one.headings, whys[one])):
        yield from page.retire_in_parts(((entry,) for entry in entries), "residue", why)


def _holds_a_rule(page: Page, entry: Entry) -> bool:
    """A turn of a chat may be the only place that has it."""
    return page.is_rule(entry) and page.worth(entry) >= MUST_KEEP


def gone_files(page: Page) -> Iterator[Proposal]:
    """Yield each entry that only points to a memory file which is no longer there."""
    dead = {link.line for link in links_in(page.document.text) if not _target(page, link)}
    for entry in page.document.entries if dead else ():
        if entry.line not in dead or entry.kind != "text" or len(entry.blocks) > 1:
            continue
        links, text = links_in(entry.text), page.text_of(entry)
        if not links or any(_target(page, link) for link in links) or not _is_pointer(text, links[0]):
            continue
        whys = [_why_gone(page, link) for link in links]
        if all(whys) and not page.document.is_step(entry) and not page.is_rule(entry):
            yield from page.propose([entry], "file gone", whys[0])


def _is_pointer(text: str, link: Link) -> bool:
    lead = text.partition(link.target.removesuffix(".md"))[0].partition("[")[0]
    is_short = word_count(text) <= _MOST_POINTER_WORDS and len(sentences(text)) == 1
    return is_short and word_count(lead) <= _MOST_WORDS_BEFORE and "://" not in text


def _folder(page: Page) -> str:
    file = page.file
    return join(file.workspace.root, file.workspace.home) if file.role == "memory" else parent_of(file.path)


def _target(page: Page, link: Link) -> str | None:
    return page.layout.target_of(link, page.file.workspace, _folder(page))


def _why_gone(page: Page, link: Link) -> str:
    """Return "" unless it is surely gone: a file may be uncommitted, ignored, moved, or yet to be written."""
    layout, workspace, repo = page.layout, page.file.workspace, page.layout.snapshot.repo
    paths = sorted(
        {posixpath.normpath(join(folder, link.target)) for folder in (_folder(page), workspace.root)}
    )
    files = [file for path in paths if not path.startswith("../") and (file := layout.locate(path))]
    paths = [file.path for file in files if file.role != "scratch" or link.kind == "link"]
    if not paths or not repo.head or any(map(repo.is_ignored, paths)):
        return ""
    name, on_disk = posixpath.basename(link.target).lower(), WorkingSnapshot(repo)
    is_moved = any(posixpath.basename(path).lower() == name for path in layout.places(workspace))
    if is_moved or any(name in map(str.lower, on_disk.children(parent_of(path))) for path in paths):
        return ""
    if deleted := commit_ids(repo, "HEAD", paths=paths, limit=1):
        return f"{link.target} was deleted in {deleted[0][:10]}"
    return f"it links to {link.target}, which is not there" if link.kind == "link" else ""
