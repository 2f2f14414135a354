"""What a backup commits: the agent's own bytes where they pass, and else the most of them that does.

A wiped file is "held": git keeps all that it had, together with what the agent has written since, until the
operator restores it or signs the wipe off. A `Hold` record in the ledger remembers that between runs.
"""

from contextlib import suppress

from nightkeep.delta.diff import is_over_a_quarter
from nightkeep.delta.put_back import edited
from nightkeep.delta.statements import Statement
from nightkeep.errors import LimitError, NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import Draft, GitSnapshot
from nightkeep.lint import Finding
from nightkeep.lint.losses import Remedy, describe, lost_facts, remedy_for
from nightkeep.lint.rules.secret import without_new_secrets
from nightkeep.lint.runner import LOSS_RULES, check_change, excerpt_of, needs_a_person, records_that_fix
from nightkeep.loss.change import FREE_TO_GO, NOTES, Change, as_argument, working_change
from nightkeep.loss.file_delta import FileDelta, file_deltas
from nightkeep.markdown.document import Document
from nightkeep.repair.concerns import Concern, Kind
from nightkeep.repair.restore_plan import Wanted, applied, by_path, repairs_for, uncommitted_repairs
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import Hold, Record, Removal, content_hash, entry_hash, read_ledger


class BackupPlan:
    def __init__(self, head: GitSnapshot, on_disk: dict[str, bytes | None]) -> None:
        self._head, self._on_disk = head, on_disk
        self._holds = read_ledger(head, skip_damaged=True).holds
        self._held: set[str] = set()
        self._new_holds: list[Hold] = []
        self._fleeting: set[str] = set()  # the files whose accident would not show next week without a hold
        self.contents = dict(on_disk)  # each changed file as it is to be committed; None deletes it
        self.concerns: list[Concern] = []
        self._old_layout = Layout(head, self._change().old_config)

        findings = check_change(self._change())
        self._hold_wipes(findings)
        self._leave_out_secrets(findings)
        if self.concerns:
            findings = check_change(self._change())
        # Holding one file back can turn a move into a loss in another, so go on until all is sound.
        while unfit := {f.path: f for f in filter(needs_a_person, findings) if f.path in self.contents}:
            for finding in unfit.values():
                self._hold_back(finding.path, finding.message, finding.remedy, _kind_of(finding))
            findings = check_change(self._change())

        self.files = {path: data for path, data in self.contents.items() if self._is_changed(path)}
        # A hold goes on while HEAD lacks its entries too, as after a merge or a commit with no hook.
        for path in sorted(self._holds.keys() - self._held):
            if concern := _unanswered(self._holds[path], self._change()):
                self._held.add(path)
                self.concerns.append(concern)
        ended = [Hold(path, ()) for path in sorted(self._holds.keys() - self._held)]
        begun = [hold for hold in self._new_holds if hold.path in {*self.files, *self._fleeting}]
        self.records: list[Record] = [
            *records_that_fix(self._change(), findings),
            *self._free_edits(),
            *begun,
            *ended,
        ]
        told = (finding for finding in findings if finding.is_fixable or finding.rule in LOSS_RULES)
        self.notices = list(dict.fromkeys(map(self._notice, told)))
        self.notices += [f"{hold.path}: the wipe is resolved; backups are normal again" for hold in ended]

    def _change(self) -> Change:
        return Change.between([self._head], Draft(self._head, dict(self.contents)))

    def _hold_wipes(self, findings: list[Finding]) -> None:
        """Keep in git all that a wiped file had, with what is new."""
        wipes = {f.path: f for f in filter(needs_a_person, findings) if f.rule in LOSS_RULES}
        if wipes:  # a job's file that was deleted along with others is part of the same accident
            wipes |= {
                f.path: f for f in findings if f.rule in LOSS_RULES and self.contents.get(f.path, b"") is None
            }
        change, to_put_back = self._change(), []
        for path, finding in wipes.items():
            self._held.add(path)
            delta = finding.delta
            remedy = remedy_for(delta).for_an_alert() if delta else finding.remedy
            message = f"{finding.message}; git keeps it all"
            self.concerns.append(Concern(path, message, remedy, "wipe", facts=finding.excerpt))
            if self.contents.get(path) is None:
                self.contents.pop(path, None)
            if delta and (path not in self._holds or self._is_wiped_again(delta)):
                self._new_holds.append(_hold_for(delta))
                if not delta.weighing.is_wipe:
                    self._fleeting.add(path)
                to_put_back.append(path)
            elif path not in self._holds or not self._rebuild_from_hold(path):
                to_put_back.append(path)
        self._put_back(change, to_put_back)

    def _free_edits(self) -> list[Removal]:
        """Return a record of what left each file that may be edited freely."""
        return [
            delta.automatic_record()
            for delta in file_deltas(self._change())
            if not delta.file.is_append_only and delta.file.role not in FREE_TO_GO and delta.unexplained
            if (delta.gone or (delta.weighing.lost_facts and not delta.is_regenerated))
            and (delta.is_small_edit or delta.file.role in NOTES)
        ]

    def _is_wiped_again(self, delta: FileDelta) -> bool:
        """Return whether the agent has also lost most of what its file had while the first wipe was held."""
        held = set(self._holds[delta.path].hashes)
        had, gone = (
            sum(1 for item in items if item.is_entry and entry_hash(item.block) not in held)
            for items in (delta.diff.before, _taken_by(delta))
        )
        return (0 < gone == had or is_over_a_quarter(gone, had)) and not self._refuses_edits(delta.path)

    def _put_back(self, change: Change, paths: list[str]) -> None:
        for path in paths:
            wanted = Wanted(old_wording=self._refuses_edits(path), paths=[path])
            repairs = by_path(uncommitted_repairs(change._replace(only=frozenset([path])), wanted))[path]
            # A deleted file stays as HEAD has it, unless a second repair brings entries from the index.
            if repairs and (path in self.contents or len(repairs) > 1):
                self.contents[path] = applied(repairs, self.contents.get(path) or b"").data

    def _rebuild_from_hold(self, path: str) -> bool:
        """Start again from before the wipe, so that the lines written since do not pile up as they change.

        Return False if that cannot be done, and the entries must be put back from HEAD.
        """
        try:
            base = GitSnapshot.at(self._head.repo, self._holds[path].base)
        except NightkeepError:  # a squash or a shallow clone leaves no such commit
            return False
        if (data := self.contents.get(path)) is None:
            return False
        since = Change.between([base], self._change().new)._replace(only=frozenset([path]))
        if self._refuses_edits(path):  # nothing may leave, so a further wording waits for the operator
            for delta in file_deltas(since):
                successors = [successor.statement for successor in delta.diff.successors.values()]
                self.contents[path] = edited(delta.new, successors, {}).data
            self._put_back(self._change(), [path])
            return True
        self.contents[path] = applied(repairs_for(since, Wanted()), data).data
        if any(map(needs_a_person, check_change(self._change()._replace(only=since.only), LOSS_RULES))):
            self.contents[path] = data
            return False
        return True

    def _leave_out_secrets(self, findings: list[Finding]) -> None:
        """The config is scanned here too, since no rule reads it."""
        flagged = {f.path for f in findings if f.rule == "secret" and f.severity == "error"}
        remedy = "Take the secret out of the file, and revoke it."
        for path in sorted((flagged | {CONFIG_PATH}) & self.contents.keys()):
            new, old = Document(self.contents[path] or b"", path), Document(self._committed(path) or b"")
            file = Layout(self._change().new, self._old_layout.config).locate(path)
            cleaned = without_new_secrets(new, old, file and file.delimiter)
            if cleaned is None:
                self._hold_back(path, "it holds a secret that cannot be cut out", remedy, "secret")
            elif cleaned != new.data:
                self.concerns.append(
                    Concern(path, "the lines that hold a secret are left out", remedy, "secret")
                )
                self.contents[path] = cleaned
                # A line that went with a secret may have been an old entry.
                self._put_back(self._change(), [path])

    def _hold_back(self, path: str, cause: str, remedy: str, kind: Kind) -> None:
        """Commit nothing of this file."""
        del self.contents[path]
        self._held.add(path)
        self.concerns = [concern for concern in self.concerns if (concern.path, concern.kind) != (path, kind)]
        self.concerns.append(Concern(path, f"not committed: {cause}", remedy, kind))

    def _refuses_edits(self, path: str) -> bool:
        file = self._old_layout.locate(path)
        return file is not None and file.is_append_only and file.workspace.settings.edits == "refuse"

    def _committed(self, path: str) -> bytes | None:
        with suppress(LimitError):
            return self._head.read(path)
        return b""

    def _is_changed(self, path: str) -> bool:
        data, committed = self.contents[path], self._committed(path)
        if data is None or committed is None or data is self._on_disk[path]:
            return data != committed
        return content_hash(data) != content_hash(committed)  # git may convert a repaired file's line ends

    def _notice(self, finding: Finding) -> str:
        if finding.is_fixable:
            return f"{finding.path}: {finding.message}; recorded"
        command = f"nightkeep restore --from {self._head.commit_id[:10]} {as_argument(finding.path)}"
        return f"{finding.path}: {finding.message}; `{command}` brings it back"


