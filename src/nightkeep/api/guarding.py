"""The API's `check`, `backup`, `restore` and `rewrite`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.hooks.ranges import Progress
    from nightkeep.lint.rule import Report
    from nightkeep.repair.backup import Backup
    from nightkeep.repair.restore import Restored, RestoreOptions
    from nightkeep.repair.rewrite import RewriteOptions, Rewritten


class Guarding(Opened):
    def check(self, *, rules: Sequence[str] = (), fix: bool = False) -> Report:
        """Return what the staged change introduces. With `fix`, first fix and stage what needs no person."""
        if fix:
            from nightkeep.hooks.fixing import fix_staged

            return fix_staged(self._repo, tuple(rules))
        from nightkeep.hooks.staged import check_staged

        return check_staged(self._repo, tuple(rules))

    def check_range(
        self, commits: str | None, *, rules: Sequence[str] = (), progress: Progress = iter
    ) -> Report:
        """Return what each commit of `A..B` introduces. None stands for the range that CI was started for."""
        from nightkeep.hooks.ci import check_range

        return check_range(self._repo, commits, tuple(rules), progress)

    def check_under_pre_commit(self, *, rules: Sequence[str] = (), fix: bool = False) -> Report:
        """Return the findings for whichever commit, push or run the pre-commit framework was started for."""
        from nightkeep.hooks.framework import check_for_framework, is_committing

        if fix and is_committing(self._repo):
            return self.check(rules=rules, fix=True)
        return check_for_framework(self._repo, tuple(rules))

    def check_write(self, path: str, data: bytes) -> Report:
        """Return what is wrong with `data` as the next version of a file on disk. Nothing is written."""
        from nightkeep.hooks.write import check_write

        return check_write(self._repo, path, data)

    def backup(self, *, push: bool = False) -> Backup:
        """Commit the memory on disk. Return the commit, and the concerns that need a person."""
        from nightkeep.repair.backup import back_up

        return back_up(self._repo, push=push)

    def restore(self, options: RestoreOptions | None = None) -> Restored:
        """Bring lost entries back. Return what changed in each file."""
        from nightkeep.repair.restore import RestoreOptions, restore

        return restore(self._repo, options or RestoreOptions())

    def rewrite(self, reason: str, options: RewriteOptions | None = None) -> Rewritten:
        """Commit the operator's edit with its ledger records. Return the commit, and what it takes out."""
        from nightkeep.repair.rewrite import RewriteOptions, rewrite

        return rewrite(self._repo, reason, options or RewriteOptions())
