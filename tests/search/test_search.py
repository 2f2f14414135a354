import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openclaw_fixture import query_hash

import nightkeep
from nightkeep.git import local
from nightkeep.git.local import forget_stored_text
from nightkeep.git.snapshot import MAX_FILE_BYTES
from nightkeep.search import query as pipeline
from nightkeep.search.query import searches
from support import NIGHTKEEP, Sandbox

TODAY = date.today()
TOKEN = "ghp_" + "x7Kq2mVb9LpR4tZc8NwY3hJd6FsA1eGu5QoT"


def note(age=0):
    return f"memory/{TODAY - timedelta(age)}.md"


def results(repo, *arguments):
    outcome = repo.nightkeep("search", "--format", "json", *arguments)
    assert outcome.code == 0, outcome.text
    return outcome.json["results"]


def texts(repo, *arguments):
    return [result["text"] for result in results(repo, *arguments)]


def bullets(*lines):
    return "".join(f"- {line}\n" for line in lines)


def stored_bytes(repo):
    return b"".join(path.read_bytes() for path in (repo.path / ".git/nightkeep/recall").iterdir()).lower()


def test_a_result_is_a_whole_entry_with_its_place(repo):
    repo.write(
        {"MEMORY.md": "# Memory\n\n## Studio\n- The kiln is\n  electric.\n  - It needs 32 A.\n- Rent.\n"}
    )
    [result] = results(repo, "kilns")
    assert 0 < result.pop("score") <= 1
    assert result == {
        "workspace": ".",
        "path": "MEMORY.md",
        "line": 4,
        "end": 6,
        "text": "The kiln is electric.\nIt needs 32 A.",
        "context": "Memory > Studio",
    }
    title, *body = repo.nightkeep("search", "electric", "kiln").out.splitlines()
    assert title.startswith("MEMORY.md:4-6  0.") and title.endswith("  Studio")
    assert body == ["  | The kiln is electric.", "  | It needs 32 A."]
    assert repo.nightkeep("search", "zeppelin")[:2] == (
        0,
        "No entry matches. `--lost` searches what memory once held.\n",
    )


@pytest.mark.parametrize(
    ("query", "answer", "near_miss"),
    [
        ("ERR_CONN_RESET", "The printer fails with `ERR_CONN_RESET` at night.", "Reset the conn, no err."),
        ("10.0.4.12", "The controller is at 10.0.4.12, by the door.", "10.0.4.120"),
        ("9f3c2ab", "Went back to 9f3c2ab71d04e8.", "Deployed 9f3d1cc."),
        ('"database is locked"', "Sync said: database is **locked**, again.", "Locked database."),
        ("C++", "The firmware is in C++ for now.", "Shelf C."),
        ("a/b/c/d/e/f/g/h/i.md", "Kept in a/b/c/d/e/f/g/h/i.md now.", "a/b/c/d/e/f/g/h/j.md"),
        ("🔥", "Marked with🔥for later.", "Marked."),
        ("->", "Stage -> live.", "Stage, live."),
        ("to be", "What is to be.", "Nothing."),
        ("cafe muller", "Met at Café Müller.", "Met at the cafe."),
        ("Cafe\u0301", "Met at Café Luna.", "Met at home."),
        ("数据库迁移", "数据库迁移必须先测试。", "迁移了数据。"),
        ("窑", "二号窑的读数偏高。", "二号炉正常。"),
        ("怎么备份照片", "照片每周备份一次。", "不知道怎么办。"),
        ("redis 内存", "把Redis内存设为２Ｇ。", "加了内存。"),
        ("резервная копия", "Нет резервной копии за вторник.", "Резец сломан."),
        ("서버", "서버를 다시 시작했다", "문서를 버렸다"),
        ("what is the owner's van", "The owner drives a green van.", "What is there is what it's."),
    ],
)
def test_the_answer_beats_its_near_miss(repo, query, answer, near_miss):
    repo.write({note(): bullets(near_miss, answer)})
    assert texts(repo, "--", query)[0] == answer


def test_any_query_is_only_text(repo):
    repo.write({"MEMORY.md": bullets("The kiln is NOT gas AND NEAR the door.")})

    @settings(max_examples=40)
    @given(st.text(st.sampled_from("\"'*^:(){}-+,%_\\ \0a窑\u0301") | st.characters(), max_size=12))
    @example("NOT")
    @example('" OR body:* NEAR(')
    @example("'; DROP TABLE passages; --")
    @example("\udcff")
    def ask(query):
        assert len(texts(repo, "--", f"kiln {query}")) <= 1
        outcome = repo.nightkeep("search", "--", query)
        assert outcome.code == 0 or "the query is empty" in outcome.err

    ask()
    assert len(texts(repo, "NOT kiln")) == 1
    assert "over the limit" in repo.nightkeep("search", "kiln " * 500).err
    assert "the query is empty" in repo.nightkeep("search", " ").err


