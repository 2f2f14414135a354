"""The API's `lint`, `rules` and the merge driver."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.lint.fix import Fix
    from nightkeep.lint.manual import RuleManual
    from nightkeep.lint.rule import Report


class Linting(Opened):
    def lint(self, paths: Sequence[str | Path] = ()) -> Report:
        """Return the findings in the files on disk, at or below `paths`, old problems included."""
        from nightkeep.lint.files import lint_working_files

        return lint_working_files(self._repo, list(map(self._repo.relative, paths)))

    def fix_notes(
        self, paths: Sequence[str | Path] = (), *, dry_run: bool = False, force: bool = False
    ) -> list[Fix]:
        """Do what `lint --fix` does, and return what became of each note. A dry run returns the diffs."""
        from nightkeep.lint.fix import fix_files

        return fix_files(self._repo, list(map(self._repo.relative, paths)), write=not dry_run, force=force)

    @staticmethod
    def rules(name: str | None = None) -> list[RuleManual]:
        """Return the manual of every rule, or of the one named."""
        from nightkeep.lint.manual import manuals

        return manuals(name)

    def merge_files(self, base: Path, ours: Path, theirs: Path, path: str) -> bool:
        """Merge three versions of `path` into the file `ours`, and return whether it is free of conflicts."""
        from nightkeep.repair.merge import merge_files

        return merge_files(self._repo, base, ours, theirs, path)
