"""`backup`: an unattended commit that never stalls or loses, and calls for a person only when it must."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.commits import RefMoved, refuse_mid_operation
from nightkeep.git.local import exclusive, keep_daily_copy
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.repair.backup_plan import BackupPlan, unanswered_holds
from nightkeep.repair.concerns import Concern, last_failure, marked_if_new, remember_failure
from nightkeep.repair.sync import sync
from nightkeep.review.applying import commit_applied
from nightkeep.review.intake import forget_pulled_redactions
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import decode, encode, is_markdown, plural
from nightkeep.workspace.config import CONFIG_PATH, ConfigError, now, read_config, usable_config
from nightkeep.workspace.coverage import Gap, branch_gaps, gaps
from nightkeep.workspace.discovery import Layout, NoWorkspace, Workspace
from nightkeep.workspace.ledger import LEDGER_PATH, read_ledger
from nightkeep.workspace.transaction import Transaction
from nightkeep.workspace.trusted import witness_trusted

_ATTEMPTS = 3


class Backup(NamedTuple):
    commit: str | None
    paths: Sequence[str]
    concerns: Sequence[Concern]  # what needs a person
    notices: Sequence[str] = ()  # what was recorded or warned of, and needs nobody
    pushed: str | None = None  # the commit that the upstream now has

    @property
    def exit_code(self) -> int:
        return 1 if self.concerns else 0


def back_up(repo: Repo, *, push: bool = False, join: bool = False, only_memory: bool = False) -> Backup:
    """Return what was committed, and what needs a person. Without `push`, no agent's file is written."""
    with exclusive(repo):
        forget_pulled_redactions(repo)
        promotions = commit_applied(repo)
        for attempts_left in reversed(range(_ATTEMPTS)):
            pending = _Pending(repo)
            try:
                result = pending.commit()
                break
            except RefMoved:  # the agent has committed meanwhile
                if not attempts_left:
                    raise
    if promotions:
        notice = f"Committed {plural(len(promotions), 'review decision')} that the agent had applied."
        result = result._replace(commit=result.commit or promotions[-1], notices=[notice, *result.notices])
    concerns = pending.all_concerns(gaps(repo))
    if push and not branch_gaps(repo):
        synced = sync(repo, join=join, only_memory=only_memory)
        remember_failure(repo, "push", synced.concerns)
        concerns += synced.concerns
        named = {(concern.kind, concern.path) for concern in concerns}
        concerns += (each.masked() for each in unanswered_holds(repo) if (each.kind, each.path) not in named)
        result = result._replace(pushed=synced.pushed, notices=[*result.notices, *synced.notices])
    today = now(pending.config.defaults).date()
    return result._replace(concerns=marked_if_new(repo, concerns, today))


def open_concerns(repo: Repo, open_gaps: list[Gap]) -> list[Concern]:
    """Return all that `backup` would need a person for, without committing or reaching a remote."""
    pending = _Pending(repo)
    if pending.on_disk:
        pending.concerns += last_failure(repo, "commit")
    return [*pending.all_concerns(open_gaps), *last_failure(repo, "push")]