@pytest.mark.parametrize("saved", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t, str.rstrip])
def test_how_a_file_was_saved_changes_nothing(repo, saved):
    text = "## Studio\n- The kiln is electric.\n- The kiln shelf is new.\n"
    repo.write({"MEMORY.md": text})
    clean = results(repo, "kiln")
    repo.write({"MEMORY.md": saved(text)})
    assert results(repo, "kiln") == clean


def test_headings_tables_and_code_are_searched_and_comments_are_not(repo):
    text = (
        "## Router\n- Port: 8443 <!-- hidden -->\n\n<!-- hidden -->\n## Printer\n- Port: 8443\n\n"
        "## 14:00 Replaced the thermocouple\n## Hosts\n| Name | Address |\n|---|---|\n| till | 10.0.0.7 |\n\n"
        "```sh\nrestic prune\n```\n"
    )
    repo.write({note(): text})
    assert [r["line"] for r in results(repo, "printer port")] == [6, 2]
    assert texts(repo, "thermocouple") == ["14:00 Replaced the thermocouple"]
    assert texts(repo, "address") == ["till | 10.0.0.7"]
    assert [r["line"] for r in results(repo, "restic")] == [15]
    assert texts(repo, "hidden") == []


def test_of_a_long_entry_or_line_only_the_matching_part_is_shown(repo):
    children = "".join(f"  - Shelf {n} holds plain bowls.\n" for n in range(200))
    repo.write(
        {note(): f"- Stock count\n{children}  - One teapot.\n- {'word ' * 9000}ladle{' word' * 9000}\n"}
    )
    [teapot], [ladle] = results(repo, "teapot"), texts(repo, "ladle")
    assert teapot["line"] > 150 and teapot["end"] == 202 and teapot["context"] == "Stock count"
    assert "ladle" in ladle and len(ladle) < 900


