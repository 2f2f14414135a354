"""One file that the agent loads, with its past: each version's size, and where each entry came from."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from heapq import merge
from typing import NamedTuple
from urllib.parse import unquote

from nightkeep.delta.statements import Words
from nightkeep.git.history import commit_ids, time_of
from nightkeep.git.local import Memo
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.loss.file_delta import FileDelta
from nightkeep.loss.history import caught_wipes, history
from nightkeep.markdown.document import Block, Document
from nightkeep.markdown.inline import PROMOTION_MARKER, ids_in
from nightkeep.progress import with_progress
from nightkeep.search.censor import REDACTED, Redactions, masked_lines
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import strip_comments
from nightkeep.workspace.budget import Load, cap_of, measure
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import Layout, MemoryFile
from nightkeep.workspace.markers import PromotionHistory

_MARKER_AND_TEXT = re.compile(r"(?s)\s*(?:(#+|[-*+]|\d+[.)]) +)?(.*)")


class Version(NamedTuple):
    commit: str  # empty for the file on disk
    time: datetime
    subject: str
    load: Load  # under today's cap
    is_wipe: bool
    promotions: int  # how many it brought
    restored: "Version | None" = None  # of a wipe: the later one that brought most of it back


@dataclass
class Story:
    """The past of one entry, through all its wordings."""

    first: Version
    wordings: list[tuple[str, Version]] = field(default_factory=list)  # each with the version that ended it


class Row(NamedTuple):
    """One block of the file, as it may be shown."""

    block: Block
    marker: str  # its bullet, its number or its heading's level
    text: str
    is_unseen: bool  # it is past the cut-off, in whole or in part
    story: Story | None
    promoted: str  # from where, or by whom; empty if it is no promotion


class Timeline:
    """The file as it is on disk, which `read_histories` follows back through the commits that changed it."""

    def __init__(self, file: MemoryFile, head: GitSnapshot, disk: Layout, redactions: Redactions) -> None:
        self.path, self._file, self._disk, self._redactions = file.path, file, disk, redactions
        self._cap = cap_of(disk.snapshot, file.workspace, file.cap_name)
        self._promotions = PromotionHistory(head, [file.path], skip_damaged=True)
        self._masked_lines = lru_cache(maxsize=1)(masked_lines)

        self._present = FileDelta.of_draft(head, file, disk.snapshot.read(file.path))
        self._arrivals: dict[Words, Version] = {}  # the earliest so far that added each statement
        self.caught = sorted(caught_wipes(head, file, self._present.new))
        # A wipe that is still held is marked where it was caught, and not again here.
        is_wipe = all(each.is_restored for each in self.caught) and self._present.is_wipe
        self.versions = [self._version(self._present, is_wipe)]  # newest first
        self.load = self.versions[0].load
        self._copies = Counter(item.key for item in self._present.diff.after)
        self._stories = {key: Story(self.versions[0]) for key in self._copies}
        self._follow(self._present)
        self.rows = list(self._rows())  # each has its story, which grows as history is read

    def go_back(self, commit: str, wipes: Memo) -> None:
        """Take in the next earlier commit."""
        change = next(history(self._disk.snapshot.repo, [commit], self._disk))
        delta = FileDelta(change, change.steps[0], self._file)
        basis = (self._file, delta.old_side.commit_id, commit)
        self.versions.append(self._version(delta, wipes.get(basis, lambda: delta.is_wipe)))
        self._follow(delta)

    def _rows(self) -> Iterator[Row]:
        """Yield what the agent's loader reads, in order."""
        document, unseen = self._present.new, self.load.unseen
        stories = {item.block: self._stories[item.key] for item in self._present.diff.after if item.is_entry}
        for block in document.blocks:
            if self._cap.skips_comments and block.kind in ("comment", "front-matter"):
                continue
            is_unseen = block.line < unseen.stop and block.end >= unseen.start
            if self._redactions.hides(block):
                yield Row(block, "", REDACTED, is_unseen, None, "")
            else:
                yield Row(
                    block, *self._shown(block, document), is_unseen, stories.get(block), self._origin(block)
                )

    def _version(self, delta: FileDelta, is_wipe: bool) -> Version:
        commit, load = delta.change.new, measure(delta.new.text, self._cap)
        added = [each.new.block for each in delta.changes if each.new and each.kind != "moved"]
        known = set(ids_in(delta.old.text))
        promotions = sum(self._is_agents_promotion(b) or not known.issuperset(ids_in(b.text)) for b in added)
        if delta is self._present:
            return Version("", now(self._file.workspace.settings), "", load, is_wipe, promotions)
        subject = mask_secrets(commit.message).partition("\n")[0]
        # A promotion's subject is the start of its entry.
        if any(map(self._redactions.hides, added)) or self._redactions.gives_away(subject):
            subject = REDACTED
        restored = self._restorer(delta) if is_wipe else None
        return Version(commit.commit_id, time_of(commit), subject, load, is_wipe, promotions, restored)

    def _restorer(self, delta: FileDelta) -> Version | None:
        """Return the later version that has over half of a wipe's entries back, if there is one."""
        gone = [item for item in delta.diff.vanished if item.is_entry]
        back = Counter(self._arrivals[item.key] for item in gone if item.key in self._arrivals)
        return next((version for version, count in back.items() if count * 2 > len(gone)), None)

    def _follow(self, delta: FileDelta) -> None:
        """Take the stories back by one version. An entry that was lost and restored keeps its age."""
        version = self.versions[-1]
        for item in delta.diff.after:
            if story := self._stories.get(item.key):
                story.first = version
        for kind, old, new in delta.changes:
            if new and kind != "moved":
                self._arrivals[new.key] = version
            if not (kind == "reworded" and old and new) or self._redactions.hides(old.block):
                continue
            # Where the file has the same words twice, such as "Status: done", either may be the one.
            if (story := self._stories.get(new.key)) and self._copies[new.key] < 2:
                story.wordings.append((self._shown(old.block, delta.diff.old)[1], version))
                self._stories.setdefault(old.key, story)

    def _shown(self, block: Block, document: Document) -> tuple[str, str]:
        """Return a block's marker and its text, as they are written but with secrets masked."""
        source = "\n".join(self._masked_lines(document)[block.line - 1 : block.end])
        marker, text = _MARKER_AND_TEXT.findall(PROMOTION_MARKER.sub("", source).rstrip())[0]
        return marker, text

    def _is_agents_promotion(self, block: Block) -> bool:
        words = strip_comments(block.text)
        return self._file.profile.without_provenance(words) != words

    def _origin(self, block: Block) -> str:
        messages = (text for name in ids_in(block.text) for text in self._promotions.messages(name))
        if source := re.search(r"(?m)^Source: (.+)-\d+$", "\n".join(messages)):
            return f"from {mask_secrets(unquote(source[1]))}"
        return "by the agent's own dreaming" if self._is_agents_promotion(block) else ""


def read_histories(
    repo: Repo, timelines: list[Timeline], attempt: Callable[[Callable[[], None]], None]
) -> None:
    """`attempt` takes note of a version that cannot be read, so that the others still are.

    The files are followed side by side. One commit often changes several, and they then share its reading.
    """
    lists = [
        [(commit, each) for commit in commit_ids(repo, "--date-order", "HEAD", paths=[each.path])]
        for each in timelines
    ]
    steps = [*merge(*lists, key=lambda step: (repo.commit(step[0]).commit_time, step[0]), reverse=True)]
    wipes = Memo(repo, "report-wipes")  # weighing a loss is most of the work
    for commit, timeline in with_progress(steps, "Reading history"):
        attempt(partial(timeline.go_back, commit, wipes))
    wipes.save(has_seen_all=False)
