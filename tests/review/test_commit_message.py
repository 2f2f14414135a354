import os
from datetime import date

import pytest
from review_support import (
    DREAMS,
    FACTS,
    MEMORY,
    succeed,
    trailers,
)

from nightkeep.review.intake import rebuild
from nightkeep.review.proposal import Proposal, Source
from nightkeep.review.queue import Queue


def queue_up(repo, text, path="memory/2026-01-01.md"):
    repo.commit({"MEMORY.md": MEMORY, path: f"- {text}\n"})
    proposal = Proposal("0123456789ab", ".", text, 0.5, (Source(path, 1, 1),), "recurring", {"recency": 0.25})
    proposal = proposal._replace(night=date(2026, 1, 2))
    rebuild(Queue(repo.open()), [], [proposal])
    queue = Queue(repo.open())
    assert queue.having("pending") == [proposal._replace(commit=repo.git("rev-parse", DREAMS))]
    assert not queue.branch.by_people
    return repo.git("log", "-1", "--format=%B", DREAMS)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Nightkeep-Promotion: ffffffffffff", "Nightkeep-Promotion: f"),
        ("Nightkeep-Queue: v9 a b", "Nightkeep-Queue: v9"),
        ("Co-authored-by: Someone <someone@example.com>", "Co-authored-by:"),
        ("Always put [skip ci] in backup commits.", "[skip ci]"),
        ("The retry always fixes #12 for good.", "fixes #12"),
        ("fixup! is how Ines marks repairs.", "\nfixup!"),
        ("#general is the channel for news.", "\n#"),
        ("Never print \x1b[2J to the log.", "\x1b"),
    ],
)
def test_note_text_commands_nothing(repo, text, command):
    assert command not in "\n" + queue_up(repo, text)
    succeed(repo, "accept", "--all")
    assert f"- {text} <!--" in repo.read("MEMORY.md")
    assert trailers(repo) == ["0123456789ab"]


def test_a_long_fact_is_whole_in_the_body(repo):
    text = "Source: always " + "very " * 60 + "long."
    subject, _, body = queue_up(repo, text).partition("\n")
    assert (len(subject) <= 120, text in body) == (True, True)


@pytest.mark.parametrize("suffix", ["a b", "会议", "x-->y", "a\nScore: 9", "100%41", os.fsdecode(b"caf\xe9")])
def test_any_note_name_reads_back(repo, suffix):
    queue_up(repo, FACTS[0], f"memory/2026-01-01-{suffix}.md")
    assert "memory/2026-01-01-" in succeed(repo, "review").out
    succeed(repo, "accept", "--all")
    assert repo.read("MEMORY.md").count("-->") == 1


def test_a_queue_commit_of_version_1_still_reads(repo):
    repo.commit({"MEMORY.md": MEMORY})
    repo.git("switch", "-c", DREAMS)
    line = "- Tea is at four. <!-- nightkeep:0123456789ab memory/2026-01-01.md:3 -->\n"
    message = (
        "Tea is at four.\n\nSource: memory/2026-01-01.md:3-4\nRoute: stated\nScore: 0.5\n"
        "Signals: durability 0.9, recency 1\nNight: 2026-01-02\n\n"
        f"Nightkeep-Queue: v1 {'0' * 40} a538fafe5489\nNightkeep-Promotion: 0123456789ab"
    )
    repo.commit({"MEMORY.md": f"{MEMORY}\n## Kept from daily notes\n\n{line}"}, message)
    repo.git("switch", "main")
    branch = Queue(repo.open()).branch
    [proposal] = branch.items
    assert (proposal.text, proposal.sources[0].end, proposal.night) == (
        "Tea is at four.",
        4,
        date(2026, 1, 2),
    )
    assert not branch.by_people