def test_the_index_is_never_stale(repo):
    repo.commit({note(): bullets("The van is green.")})
    assert texts(repo, "van") == ["The van is green."]
    before = (repo.path / note()).stat()
    repo.write({note(): bullets("The van is black.")})
    os.utime(repo.path / note(), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert texts(repo, "van") == ["The van is black."]
    repo.write({note(): None, "memory/overflow/2026-01-01.md": bullets("The van is sold."), "MEMORY.md": ""})
    warm = results(repo, "van")
    assert [result["text"] for result in warm] == ["The van is sold."]
    forget_stored_text(repo.open())
    assert results(repo, "van") == warm


@pytest.mark.parametrize(
    ("entry", "query"),
    [
        ("Die Lieferungen kommen mit dem Rad.", "Lieferung"),
        ("Las facturas se pagan en la oficina.", "factura pagar"),
        ("As configurações são do escritório.", "escritorio"),
        ("Сервер перезапускают по пятницам.", "пятница"),
    ],
)
def test_other_endings_are_found_in_other_languages(repo, entry, query):
    repo.write({"MEMORY.md": bullets(entry, "The van is green.")})
    assert texts(repo, query) == [entry]


@pytest.mark.parametrize(
    ("later", "leads"),
    [
        ("Correction: since March it is Bram who approves orders over 200 euros.", True),
        ("Odile approves orders over 300 euros.", True),
        ("Bram packs the orders, and approves the rota for the whole week.", False),
    ],
)
def test_a_correction_comes_before_the_entry_that_it_corrects(repo, later, leads):
    old = "Odile approves orders over 200 euros."
    repo.write({"MEMORY.md": bullets(old, "The van is green.", later)})
    assert texts(repo, "approves orders") == ([later, old] if leads else [old, later])
    assert texts(repo, "-n", "1", "approves orders") == [later if leads else old]


def test_every_kind_of_memory_is_searched_but_the_diary(repo):
    found = ["MEMORY.md", "USER.md", "TOOLS.md", "memory/daily/2026-03-01.md", "people/noor.md"]
    repo.write({path: f"- Kiln fact {number}.\n" for number, path in enumerate([*found, "DREAMS.md"])})
    repo.append("MEMORY.md", "- See [Noor](people/noor.md).\n")
    assert sorted(result["path"] for result in results(repo, "-n", "20", "kiln")) == sorted(found)


def test_the_api_returns_masked_results_and_prints_nothing(repo, capsys):
    repo.write({"MEMORY.md": bullets("Router login admin / Xk9!mPq2z")})
    memory = nightkeep.open(repo.path)
    assert [result.text for result in memory.search("router").results] == ["Router login admin / [secret]"]
    assert memory.get("MEMORY.md:1") == ("MEMORY.md", 1, 1, "- Router login admin / [secret]")
    assert memory.search("Xk9").results == []
    assert capsys.readouterr() == ("", "")


def test_an_upgrade_rebuilds_the_index(repo, monkeypatch):
    repo.write({"MEMORY.md": bullets("The van is green.")})
    with monkeypatch.context() as older_rules:
        older_rules.setattr(pipeline, "passages_of", lambda *_: [])
        assert texts(repo, "van") == []
    monkeypatch.setattr("nightkeep.search.index.code_stamp", lambda: "a later release")
    assert texts(repo, "van") == ["The van is green."]


def test_newer_notes_lead_but_a_better_match_outlives_them(repo):
    repo.write(
        {
            note(400): bullets("The van is blue.", "The van insurance renews in May."),
            note(): bullets("The van is green."),
        }
    )
    repo.write({"MEMORY.md": bullets("The van is small.")})
    assert texts(repo, "van")[:2] == ["The van is small.", "The van is green."]
    assert texts(repo, "van insurance")[0] == "The van insurance renews in May."


def test_a_neighbour_lends_a_missing_word_but_never_makes_a_match(repo):
    asked, answer, apart = (
        "Asked Noor about the glaze.",
        "The recipe needs more silica.",
        "The recipe is for soup.",
    )
    repo.write({note(): f"## Studio\n{bullets(asked, answer, 'Swept up.')}## Home\n{bullets(apart)}"})
    assert texts(repo, "Noor glaze recipe")[:2] == [asked, answer]
    assert texts(repo, "Noor glaze") == [asked]


@pytest.mark.parametrize("when", ["on 2 March", "March 2nd, 2025", "in March", "02.03.2025", "3月2日"])
def test_a_date_in_the_query_favours_the_notes_of_that_time(repo, when):
    repo.write(
        {
            "memory/2025-03-03.md": bullets("The van is blue."),
            "memory/2025-06-01.md": bullets("The van is red."),
        }
    )
    repo.write({"MEMORY.md": bullets(*(f"Shelf {letter} is full." for letter in "ABCDEF"))})
    assert texts(repo, "van") == ["The van is red.", "The van is blue."]
    assert texts(repo, f"van {when}") == ["The van is blue.", "The van is red."]


def test_among_thousands_of_matches_the_fresh_one_is_still_found(repo):
    old = (f"Fired the kiln{' again' * (n % 7)}{' slowly' * (n // 7 % 9)}, load {n}." for n in range(900))
    repo.write({note(400): bullets(*old), note(): bullets("Fired the kiln for Noor's plates.")})
    assert texts(repo, "fired the kiln")[0] == "Fired the kiln for Noor's plates."


@pytest.mark.parametrize("task", ["t7Kq2mZp9Lw4Rt8Vb3Nc6Hy1Js5xQd0E", "7Kq2mZp9Lw4Rt8Vb3Nc6Hy1Js5xQd0Ez"])
def test_an_id_that_is_masked_is_found_by_its_whole_value(repo, task):
    other, shown = task[::-1], "Finished the import: [secret]."
    text = bullets(f"Finished the import: {other}.", f"Finished the import: {task}.")
    first = repo.commit({note(): f"{text}## Job {task.replace('K', 'M')}\n- It ran twice.\n"})
    assert [(r["line"], r["text"]) for r in results(repo, task)] == [(2, shown)]
    assert texts(repo, f"what became of `{task}`?") == texts(repo, "--at", first, task) == [shown]
    assert texts(repo, task.replace("K", "M")) == ["It ran twice."]
    assert texts(repo, task[:-1]) == []
    repo.commit({note(): "- Gone.\n"})
    assert texts(repo, "--lost", task) == [shown]
    assert shown in repo.nightkeep("log", task).out
    assert task.lower().encode() not in stored_bytes(repo)


def test_a_labelled_key_is_not_found_even_by_its_whole_value(repo):
    key = "t7Kq2mZp9Lw4" + "Rt8Vb3Nc6Hy1Js5xQd0E"
    repo.commit({note(): f"| Service | API key |\n|---|---|\n| till | {key} |\n"})
    assert texts(repo, key) == repo.nightkeep("log", "--format", "json", key).json["events"] == []


def test_heartbeats_do_not_crowd_out_the_one_real_entry(repo):
    repo.write({note(age): bullets(f"Disk at {40 + age}% full.", "Disk fine.") for age in range(30)})
    repo.append(note(20), bullets("Swapped the failing disk."))
    found = texts(repo, "-n", "3", "disk")
    assert "Swapped the failing disk." in found
    assert found.count("Disk fine.") == 1


def test_residue_and_reports_are_never_results(repo):
    staged = "- Candidate: The kiln is gas.\n  - confidence: 0.62\n"
    staged += "  - evidence: memory/2026-01-01.md:4-7\n  - status: staged\n"
    marker = "<!-- openclaw:dreaming:light:{} -->\n".format
    fenced = f"## Light Sleep\n{marker('start')}{staged}{marker('end')}"
    repo.write(
        {
            note(): f"{fenced}\n- The kiln is electric.\n",
            note(1): f"## Light Sleep\n{staged}",
            "DREAMS.md": "I dreamt of a kiln.\n",
            "memory/dreaming/light/2026-01-01.md": bullets("kiln"),
            "memory/.dreams/session-corpus/2026-01-01.txt": "kiln\n",
        }
    )
    assert [(r["text"], r["line"], r["context"]) for r in results(repo, "kiln")] == [
        ("The kiln is electric.", 9, "")
    ]


def test_no_secret_is_shown_stored_or_searchable(repo):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    key = f"-----BEGIN {'PRIVATE'} KEY-----\n{body}\n{body[::-1]}\n-----END PRIVATE KEY-----\n"
    first = repo.commit(
        {note(): f"## Deploy {TOKEN}\n- Deploy with {TOKEN} today.\n\n{key}\n- Deploy on Monday.\n"}
    )
    found = results(repo, "deploy")
    assert {"Deploy with [secret] today.", "Deploy on Monday."} <= {result["text"] for result in found}
    assert texts(repo, TOKEN) == []
    shown = repo.nightkeep("get", note()).out + repo.nightkeep("get", f"{note()}:5").out
    repo.commit({note(): "- Gone.\n"})
    found += results(repo, "--lost", "deploy") + results(repo, "--at", first, "deploy")
    for secret in (TOKEN[4:], body):
        assert secret not in str(found) + shown
        assert secret.lower().encode() not in stored_bytes(repo)


def test_odd_names_and_bytes_stay_text(repo):
    name = "memory/a b\n::error::\udcff.md"
    repo.write({"MEMORY.md": "", name: b"- kiln caf\xe9 \x1b[2J\x00 ##[error]\n"})
    assert [result["path"] for result in results(repo, "kiln")] == [name]
    shown = repo.nightkeep("search", "kiln").out
    assert shown.count("\n") == 2 and "\x1b" not in shown and "##[" not in shown
    assert searches(repo.open(), ".")[0].path == name


def test_a_link_out_of_the_repository_is_not_read(repo, tmp_path):
    (tmp_path / "outside.md").write_text(bullets("The kiln is elsewhere."))
    (repo.path / "MEMORY.md").symlink_to(tmp_path / "outside.md")
    assert texts(repo, "kiln") == []
    assert "symbolic link" in repo.nightkeep("get", "MEMORY.md").err


@pytest.mark.parametrize(
    "content", [b"x" * (MAX_FILE_BYTES + 1), b">" * 10_000 + b" kiln\n"], ids=["large", "deep"]
)
def test_a_file_past_a_limit_is_named_and_the_rest_is_searched(repo, content):
    repo.write({"MEMORY.md": bullets("The kiln is electric."), note(): content})
    for _ in ("cold", "warm"):
        outcome = repo.nightkeep("search", "--format", "json", "kiln")
        assert outcome.code == 2 and f"not searched: {note()}" in outcome.err
        assert len(outcome.json["results"]) == len(outcome.json["skipped"]) == 1


def test_workspaces_are_named_and_can_be_chosen(repo):
    assert "found no workspace" in repo.nightkeep("search", "kiln").err
    repo.write(
        {f"{root}/MEMORY.md": bullets("The kiln is electric.") for root in (".", "agents/a", "agents/ab")}
    )
    inside = Sandbox(repo.path / "agents/a")

    def roots(where, *arguments):
        return sorted(result["workspace"] for result in results(where, *arguments, "kiln"))

    assert roots(repo) == [".", "agents/a", "agents/ab"]
    assert "[agents/ab]" in repo.nightkeep("search", "kiln").out
    assert roots(repo, "-w", ".", "-w", "agents/ab/") == [".", "agents/ab"]
    assert roots(inside) == roots(inside, "-w", ".") == ["agents/a"]
    assert roots(inside, "-w", "agents/ab") == ["agents/ab"]
    assert "agents/a, agents/ab" in repo.nightkeep("search", "-w", "agents/c", "kiln").err


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 999,
        lambda data: data[:5000],
        lambda data: data[:4096].ljust(len(data), b"\xff"),
    ],
)
def test_a_damaged_cache_is_replaced(repo, damage):
    repo.write({"MEMORY.md": bullets("The kiln is electric.")})
    before = results(repo, "kiln")
    for path in (repo.path / ".git/nightkeep/recall").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert results(repo, "kiln") == before
    assert len(searches(repo.open(), ".")) == 1


