import json
import re
from datetime import date, timedelta
from hashlib import sha256

import pytest
from planning import bullets

from nightkeep.dream.ranker import shipped_model
from support import PROJECT, Sandbox

RULE = "Always water the ferns before opening the skylight."
ROUTINE = "Checked the inbox and the calendar."


@pytest.fixture(autouse=True)
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "benchmarks")


@pytest.fixture
def listing(repo, tmp_path):
    notes = {f"memory/{date.today() - timedelta(age)}.md": bullets(ROUTINE) for age in (2, 3, 4)}
    repo.commit(
        {"MEMORY.md": "# Memory\n", **notes, f"memory/{date.today() - timedelta(1)}.md": bullets(RULE)}
    )
    (tmp_path / "repos.tsv").write_text(f"path\tlanguage\tsplit\n{repo.path}\ten\ttuned\n")
    return tmp_path / "repos.tsv"


def test_training_keeps_only_words_that_three_owners_used(tmp_path):
    from dream_train import main

    rows = ["repo\thead_sha\tpath\tfirst\tlast\tlabels"]
    for number, owner in enumerate(("ana", "ben", "cy")):
        mirror = Sandbox.create(tmp_path / f"{owner}+notes" / "work")
        own = "quince" if number else "medlar"
        lines = [f"Always ask Osric to prune the {own} at shed{n}.example.com on day 4{n}." for n in range(3)]
        mirror.commit({"memory/2030-03-20.md": bullets(*lines, ROUTINE)})
        (mirror.path.parent / "repo").symlink_to(mirror.path / ".git")
        rows.append(f"{owner}/notes\tHEAD\tmemory/2030-03-20.md\t1\t4\t1-3:2s")
    (tmp_path / "labels.tsv").write_text("\n".join(rows))
    main(
        [
            str(tmp_path),
            str(tmp_path / "labels.tsv"),
            "--shift=0",
            "--new-terms",
            f"--output={tmp_path / 'model.json'}",
        ]
    )
    model = json.loads((tmp_path / "model.json").read_text())
    assert model["weights"]["words"]["prune"] > 0
    assert not re.search("osric|quinc|medlar|shed|example|4", " ".join(model["idf"]))
    assert model["command"].endswith("MIRRORS labels.tsv --shift=0.0 --new-terms")
    assert model["inputs"]["labels.tsv"] == sha256("\n".join(rows).encode()).hexdigest()

    main([str(tmp_path), str(tmp_path / "labels.tsv"), "--shift=0", f"--output={tmp_path / 'model.json'}"])
    assert json.loads((tmp_path / "model.json").read_text())["idf"].keys() <= shipped_model().idf.keys()


def test_the_shipped_model_was_fitted_to_these_cue_files_and_examples():
    inputs = json.loads((PROJECT / "dream/data/model.json").read_bytes())["inputs"]
    files = [PROJECT / "benchmarks/dream_data/examples.txt", *(PROJECT / "dream/data/cues").iterdir()]
    hashes = {
        file.relative_to(PROJECT).as_posix(): sha256(file.read_text("utf-8").encode()).hexdigest()
        for file in files
    }
    assert {name: digest for name, digest in inputs.items() if "/" in name} == hashes, "Run `make model`."


def test_the_shipped_terms_hold_no_number_host_or_path():
    words = {word for term in shipped_model().idf for word in term.split()}
    assert all(
        word.replace("'", "").isalpha() or (len(word) == 1 and word not in "123456789") for word in words
    )


def test_a_blind_sheet_is_written_and_scored(listing, tmp_path, capsys):
    from dream_precision import score, write_sheet

    write_sheet(listing, tmp_path / "out")
    rows = [line.split("\t") for line in (tmp_path / "out/sheet.tsv").read_text().splitlines()[1:]]
    assert sorted(text for _, text in rows) == [RULE, ROUTINE]
    labels = tmp_path / "labels.tsv"
    labels.write_text("".join(f"{name}\t{'durable' if text == RULE else 'junk'}\n" for name, text in rows))
    score(labels, tmp_path / "out/key.json")
    lines = [line.split()[:4] for line in capsys.readouterr().out.splitlines()]
    assert ["dream", "all", "1", "100%"] in lines
    assert ["baseline", "all", "2", "50%"] in lines

    labels.write_text("")
    with pytest.raises(SystemExit, match="must have one of the labels"):
        score(labels, tmp_path / "out/key.json")
    with pytest.raises(SystemExit, match="outside the project"):
        write_sheet(listing, PROJECT / "sheet")


def test_replay_counts_what_was_kept_later(repo, listing, capsys):
    from dream_recall import main

    repo.commit({"MEMORY.md": bullets(RULE, "Osric keeps bees behind the old dairy barn.")})
    main(listing)
    out = capsys.readouterr().out
    assert "1 added entries with a source" in out
    assert "dream    had 1 (100.0%), in 1 picks" in out
