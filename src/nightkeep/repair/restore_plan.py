"""Which of the things that a change lost should come back, as an edit for each file."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from nightkeep.damage import Damage, mends_for
from nightkeep.delta.diff import WIPE_SHARE, Delta
from nightkeep.delta.information import terms_in
from nightkeep.delta.put_back import PutBack, edited, lines_of, put_back
from nightkeep.delta.statements import Statement
from nightkeep.git.snapshot import GitSnapshot, is_within
from nightkeep.loss.change import NOTES, Change
from nightkeep.loss.file_delta import FileDelta, file_deltas
from nightkeep.loss.file_losses import allowed_by
from nightkeep.loss.weighing import lost_numbers
from nightkeep.markdown.document import Document
from nightkeep.text.similarity import has_other_subject
from nightkeep.workspace.ledger import LEDGER_PATH, dropped_records, read_ledger, with_lines


class Repair(NamedTuple):
    """An edit of one file. It takes the file's bytes, since the agent may write before it is applied."""

    path: str
    workspace: str
    apply: Callable[[bytes], PutBack]
    reworded: int = 0  # entries that keep their new wording


class Wanted(NamedTuple):
    """What to bring back besides the entries that the rules say are lost."""

    old_wording: bool = False  # beside the new
    everything: bool = False  # also what was too little for a finding, was pruned, or has an automatic record
    paths: Sequence[str] = ()  # these alone


def repairs_for(change: Change, wanted: Wanted, *, may_reorder: bool = True) -> list[Repair]:
    """Return a repair for each file of the change's new side that lacks something of its parent's."""
    deltas = list(file_deltas(change, only_signed=wanted.everything))
    swept = _deleted_with_memory(change, deltas)
    chosen = (delta for delta in deltas if delta.path in swept or _is_wanted(delta, wanted))
    repairs = [_repair(delta, wanted, may_reorder) for delta in chosen if is_within(delta.path, wanted.paths)]
    if is_within(LEDGER_PATH, wanted.paths):
        repairs.insert(0, _ledger_repair(change))
    return list(filter(None, repairs))


def uncommitted_repairs(change: Change, wanted: Wanted) -> list[Repair]:
    """Return those for a draft on HEAD, in the order in which to apply them."""
    repo, repairs = change.new.repo, repairs_for(change, wanted)
    # An entry that was staged and then wiped is in no commit yet. A staged edit, though, is no source.
    if repairs and not repo.git("ls-files", "--unmerged") and (staged := GitSnapshot.staged(repo)).edits:
        damaged = {repair.path for repair in staged_repairs(staged, wanted)}
        if sound := sorted({repair.path for repair in repairs} - damaged):
            since_staged = Change.between([staged], change.new)
            return [*repairs_for(since_staged, wanted._replace(paths=sound)), *repairs]
    return repairs


def staged_repairs(staged: GitSnapshot, wanted: Wanted) -> list[Repair]:
    return repairs_for(Change.between([GitSnapshot(staged.repo, staged.commit)], staged), wanted)


def undoing_repairs(change: Change, paths: Sequence[str]) -> list[Repair]:
    """Return the repairs that take a committed change back, and leave what came after it."""
    deltas = (delta for delta in file_deltas(change) if is_within(delta.path, paths))
    return [Repair(delta.path, delta.file.workspace.root, partial(_undone, delta)) for delta in deltas]


def by_path(repairs: Iterable[Repair]) -> defaultdict[str, list[Repair]]:
    """Return each file's repairs, in the order in which to apply them."""
    grouped = defaultdict(list)
    for repair in repairs:
        grouped[repair.path].append(repair)
    return grouped


def applied(repairs: Sequence[Repair], data: bytes) -> PutBack:
    entries: list[str] = []
    for repair in repairs:
        data, more = repair.apply(data)
        entries += more
    return PutBack(data, entries)


def _ledger_repair(change: Change) -> Repair | None:
    old = change.steps[0].old.read_or_empty(LEDGER_PATH)

    def with_old_records(new: bytes) -> PutBack:
        dropped = dropped_records(old, new)
        return PutBack(with_lines(new, dropped), dropped)

    has_dropped = dropped_records(old, change.new.read_or_empty(LEDGER_PATH))
    return Repair(LEDGER_PATH, ".", with_old_records) if has_dropped else None


def _deleted_with_memory(change: Change, deltas: Sequence[FileDelta]) -> set[str]:
    """Return the topic files that went with their index, as when the folder is deleted. None is too short."""
    deleted = [delta.file for delta in deltas if change.new.read(delta.path) is None]
    roots = {file.workspace.root for file in deleted if file.role == "memory"}
    indexed = (file for file in deleted if file.profile.is_index)
    return {
        file.path for file in indexed if file.workspace.root in roots and file.role in ("topic", "linked")
    }


def _is_wanted(delta: FileDelta, wanted: Wanted) -> bool:
    """A file that may be edited freely is mended only after a wipe, unless everything is wanted."""
    if delta.file.role == "scratch" and not delta.file.is_append_only:
        return wanted.everything and delta.path in wanted.paths
    return delta.file.is_append_only or wanted.everything or delta.is_accident


