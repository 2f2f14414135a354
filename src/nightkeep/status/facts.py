"""What `status` returns, and reading each fact from the notes and from history.

The fields are named as in its JSON, and secrets are already masked.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from typing import Literal, NamedTuple

from nightkeep.agents import profile_named
from nightkeep.agents.profile import Profile, Trust
from nightkeep.git.history import commit_ids
from nightkeep.git.local import Memo, is_on, read_record, setting, write_record
from nightkeep.git.remotes import last_pushed
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, Snapshot
from nightkeep.hooks.install.scripts import HookHealth
from nightkeep.lint.files import remembered
from nightkeep.lint.rules.note_too_long import line_count
from nightkeep.lint.rules.repeated_status import repeated_templates
from nightkeep.loss.history import unrecorded_losses
from nightkeep.markdown.document import Document
from nightkeep.progress import with_progress
from nightkeep.search.censor import censored
from nightkeep.text.prose import without_list_marker
from nightkeep.text.strings import encode, shorten
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.coverage import Gap
from nightkeep.workspace.discovery import Layout, MemoryFile, Role, Workspace
from nightkeep.workspace.scope import chosen_roots, layout_at

WEEKS = 6  # of daily notes to describe
_TEMPLATES_SHOWN = 3
AdviceLevel = Literal["error", "warning", "routine"]
UNKNOWN_AGENT = "unknown"


class ListedFile(NamedTuple):
    path: str
    role: Role
    workspace: str


class Template(NamedTuple):
    example: str  # the latest line of this shape
    times: int
    days: int


class MemorySize(NamedTuple):
    path: str
    chars: int  # as the agent counts
    cap: int | None
    unseen: tuple[int, int] | None  # the first and last line that the agent never gets
    share: float  # of the cap


class MissingEntry(NamedTuple):
    path: str
    text: str
    commit: str  # the one that lost it
    before_set_up: bool


class Health(NamedTuple):
    """One workspace. What could not be checked is None."""

    workspace: str
    agent: str  # a profile's name, or UNKNOWN_AGENT
    notes: int
    first_note: date | None
    last_note: date | None
    note_lines: dict[date, int]  # of each recent day's longest note
    max_note_lines: int
    templates: list[Template]
    untrusted_notes: list[str]  # those that `dream` would otherwise read whole
    memory_path: str
    memory: MemorySize | None
    diary_bytes: int | None
    pending: int | None
    oldest_pending_days: int | None
    unapplied: int  # accepted proposals that are not in the committed MEMORY.md yet
    lost: list[MissingEntry] | None  # newest first
    uncommitted: int
    trust: Trust | None

    @property
    def agent_title(self) -> str:
        return self.agent if self.agent == UNKNOWN_AGENT else profile_named(self.agent).title


class Upstream(NamedTuple):
    """How the branch stood against the one that it is pushed to, at the last fetch."""

    name: str
    ahead: int
    behind: int
    unpushed: list[str]  # memory files
    unpushed_days: int  # the age of the oldest commit that is not pushed


class Extras(NamedTuple):
    """Which of the optional parts this clone has turned on. Their settings may hold keys, so none is here."""

    sync: bool
    notifications: bool
    reader: bool


class Advice(NamedTuple):
    """Something to do. A routine one is no problem, and is shown only as the next step."""

    severity: AdviceLevel
    workspace: str | None
    message: str
    command: str | None


class Status(NamedTuple):
    workspaces: list[Health]
    hooks: list[HookHealth]
    upstream: Upstream | None
    gaps: list[Gap]
    problems: list[Advice]  # errors and warnings, most urgent first
    unchecked: list[str]  # why a part could not be checked
    unchecked_remedy: str | None
    next: str  # the command to run
    next_reason: str
    extras: Extras

    @property
    def errors(self) -> list[str]:
        """The messages of the problems that are errors."""
        return [problem.message for problem in self.problems if problem.severity == "error"]


def memory_files(repo: Repo, folders: Sequence[str]) -> list[ListedFile]:
    """Return the files on disk that are guarded, saved and scanned, by workspace and path."""
    layout = layout_at(repo, None)
    roots = chosen_roots(repo, list(layout.folders.roots()), folders)
    files = (file for root in roots for file in layout.files(layout.workspace(root)))
    return [ListedFile(file.path, file.role, file.workspace.root) for file in files if file.role != "state"]


def extras_of(repo: Repo) -> Extras:
    has_reader = any(map(str.strip, setting(repo, "reader")[-1:]))
    return Extras(is_on(repo, "sync"), bool(setting(repo, "notify")), has_reader)


def recent_notes(
    disk: Snapshot, notes: Sequence[MemoryFile], today: date, cache: Memo | None
) -> tuple[dict[date, int], list[Template]]:
    """Return the length of each day's longest note, and the lines that keep coming back.

    It covers the weeks up to the latest note. Transcripts are left out, since nobody chose their words.
    With no `cache`, only the lengths are found.
    """
    dated = sorted((day, note) for note in notes if (day := note.day) and day <= today + timedelta(1))
    recent = [(day, note) for day, note in dated if (dated[-1][0] - day).days < 7 * WEEKS]
    lengths: dict[date, int] = {}
    prose: list[tuple[date, str]] = []
    for day, note in with_progress(recent, "Reading notes"):
        if (document := disk.document(note.path)) and not note.profile.is_transcript(document):
            lengths[day] = max(lengths.get(day, 0), line_count(document))
            if cache:
                lines = remembered(cache, note, document, partial(_prose_of, document, note.profile))
                prose += [(day, line) for line in lines]
    return lengths, _most_repeated(prose, notes[0].profile) if prose else []


def _prose_of(document: Document, profile: Profile) -> list[str]:
    note = censored(document, profile)
    blocks = (block for block in note.blocks if block.kind == "text")
    return [line.strip() for block in blocks for line in note.lines[block.line - 1 : block.end]]


def _most_repeated(prose: Sequence[tuple[date, str]], profile: Profile) -> list[Template]:
    # The notes are taken as one text, so that a line which a timer writes once a day counts too.
    together = Document(encode("".join(f"{line}\n" for _, line in prose)))
    repeats = sorted(repeated_templates(together, profile).values(), key=len, reverse=True)
    templates = []
    for line_numbers in repeats[:_TEMPLATES_SHOWN]:
        written_on, lines = zip(*(prose[number - 1] for number in line_numbers), strict=True)
        example = shorten(without_list_marker(lines[-1]), 200)
        templates.append(Template(example, len(lines), len(set(written_on))))
    return templates


def missing_entries(
    repo: Repo, workspace: Workspace, is_hooked: Callable[[], bool], *, in_full: bool
) -> list[MissingEntry]:
    """Return the entries that MEMORY.md lost with no record, newest first. `in_full` goes past the set-up."""
    repo.require_history()
    lost = unrecorded_losses(repo, workspace, () if in_full else _before_set_up(repo, is_hooked))
    tips = _before_set_up(repo, is_hooked) if lost else ()
    earlier = set(commit_ids(repo, *tips)) if tips else set()
    return [MissingEntry(*entry, before_set_up=entry.commit in earlier) for entry in lost]


def _before_set_up(repo: Repo, is_hooked: Callable[[], bool]) -> list[str]:
    """Return the revisions that lead to the commits from before the guard, which need nobody's attention."""
    if touching := commit_ids(repo, "HEAD", paths=[CONFIG_PATH]):
        return [f"{touching[-1]}^@"]
    # A guard with no config left no sign of when it came.
    return [] if not (repo.root / CONFIG_PATH).exists() and is_hooked() else ["HEAD"]


