"""Entries that only point to a memory file which is no longer there."""

import posixpath
from collections.abc import Iterator

from nightkeep.dream.tidy.keeping import is_rule
from nightkeep.dream.tidy.page import Page
from nightkeep.git.history import commit_ids
from nightkeep.git.snapshot import WorkingSnapshot, join, parent_of
from nightkeep.markdown.inline import Link, links_in
from nightkeep.review.proposal import Proposal
from nightkeep.text.prose import sentences, word_count

_MOST_WORDS = 20  # a longer entry says something of its own
_MOST_WORDS_BEFORE = 4  # "Details are in", or a label


def gone_files(page: Page) -> Iterator[Proposal]:
    dead = {link.line for link in links_in(page.document.text) if not _target(page, link)}
    for entry in page.document.entries if dead else ():
        if entry.line not in dead or entry.kind != "text" or len(entry.blocks) > 1:
            continue
        links, text = links_in(entry.text), page.text_of(entry)
        if not links or any(_target(page, link) for link in links) or not _is_pointer(text, links[0]):
            continue
        whys = [_why_gone(page, link) for link in links]
        if all(whys) and not page.document.is_step(entry) and not is_rule(page, entry):
            yield from page.propose([entry], "file gone", whys[0])


def _is_pointer(text: str, link: Link) -> bool:
    lead = text.partition(link.target.removesuffix(".md"))[0].partition("[")[0]
    is_short = word_count(text) <= _MOST_WORDS and len(sentences(text)) == 1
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
