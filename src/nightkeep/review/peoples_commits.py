"""Whether a commit that a person made on nightkeep/dreams still holds anything that HEAD lacks."""

from __future__ import annotations

import pygit2

from nightkeep.git.snapshot import GitSnapshot
from nightkeep.review.branch import lines_of, sides_of
from nightkeep.review.placement import HEADING_LINE
from nightkeep.review.queue import Queue
from nightkeep.workspace.markers import ids_in


def unmerged_commits(queue: Queue) -> list[pygit2.Commit]:
    """Judged by content, since a squash or a cherry-pick leaves no ancestry."""
    return [commit for commit in queue.branch.by_people if not _is_taken(queue, commit)]


def _is_taken(queue: Queue, commit: pygit2.Commit) -> bool:
    old, new = sides_of(queue.repo, commit)
    tip, head = GitSnapshot(queue.repo, queue.branch.tip), queue.head
    decided = queue.decisions.ids - {item.proposal.id for item in queue.having("pending", "waiting")}

    def is_taken(path: str) -> bool:
        if not path.lower().endswith((".md", ".jsonl")):
            return tip.file(path) == head.file(path)
        before, after, last, ours = (lines_of(side, path) - {HEADING_LINE} for side in (old, new, tip, head))
        added, removed = (after - before) & last, (before - after) - last
        missing = (added - ours) | (removed & ours)
        # What becomes of a promotion's line is for its decision to say.
        ids = {name for line in added | removed for name in ids_in(line)}
        return ids <= decided and all(ids_in(line) for line in missing)

    paths = new.paths_changed_from(old)
    return bool(paths) and all(map(is_taken, paths))
