"""`diff`: what became of each statement from one version of a file to the next.

Every feature that asks what changed gets its answer here, so that they all agree. `compare` lines up the two
versions and lists the losses, and `_successors` finds which of those were reworded.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import chain
from typing import Literal, NamedTuple

from nightkeep.delta.statements import (
    FEW,
    Owners,
    Statement,
    Words,
    all_statements,
    bare_words,
    only_appended,
    owners_of,
    statements,
)
from nightkeep.git.snapshot import Snapshot
from nightkeep.markdown.document import Document
from nightkeep.text.similarity import align, letter_runs

WIPE_SHARE = 0.25

_NEARBY_ITEMS = 12

# How alike a statement and its rewording are.
_ALIKE = 0.6
_BEYOND_DOUBT = 0.75
_WORTH_A_CLOSER_LOOK = 0.15
_HELD_WHOLE = 0.9
_NEARLY_EQUAL = 0.95
_AS_ALIKE = 0.05
_SAME_LABEL = 0.5  # below `_ALIKE`, so that any closer pair comes first
_ONE_WORD_CHARS = 16  # "Morning" and "Evening" share most of their letters
_SHORT_CHARS = 30  # such a line takes its meaning from its heading
_CLOSELY_COMPARED_CHARS = 400
_MAX_COMPARISONS = 200_000
_MAX_CLOSE_LOOKS = 500


Cause = Literal[
    "removed",  # or reworded
    "moved",
    "switched-off",  # now inside a comment or a fence
    "unprotected",  # now under a mutable heading
    "dropped",  # from a mutable section
    "inserted",  # a new statement above the end, under `position: end`
]


class Loss(NamedTuple):
    statement: Statement
    cause: Cause
    near: int  # a line of the new file

    @property
    def is_missing(self) -> bool:
        """Whether its words are gone, and not merely somewhere else in the file."""
        return self.cause in ("removed", "switched-off", "dropped")


class Comparison(NamedTuple):
    losses: list[Loss]
    # For each protected statement that survives, by its old line: the new statements that hold it.
    kept: dict[int, list[Statement]]
    revalued: dict[Statement, Statement]  # mutable statements, each with the one that has its new value


class Successor(NamedTuple):
    statement: Statement
    likeness: float

    @property
    def is_beyond_doubt(self) -> bool:
        return self.likeness >= _BEYOND_DOUBT


class EntryChange(NamedTuple):
    kind: Literal["added", "reworded", "moved", "removed"]
    old: Statement | None
    new: Statement | None


class Delta:
    """The difference between two versions of one file. Each part is worked out on first use.

    Values under the `mutable_sections` may change without being lost. With `only_at_end`, a statement that
    is added above the end counts as a loss too.
    """

    def __init__(
        self, old: Document, new: Document, mutable_sections: tuple[str, ...] = (), only_at_end: bool = False
    ) -> None:
        self.old, self.new = old, new
        self.mutable_sections, self.only_at_end = mutable_sections, only_at_end

    @cached_property
    def before(self) -> list[Statement]:
        return all_statements(self.old, self.mutable_sections)

    @cached_property
    def after(self) -> list[Statement]:
        return all_statements(self.new, self.mutable_sections)

    @cached_property
    def owners(self) -> tuple[Owners, Owners]:
        """What the old statements stand under, and what the new ones do."""
        return owners_of(self.old, self.before), owners_of(self.new, self.after)

    @cached_property
    def comparison(self) -> Comparison:
        if only_appended(self.old.data, self.new.data):  # the usual change, which needs no parsing
            return Comparison([], {}, {})
        return compare(self.before, self.after, self.only_at_end)

    @property
    def losses(self) -> list[Loss]:
        """Each old statement that does not survive with the same words, in the same order."""
        return self.comparison.losses

    def losses_besides(self, may_go: Callable[[Statement], bool]) -> list[Loss]:
        """Return the losses that remain if some statements are allowed to go."""
        losses = self.losses
        is_settled = not losses or (not self.only_at_end and all(may_go(loss.statement) for loss in losses))
        if not is_settled and any(map(may_go, self.before)):
            # Without them the rest may line up differently, so that another statement is the one that moved.
            staying = [item for item in self.before if not may_go(item)]
            losses = compare(staying, self.after, self.only_at_end).losses
        return [loss for loss in losses if not may_go(loss.statement)]

    @cached_property
    def missing(self) -> list[Statement]:
        """The old statements whose words the new version lacks, or holds only in a comment or a fence."""
        lost = {loss.statement for loss in self.losses if loss.is_missing}
        return [item for item in self.before if item in lost] if lost else []

    @cached_property
    def vanished(self) -> set[Statement]:
        """The missing statements of which the new version has no other copy."""
        keys = {item.key for item in self.after} if self.missing else ()  # an append is not parsed
        return {item for item in self.missing if item.key not in keys}

    @cached_property
    def arrived(self) -> list[Statement]:
        """The new statements that say something which the old version does not."""
        old_lines = {line for item in self.before for line in item.lines}
        unseen = [item for item in without(self.after, self.before) if not old_lines.issuperset(item.lines)]
        # A list number can be a fact, as in "14. März", so an item with another one is new as well.
        known = {(item.key, item.numbers) for item in self.before if item.numbers}
        keys = {key for key, _ in known}
        numbered = [
            item
            for item in self.after
            if item.numbers and item.key in keys and (item.key, item.numbers) not in known
        ]
        renumbered = {item.key for item in self.missing if item.numbers} if numbered else set()
        return [*unseen, *(item for item in numbered if item.key in renumbered)]

    @cached_property
    def successors(self) -> dict[Statement, Successor]:
        """The new wording of each missing statement that has one."""
        revalued = set(self.comparison.revalued.values())
        arrived = [item for item in self.arrived if item not in revalued] if self.missing else []
        return _successors(self.missing, arrived, self._sections(arrived)) if arrived else {}

    @cached_property
    def alike(self) -> dict[Statement, Statement]:
        """The successors that share more than a label, as "Editor: nano" does with "Editor: vim"."""
        return {old: new.statement for old, new in self.successors.items() if new.likeness >= _ALIKE}

    @cached_property
    def rewordings(self) -> dict[Statement, Statement]:
        """The successors, and the new values in mutable sections."""
        return self.comparison.revalued | {old: new.statement for old, new in self.successors.items()}

    @cached_property
    def changes(self) -> list[EntryChange]:
        """What left, was reworded or moved, in the old file's order, and then what entered.

        Headings and comments are among them. A change of markup, or of a "Last updated" line, is not.
        """
        if only_appended(self.old.data, self.new.data) and self.old.data.endswith(b"\n"):
            return [EntryChange("added", None, item) for item in self._appended()]
        missing, lost = set(self.missing), {loss.statement for loss in self.losses}
        by_key = {item.key: item for item in self.after}
        changes = []
        for item in self.before:
            if item in self.rewordings:
                changes.append(EntryChange("reworded", item, self.rewordings[item]))
            elif item in missing:
                changes.append(EntryChange("removed", item, None))
            elif item in lost:
                changes.append(EntryChange("moved", item, by_key.get(item.key, item)))
        reworded = set(self.rewordings.values())
        return changes + [EntryChange("added", None, item) for item in self.arrived if item not in reworded]

    def between(self, old: Document, new: Document) -> "Delta":
        """Return the diff of two other versions of the same file."""
        return diff(old, new, self.mutable_sections, self.only_at_end)

    def _appended(self) -> list[Statement]:
        """Return the statements below the old version's end. Only that part of the file is parsed."""
        first = len(self.old.lines)
        pieces = (piece for piece in self.new.pieces if piece.offset + piece.text.count("\n") > first)
        blocks = [block for block in self.new.blocks_in(pieces) if block.end > first]
        return statements(self.new, self.mutable_sections, blocks)

    def _sections(self, arrived: list[Statement]) -> dict[int, str]:
        """Return what each statement stands under, by its `id`. A reworded heading goes by its new name."""
        old_owners, new_owners = self.owners
        renamed = _successors(_parents(self.missing, old_owners), _parents(arrived, new_owners), {})
        names = {item: successor.statement.words for item, successor in renamed.items()}
        old_names = {id(item): names.get(up[-1], up[-1].words) for item, up in old_owners.items() if up}
        return old_names | {id(item): up[-1].words for item, up in new_owners.items() if up}


