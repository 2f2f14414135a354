"""`backup`: an unattended commit that never stalls or loses, and calls for a person only when it must."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from nightkeep.agents import trust_of
from nightkeep.errors import LimitError, NightkeepError, Refusal
from nightkeep.git.commits import RefMoved, refuse_mid_operation
from nightkeep.git.local import exclusive, keep_copy
from nightkeep.git.repository import Repo, uncommitted_paths
from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.repair.backup_plan import BackupPlan, unanswered_holds
from nightkeep.repair.concerns import Concern, last_failure, marked_if_new, remember_failure
from nightkeep.repair.sync import sync
from nightkeep.review.applying import commit_applied
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import decode, encode, plural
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
        promotions = commit_applied(repo)
        memory = _DiskAndHead(repo)
        result = _commit(memory)
    if promotions:
        notice = f"Committed {plural(len(promotions), 'review decision')} that the agent had applied."
        result = result._replace(commit=result.commit or promotions[-1], notices=[notice, *result.notices])
    concerns = memory.with_standing_concerns(result.concerns)
    if push and not branch_gaps(repo):
        synced = sync(repo, join=join, only_memory=only_memory)
        remember_failure(repo, "push", synced.concerns)
        concerns += synced.concerns
        named = {(concern.kind, concern.path) for concern in concerns}
        concerns += (each.masked() for each in unanswered_holds(repo) if (each.kind, each.path) not in named)
        result = result._replace(pushed=synced.pushed, notices=[*result.notices, *synced.notices])
    today = now(memory.config.defaults).date()
    return result._replace(concerns=marked_if_new(repo, concerns, today))


def open_concerns(repo: Repo) -> list[Concern]:
    """Return all that `backup` would need a person for, without committing or reaching a remote."""
    memory = _DiskAndHead(repo)
    pending = memory.pending()
    failed = last_failure(repo, "commit") if pending.on_disk else []
    return [*memory.with_standing_concerns([*pending.concerns, *failed]), *last_failure(repo, "push")]


class _Pending(NamedTuple):
    """What a backup would commit now."""

    head: GitSnapshot
    on_disk: dict[str, bytes | None]  # each changed file
    concerns: list[Concern]
    plan: BackupPlan | None = None  # None if there is nothing to commit, or no commit can be made


class _DiskAndHead:
    """The repository's memory, on disk and at HEAD."""

    def __init__(self, repo: Repo) -> None:
        self.repo, self.working = repo, WorkingSnapshot(repo)
        head = GitSnapshot.head(repo)
        self.config = usable_config(head if head.file(CONFIG_PATH) else self.working)
        self.layouts = [Layout(side, self.config) for side in (self.working, head)]
        self.workspaces = self.layouts[0].workspaces()
        if not self.workspaces and not self.layouts[1].has_workspace() and not gaps(repo):
            raise NoWorkspace

    def pending(self) -> _Pending:
        head, concerns = GitSnapshot.head(self.repo), list[Concern]()
        on_disk = self._uncommitted(head, concerns)
        has_work = on_disk or read_ledger(head, skip_damaged=True).holds
        if not has_work or branch_gaps(self.repo):  # a commit on no branch would be gone at the next checkout
            return _Pending(head, on_disk, concerns)
        try:
            refuse_mid_operation(self.repo)
            plan = BackupPlan(head, on_disk)
        except Refusal as refusal:
            return _Pending(head, on_disk, [*concerns, _not_committed(".", refusal)])
        return _Pending(head, on_disk, [*concerns, *plan.concerns], plan)

    def with_standing_concerns(self, concerns: Sequence[Concern]) -> list[Concern]:
        """Return the concerns, masked, with those that hold whether or not anything has changed."""
        found = [*concerns, *_trust_concerns(self.repo, self.workspaces, self.working)]
        named = {concern.path for concern in found}
        unguarded = (gap for gap in gaps(self.repo) if gap.path not in named)
        return [*map(Concern.masked, [*found, *map(gap_concern, unguarded)])]

    def _uncommitted(self, head: GitSnapshot, concerns: list[Concern]) -> dict[str, bytes | None]:
        """Return each changed file as it is on disk. One that cannot be read goes into `concerns`."""
        found = {}
        for path in chain.from_iterable(map(self.working.files_behind, uncommitted_paths(self.repo))):
            try:
                if self._belongs(head, path) and not self.working.is_link(path):  # a new link is a gap
                    found[path] = self._read(path)
            except (LimitError, ConfigError, Refusal) as error:
                concerns.append(_not_committed(path, error))
            except OSError as error:
                concerns.append(
                    Concern(path, f"not committed: {error.strerror}", "Let nightkeep read it.", "unsaved")
                )
        return found

    def _belongs(self, head: GitSnapshot, path: str) -> bool:
        if path == CONFIG_PATH:  # a changed config is for a person to commit
            return not head.file(path) and bool(read_config(self.working))
        file = next(filter(None, (layout.locate(path) for layout in self.layouts)), None)
        return file.role != "state" if file else path == LEDGER_PATH

    def _read(self, path: str) -> bytes | None:
        document = self.working.document(path)
        if document and path.lower().endswith(".md"):
            _ = document.blocks  # refuse this file alone, if it is past a limit
        return document.data if document else None


