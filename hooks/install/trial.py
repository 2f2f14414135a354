"""Trying the rules on a repository's recent commits, to see which set-up fits it."""

import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.git.history import commit_ids
from nightkeep.git.repository import Repo
from nightkeep.hooks.staged import memory_paths
from nightkeep.lint.runner import check_change, is_fixable
from nightkeep.loss.change import commit_change
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.ledger import LEDGER_PATH, Removal, read_ledger
from nightkeep.workspace.settings import Config

DAYS = 30
MAX_SECONDS = 5
_ENOUGH_COMMITS = 10  # to say that an agent never edits

_Outcome = Literal["passed", "fixable", "needs a person", "not checked", "left out"]


class Trial(NamedTuple):
    """What the hook would have done with each commit that changed memory."""

    passed: int
    fixable: int  # refused, until `check --fix`
    need_a_person: list[str]  # the commits, newest first
    not_checked: int  # for lack of time, or since they cannot be read
    suggested: Literal["plain", "fix", "strict"]

    @property
    def commits(self) -> int:
        return self.passed + self.fixable + len(self.need_a_person)


def try_rules(repo: Repo, config: Config) -> Trial:
    """Return how the last 30 days fare under this config, as if `edits` were at its default."""
    config = config._replace(
        defaults=config.defaults._replace(edits="record"),
        overrides={root: settings._replace(edits="record") for root, settings in config.overrides.items()},
        signers=(),
    )
    since, deadline = datetime.now(UTC) - timedelta(DAYS), time.monotonic() + MAX_SECONDS
    names = commit_ids(repo, "HEAD", since=since) if repo.head else []
    outcomes: dict[_Outcome, list[str]] = defaultdict(list)
    for name in names:
        outcomes[_outcome(repo, name, config) if time.monotonic() < deadline else "not checked"].append(name)
    passed, fixable = len(outcomes["passed"]), len(outcomes["fixable"])
    trial = Trial(passed, fixable, outcomes["needs a person"], len(outcomes["not checked"]), "plain")
    if fixable:
        return trial._replace(suggested="fix")
    never_edits = passed >= _ENOUGH_COMMITS and not trial.not_checked
    return trial._replace(suggested="strict") if never_edits else trial


def _outcome(repo: Repo, name: str, config: Config) -> _Outcome:
    commit = repo.commit(name)
    if len(commit.parent_ids) != 1:  # an import, the end of a shallow clone, or a merge of the others
        return "left out"
    try:
        change = commit_change(repo, commit)._replace(config=config, old_config=config)
        if not memory_paths(change) - {CONFIG_PATH, LEDGER_PATH}:
            return "left out"
        findings = check_change(change)
        # Where nightkeep is in use already, what it recorded by itself has passed only for that.
        records = read_ledger(change.new).added_since(read_ledger(change.steps[0].old))
    except NightkeepError:
        return "not checked"
    # With init's ignore line, the agent's working state would never have been added.
    errors = [f for f in findings if f.severity == "error" and f.rule != "dream-state-committed"]
    if not all(map(is_fixable, errors)):
        return "needs a person"
    was_fixed = any(finding.is_waived for finding in findings) or any(
        isinstance(record, Removal) and record.automatic for record in records
    )
    return "fixable" if errors or was_fixed else "passed"
