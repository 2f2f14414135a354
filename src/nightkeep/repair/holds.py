"""Holds: the ledger's memory of an accident, which lasts until the owner has answered it."""

from contextlib import suppress

from nightkeep.delta.statements import Statement
from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint.losses import Remedy, describe, lost_facts
from nightkeep.lint.runner import excerpt_of
from nightkeep.loss.change import Change, working_change
from nightkeep.loss.file_delta import FileDelta, file_deltas
from nightkeep.repair.concerns import Concern
from nightkeep.workspace.ledger import Hold, entry_hash, read_ledger


def hold_for(delta: FileDelta) -> Hold:
    hashes = {entry_hash(item.block) for item in taken_by(delta)}
    return Hold(delta.path, tuple(sorted(hashes)), delta.step.old.commit_id)


def taken_by(delta: FileDelta) -> list[Statement]:
    """Return what a hold keeps. Under `edits: refuse` that can be rewordings alone, with no fact lost."""
    lost = dict.fromkeys(each.fact.statement for each in delta.weighing.lost_facts)
    return list(lost) or [loss.statement for loss in delta.faults]


def holds_for_merge(change: Change, theirs: GitSnapshot) -> list[Hold]:
    """Return a hold for each file in which two clones' small edits add up to a wipe.

    The merge is made all the same, since refusing it would stop one clone's backups from leaving it.
    """
    edited = (delta for delta in file_deltas(change, only_signed=True) if not delta.is_regenerated)
    eroded = (delta.joint_erosion(theirs) for delta in edited if delta.weighing.loses_something)
    return [hold_for(week) for week in eroded if week]


def unanswered(hold: Hold, now: Change) -> Concern | None:
    """Return the concern for a hold whose entries are still gone, and not signed off."""
    with suppress(NightkeepError):  # a squash or a shallow clone leaves no such commit
        base = GitSnapshot.at(now.new.repo, hold.base)
        since = Change.between([base], now.new)._replace(only=frozenset([hold.path]))
        signed = now.ledger.added_since(read_ledger(base, skip_damaged=True))
        if any(record in signed for record in now.ledger.file_removals(hold.path)):
            return None
        for delta in file_deltas(since, only_signed=True):
            if delta.lacks_most_of(hold):
                remedy = Remedy(("restore",), hold.path, hold.base).for_an_alert()
                message = f"since {hold.base[:10]}, {describe(delta)}; git's history keeps it all"
                return Concern(hold.path, message, remedy, "wipe", facts=excerpt_of(lost_facts(delta)))
    return None


def unanswered_holds(repo: Repo) -> list[Concern]:
    holds = read_ledger(GitSnapshot.head(repo), skip_damaged=True).holds.values()
    return [concern for hold in holds if (concern := unanswered(hold, working_change(repo)))]
