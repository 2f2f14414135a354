import pytest
from review_support import FACTS, MEMORY, day, dream

from support import bullets

DAY = day(1)
LONG = bullets(f"Loaf {number} came out well." for number in range(60))


def is_a_note(repo, path):
    listed = repo.nightkeep("status", "--files", "--format", "json").json["files"]
    role = {file["path"]: file["role"] for file in listed}[path]
    assert role in ("note", "topic")
    assert (("note-too-long", "error", path, 51) in repo.findings("lint")) == (role == "note")
    assert bool(dream(repo)) == (role == "note")
    return role == "note"


@pytest.mark.parametrize(
    ("name", "patterns", "expected"),
    [
        (f"{DAY}-trip.md", "", True),
        (f"daily-notes/{DAY}.md", "", True),
        (f"{DAY}/log.md", "", True),
        (f"{DAY.replace('-', '/')}.md", "", True),
        (f"archive/{DAY[:7]}/{DAY}.md", "", True),
        (f"日记/{DAY}.md", "", True),
        (f"content/post-drafts/{DAY}.md", "", False),
        (f"ideas/{DAY}-strategist.md", "", False),
        (f"reports/daily/{DAY}.md", "", False),
        (f"daily-prices/{DAY}.md", "", False),
        (f"{DAY}/report.md", "", False),
        (f"overflow/ideas/{DAY}.md", "", False),
        (f"ops/{DAY}.md", "memory/ops", True),
        (f"ops/standup-{DAY}.md", "'memory/ops/*.md'", True),
        ("ops/rota.md", "memory/ops", False),
        (f"logs/{DAY}.md", "'!memory/logs/'", False),
        (f"ops/drafts/{DAY}.md", "memory/ops, '!*/drafts'", False),
    ],
)
def test_which_dated_files_are_notes(repo, name, patterns, expected):
    text = f"- {FACTS[1]}\n{LONG}"
    repo.commit(
        {"MEMORY.md": MEMORY, ".nightkeep.yaml": f"daily_notes: [{patterns}]", f"memory/{name}": text}
    )
    assert is_a_note(repo, f"memory/{name}") == expected


def test_a_change_cannot_make_its_own_note_a_topic(repo):
    path = f"memory/daily/{DAY}.md"
    start = repo.commit({"MEMORY.md": MEMORY, path: bullets(FACTS)})
    repo.stage({".nightkeep.yaml": "daily_notes: ['!memory/daily']", path: LONG[:-1] + " Good.\n"})
    assert ("note-too-long", "error", path, 51) in repo.findings("check")
    repo.write({path: bullets(FACTS)})
    repo.commit()
    repo.commit({path: ""})
    assert ("note-overwritten", "error", path, 1) in repo.findings("check", "--range", f"{start}..HEAD")
