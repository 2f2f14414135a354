"""A workspace with facts that `dream` proposes, and short ways to look at the result."""

import re
from contextlib import contextmanager
from datetime import date, timedelta

from support import NIGHTKEEP

MEMORY = "# Memory\n\n## People\n\n- Ines runs the harbour office.\n"
FACTS = [
    "Marta always wants invoices sent as PDF attachments.",
    "Never restart the billing database during business hours.",
    "Tomas prefers short voice messages over long emails.",
    "Always rotate the greenhouse sensor batteries before winter.",
    "Never publish newsletter drafts without approval from Priya.",
    "Always book train tickets through the company travel portal.",
]
DREAMS = "nightkeep/dreams"
LEDGER = ".nightkeep/ledger.jsonl"


def day(ago=0):
    return str(date.today() - timedelta(days=ago))


def note(facts, ago=1, folder=""):
    text = f"# {day(ago)}\n\n## Lessons\n\n" + "".join(f"- {fact}\n" for fact in facts)
    return {f"{folder}memory/{day(ago)}.md": text}


def succeed(repo, *arguments):
    outcome = repo.nightkeep(*arguments)
    assert outcome.code == 0, outcome.text
    return outcome


def dream(repo, *options):
    """Tonight's proposals: the text of each, by id, in the branch's order."""
    return {
        row["id"]: row["text"]
        for row in succeed(repo, "dream", *options, "--format", "json").json["proposals"]
    }


def dreamt(repo, count=3, memory=MEMORY, files=None):
    repo.commit(
        {**({"MEMORY.md": memory} if memory else {}), **note(FACTS[:count]), **(files or {})}, "Start"
    )
    proposals = dream(repo, "--only", "new")
    assert sorted(proposals.values()) == sorted(FACTS[:count])
    return proposals


def pending(repo):
    return [row["id"] for row in succeed(repo, "review", "--format", "json").json["proposals"]]


def declined(repo):
    rows = succeed(repo, "review", "--declined", "--format", "json").json["declined"]
    return {row["id"]: row["decision"] for row in rows}


def marked(text):
    return re.findall(r"<!-- nightkeep:(\w+) ", text)


def trailers(repo, revisions="HEAD"):
    return repo.git(
        "log", "--reverse", "--format=%(trailers:key=Nightkeep-Promotion,valueonly)", revisions
    ).split()


def commit_of(repo, promotion_id, revisions=DREAMS):
    return repo.git("rev-list", "-1", f"--grep=Nightkeep-Promotion: {promotion_id}", revisions)


def assert_guard_passes(repo, tip="HEAD"):
    first = repo.git("rev-list", "--max-parents=0", tip)
    findings = repo.findings("check", "--range", f"{first}..{tip}")
    # A fault that a later commit fixes is only a warning, so no severity is let off.
    assert [finding for finding in findings if re.search("append-only|ledger|conflict", finding[0])] == []
    assert [finding for finding in findings if finding[1] == "error"] == []


def assert_clean(repo):
    assert repo.git("status", "--porcelain") == ""


def use_driver(repo):
    repo.git("config", "merge.nightkeep.driver", f"{NIGHTKEEP} merge-driver %O %A %B %P")
    names = ("MEMORY.md", "DREAMS.md", "ledger.jsonl")
    repo.write({".git/info/attributes": "".join(f"{name} merge=nightkeep\n" for name in names)})


def encrypt(repo, pattern="*.md"):
    for step in ("clean", "smudge"):
        repo.git("config", f"filter.crypt.{step}", "tr a-zA-Z n-za-mN-ZA-M")
    repo.write({".gitattributes": f"{pattern} filter=crypt\n"})


@contextmanager
def on_the_branch(repo):
    repo.git("switch", DREAMS)
    yield
    repo.git("switch", "main")
