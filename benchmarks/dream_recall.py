"""How much of what people later kept `dream` had proposed: `python benchmarks/dream_recall.py REPOS.tsv`.

Each history is replayed. At every commit that changes a MEMORY.md, one night is planned as of that day,
from that commit's notes and the MEMORY.md before it, with default settings and earlier picks counted as
reviewed. An added entry counts if a statement in the notes holds most of its words. OpenClaw's own
promotions are left out, since nobody chose them. Only counts are printed.
"""

import csv
import sys
from collections import Counter, defaultdict
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path

from dream_baseline import most_recurring, statements

from nightkeep.dream.night import DreamOptions, Sleep, plan_night
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.prose import plain
from nightkeep.text.similarity import coverage
from nightkeep.text.words import terms_of
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout, Workspace

SAME = 0.6
MIN_TERMS = 5
RANKERS = ("dream", "baseline", "matched")  # the last is the baseline, held to as many picks as dream


def entries(snapshot: GitSnapshot, path: str) -> set[frozenset[str]]:
    memory = snapshot.document(path)
    texts = [block.text for block in memory.blocks if block.kind == "text"] if memory else []
    chosen = (terms_of(plain(text)) for text in texts if "[score=" not in text)
    return {terms for terms in chosen if len(terms) >= MIN_TERMS}


def is_among(entry: frozenset[str], others: list[frozenset[str]]) -> bool:
    return any(coverage(entry, other) >= SAME for other in others)


def replay(repo: Repo, workspace: Workspace) -> Counter[str]:
    path, settings = workspace.memory_path(GitSnapshot.head(repo)), workspace.settings.dream
    counts: Counter[str] = Counter()
    picks: dict[str, list[str]] = {ranker: [] for ranker in RANKERS}
    known: set[frozenset[str]] = set()
    for revision in repo.git_text("rev-list", "--reverse", "--first-parent", "HEAD", "--", path).split():
        after = GitSnapshot.at(repo, revision)
        before = GitSnapshot(repo, next(iter(after.commit.parents), None))
        added = [entry for entry in entries(after, path) - known if not is_among(entry, list(known))]
        known |= entries(after, path)
        if not added or not before.file(path):
            continue  # a file that arrives whole shows no choice being made
        day = date.fromtimestamp(after.commit.commit_time)
        snapshot = GitSnapshot(repo, after.commit, {path: before.file(path)})
        said = statements(snapshot, workspace, day - timedelta(settings.days), day)
        sleep = Sleep(Layout(snapshot, Config()), workspace, DreamOptions(as_of=day))
        night = plan_night(sleep, settings.limit, declined=list(map(fingerprint, picks["dream"])))
        picks["dream"] += [proposal.text for proposal in night.proposals]
        picks["baseline"] += most_recurring(said, settings.limit, frozenset(picks["baseline"]))
        picks["matched"] += most_recurring(said, len(night.proposals), frozenset(picks["matched"]))
        sources = [terms_of(one.text) for one in said]
        sourced = [entry for entry in added if is_among(entry, sources)]
        counts.update(nights=1, sourced=len(sourced))
        for ranker in RANKERS:
            proposed = list(map(terms_of, picks[ranker]))
            counts[ranker] += sum(is_among(entry, proposed) for entry in sourced)
    counts.update({f"{ranker} picks": len(picks[ranker]) for ranker in RANKERS})
    return counts


def main(repos: Path) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with repos.open(encoding="utf-8-sig", newline="") as file:
        for listed in csv.DictReader(file, delimiter="\t"):
            with chdir(listed["path"]):
                repo = Repo()
                for workspace in Layout(GitSnapshot.head(repo), Config()).workspaces():
                    counts = replay(repo, workspace)
                    totals["all"] += counts
                    totals[listed["split"]] += counts
    for split, counts in sorted(totals.items()):
        print(f"{split}: {counts['nights']} nights, {counts['sourced']} added entries with a source")
        for ranker in RANKERS:
            share = counts[ranker] / (counts["sourced"] or 1)
            print(f"  {ranker:9}had {counts[ranker]} ({share:.1%}), in {counts[f'{ranker} picks']} picks")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
