"""The limit on a sync that nobody asked for just now: memory may share its repository with a product."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids, time_of
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace.config import CONFIG_PATH, usable_config
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import LEDGER_PATH

_PATIENCE = timedelta(days=3)  # code that is not pushed yet is normal, for a while


class NotOnlyMemory(NightkeepError):
    """A commit that would be published or brought in changes some other file."""

    def __init__(self, commit: GitSnapshot, path: str) -> None:
        super().__init__(
            f"commit {commit.commit_id[:10]} changes {path}, and sync moves nothing but memory",
            "Pull and push that commit yourself, or run `nightkeep backup --push`, which moves all commits.",
        )
        self.is_overdue = datetime.now(UTC) - time_of(commit) > _PATIENCE


def require_only_memory(tip: GitSnapshot, known: Iterable[str]) -> None:
    """Raise for the oldest commit that leads to `tip`, is not among `known`'s, and is more than memory."""
    repo = tip.repo
    config = usable_config(GitSnapshot.head(repo))
    last = Layout(tip, config)
    for name in reversed(
        commit_ids(repo, tip.commit_id, *(f"^{name}" for name in known if name in repo.objects))
    ):
        new = GitSnapshot.at(repo, name)
        parents = [GitSnapshot(repo, parent) for parent in repo.commit(name).parents] or [before(new)]
        written = set.intersection(*(set(new.paths_changed_from(parent)) for parent in parents))
        set_up = {CONFIG_PATH, ".gitignore"} if CONFIG_PATH in written else set()
        layouts = [last, *(Layout(side, config) for side in (new, *parents))]
        for path in sorted(written - set_up - {LEDGER_PATH}):
            file = next(filter(None, (layout.locate(path) for layout in layouts)), None)
            if not file or file.role == "state":
                raise NotOnlyMemory(new, path)
