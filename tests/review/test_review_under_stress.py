"""Random sequences, a busy agent, kills and races."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from datetime import date

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from review_support import (
    DREAMS,
    FACTS,
    MEMORY,
    assert_clean,
    assert_guard_passes,
    day,
    dream,
    dreamt,
    marked,
    note,
    pending,
    succeed,
    trailers,
)

from nightkeep.git.repository import Repo
from nightkeep.review.intake import rebuild
from nightkeep.review.proposal import Proposal, Source
from nightkeep.review.queue import Queue
from nightkeep.workspace import writer
from support import NIGHTKEEP, Sandbox

PICK = st.integers(0, 5)


class Review(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.repo = Sandbox.create(tempfile.mkdtemp(dir=folder))
        self.unwritten, self.lines = FACTS[3:], ["- Ines runs the harbour office."]
        self.pending, self.kept, self.declined = [], [], []

    @initialize(position=st.sampled_from(["anywhere", "end"]))
    def start(self, position):
        self.pending += dreamt(self.repo, files={".nightkeep.yaml": f"position: {position}\n"})

    @rule()
    def night(self):
        if self.unwritten:
            self.repo.commit(note([self.unwritten.pop()], ago=2 + len(self.unwritten)))
        proposed = dream(self.repo)
        assert not proposed.keys() & {*self.pending, *self.kept, *self.declined}
        self.pending += proposed

    @precondition(lambda self: self.pending)
    @rule(pick=PICK, command=st.sampled_from(["accept", "accept", "reject"]))
    def decide(self, pick, command):
        name = self.pending.pop(pick % len(self.pending))
        succeed(self.repo, command, name)
        (self.kept if command == "accept" else self.declined).append(name)

    @precondition(lambda self: self.kept)
    @rule(pick=PICK)
    def undo(self, pick):
        self.declined.append(self.kept.pop(pick % len(self.kept)))
        succeed(self.repo, "undo", self.declined[-1])

    @rule(
        shape=st.sampled_from(["- Entry {}\n", "\nParagraph {}\n", "\n## Section {}\n"]),
        then=st.sampled_from(["leave", "stage", "commit"]),
    )
    def agent_appends(self, shape, then):
        text = shape.format(len(self.lines))
        self.lines.append(text.strip())
        self.repo.append("MEMORY.md", text)
        if then != "leave":
            getattr(self.repo, then)()

    @invariant()
    def nothing_is_lost_or_doubled(self):
        memory = self.repo.read("MEMORY.md")
        assert [line for line in memory.split("\n") if line in self.lines] == self.lines
        assert sorted(marked(memory)) == sorted(self.kept)
        assert marked(self.repo.git("show", "HEAD:MEMORY.md")) == marked(memory)
        assert pending(self.repo) == self.pending

    def teardown(self):
        if self.repo.run("git", "rev-parse", "--verify", DREAMS).code == 0:
            self.repo.commit()
            assert_guard_passes(self.repo)
            assert_guard_passes(self.repo, DREAMS)


def test_any_sequence_of_dreams_decisions_and_appends(tmp_path):
    run_state_machine_as_test(
        lambda: Review(tmp_path), settings=settings(max_examples=10, stateful_step_count=15)
    )


APPENDER = """
import itertools, os, sys, time
kept_open = open("MEMORY.md", "ab", buffering=0) if sys.argv[1] == "kept-open" else None
for number in itertools.count():
    (kept_open or open("MEMORY.md", "ab", buffering=0)).write(b"- line %d\\n" % number)
    if number % 100 == 0:
        (kept_open or open("MEMORY.md", "ab", buffering=0)).write(b"\\n## Part %d\\n\\n" % number)
    time.sleep(0.002)
    if os.path.exists(".git/stop"):
        sys.exit(print(number + 1))