class _Pending:
    """What a backup would commit now, and what stands in its way."""

    def __init__(self, repo: Repo) -> None:
        head, working = GitSnapshot.head(repo), WorkingSnapshot(repo)
        self._repo, self._head, self._working = repo, head, working
        self.config = usable_config(head if head.file(CONFIG_PATH) else working)
        self._layout, self._old_layout = Layout(working, self.config), Layout(head, self.config)
        self._workspaces = self._layout.workspaces()
        if not self._workspaces and not self._old_layout.has_workspace() and not gaps(repo):
            raise NoWorkspace
        self.concerns: list[Concern] = []
        self.on_disk: dict[str, bytes | None] = {}  # each changed file
        for path in chain.from_iterable(map(working.files_behind, uncommitted_paths(repo))):
            self._read(path)
        self._plan: BackupPlan | None = None  # None if there is nothing to commit, or no commit can be made
        has_work = self.on_disk or read_ledger(head, skip_damaged=True).holds
        if has_work and not branch_gaps(repo):  # a commit on no branch would be gone at the next checkout
            try:
                refuse_mid_operation(repo)
                self._plan = BackupPlan(head, self.on_disk)
                self.concerns += self._plan.concerns
            except Refusal as refusal:
                self.concerns.append(_not_committed(".", refusal))

    def commit(self) -> Backup:
        """Commit what the plan has, and keep a copy of the rest. The result lacks the concerns."""
        repo, plan = self._repo, self._plan
        remember_failure(repo, "commit", [])
        if plan:
            subject = (
                f"Back up {plural(len(plan.files), 'memory file')}" if plan.files else "Update the ledger"
            )
            try:
                with Transaction(self._head) as transaction:
                    transaction.commit(f"{subject}\n", files=plan.files, records=plan.records)
            except Refusal as refusal:
                failure, plan = _not_committed(".", refusal).masked(), None
                remember_failure(repo, "commit", [failure])
                self.concerns.append(failure)
        for path, data in self.on_disk.items():
            if data and not (plan and plan.contents.get(path) == data):
                _keep_masked_copy(repo, path, data)
        if not plan:
            return Backup(None, [], [])
        notes = [file for file in map(self._layout.locate, plan.files) if file and file.role == "note"]
        for workspace in self._workspaces:
            with suppress(NightkeepError):  # an unreadable trust record is a concern of its own
                witness_trusted(
                    repo, workspace, [note.path for note in notes if note.workspace.root == workspace.root]
                )
        return Backup(transaction.commits[0], sorted(plan.files), [], plan.notices)

    def all_concerns(self, open_gaps: list[Gap]) -> list[Concern]:
        """Return the concerns, masked, with those that hold whether or not anything has changed."""
        found = [*self.concerns, *filter(None, map(self._trust_concern, self._workspaces))]
        named = {concern.path for concern in found}
        found += (gap_concern(gap) for gap in open_gaps if gap.path not in named)
        return [concern.masked() for concern in found]

    def _read(self, path: str) -> None:
        """Take in a changed file, if it is memory. One that cannot be read becomes a concern."""
        try:
            if self._belongs(path) and not self._working.is_link(path):  # a new link is a gap
                document = self._working.document(path)
                if document and is_markdown(path):
                    _ = document.blocks  # refuse this file alone, if it is past a limit
                self.on_disk[path] = document.data if document else None
        except (LimitError, ConfigError, Refusal) as error:
            self.concerns.append(_not_committed(path, error))
        except OSError as error:
            self.concerns.append(
                Concern(path, f"not committed: {error.strerror}", "Let nightkeep read it.", "unsaved")
            )

    def _belongs(self, path: str) -> bool:
        if path == CONFIG_PATH:  # a changed config is for a person to commit
            return not self._head.file(path) and bool(read_config(self._working))
        file = self._layout.locate(path) or self._old_layout.locate(path)
        return file.role != "state" if file else path == LEDGER_PATH

    def _trust_concern(self, workspace: Workspace) -> Concern | None:
        path, agent = workspace.memory_path(self._working), workspace.profile.title
        try:
            trust = trust_of(self._repo, workspace.root, path)
        except NightkeepError as error:
            return Concern(path, error.cause, error.remedy, "trust")
        if trust == "stale":
            message = (
                f"it was changed from outside, so {agent} will stop loading it at the agent's next write"
            )
            remedy = "`/nightkeep restore` in chat cures it; docs/openclaw.md has other ways."
            return Concern(path, message, remedy, "trust")
        if trust == "untrusted":
            return Concern(path, f"{agent} no longer loads it", "See docs/openclaw.md.", "trust")
        return None


def gap_concern(gap: Gap) -> Concern:
    return Concern(gap.path, f"it {gap.message}", gap.remedy, "unsaved")


def _not_committed(path: str, error: NightkeepError) -> Concern:
    return Concern(path, f"not committed: {error.cause}", error.remedy, "unsaved")


def _keep_masked_copy(repo: Repo, path: str, data: bytes) -> None:
    """Of what is in no commit. A copy is scanned as it will be kept, and none is made that holds a secret."""
    text = decode(data)
    masked = mask_secrets(text, only_sure=True)
    if masked == text:
        keep_daily_copy(repo, path, data)
    elif masked == mask_secrets(masked, only_sure=True):
        keep_daily_copy(repo, path, encode(masked))
