"""What `status` returns. The fields are named as in its JSON, and secrets are already masked."""

from datetime import date
from typing import Literal, NamedTuple

from nightkeep.agents import profile_named
from nightkeep.agents.profile import Trust
from nightkeep.hooks.install.scripts import HookHealth
from nightkeep.workspace.coverage import Gap
from nightkeep.workspace.discovery import Role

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

    @property
    def errors(self) -> list[str]:
        """The messages of the problems that are errors."""
        return [problem.message for problem in self.problems if problem.severity == "error"]