def _kind_of(finding: Finding) -> Kind:
    return "secret" if finding.rule == "secret" else "wipe" if finding.rule in LOSS_RULES else "unsaved"


# Holds: the ledger's memory of an accident, which lasts until the owner has answered it


def _hold_for(delta: FileDelta) -> Hold:
    hashes = {entry_hash(item.block) for item in _taken_by(delta)}
    return Hold(delta.path, tuple(sorted(hashes)), delta.step.old.commit_id)


def _taken_by(delta: FileDelta) -> list[Statement]:
    """Return what a hold keeps. Under `edits: refuse` that can be rewordings alone, with no fact lost."""
    lost = dict.fromkeys(each.fact.statement for each in delta.weighing.lost_facts)
    return list(lost) or [loss.statement for loss in delta.faults]


def holds_for_merge(change: Change, theirs: GitSnapshot) -> list[Hold]:
    """Return a hold for each file in which two clones' small edits add up to a wipe.

    The merge is made all the same, since refusing it would stop one clone's backups from leaving it.
    """
    edited = (delta for delta in file_deltas(change, only_signed=True) if not delta.is_regenerated)
    eroded = (delta.joint_erosion(theirs) for delta in edited if delta.weighing.loses_something)
    return [_hold_for(week) for week in eroded if week]


def _unanswered(hold: Hold, now: Change) -> Concern | None:
    """Return the concern for a hold whose entries are still gone, and not signed off."""
    with suppress(NightkeepError):  # a squash or a shallow clone leaves no such commit
        base = GitSnapshot.at(now.new.repo, hold.base)
        since = Change.between([base], now.new)._replace(only=frozenset([hold.path]))
        signed = now.ledger.added_since(read_ledger(base, skip_damaged=True))
        if any(record in signed for record in now.ledger.file_removals(hold.path)):
            return None
        for delta in file_deltas(since, only_signed=True):
            if delta.lacks_most_of(hold):
                remedy = Remedy(hold.path, hold.base).for_an_alert()
                message = f"since {hold.base[:10]}, {describe(delta)}; git's history keeps it all"
                return Concern(hold.path, message, remedy, "wipe", facts=excerpt_of(lost_facts(delta)))
    return None


def unanswered_holds(repo: Repo) -> list[Concern]:
    holds = read_ledger(GitSnapshot.head(repo), skip_damaged=True).holds.values()
    return [concern for hold in holds if (concern := _unanswered(hold, working_change(repo)))]