# Snapshots hand out one Document for the same bytes, so all who ask about one change share one Delta.
diff = lru_cache(maxsize=16)(Delta)


def diff_of(path: str, old: Snapshot, new: Snapshot, mutable_sections: tuple[str, ...] = ()) -> Delta:
    """Return the diff of one file between two snapshots. A missing file is empty."""
    return diff(old.document_or_empty(path), new.document_or_empty(path), mutable_sections)


def is_over_a_quarter(gone: int, total: int) -> bool:
    return gone > FEW and gone > total * WIPE_SHARE


# Lining up the two versions


def compare(old: list[Statement], new: list[Statement], only_at_end: bool = False) -> Comparison:
    """Return what `new` lacks of `old`.

    Lines are the unit, so that a new line may join an old paragraph, but no line may gain a word.
    """
    wrapping = {item.key: item.lines for item in old}  # a re-wrapped block is read as it was wrapped before
    new_lines = [
        (item, line) for item in new if not item.is_mutable for line in wrapping.get(item.key, item.lines)
    ]
    present = {line for _, line in new_lines}
    old_lines = [
        (item, line if line in present else _switched_on(line))
        for item in old
        if not item.is_mutable
        for line in wrapping[item.key]
    ]
    old_lines = [(item, line) for item, line in old_lines if line[1]]
    matches = align([line for _, line in old_lines], [line for _, line in new_lines])

    kept: dict[int, list[Statement]] = {}
    missing: dict[Statement, list[Words]] = defaultdict(list)
    near: dict[Statement, int] = {}
    position = -1
    for index, (item, line) in enumerate(old_lines):
        if index in matches:
            position = matches[index]
            kept.setdefault(item.block.line, []).append(new_lines[position][0])
        else:
            missing[item].append(line)
            following = new_lines[min(position + 1, len(new_lines) - 1)][0].block.line if new_lines else 1
            near.setdefault(item, following)
    for item in missing:
        kept.pop(item.block.line, None)

    taken = set(matches.values())
    unmatched = [(index, *pair) for index, pair in enumerate(new_lines) if index not in taken]
    losses = list(_explained(missing, near, Counter(line for _, _, line in unmatched), new))
    for item in _renumbered(old, new):
        if holders := kept.pop(item.block.line, None):
            losses.append(Loss(item, "removed", holders[0].block.line))
    if only_at_end and not losses:
        early = dict.fromkeys(item for index, item, _ in unmatched if index < position)
        losses += [Loss(item, "inserted", item.block.line) for item in early]
    dropped, revalued = _mutable_changes(old, new)
    status_line = next((item.block.line for item in new if item.is_mutable), 1)
    return Comparison(losses + [Loss(item, "dropped", status_line) for item in dropped], kept, revalued)