"""


@pytest.mark.parametrize("style", ["kept-open", "reopened"])
def test_a_process_that_appends_all_through_fifty_accepts_loses_no_line(repo, style):
    facts = [f"Always send crate {100 + n} to dock {900 - n}." for n in range(50)]
    repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": "load_cap: 1000000\n", **note(facts)})
    source = (Source(f"memory/{day(1)}.md", 5, 5),)
    proposals = [Proposal(f"{n:012x}", ".", fact, 1.0, source, "stated", {}) for n, fact in enumerate(facts)]
    rebuild(Queue(repo.open()), [], [proposal._replace(night=date.today()) for proposal in proposals])

    with subprocess.Popen(
        [sys.executable, "-c", APPENDER, style], cwd=repo.path, stdout=subprocess.PIPE
    ) as agent:
        try:
            for start in range(2):
                succeed(repo, "accept", *(proposal.id for proposal in proposals[start::2]))
        finally:
            repo.write({".git/stop": ""})
        count = int(agent.stdout.read())

    memory = repo.read("MEMORY.md")
    assert count > 10
    assert re.findall(r"^- line (\d+)$", memory, re.MULTILINE) == [str(n) for n in range(count)]
    assert len(set(marked(memory))) == len(marked(memory)) == len(trailers(repo)) == 50
    assert "- line" not in repo.git("show", "HEAD:MEMORY.md")


VISIBLE = {"update-index", "update-ref"}  # a loose object changes nothing


def killed_after(step, repo, *arguments):
    """Run the command in a child that gets SIGKILL right after its nth write. False if it had fewer."""
    if child := os.fork():
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])
    steps = itertools.count(1)

    def deadly(function, is_write=lambda *_: True):
        def call(*given, **options):
            result = function(*given, **options)
            if is_write(*given) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return call

    try:
        Repo.run = deadly(Repo.run, lambda _, *words: VISIBLE & set(words))
        writer._append, writer._overwrite = deadly(writer._append), deadly(writer._overwrite)
        repo.nightkeep(*arguments)
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("command", ["dream", "accept", "undo"])
def test_a_kill_at_any_step_is_finished_by_the_next_run(repo, tmp_path, command):
    memory = MEMORY + "\n## Kept from daily notes\n\n- By hand.\n\n## Later\n\n- The last line.\n"
    first, second = dreamt(repo, 2, memory=memory)
    if command == "dream":
        repo.git("branch", "-D", DREAMS)
    else:
        succeed(repo, "accept", first)
    arguments = {"dream": ["dream"], "accept": ["accept", second], "undo": ["undo", first]}[command]
    kept, left = {"dream": ([], [first, second]), "accept": ([first, second], []), "undo": ([], [second])}[
        command
    ]

    for step in itertools.count(1):
        copy = Sandbox(shutil.copytree(repo.path, tmp_path / f"killed-{step}"))
        if not killed_after(step, copy, *arguments):
            break
        copy.git("fsck", "--strict")
        assert set(memory.split("\n")) <= set(copy.read("MEMORY.md").split("\n"))
        succeed(copy, *arguments)
        assert (marked(copy.read("MEMORY.md")), pending(copy)) == (kept, left)
        assert len(set(trailers(copy, DREAMS))) == len(trailers(copy, DREAMS)) == 2
        assert copy.git("show", f"{DREAMS}:DREAMS.md").count("Proposed") == 2
        assert_clean(copy)
        assert_guard_passes(copy, DREAMS)
    assert step > (1 if command == "dream" else 3)


@pytest.mark.parametrize("has_identity", [True, False])
def test_accept_builds_one_queue_and_starts_few_git_processes(repo, home, monkeypatch, has_identity):
    dreamt(repo, 6)
    repo.commit(note(["Opened the shop."], ago=0))
    repo.stage({"MEMORY.md": MEMORY + "- Staged.\n"})
    *chosen, last = pending(repo)
    if not has_identity:
        (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    started, queues = [], []
    popen, build = subprocess.Popen.__init__, Queue.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *a, **k: started.append(a[1]) or popen(*a, **k))
    monkeypatch.setattr(Queue, "__init__", lambda *a: queues.append(1) or build(*a))
    for ids in (chosen, [last]):  # the first rebuilds the branch, and the second commits the diary
        del started[:], queues[:]
        succeed(repo, "accept", *ids)
        assert (len(queues), len(started) <= 15) == (1, True), started
    assert trailers(repo) == [*chosen, last]


def test_two_dreams_at_once_give_one_set_of_proposals(repo):
    repo.commit({"MEMORY.md": MEMORY, **note(FACTS)})
    runs = [subprocess.Popen([NIGHTKEEP, "dream", "--limit", "3"], cwd=repo.path) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert len(set(trailers(repo, DREAMS))) == 3
    assert repo.git("rev-list", "--count", f"HEAD..{DREAMS}") == "4"


@pytest.mark.parametrize("moment", ["diff-index", "update-index"])
def test_the_agent_may_commit_in_the_middle_of_an_accept(repo, monkeypatch, moment):
    first, second = dreamt(repo, 2)
    run, commits = Repo.run, itertools.count(1)

    def run_beside_the_agent(self, *words, **options):
        if moment in words and next(commits) == 1:
            repo.write({"other.md": "The agent's.\n"})
            repo.git("add", "other.md")
            repo.git("commit", "-m", "Agent")
        return run(self, *words, **options)

    monkeypatch.setattr(Repo, "run", run_beside_the_agent)
    succeed(repo, "accept", second)
    assert (trailers(repo), pending(repo)) == ([second], [first])
    assert repo.git("show", "HEAD:other.md") == "The agent's."
    assert_clean(repo)
    assert_guard_passes(repo)