def test_search_works_where_nothing_can_be_stored(repo):
    repo.write({"MEMORY.md": bullets("The kiln is electric."), ".git/nightkeep": "not a folder"})
    assert texts(repo, "kiln") == ["The kiln is electric."]


def test_search_works_on_a_full_disk(repo):
    repo.write({"MEMORY.md": bullets("The kiln is electric.")})
    outcome = repo.run("sh", "-c", 'ulimit -f 1; exec "$0" search kiln', NIGHTKEEP)
    assert outcome.code == 0 and "electric" in outcome.out


def test_a_busy_index_is_left_alone(repo, monkeypatch):
    repo.write({"MEMORY.md": bullets("The kiln is electric.")})
    results(repo, "kiln")
    monkeypatch.setattr(local, "_WAIT_SECONDS", 0)
    [index] = (repo.path / ".git/nightkeep/recall").glob("now-*")
    with closing(sqlite3.connect(index)) as other:
        other.execute("BEGIN IMMEDIATE")
        repo.append("MEMORY.md", bullets("The van is green."))
        assert texts(repo, "van") == ["The van is green."]
    assert b"green" not in index.read_bytes()


def test_searches_at_once_agree(repo):
    repo.write({note(age): bullets(f"Fired the kiln, load {age}.") for age in range(40)})
    runs = [
        subprocess.Popen([NIGHTKEEP, "search", "kiln"], cwd=repo.path, stdout=subprocess.PIPE)
        for _ in range(3)
    ]
    [output] = {run.communicate()[0] for run in runs}
    assert output.count(b"Fired") == 6


