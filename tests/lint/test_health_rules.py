"""The rules that check one file: near misses, then findings."""

from datetime import UTC, datetime, timedelta

import pytest

from nightkeep.agents.openclaw import PROFILE
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint import Subject, rule_module
from nightkeep.lint.runner import problems_in
from nightkeep.markdown.document import Document
from nightkeep.text.prose import template_of
from nightkeep.workspace.config import Settings
from nightkeep.workspace.discovery import MemoryFile, Workspace
from support import Sandbox

NOTE = "memory/2026-03-02.md"
SESSION = "# Session: 2026-03-02 09:15:00 UTC\n\n"
SCORE = " [score=0.812 recalls=0 avg=0.620 source=memory/2026-03-01.md:7-7]\n"
CONFLICT = "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> origin/main\n"
FACT = "- Invoices go out on the first of the month.\n"
STATE = "memory/.dreams/session-corpus/2026-03-02.txt"


def repeat(form, count=11):
    return "".join(form.format(number) for number in range(10, 10 + count))


# The rule, a file, and the lines that it must report.
CASES = {
    "underline": ("conflict-marker", "Title\n=======\n\n>>>>>>>> deep quote\n", []),
    "conflict": ("conflict-marker", f"- x\n{CONFLICT}", [2]),
    "half-resolved conflict": ("conflict-marker", "- b\n>>>>>>> origin/main\n", [2]),
    "field of two projects": (
        "duplicate-entry",
        "## A\n- Status: in daily use\n## B\n- Status: in daily use\n",
        [],
    ),
    "field of two lists": ("duplicate-entry", "**Oak**\n- Needs water\n\n**Elm**\n- Needs water\n", []),
    "field of two days": ("duplicate-entry", "## 2026-03-01\n- Done\n## 2026-03-02\n- Done\n", []),
    "mutable copy": ("duplicate-entry", f"{FACT}## Current status\n{FACT}", []),
    "copy": ("duplicate-entry", f"## A\n{FACT}## B\n{FACT.replace('Invoices', '**invoices**')}", [4]),
    "promoted copy": ("duplicate-entry", FACT + FACT.strip() + SCORE, [2]),
    "many copies": ("duplicate-entry", FACT * 5, [5]),
    "short copy": ("duplicate-entry", "- Likes tea\n- Likes tea\n", [2]),
    "chinese copy": ("duplicate-entry", "- 发票每月一号寄出。\n## 其他\n- 发票每月一号寄出\n", [3]),
    "two people": (
        "duplicate-entry",
        "## Ines\n- Is allergic to walnuts\n## Ravi\n- Is allergic to walnuts\n",
        [],
    ),
    "numbered list": (
        "read-tool-output",
        "1. Swept\n2. Wedged\n\n1: swept\n2: wedged\n10:00 - a\n11:00 - b\n",
        [],
    ),
    "rows of data": ("read-tool-output", "1\tceladon\n2\ttenmoku\n\n1|celadon|3\n2|tenmoku|2\n", []),
    "quoted listing": (
        "read-tool-output",
        "```\n     1\t# Day\n     2\t- a\n(End of file - 2 lines)\n```\n",
        [],
    ),
    "notice in prose": (
        "read-tool-output",
        "- It said [Use offset=4 to continue].\n(See the offset table)\n",
        [],
    ),
    "cat -n": ("read-tool-output", "# Day\n\n     9\tSwept.\n    10\n    11\tWedged.\n", [3]),
    "arrows": ("read-tool-output", "1→Swept.\n2→Wedged.\n", [1]),
    "bars": ("read-tool-output", "1| # Day\n2|\n3| Swept.\n\n(End of file — 3 lines total)\n", [1, 5]),
    "colons": ("read-tool-output", "7: - Swept.\n8: - Wedged.\n", [1]),
    "more lines": ("read-tool-output", "- a\n\n[39 more lines in file. Use offset=2 to continue.]\n", [3]),
    "loaded in part": ("read-tool-output", "[...truncated, read MEMORY.md for full content...]\n", [1]),
    "sound promotion": (
        "promoted-junk",
        f"- Deploys: run `make ship` from main, never from a branch.{SCORE}",
        [],
    ),
    "own entry": ("promoted-junk", "- User: Noor\n", []),
    "promoted example": ("promoted-junk", f"```\n- ## Decision{SCORE}```\n", []),
    "heading": ("promoted-junk", f"- ## Decision{SCORE}", [1]),
    "lead-in": ("promoted-junk", f"- **Changes made:**{SCORE}", [1]),
    "command": ("promoted-junk", f"- npm run build{SCORE}", [1]),
    "chunk": ("promoted-junk", f"- # 2026-03-01 ## Heartbeat - Inbox empty.{SCORE}", [1]),
    "staging record": ("promoted-junk", f"- - Candidate: Filament - confidence: 0.62{SCORE}", [1]),
    "marked turn": (
        "promoted-junk",
        "<!-- openclaw-memory-promotion:k -->\n- User: hi Source: memory/a.md#L1-L2\n",
        [2],
    ),
    "status at the limit": ("status-block-too-long", "## Current status\n" + repeat("- a{}\n\n", 15), []),
    "status ended": ("status-block-too-long", "## Current status\n### Facts\n" + repeat("- a{}\n", 16), []),
    "long status": ("status-block-too-long", "# M\n## CURRENT STATUS\n" + repeat("- a{}\n", 16), [2]),
    "no changes": ("repeated-status", repeat("- {}:00 Heartbeat check: no changes\n"), []),
    "no changes in chinese": ("repeated-status", repeat("- {}:00 心跳检查完成：无变化\n"), []),
    "series": ("repeated-status", repeat("- Merged the pull request number {}\n"), []),
    "short field": ("repeated-status", repeat("## Job {}\n- Status: done\n"), []),
    "table": ("repeated-status", repeat("| {}:00 | the inbox has nothing unread |\n"), []),
    "pasted log": (
        "repeated-status",
        "```\n" + repeat("{}:00 connection refused by the peer\n") + "```\n",
        [],
    ),
    "chat": ("repeated-status", SESSION + repeat("user: {}:00 read the heartbeat file now\n"), []),
    "heartbeat": ("repeated-status", repeat("- {0}:00 Inbox has {0} unread, calendar clear\n"), [2]),
    "short heartbeat": ("repeated-status", repeat("- {0}:00 inbox: {0} unread\n"), [2]),
    "bare reply": ("repeated-status", repeat("- {}:00 HEARTBEAT_OK\n"), []),
    "chinese heartbeat": ("repeated-status", repeat("- {0}:00 邮箱有{0}封未读，磁盘正常\n"), [2]),
    "flushed four times": ("repeated-status", "## Flush\n- Agreed to repaint the hall in May.\n" * 4, [4]),
    "run at the limit": ("entry-too-long", "## 06:00 Heartbeat\n" + repeat("- a{}\n\n", 10), []),
    "conversation": ("entry-too-long", "## 14:00 Talk with Noor\n" + repeat("- a{}\n"), []),
    "work on a job": ("entry-too-long", "## 14:00 Fixed the cron job\n" + repeat("- a{}\n"), []),
    "many short runs": ("entry-too-long", "## Heartbeats since 06:00, cron\n" + repeat("- {}:00 fine\n"), []),
    "report": ("entry-too-long", "# Day\n## 06:00 Heartbeat\n" + repeat("### Part {}\n"), [2]),
    "report as an item": ("entry-too-long", "- a\n- 06:00 巡检\n" + repeat("  - a{}\n") + "- b\n", [2]),
    "report in code": ("entry-too-long", "## Cron (06:00)\n```\n" + repeat("# a{}\n") + "```\n", [1]),
    "line at the limit": ("line-too-long", "é" * 1000 + "\n" + "e\u0301" * 1000 + "\n", []),
    "long turn": ("line-too-long", SESSION + "a" * 1277, []),
    "long line": ("line-too-long", "- a\n- " + "a" * 1275, [2]),
    "code": ("escaped-newlines", '- Use `a\\n- b` or "a\\n\\nb".\n```\na\\n- b\n```\n', []),
    "path": ("escaped-newlines", "- Saved in C:\\notes\\new, split on \\n as usual.\n", []),
    "escaped section": ("escaped-newlines", "- a\n## Errands\\n- Posted the parcel.\n", [2]),
    "spelling": ("hidden-text", "- 👩\u200d💻 ❤\ufe0f\u200d🔥 می\u200cخواهم שלום\u200f\ta\xa0b\n", []),
    "flag": ("hidden-text", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f\n", []),
    "tags": ("hidden-text", "- a\n- Hello\U000e0068\U000e0069\n", [2]),
    "override": ("hidden-text", "- invoice\u202efdp.exe\n- a\u2066b\n", [1, 2]),
    "joiner in a word": ("hidden-text", "- pay\u200dpal\n", [1]),
    "selectors": ("hidden-text", "- 😀\U000e0158\U000e0159\n", [1]),
    "old line ends": ("hidden-text", "- a\r- b\r", [1]),
    "terminal escape": ("hidden-text", "- \x1b[8mhidden\n", [1]),
}
SAVED_AS = {"lf": lambda text: text, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return GitSnapshot(Sandbox.create(tmp_path_factory.mktemp("empty")).open(), None)


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(("name", "text", "lines"), CASES.values(), ids=CASES)
def test_lines_reported(name, text, lines, saved, snapshot):
    rule = rule_module(name).RULE
    file = MemoryFile(NOTE, rule.roles[0], Workspace(".", Settings()))
    for earlier in (None, (Document(b""),), (Document(b"An older line.\n"),)):
        subject = Subject(file, Document(saved(text).encode()), snapshot, earlier)
        assert [problem.line for problem in problems_in(rule, subject)] == lines


def found(repo, rule, command="lint"):
    findings = repo.nightkeep(command, "--format", "json").json["findings"]
    return [finding for finding in findings if finding["rule"] == rule]


@pytest.mark.parametrize(
    ("first", "second", "is_rewording"),
    [
        ("Noor prefers short replies in the morning", "Ravi prefers short replies in the morning", False),
        ("Noor prefers green tea over black coffee", "Noor prefers black coffee over green tea", False),
        ("Deploy the shop site on Friday evenings", "Never deploy the shop site on Friday evenings", False),
        ("The staging database listens on port 5433", "The staging database listens on port 5434", False),
        ("Backups run nightly", "Backups run nightly, and the office server keeps thirty of them", False),
        (
            "The old office server backs up mail and files",
            "The old office server backs up mail and files at 9",
            False,
        ),
        (
            "The old office server backs up",
            "The old office server backs up mail, photos and all the files",
            False,
        ),
        (
            "The nightly job should touch the archive folder",
            "The nightly job shouldn't touch the archive folder",
            False,
        ),
        ("Project 1 item 2 is ready for review", "Project 2 item 1 is ready for review", False),
        ("Postgres 每天凌晨自动备份一次", "Postgres 只允许内网机器连接", False),
        ("Noor prefers short replies in the morning", "In the morning, Noor prefers a short reply", True),
        ("Backups run nightly on the office server", "The office server runs the backups nightly", True),
        ("用户喜欢在早上收到简短的回复", "早上用户喜欢收到简短回复", True),
    ],
)
def test_lint_finds_rewordings(repo, first, second, is_rewording):
    repo.stage({"MEMORY.md": f"- {first}\n- {second}\n"})
    assert [finding["message"] for finding in found(repo, "duplicate-entry")] == [
        "rewords line 1"
    ] * is_rewording
    assert found(repo, "duplicate-entry", "check") == []


@pytest.mark.parametrize(
    ("rule", "path", "mess", "more"),
    [
        ("duplicate-entry", "MEMORY.md", FACT * 2, FACT),
        ("duplicate-entry", "MEMORY.md", FACT * 2, FACT * 60),
        ("line-too-long", NOTE, "a" * 1001 + "\n", "a" * 1001 + "\n"),
        (
            "repeated-status",
            NOTE,
            repeat("- {}:00 The inbox has nothing unread\n"),
            "- 23:00 The inbox has nothing unread\n",
        ),
        ("status-block-too-long", "MEMORY.md", "## Current status\n" + repeat("- a{}\n", 16), "- b\n"),
        ("conflict-marker", NOTE, CONFLICT, CONFLICT),
    ],
)
def test_check_reports_an_old_mess_only_when_it_grows(repo, rule, path, mess, more):
    repo.commit({path: mess})
    repo.stage({path: f"Fed the cat.\n\n{mess}"})
    assert found(repo, rule, "check") == []
    repo.stage({path: mess + more})
    assert found(repo, rule, "check")


def test_a_template_that_is_restated_day_after_day_is_reported_in_its_latest_note(repo):
    def note(day):
        return {
            f"memory/2026-03-0{day}.md": f"# Day {day}\n- Nightly backup finished, {day}41 files copied.\n"
        }

    repo.commit(note(1) | note(2) | {"memory/2026-03-02-evening.md": note(2)["memory/2026-03-02.md"]})
    repo.stage(note(3))
    assert found(repo, "repeated-status", "check") == found(repo, "repeated-status") == []
    repo.stage(note(4) | note(5) | {"memory/2026-03-06.md": "- Fed the cat.\n"})
    for command in ("check", "lint"):
        (finding,) = found(repo, "repeated-status", command)
        assert (finding["path"], finding["line"]) == ("memory/2026-03-05.md", 2)
        assert finding["message"] == "one line is restated on 5 recent days"
    repo.commit()
    repo.append("memory/2026-03-05.md", "- Rang Noor.\n")
    repo.stage()
    assert found(repo, "repeated-status", "check") == []


def test_an_append_after_a_line_in_utf16_is_only_an_append(repo):
    mixed = FACT.encode() + "- Shut on Mondays.\r\n".encode("utf-16-le")
    repo.commit({"MEMORY.md": mixed})
    repo.stage({"MEMORY.md": mixed + b"- The van is blue.\n"})
    assert repo.findings("check") == []


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "added", ["- Crème brûlée 上午 sells out.\r\n- Shut on Mondays.\r\n", "上午 open.\r\n"]
)
@pytest.mark.parametrize(
    ("above", "below"), [("", ""), ("- Café", ""), ("- a\n", "- Café\n"), ("", "- Café\n")]
)
def test_the_command_for_utf16_prints_just_that_text(repo, encoding, added, above, below):
    repo.write({"memory/2026-03-02 it's.md": above.encode() + added.encode(encoding) + below.encode()})
    command = found(repo, "not-utf8")[0]["remedy"].split("`")[1]
    assert repo.run("sh", "-c", command) == (0, added.replace("\r", ""), "")


def test_conflict_markers_in_a_code_block_only_warn(repo):
    repo.stage({NOTE: f"```\n{CONFLICT}```\n"})
    assert repo.findings("check") == [("conflict-marker", "warning", NOTE, 2)]


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        ("- Fed the cat.\r\n".encode("utf-16"), 1, "is UTF-16"),
        ("喂了猫".encode("utf-16"), 1, "is UTF-16"),
        (b"- a\n" + "- Fed the cat.\r\n".encode("utf-16-le"), 2, "lines in UTF-16"),
        (b"- a\n" + "- 喂了猫\n".encode("gbk"), 2, "not UTF-8 on 1 line"),
        (b"- a\0\n", 1, "NUL"),
    ],
)
def test_other_encodings_are_named(repo, data, line, cause):
    repo.write({NOTE: data})
    assert repo.findings("lint") == [("not-utf8", "warning", NOTE, line)]
    assert cause in found(repo, "not-utf8")[0]["message"]