def _commit(memory: _DiskAndHead) -> Backup:
    for _ in range(_ATTEMPTS - 1):
        with suppress(RefMoved):  # the agent has committed meanwhile
            return _commit_once(memory)
    return _commit_once(memory)


def _commit_once(memory: _DiskAndHead) -> Backup:
    repo = memory.repo
    head, on_disk, concerns, plan = memory.pending()
    remember_failure(repo, "commit", [])
    if plan is None:
        _keep_copies(repo, on_disk)
        return Backup(None, [], concerns)

    subject = f"Back up {plural(len(plan.files), 'memory file')}" if plan.files else "Update the ledger"
    try:
        with Transaction(head) as transaction:
            transaction.commit(f"{subject}\n", files=plan.files, records=plan.records)
    except Refusal as refusal:
        _keep_copies(repo, on_disk)
        failure = _not_committed(".", refusal).masked()
        remember_failure(repo, "commit", [failure])
        return Backup(None, [], [*concerns, failure])
    _keep_copies(repo, {path: data for path, data in on_disk.items() if plan.contents.get(path) != data})
    notes = [file for file in map(memory.layouts[0].locate, plan.files) if file and file.role == "note"]
    for workspace in memory.workspaces:
        with suppress(NightkeepError):  # an unreadable trust record is a concern of its own
            witness_trusted(
                repo, workspace, [note.path for note in notes if note.workspace.root == workspace.root]
            )
    return Backup(transaction.commits[0], sorted(plan.files), concerns, plan.notices)


def gap_concern(gap: Gap) -> Concern:
    return Concern(gap.path, f"it {gap.message}", gap.remedy, "unsaved")


def _not_committed(path: str, error: NightkeepError) -> Concern:
    return Concern(path, f"not committed: {error.cause}", error.remedy, "unsaved")


def _keep_copies(repo: Repo, files: dict[str, bytes | None]) -> None:
    """Of what is in no commit. A copy is scanned as it will be kept, and none is made that holds a secret."""
    for path, data in files.items():
        text = decode(data or b"")
        masked = mask_secrets(text, only_sure=True)
        if data and (masked == text or masked == mask_secrets(masked, only_sure=True)):
            keep_copy(repo, path, data if masked == text else encode(masked))


def _trust_concerns(repo: Repo, workspaces: list[Workspace], working: WorkingSnapshot) -> Iterator[Concern]:
    for workspace in workspaces:
        path, agent = workspace.memory_path(working), workspace.settings.profile.title
        try:
            trust = trust_of(repo, workspace.root, path)
        except NightkeepError as error:
            yield Concern(path, error.cause, error.remedy, "trust")
            continue
        if trust == "stale":
            message = (
                f"it was changed from outside, so {agent} will stop loading it at the agent's next write"
            )
            remedy = "`/nightkeep restore` in chat cures it; docs/openclaw.md has other ways."
            yield Concern(path, message, remedy, "trust")
        elif trust == "untrusted":
            yield Concern(path, f"{agent} no longer loads it", "See docs/openclaw.md.", "trust")
