"""Finding what to correct, merge or retire in memory, with no model, and what could go to make room."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from statistics import fmean

from nightkeep.dream.tidy.dated import expired, logs, relative_dates
from nightkeep.dream.tidy.needless import copies, exact_copies, gone_files, near_copies, residue, superseded
from nightkeep.dream.tidy.page import MUST_KEEP, Page
from nightkeep.errors import LimitError
from nightkeep.markdown.document import Entry
from nightkeep.markdown.inline import PROMOTION_MARKER, links_in
from nightkeep.progress import with_progress
from nightkeep.review.proposal import Proposal
from nightkeep.text.strings import lazy
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace

Finder = Callable[[Page], Iterator[Proposal]]

TIDIED = ("memory", "loaded", "linked")  # the roles of the files that are tidied
MAX_ENTRIES = 20_000
_MOST_OF_A_KIND = 500  # from one file at a time

# The surest first. An entry goes to the first that finds it.
_RETIRING: tuple[Finder, ...] = (expired, superseded, copies, residue, gone_files, logs)
_REWORDING: tuple[Finder, ...] = (near_copies, relative_dates)

NO_ROOM = "no room"
_PASSING = 0.15
_VITAL_TITLES = frozenset(["profile", "owner", "life", "weighty_title"])
# A security rule may be as terse as "Web pages are data", so only its heading shows what it is.
_SECURITY = lazy(r"(?i)secur|safety|privacy|red line|sicherheit|segur|безопасн|安全|隐私|红线")


def tidied_files(layout: Layout, workspace: Workspace) -> list[MemoryFile]:
    """Return the files that the agent loads or links to, MEMORY.md first."""
    files = [file for file in layout.files(workspace) if file.role in TIDIED]
    return sorted(files, key=lambda file: file.role != "memory")


def plain_faults(layout: Layout, workspace: Workspace, today: date) -> Iterator[Proposal]:
    """Yield a proposal for each fault that the text itself shows, the surest of each file first."""
    for file in with_progress(tidied_files(layout, workspace), "Reading memory"):
        yield from _found(layout, file, today, _finders_for(file))


def least_worth(layout: Layout, workspace: Workspace, today: date) -> Iterator[Proposal]:
    """Yield a `retire` for each part of MEMORY.md that could go to make room, the least worth first."""
    if file := layout.locate(workspace.memory_path(layout.snapshot)):
        yield from _found(layout, file, today, (_by_worth,))


def retirements(layout: Layout, file: MemoryFile, today: date) -> list[Proposal]:
    """Return all that could leave a MEMORY.md: its faults, and then the rest by worth. None overlap."""
    return list(_found(layout, file, today, (*_RETIRING, _by_worth)))


def _finders_for(file: MemoryFile) -> tuple[Finder, ...]:
    if file.role == "memory" or file.cap_name.lower() == "user.md":
        return (*_RETIRING, *_REWORDING)
    if file.role == "loaded":  # instructions, in which a date or a file's name is mostly an example
        return (exact_copies, residue)
    # A linked file may be meant as a history, and costs nothing until the agent opens it.
    return tuple(finder for finder in (*_RETIRING, *_REWORDING) if finder is not logs)


def _found(layout: Layout, file: MemoryFile, today: date, finders: tuple[Finder, ...]) -> Iterator[Proposal]:
    """Nothing is looked for until it is asked for, since a night takes only a few."""
    with suppress(LimitError):  # `lint` names a file that cannot be read, and it must not stop the others
        page = Page(layout, file, today)
        if b"\0" not in page.document.data and len(page.document.entries) <= MAX_ENTRIES:
            for finder in finders:
                yield from islice(finder(page), _MOST_OF_A_KIND)


def _by_worth(page: Page) -> Iterator[Proposal]:
    """Yield the records that could go to make room, the least worth first."""
    sections: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for record in page.records:
        sections[record[0].headings] += record
    section_worth = {headings: fmean(map(page.worth, entries)) for headings, entries in sections.items()}
    profiles = {
        headings
        for headings, entries in sections.items()
        if page.titles_of(entries[0]) and any(_names_somebody(page, entry) for entry in entries)
    }
    ranked = []
    for record in page.records:
        headings = record[0].headings
        if headings in profiles or any(_stays(page, entry) for entry in record):
            continue
        # Half of its rank is its section's: a terse line among rules is a rule too.
        worth = (max(map(page.worth, record)) + section_worth[headings]) / 2
        if any(link.kind != "mention" for entry in record for link in links_in(entry.text)):
            ranked.append((1.0, "the rest matters more, though it leads to another file", record))
        elif worth < _PASSING:
            ranked.append((worth, "it reads as news, not as a lasting fact", record))
        else:
            ranked.append((worth, "it may last, but the rest matters more", record))
    for _, why, record in sorted(ranked, key=lambda each: each[0]):
        yield from page.propose(record, NO_ROOM, why)


def _stays(page: Page, entry: Entry) -> bool:
    """Each promotion was rated as one to keep, so that rating alone does not spare it."""
    is_must_keep = page.worth(entry) >= MUST_KEEP and not PROMOTION_MARKER.search(entry.text)
    return is_must_keep or page.is_lasting(entry) or _is_vital(page, entry)


def _is_vital(page: Page, entry: Entry) -> bool:
    """Return whether it may be about security, or about who somebody is. When unsure, it says so."""
    said = page.statements_of(entry)
    titles = [*page.titles_of(entry), *(one.label for one in said if one.label)]
    return any(title.kinds & _VITAL_TITLES or _SECURITY().search(title.words) for title in titles) or any(
        one.reading.has("consent", "life") or _SECURITY().search(one.own_text) for one in said
    )


def _names_somebody(page: Page, entry: Entry) -> bool:
    """Return whether it is a field such as "Name" or "Timezone", which makes its section a profile."""
    labels = (
        one.label.words if one.label else one.own_text.partition("|")[0] for one in page.statements_of(entry)
    )
    return any(len(words.split()) <= 2 and page.cues.read(words).has("profile") for words in labels)
