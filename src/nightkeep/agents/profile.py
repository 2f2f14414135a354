"""What nightkeep must know about one kind of agent."""

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import date
from enum import IntEnum
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Snapshot, join
from nightkeep.markdown.document import Document

Trust = Literal[
    "unrecorded",  # an outside edit does no harm
    "current",  # an outside edit would make it stale
    "stale",  # already edited from outside: the agent's next write makes it untrusted
    "unknown",  # edited from outside, under a release of the agent that may or may not mind
    "untrusted",
]


class TrustRecord(NamedTuple):
    """What an agent remembers of its last write to one file."""

    is_trusted: bool
    # Given the file's bytes, or None if it is missing: whether it is trusted, and just as it was written.
    vouches_for: Callable[[bytes | None], bool]
    overflow: str  # where nightkeep moves entries from that file, if it is a note
    is_rule_known: bool  # whether nightkeep knows what this release of the agent makes of an outside edit


class Recall(NamedTuple):
    """A passage that searches have returned."""

    path: str  # relative to the repository's root
    line: int  # when it was found; the file may have changed since
    end: int
    snippet: str
    count: int  # type: ignore[assignment]  # hides tuple.count
    queries: frozenset[str]  # a hash of each distinct query
    last_day: date | None


class Fit(IntEnum):
    """How well a workspace's files fit an agent."""

    NO = 0
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3


class Site(NamedTuple):
    """Where a workspace is, whether or not its agent is known yet."""

    snapshot: Snapshot
    root: str
    home: str  # the folder of MEMORY.md, from the root; "." if they are the same

    @property
    def home_path(self) -> str:
        """The folder of MEMORY.md, from the repository's root."""
        return join(self.root, self.home)

    @property
    def folder_names(self) -> list[str]:
        """The folders on the way to MEMORY.md on this machine, those above the repository included."""
        return list(Path(self.snapshot.repo.objects.workdir or "", self.home_path).parts)

    def has(self, *names: str) -> bool:
        """Return whether the root holds any of these."""
        return not self.snapshot.children(self.root).keys().isdisjoint(names)

    def holds(self, path: str) -> bool:
        """Return whether there is anything at a path from the root."""
        folder, _, name = join(self.root, path).rpartition("/")
        return name in self.snapshot.children(folder or ".")

    def text(self, name: str) -> str:
        """Return a file beside MEMORY.md. One that cannot be read is left for the checks to report."""
        with suppress(NightkeepError, OSError):
            return self.snapshot.document_or_empty(join(self.home_path, name)).text
        return ""


class Cap(NamedTuple):
    """How much of one file the agent takes."""

    size: int | None = None
    unit: Literal["utf-16", "characters", "bytes"] = "characters"
    lines: int | None = None
    # The shares of `size` that it keeps from each end of a longer file.
    head: float = 1
    tail: float = 0
    notice: str = ""  # what it puts between them, out of the same size; given the head, tail and length
    stops_saving: bool = False  # it loads a longer file whole, and refuses to add to it
    skips_comments: bool = False  # front matter and block comments are taken out before it measures


class Undo(NamedTuple):
    """An agent's command that puts memory back as it was before one of its commits, and commits that."""

    author: str  # the email address on its commit
    subject: str  # how that commit's message starts; the id of the undone one follows
    undoes: str  # how the message of a commit that it can undo starts
    files: tuple[str, ...]  # it puts all of these back together, if they existed then
    folders: tuple[str, ...] = ()  # and may put back or delete what is in these