def note_in(days):
    return f"memory/{datetime.now(UTC).date() + timedelta(days)}.md"


@pytest.mark.parametrize(
    ("paths", "is_reported"),
    [
        ([note_in(1), note_in(-30), note_in(0).replace(".md", "-trip.md")], False),
        (["memory/plan-2026-03-02.md", "memory/2026-goals.md", "memory/archive/2026-3-2.md"], False),
        ([note_in(-400), note_in(-401), note_in(-402)], False),
        ([note_in(-233)], True),
        ([note_in(3)], True),
        *(
            ([f"memory/{name}.md"], True)
            for name in ["2026-02-30", "20260302", "2026_03_02", "02-03-2026", "YYYY-MM-DD"]
        ),
    ],
)
def test_note_names(repo, paths, is_reported):
    repo.commit({"memory/2020-01-01.md": "- a\n"})
    repo.stage({"memory/2020-01-01.md": "- a\n- b\n", **dict.fromkeys(paths, "- c\n")})
    assert [finding["path"] for finding in found(repo, "note-name", "check")] == paths * is_reported


def test_a_range_checks_a_name_by_the_date_of_its_commit(repo):
    repo.commit({"memory/2020-01-01.md": "- a\n"})
    for name in ("2020-01-02", "2021-01-02"):
        repo.stage({f"memory/{name}.md": "- b\n"})
        repo.git("commit", "-qm", "Note", "--date=2020-01-02T12:00:00Z")
    assert repo.findings("check", "--range", "HEAD~2..HEAD") == [
        ("note-name", "warning", "memory/2021-01-02.md", 1)
    ]