def _repair(delta: FileDelta, wanted: Wanted, may_reorder: bool) -> Repair | None:
    """Damaged lines are first made what they were, so that no half line or placeholder stays behind."""
    damage = delta.damage or _shortenings(delta)
    if damage is None or (data := damage.mended(delta.new)) == delta.new.data:
        return _put_back_entries(delta, wanted, may_reorder, delta.is_accident)
    rest = _put_back_entries(delta.with_content(data), wanted, may_reorder, True)
    mended = [mend.original for mend in damage.mends if mend.original]
    mended += [damage.front_matter.block.text] if damage.front_matter else []

    def apply(data: bytes) -> PutBack:
        data = damage.mended(Document(data, delta.path))
        data, entries = rest.apply(data) if rest else (data, [])
        return PutBack(data, [*mended, *entries])

    return Repair(delta.path, delta.file.workspace.root, apply, rest.reworded if rest else 0)


def _shortenings(delta: FileDelta) -> Damage | None:
    """Return, for a wipe, the entries that only lost words. They are mended like lines that were cut off."""
    lost = {each.fact.statement for each in delta.weighing.lost_facts} if delta.is_wipe else set()
    rewordings = delta.diff.rewordings.items() if lost else ()
    shorter = {
        old: new for old, new in rewordings if old in lost and terms_in(new.words) < terms_in(old.words)
    }
    return Damage("cut-off", list(shorter), mends_for(delta.diff, shorter)) if shorter else None


def _put_back_entries(
    delta: FileDelta, wanted: Wanted, may_reorder: bool, is_accident: bool
) -> Repair | None:
    file, entries = delta.file, delta.diff
    losses = [*delta.unexplained, *(delta.pruned if wanted.everything else ())]
    lost = [loss.statement for loss in losses]
    # Under `edits: refuse`, a move is no less a fault than a removal.
    may_not_move = file.is_append_only and file.workspace.settings.edits == "refuse"
    coming = set(lost if may_not_move or delta.is_emptied_memory else delta.not_moved(lost))
    if not coming:
        return None
    staying = {
        old: new for old, new in _rewordings(delta, is_accident) if not (wanted.old_wording and old in coming)
    }
    # An entry that a record lets move must not be moved back, and one that it lets go stays gone.
    others = (loss for loss in entries.losses if file.is_append_only or loss.is_missing)
    dropped = {loss.statement for loss in others if loss.cause != "inserted"} - coming
    # The old version is first given the new wordings, so that lost entries find their neighbours again.
    source = edited(entries.old, dropped, {old: lines_of(entries.new, new) for old, new in staying.items()})
    if not dropped and not delta.new.text.strip():
        source = delta.old  # a file that is gone comes back as it was, even with its residue

    def apply(data: bytes) -> PutBack:
        lacking = entries.between(source, Document(data, delta.path))
        return put_back(lacking, may_reorder=may_reorder and file.is_append_only, delimiter=file.delimiter)

    reworded = len(coming & staying.keys()) if file.is_append_only else 0
    return Repair(delta.path, file.workspace.root, apply, reworded)


def _undone(delta: FileDelta, data: bytes) -> PutBack:
    """Return the file with the wordings and entries that one commit took, unless they were changed again."""
    then, current = delta.diff, Document(data, delta.path)
    removals = read_ledger(GitSnapshot.head(delta.step.old.repo), skip_damaged=True).removals_of(
        delta.file.path
    )
    is_redacted = allowed_by([record for record in removals if record.redacted], Document(b""))
    present = {item.key: item for item in then.between(then.new, current).after}
    wordings = {
        present[new.key]: old
        for old, new in then.rewordings.items()
        if new.key in present and not is_redacted(old)
    }
    current = edited(current, (), {new: lines_of(then.old, old) for new, old in wordings.items()})
    went = {item for item in then.missing if item not in then.rewordings and not is_redacted(item)}
    source = edited(then.old, set(then.between(then.old, current).missing) - went, {})
    may_reorder = data == then.new.data and not then.only_at_end
    result = put_back(then.between(source, current), may_reorder=may_reorder, delimiter=delta.file.delimiter)
    return PutBack(result.data, [*(old.block.text for old in wordings.values()), *result.entries])


def _rewordings(delta: FileDelta, is_accident: bool) -> Iterator[tuple[Statement, Statement]]:
    """Yield each old statement with the new wording that may stay in its place."""
    entries, is_log = delta.diff, delta.file.role in NOTES and not delta.file.is_append_only
    # After a wipe, one wording too many is better than a lost fact.
    must_be_sure = not delta.file.is_append_only or is_accident
    old_sizes, new_sizes = _entry_sizes(entries)
    for old, successor in entries.successors.items():
        new = successor.statement
        is_far_shorter = len(terms_in(new.words)) < (1 - WIPE_SHARE) * len(terms_in(old.words))
        is_doubtful = (is_far_shorter and delta.weighing.is_wipe) or (
            must_be_sure and not successor.is_beyond_doubt
        )
        is_another_fact = has_other_subject(new.words, old.words) or (is_log and lost_numbers(old, new))
        # No `§` entry may end up inside another.
        if not is_doubtful and not is_another_fact and old_sizes.get(old, 1) <= new_sizes.get(new, 1):
            yield old, new


def _entry_sizes(entries: Delta) -> Iterator[dict[Statement, int]]:
    """Yield, for each version of a file with `§` lines, how many statements share each one's entry."""
    has_delimiters = entries.old.delimiter_lines or entries.new.delimiter_lines
    for document, items in ((entries.old, entries.before), (entries.new, entries.after)):
        places = {item: bisect_left(document.delimiter_lines, item.block.line) for item in items}
        sizes = Counter(places.values())
        yield {item: sizes[place] for item, place in places.items()} if has_delimiters else {}