class Profile:
    """An agent that keeps plain files, and no record of its own about them. Others override what differs.

    `homes`, `loaded`, `topics` and `signs` count for every workspace, whatever its agent, so that a wrong
    guess never leaves a file unguarded. Paths are from the workspace's root.
    """

    name: str  # in the config and on the command line
    title: str  # in messages
    homes: tuple[str, ...] = (".",)  # the folders where MEMORY.md may be, the usual one first
    loaded: tuple[str, ...] = ()  # patterns for the other files that it loads at its start
    topics: tuple[str, ...] = ()  # patterns for memory that it may write afresh, even if `loaded` fits
    signs: tuple[tuple[str, ...], ...] = ()  # each set makes a folder a workspace, even with no MEMORY.md
    generated: tuple[str, ...] = ()  # patterns, from MEMORY.md's folder, for what it rebuilds and prunes
    copies: tuple[str, ...] = ()  # patterns for the ends of folders' paths, where it leaves dead workspaces
    is_index: bool = False  # MEMORY.md links to topic files beside it, and the rest of the root is not memory
    shares_its_root: bool = False  # with a project, whose own Markdown is not memory
    has_memory_md: bool = True  # if not, it would never read one that nightkeep started
    has_daily_notes: bool = False
    commits_by_itself: bool = False  # and cannot act on a refusal, so the hook should fix what it can
    has_trust_record: bool = False  # so a write from outside may not be safe: see `trust_records`
    archive: str | None = None  # where `trim` moves entries, if not beside MEMORY.md
    delimiter: str | None = None  # the line between two entries, if they are not Markdown's own
    ignored: tuple[str, ...] = ()  # .gitignore lines for its working state
    variables: tuple[str, ...] = ()  # those of the environment that say where its state is
    rules_file: str = "AGENTS.md"  # where the operator puts `rules`
    habits: tuple[str, ...] = ()  # the rules that are particular to it
    undo: Undo | None = None

    # Its home is the folder that holds its logins and chats, and its memory too.
    home_name: str | None = None
    home_variable: str | None = None  # names it, if it is not `home_name` in the user's home
    home_signs: tuple[tuple[str, ...], ...] = ()  # each set of names makes a folder its home
    home_memory: tuple[str, ...] = ()  # .gitignore patterns for the memory there
    works_in_its_home: bool = False  # its workspace is that folder
    home_workspace: str | None = None  # the folder there that `init --all` sets up

    caps: Mapping[str, Cap] = MappingProxyType({})  # by file name
    cap_setting: str = ""  # its own name for MEMORY.md's cap, if that can be raised
    reads_cap_setting: bool = False  # `configured_cap` follows that setting, so `load_cap` need not
    total_cap: int | None = None  # shared by MEMORY.md and `loaded_first`
    loaded_first: tuple[str, ...] = ()

    def match(self, site: Site) -> Fit:
        """Return how well the files fit this agent."""
        return Fit.NO

    def home_folder(self) -> Path | None:
        """Return its home for this user, which may not exist."""
        named = os.environ.get(self.home_variable or "") or (self.home_name and f"~/{self.home_name}")
        return Path(named).expanduser() if named else None

    def usual_folders(self) -> list[Path]:
        """Return the folders where it may keep this user's memory."""
        home = self.home_folder()
        return [home / self.home_workspace] if home and self.home_workspace else []

    def configured_cap(self, site: Site, name: str) -> Cap:
        """Return the cap on a file of this name, as the agent is set up on this machine."""
        return self.caps.get(name, Cap())

    def editing_rule(self, *, is_strict: bool) -> str:
        """Return the first of `rules`, which says what the agent may change."""
        return (
            "Only add to MEMORY.md. To correct a fact, add a new entry; your operator makes every other edit."
            if is_strict
            else "You may correct, reword or remove a few entries of MEMORY.md. Never rewrite the whole file."
        )

    def rules(self, *, is_strict: bool, max_note_lines: int) -> str:
        """Return the Markdown that tells the agent how to keep its memory. `is_strict` is `edits: refuse`."""
        notes = (
            "Add to the end of today's note, memory/YYYY-MM-DD.md. Never replace the file.",
            f"Keep a note under {max_note_lines} lines: log only what changed, in two or three lines.",
        )
        rules = [
            self.editing_rule(is_strict=is_strict),
            *(notes if self.has_daily_notes else ()),
            *self.habits,
            "Write each lasting rule, decision or preference as one sentence that stands alone.",
            "Never write a password, key or token into memory.",
            "If a write or a commit is refused, follow the message. Never get around it.",
        ]
        return "## Memory rules\n\n" + "".join(f"- {rule}\n" for rule in rules)

    def write_plugin(self, repo: Repo) -> list[str]:
        """Write out nightkeep's plugin for this agent, and return the lines to print."""
        return []

    def remove_plugin(self, repo: Repo) -> list[str]:
        """Remove what `write_plugin` wrote, and return the lines to print."""
        return []

    def deletes_repository_in(self, folder: Path) -> bool:
        """Return whether the agent replaces this folder's .git with its own, so no history lasts there."""
        return False

    def lock_file(self, location: Path) -> Path | None:
        """Return the file that the agent holds `flock` on while it changes the one at `location`."""
        return None

    def trust_records(self, repo: Repo, root: str, paths: Collection[str]) -> dict[str, TrustRecord]:
        """Return the agent's records of at least these files, by real path."""
        return {}

    def recalls(self, repo: Repo, root: str) -> list[Recall]:
        """Return what the agent's own searches have found."""
        return []

    def residue_lines(self, document: Document) -> frozenset[int]:
        """Return the lines that are the workings of the agent's own dreaming."""
        return frozenset()

    def is_transcript(self, document: Document) -> bool:
        """Return whether the agent saved this note from a chat, so that nobody chose its length or words."""
        return False

    def without_provenance(self, text: str) -> str:
        """Return an entry without the scores and source that the agent adds when it promotes one."""
        return text

    def pruned_lines(
        self,
        old: Document,
        new: Document,
        lost: set[int],
        diaries: tuple[Document, Document],
        load_cap: int | None,
    ) -> set[int]:
        """Return those of the lost lines of MEMORY.md that the agent's own housekeeping accounts for."""
        return set()
