"""The Python API: a method for each command.

Importing every command would take longer than most of them run, so each is imported when it is first called.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nightkeep.git.repository import Repo
from nightkeep.search.query import Lines, SearchOptions, SearchResults, get_lines, search


class _Deferred:
    """A dotted name, such as `lint.fix.fix_files`, whose module is imported when it is called."""

    def __init__(self, *parts: str) -> None:
        self._parts = parts

    def __getattr__(self, name: str) -> _Deferred:
        return _Deferred(*self._parts, name)

    def __call__(self, *arguments: object, **options: object) -> object:
        *module, name = self._parts
        return getattr(import_module(".".join(["nightkeep", *module])), name)(*arguments, **options)


if TYPE_CHECKING:
    import nightkeep.hooks.events
    import nightkeep.hooks.fixing
    import nightkeep.hooks.write
    import nightkeep.status.watch  # noqa: F401  mypy sees only the modules that something here imports
    from nightkeep import dream, hooks, lint, repair, report, review, status
    from nightkeep.dream.explanation import Explanation
    from nightkeep.dream.night import DreamOptions
    from nightkeep.dream.propose import Proposed
    from nightkeep.dream.run import Dreamt
    from nightkeep.hooks.commits import Progress
    from nightkeep.hooks.install.steps import InitOptions, Setup
    from nightkeep.lint import Report
    from nightkeep.lint.fix import Fix
    from nightkeep.lint.manual import RuleManual
    from nightkeep.repair.backup import Backup
    from nightkeep.repair.restore import Restored, RestoreOptions
    from nightkeep.repair.rewrite import RewriteOptions, Rewritten
    from nightkeep.repair.trim import Trim
    from nightkeep.report import Page
    from nightkeep.review.applying import WaitingHandOver
    from nightkeep.review.deciding import Action, Choice, Decided
    from nightkeep.review.listing import DeclinedFact, QueueListing
    from nightkeep.search import log
    from nightkeep.search.log import Log
    from nightkeep.status.facts import ListedFile, Status
else:
    dream, hooks, lint, repair, report, review, status = map(
        _Deferred, ("dream", "hooks", "lint", "repair", "report", "review", "status")
    )
    log = _Deferred("search", "log")


class Memory:
    """One repository's memory. Results are typed, and have their secrets masked."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self._repo = Repo(folder)

    def init(self, options: InitOptions | None = None) -> Setup:
        """Install the hooks and write the config. Return what was done, and what is left to do."""
        return hooks.install.steps.set_up(self._repo, options or hooks.install.steps.InitOptions())

    def uninstall(self) -> list[str]:
        """Take out what `init` put in. Return a line for each thing removed or kept."""
        return hooks.install.steps.take_down(self._repo)

    def check(self, *, rules: Sequence[str] = (), fix: bool = False) -> Report:
        """Return what the staged change introduces. With `fix`, first fix and stage what needs no person."""
        check = hooks.fixing.fix_staged if fix else hooks.staged.check_staged
        return check(self._repo, tuple(rules))

    def check_range(
        self, commits: str | None, *, rules: Sequence[str] = (), progress: Progress = iter
    ) -> Report:
        """Return what each commit of `A..B` introduces. None stands for the range that CI was started for."""
        return hooks.events.check_range(self._repo, commits, tuple(rules), progress)

    def check_write(self, path: str, data: bytes) -> Report:
        """Return what is wrong with `data` as the next version of a file on disk. Nothing is written."""
        return hooks.write.check_write(self._repo, path, data)

    def backup(self, *, push: bool = False, join: bool = False) -> Backup:
        """Commit the memory on disk. Return the commit, and the concerns that need a person.

        If this clone has `nightkeep.notify`, it also sends the alerts and the digest that are due.
        """
        return status.watch.back_up_and_tell(self._repo, push=push or join, join=join)

    def restore(self, options: RestoreOptions | None = None) -> Restored:
        """Bring lost entries back. Return what changed in each file."""
        return repair.restore.restore(self._repo, options or repair.restore.RestoreOptions())

    def rewrite(self, reason: str, options: RewriteOptions | None = None) -> Rewritten:
        """Commit the operator's edit with its ledger records. Return the commit, and what it takes out."""
        return repair.rewrite.rewrite(self._repo, reason, options or repair.rewrite.RewriteOptions())

    def lint(self, paths: Sequence[str | Path] = (), *, rules: Sequence[str] = ()) -> Report:
        """Return the findings in the files on disk, at or below `paths`, old problems included."""
        return lint.files.lint_working_files(self._repo, list(map(self._repo.relative, paths)), tuple(rules))

    def fix_notes(
        self, paths: Sequence[str | Path] = (), *, dry_run: bool = False, force: bool = False
    ) -> list[Fix]:
        """Do what `lint --fix` does, and return what became of each note. A dry run returns the diffs."""
        return lint.fix.fix_files(
            self._repo, list(map(self._repo.relative, paths)), write=not dry_run, force=force
        )

    @staticmethod
    def rules(name: str | None = None) -> list[RuleManual]:
        """Return the manual of every rule, or of the one named."""
        return lint.manual.manuals(name)

    def status(self, *, workspaces: Sequence[str] = ()) -> Status:
        """Return each workspace's health, what is unguarded or unsaved, and the command to run next."""
        return status.survey.gather(self._repo, workspaces)

    def report(self, output: str | Path | None = None, *, workspaces: Sequence[str] = ()) -> Page:
        """Write memory's page, under .git unless `output` names a file. Return its `path`."""
        return report.write_report(self._repo, workspaces, output)

    def files(self, *, workspaces: Sequence[str] = ()) -> list[ListedFile]:
        """Return every file that counts as memory, with its role."""
        return status.facts.memory_files(self._repo, workspaces)

    def search(
        self,
        query: str,
        *,
        at: str | None = None,
        lost: bool = False,
        workspaces: Sequence[str] = (),
        limit: int = 6,
        embeddings: bool | None = None,
        record: bool = True,
    ) -> SearchResults:
        """Return the best matches in memory as it is, as it was `at` a commit or day, or among the `lost`."""
        return search(self._repo, query, SearchOptions(at, lost, workspaces, limit, embeddings, record))

    def get(self, target: str, *, at: str | None = None) -> Lines:
        """Return the lines of a memory file that `PATH[:A-B]` names."""
        return get_lines(self._repo, target, at)

    def log(
        self, query: str | None = None, *, since: str | None = None, workspaces: Sequence[str] = ()
    ) -> Log:
        """Return what entered, changed in or left memory, newest first. With a query, one fact's history."""
        return log.read_log(self._repo, query, since, workspaces)

    def trim(
        self, *, workspaces: Sequence[str] = (), ids: Collection[str] | None = None, dry_run: bool = False
    ) -> Trim:
        """Return the entries least worth loading, after archiving those with these `ids`, or just enough."""
        return repair.trim.trim(self._repo, workspaces, ids, dry_run=dry_run)

    def dream(self, options: DreamOptions | None = None) -> Dreamt:
        """Propose lasting facts. Return tonight's `proposals`, all that are `pending`, and the `dropped`.

        A reader that fails raises nothing: see the `failures` of each of `calls`.
        """
        return dream.run.run_dream(self._repo, options or dream.night.DreamOptions())

    def explain(self, query: str, options: DreamOptions | None = None) -> list[Explanation]:
        """Return why each statement that has these words, or this id, was or was not proposed."""
        return dream.explanation.explain(self._repo, query, options or dream.night.DreamOptions())

    def review(self) -> QueueListing:
        """Return the pending `proposals`, those accepted and `waiting`, and the `hand_overs`."""
        return review.listing.list_queue(self._repo)

    def declined(self) -> list[DeclinedFact]:
        """Return the facts that were rejected, undone or reverted."""
        return review.listing.list_declined(self._repo)

    def accept(self, *ids: str, everything: bool = False, force: bool = False) -> Decided:
        """Add proposals to MEMORY.md, each as a commit of its own.

        Return the `decisions`, each with its `result`, and the `hand_overs`.
        """
        if everything:
            return review.deciding.decide_all(self._repo, "accept", force=force)
        return review.deciding.decide(self._repo, _choices("accept", ids), force=force)

    def reject(self, *ids: str, everything: bool = False, reason: str = "", lift: bool = False) -> Decided:
        """Decline proposals, or with `lift` take that back for the ids. Return what `accept` does."""
        if everything and not lift:
            return review.deciding.decide_all(self._repo, "reject", reason=reason)
        return review.deciding.decide(self._repo, _choices("lift" if lift else "reject", ids), reason=reason)

    def undo(self, *ids: str, reason: str = "", force: bool = False) -> Decided:
        """Take promotions out of MEMORY.md for good. Return what `accept` does."""
        return review.deciding.decide(self._repo, _choices("undo", ids), reason=reason, force=force)

    def propose(
        self, path: str, line: int, end: int | None = None, *, text: str | None = None, by: str = "agent"
    ) -> Proposed:
        """Queue lines of a note, or `text` as their wording. Return the `proposal`, unless it repeats one."""
        return dream.propose.propose(
            self._repo,
            review.proposal.Source(self._repo.relative(path), line, end or line),
            text=text,
            by=by,
        )

    def handover(self, *, cancel: bool = False) -> list[WaitingHandOver]:
        """Return every change that waits for the agent, as one `message` for each file.

        Opened in a workspace below the repository's root, it gives only that workspace's. `cancel` first
        calls off those that are no decision on a proposal.
        """
        return review.applying.hand_overs_here(self._repo, cancel=cancel)


def _choices(action: Action, ids: Sequence[str]) -> list[Choice]:
    return [review.deciding.Choice(action, name) for name in ids]