def _switched_on(line: Words) -> Words:
    """Return a line of code or of a comment as ordinary text, so that closing an open fence is no loss."""
    if line[0] == "live":
        return line
    return "live", "" if line[1] in ("<!--", "-->") else bare_words(line[1]) or line[1]


def _explained(
    missing: dict[Statement, list[Words]],
    near: dict[Statement, int],
    spare: Counter[Words],
    new: list[Statement],
) -> Iterator[Loss]:
    """Yield a loss for each statement with missing lines. `spare` has the new lines that match no old one."""
    if not missing:
        return
    mutable = {line for item in new if item.is_mutable for line in item.lines}
    dead = {
        bare_words(words.removeprefix("<!--").removesuffix("-->"))
        for item in new
        for form, words in item.lines
        if form != "live"
    }
    for item, lines in missing.items():
        cause: Cause = "removed"
        if all(spare[line] > 0 for line in lines):
            spare.subtract(lines)
            cause = "moved"
        elif mutable.issuperset(lines):
            cause = "unprotected"
        elif all(form == "live" and words in dead for form, words in lines):
            cause = "switched-off"
        yield Loss(item, cause, near[item])


def _renumbered(old: list[Statement], new: list[Statement]) -> list[Statement]:
    """Return those with another list number, where it does more than count: "14. März" is a date."""
    now = {(line, number): counts for _, line, number, counts in _list_numbers(new)}
    uncounted = {line for (line, _), counts in now.items() if not counts}
    return [
        item
        for item, line, number, counts in _list_numbers(old)
        if (line, number) not in now and (not counts or line in uncounted)
    ]


def _list_numbers(items: list[Statement]) -> Iterator[tuple[Statement, Words, int, bool]]:
    """Each numbered line, and whether its number starts a list or follows on from one near it."""
    numbered = [(item, line, number) for item in items for line, number in item.numbers]
    for index, (item, line, number) in enumerate(numbered):
        before = {other for _, _, other in numbered[max(0, index - _NEARBY_ITEMS) : index]}
        after = {other for _, _, other in numbered[index + 1 : index + 1 + _NEARBY_ITEMS]}
        follows_on = not before.isdisjoint((number - 2, number - 1, number)) or number + 1 in after
        yield item, line, number, number <= 1 or follows_on


def _mutable_changes(
    old: list[Statement], new: list[Statement]
) -> tuple[list[Statement], dict[Statement, Statement]]:
    """Return the mutable statements that were dropped, and those with a new value.

    A new value has the same label ("Gateway: ..."), or much the same words.
    """
    protected = [item for item in old if not item.is_mutable]
    gone = without([item for item in old if item.is_mutable], without(new, protected))
    arrived = without([item for item in new if item.is_mutable and item.form != "hidden"], old)
    labelled = defaultdict(list)
    for item in reversed(arrived):
        labelled[item.label].append(item)
    revalued = {item: labelled[item.label].pop() for item in gone if item.label and labelled[item.label]}
    gone = [item for item in gone if item not in revalued]
    alike = _successors(gone, without(arrived, list(revalued.values())), {})
    revalued |= {item: found.statement for item, found in alike.items()}
    return [item for item in gone if item not in revalued], revalued


