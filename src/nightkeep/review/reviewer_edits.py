"""Whether a person's commit on the queue's branch only strikes or rewords proposals.

A rebuild can carry those: a strike as a recorded no, and a rewording as the proposal's text.
"""

from collections import Counter
from collections.abc import Collection

from nightkeep.git.history import before
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.markdown.promotions import ids_in
from nightkeep.review.branch import Branch, lines_of
from nightkeep.workspace.ledger import LEDGER_PATH


def only_answers(commit: GitSnapshot, branch: Branch, fork: GitSnapshot, files: Collection[str]) -> bool:
    """Return whether a rebuild would keep all that it did.

    `fork` is where the branch leaves the main line, and `files` are those that its proposals write.
    """
    parent = before(commit)
    paths = commit.paths_changed_from(parent)
    proposed = {proposal.id for proposal in branch.proposals}

    def is_carried(path: str) -> bool:
        old, new, at_tip, at_fork = (lines_of(side, path) for side in (parent, commit, branch.tip, fork))
        written = (new - old) & at_tip - at_fork
        is_own_text = any(proposed.isdisjoint(ids_in(line)) for line in written)
        return not (is_own_text or (old - new - at_tip) & at_fork)

    is_in_reach = paths and {*files, LEDGER_PATH}.issuperset(paths)
    return bool(is_in_reach) and all(map(is_carried, paths)) and not moves_lines(commit)


def moves_lines(commit: GitSnapshot) -> bool:
    """Return whether it changes the order of lines. In a merge, that is the other side's doing."""
    parent, is_merge = before(commit), commit.commit and len(commit.commit.parent_ids) > 1
    paths = (path for path in commit.paths_changed_from(parent) if path.lower().endswith(".md"))
    return not is_merge and any(_is_reordered(parent, commit, path) for path in paths)


def _is_reordered(old: GitSnapshot, new: GitSnapshot, path: str) -> bool:
    """A proposal's line is known by its id, so that rewording it does not hide a move."""
    versions = (filter(str.strip, side.document_or_empty(path).lines) for side in (old, new))
    first, second = (Counter("".join(ids_in(line)) or line for line in lines) for lines in versions)
    single = {key for key in first if first[key] == second[key] == 1}
    return [key for key in first if key in single] != [key for key in second if key in single]