def test_dream_state_from_unignored_to_tracked_to_removed(repo):
    def severities(command):
        return [finding["severity"] for finding in found(repo, "dream-state-committed", command)]

    repo.commit({"MEMORY.md": FACT})
    repo.write({STATE: "chat\n", "memory/.dreams/phase-signals.json": "{}"})
    assert severities("lint") == ["warning"]
    repo.stage()
    assert severities("check") == ["error", "error"]
    repo.commit()
    repo.stage({STATE: "more chat\n"})
    assert (severities("check"), severities("lint")) == (["warning"], ["error"])
    repo.git("rm", "-rq", "--cached", "memory/.dreams")
    repo.stage({".gitignore": "**/memory/.dreams/\n"})
    assert severities("check") == severities("lint") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SESSION, True),
        ("\ufeff<!-- kept -->\r\n# Session: 2026-03-02\r\n- **Session Key**: agent:main\r\n", True),
        ("# Session: planning the garden\n", False),
        (f"- Fed the cat.\n{SESSION}", False),
    ],
)
def test_transcripts_are_known_by_their_header(text, expected):
    assert PROFILE.is_transcript(Document(text.encode())) == expected


def test_a_template_masks_numbers_times_and_ids():
    assert template_of("- 9:05 PM Job a1b2c3d4 faced 1,204 rows") == "# job # faced # rows"