def without(items: list[Statement], others: list[Statement]) -> list[Statement]:
    """Return the items, less one for each of `others` that has the same words."""
    counts = Counter(other.key for other in others)
    left = []
    for item in items:
        counts[item.key] -= 1
        if counts[item.key] < 0:
            left.append(item)
    return left


# Finding the rewordings


def _successors(
    gone: list[Statement], arrived: list[Statement], sections: Mapping[int, str]
) -> dict[Statement, Successor]:
    """Pair them one to one, best pair first. `sections` has what each statement stands under, by its `id`."""
    if not gone or not arrived:
        return {}
    scored = sorted(_scored(gone, arrived, sections), key=lambda row: -row[0])
    pairs: dict[int, tuple[float, int]] = {}
    taken: set[int] = set()
    for score, old, new in scored:
        if old not in pairs and new not in taken:
            pairs[old] = score, new
            taken.add(new)
    # Skip a match if several old statements fit equally well, as when twelve invoice lines give way to one.
    rivals: dict[int, float] = {}
    for score, old, new in scored:
        if old not in pairs:
            rivals.setdefault(new, score)
    return {
        gone[old]: Successor(arrived[new], score)
        for old, (score, new) in sorted(pairs.items())
        if score >= _NEARLY_EQUAL or rivals.get(new, 0) < score - _AS_ALIKE
    }


def _parents(items: list[Statement], owners: Owners) -> list[Statement]:
    """Return those that some statement stands right under."""
    parents = {above[-1] for above in owners.values() if above}
    return [item for item in items if item in parents]


def _scored(
    gone: list[Statement], arrived: list[Statement], sections: Mapping[int, str]
) -> Iterator[tuple[float, int, int]]:
    sizes, places_of = [], defaultdict(list)  # for each run of letters, the arrivals that have it
    for place, new in enumerate(arrived):
        sizes.append(len(letter_runs(new.words)))
        for run in letter_runs(new.words):
            places_of[run].append(place)
    reach = max(10, _MAX_COMPARISONS // (2 * len(gone) + 1))  # keeps a huge rewrite linear
    for index, old in enumerate(gone):
        runs, middle = letter_runs(old.words), index * len(arrived) // len(gone)
        first, stop = max(0, middle - reach), min(len(arrived), middle + reach)
        holders: Iterable[list[int]] = filter(None, map(places_of.get, runs))
        if reach < len(arrived):
            holders = (places[bisect_left(places, first) : bisect_left(places, stop)] for places in holders)
        shared, form, size = Counter(chain.from_iterable(holders)), old.form, len(runs)
        shares = {  # as `overlap` has it
            place: 2 * shared.get(place, 0) / (size + sizes[place] or 1)
            for place in range(first, stop)
            if arrived[place].key[0] == form
        }
        best = max(shares.values(), default=0)
        for place in sorted(shares, key=shares.__getitem__, reverse=True)[:4]:
            new, score = arrived[place], shares[place]
            is_beside = sections.get(id(old)) == sections.get(id(new))
            if not _may_succeed(old, new, is_beside):
                continue
            if runs and shared[place] / size >= _HELD_WHOLE and (is_beside or score >= 0.3):
                score = max(score, _ALIKE)
            least = _WORTH_A_CLOSER_LOOK if len(old.words) > _ONE_WORD_CHARS else 2 * _WORTH_A_CLOSER_LOOK
            if max(least, best / 2) <= score < _NEARLY_EQUAL and len(gone) <= _MAX_CLOSE_LOOKS:
                score = max(score, _shared_letters(old.words, new.words))
            if score >= _ALIKE:
                yield score, index, place
            elif is_beside and old.label and old.label == new.label:
                yield _SAME_LABEL, index, place


def _may_succeed(old: Statement, new: Statement, is_beside: bool) -> bool:
    is_cut_down = set(new.lines) <= set(old.lines)
    is_blanked = new.words.endswith((":", "：")) and not old.words.endswith((":", "："))
    stands_alone = len(old.words.encode(errors="replace")) > _SHORT_CHARS or old.form == "heading"
    return not is_cut_down and not is_blanked and (is_beside or stands_alone)


@lru_cache(maxsize=1 << 12)
def _shared_letters(old: str, new: str) -> float:
    if max(len(old), len(new)) > _CLOSELY_COMPARED_CHARS:
        return 0
    matcher = SequenceMatcher(None, old.casefold(), new.casefold(), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0  # less would not count