def upstream_of(head: Layout) -> Upstream | None:
    """Return how the branch stands against the branch that it is pushed to, or None if there is none."""
    repo = head.snapshot.repo
    upstream = last_pushed(repo)
    if upstream is None or repo.head is None:
        return None
    ours, theirs = commit_ids(repo, "HEAD", f"^{upstream.name}"), commit_ids(repo, upstream.name, "^HEAD")
    base = repo.objects.merge_base(repo.head.id, upstream.target)
    changed = GitSnapshot.head(repo).paths_changed_from(
        GitSnapshot(repo, repo.commit(base) if base else None)
    )
    days = int(time.time() - repo.commit(ours[-1]).commit_time) // 86_400 if ours else 0
    return Upstream(
        upstream.shorthand, len(ours), len(theirs), list(filter(head.locate, changed)), max(days, 0)
    )


def days_waiting(head: GitSnapshot, paths: Sequence[str]) -> dict[str, int]:
    """Return for how many whole days, at least, each of these files has differed from HEAD.

    A file's own time tells only of its last write. So that a file that is written every day or was deleted
    is caught too, the time at which it was first seen to differ from its committed version is remembered.
    """
    repo, now = head.repo, time.time()
    seen, since, days = read_record(repo, "uncommitted"), {}, {}
    for path in paths:
        file = head.file(path)
        key = f"{file.id if file else head.commit_id} {path}"
        earliest = seen[key] if isinstance(seen.get(key), float) else now
        with suppress(OSError):
            earliest = min(earliest, (repo.root / path).lstat().st_mtime)
        since[key], days[path] = earliest, int(now - earliest) // 86_400
    write_record(repo, "uncommitted", since)
    return days