def test_a_warm_search_imports_nothing_heavy(repo):
    repo.write({"MEMORY.md": "> The kiln is electric.\n"})
    command = (sys.executable, "-X", "importtime", "-m", "nightkeep.cli", "search", "kiln")
    assert "markdown_it" in repo.run(*command).err
    imported = repo.run(*command).err
    assert not [
        name for name in ("markdown_it", "numpy", "rich", "sklearn", "yaml") if f" {name}" in imported
    ]


def test_the_api_imports_a_command_only_when_it_is_called(repo):
    repo.write({"MEMORY.md": "- The kiln is electric.\n"})
    script = "import sys, nightkeep; nightkeep.open().search('kiln'); print(*sys.modules)"
    imported = repo.run(sys.executable, "-c", script).out.split()
    assert "nightkeep.search.query" in imported
    assert not {f"nightkeep.{name}" for name in ("hooks", "repair", "review", "search.log")} & {*imported}


def test_good_matches_are_recorded_as_use(repo):
    assert searches(repo.open(), ".") == []
    repo.commit({note(): bullets("The kiln is electric and needs a service.", "The van had a service.")})
    for query in (
        "electric kiln service",
        "Electric  kiln service",
        "kiln",
        "service zeppelin airship hangar",
    ):
        results(repo, query)
    results(repo, "--no-record", "electric")
    results(repo, "--at", "HEAD", "needs")
    [use] = searches(repo.open(), ".")
    assert (use.path, use.line, use.count, use.last_day) == (note(), 1, 2, TODAY)
    assert use.queries == {query_hash("electric kiln service"), query_hash("kiln")}
    assert searches(repo.open(), "agents/other") == []
    assert repo.git("status", "--porcelain") == ""
    forget_stored_text(repo.open())
    forget_stored_text(repo.open())
    assert searches(repo.open(), ".") == []
