"""Damage is refused at any size and mended by `restore`, and edits that resemble it pass."""

import shlex
from itertools import cycle, product

import pytest

from support import FACTS, TOKEN, bullets

TAIL = [
    "The café of Señor Peña orders crème fraîche every week.",
    "Zoë lives in Besançon, and works on Sundays.",
    "送货员每周二早上6点到店。",
    "Бухгалтер приходит по пятницам после обеда.",
    "Restart the shop with `shopctl restart web` after each change of prices.",
    "The rent is $1450 a month, and it is paid to Dov.",
    "The label printer accepts only files that are exactly 62 mm wide.",
]
OLD = bullets(FACTS + TAIL)
LAST = "are exactly 62 mm wide.\n"


def in_place_of(count, line):
    return OLD.replace(bullets(FACTS[10 : 10 + count]), f"{line}\n")


EDITS = {
    "a clause dropped": OLD.replace(", and it is paid to Dov.", "."),
    "a clause and its stop dropped": OLD.replace(", and works on Sundays.", ""),
    "the last word dropped": OLD.replace(" mm wide.", " mm."),
    "whole entries dropped at the end": bullets(FACTS + TAIL[:-2]),
    "an entry split": OLD.replace(
        "web` after each change of prices.", "web`\n  - after each change of prices."
    ),
    "wrapped and reworded": OLD.replace("only files that are", "only\n  PDF files that are"),
    "a price changed": OLD.replace("$1450", "$145"),
    "backticks taken off": OLD.replace("`", ""),
    "one entry for two others": in_place_of(2, "- Spelt bakes cooler."),
    "none for three": in_place_of(3, "- None."),
    "one with a name for four": in_place_of(4, "- The van is due in June."),
    "one Chinese entry replaced": OLD.replace(TAIL[2], "面粉由城东的磨坊供应。"),
    "one accent dropped": OLD.replace("Zoë", "Zoe"),
}

DAMAGE = {
    "in a word": ("cut off", OLD.replace(LAST, "are exac")),
    "between words, with entries after it": ("cut off", OLD[: OLD.index(" a month, and")]),
    "in Chinese": ("cut off", OLD[: OLD.index("6点")]),
    "in the middle of the file": ("cut off", OLD.replace("crème fraîche every week.", "crè")),
    "in code": ("cut off", OLD.replace(" web` after each change of prices.", "")),
    "at one width": ("cut off", "".join(f"{line[:52]}\n" for line in OLD.splitlines())),
    "dots": ("placeholder", in_place_of(1, "- ...")),
    "a comment": ("placeholder", in_place_of(2, "<!-- existing entries -->")),
    "a sentence": ("placeholder", in_place_of(3, "\nThe rest stays as it was.\n")),
    "a German sentence": ("placeholder", in_place_of(3, "\nDie übrigen Einträge bleiben unverändert.\n")),
    "Chinese brackets": ("placeholder", in_place_of(2, "- （其余内容不变）")),
    "an item": ("placeholder", in_place_of(4, "- remaining entries as before")),
    **{
        name: ("garbled", OLD.encode().decode(name, "replace"))
        for name in ("cp1252", "cp437", "gbk", "koi8_r")
    },
    **{how: ("garbled", OLD.encode("ascii", how).decode()) for how in ("replace", "backslashreplace")},
    "one line": ("garbled", OLD.replace("Zoë lives in Besançon", "ZoÃ« lives in BesanÃ§on")),
    "line ends": ("garbled", OLD.replace("\n", "\\n")),
    "a Chinese number": ("stripped", OLD.replace("6点", "点")),
    "a command": ("stripped", OLD.replace("`shopctl restart web`", "")),
    "a price": ("stripped", OLD.replace("$1450", "450")),
}


@pytest.mark.parametrize("new", EDITS.values(), ids=EDITS)
def test_an_edit_that_resembles_damage_needs_nobody(repo, new):
    repo.commit({"MEMORY.md": OLD})
    assert repo.nightkeep("check", "--stdin-filename", "MEMORY.md", stdin=new).code == 0
    repo.write({"MEMORY.md": new})
    assert repo.nightkeep("backup").gave(0, "Committed 1 file")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            "- Ada — baker ✅\n- Bo — driver ✅\n- Cy — clerk ✅\n",
            "- Ada - baker\n- Bo - driver\n- Cy - clerk\n",
            id="plainer",
        ),
        pytest.param(
            f"- The token is `{TOKEN}` for the shop.\n",
            "- The token is  for the shop.\n",
            id="a secret taken out",
        ),
    ],
)
def test_cleaning_up_is_no_damage(repo, old, new):
    repo.commit({"MEMORY.md": OLD + old})
    assert repo.nightkeep("check", "--stdin-filename", "MEMORY.md", stdin=OLD + new).code == 0


def test_mending_mojibake_is_no_damage(repo):
    clean = bullets(
        [*TAIL[:2], "Renée bakes the pâté on Fridays.", "Jürgen prüft die Öfen.", "Björn lädt Mehl."]
    )
    repo.commit({"MEMORY.md": clean.encode().decode("cp1252")})
    assert repo.nightkeep("check", "--stdin-filename", "MEMORY.md", stdin=clean).code == 0


@pytest.mark.parametrize(
    ("case", "path"),
    [
        *product(DAMAGE, ["MEMORY.md"]),
        *zip(DAMAGE, cycle(["USER.md", "memory/2026-03-02.md", "memory/shop.md"])),
    ],
)
def test_damage_is_named_held_and_mended(repo, case, path):
    name, new = DAMAGE[case]
    repo.commit({"MEMORY.md": "- Lyon.\n", path: OLD})
    assert repo.nightkeep("check", "--stdin-filename", path, stdin=new).gave(1, name)
    repo.write({path: new})
    assert repo.nightkeep("backup").gave(1, name)
    assert repo.nightkeep("restore").code == 0
    assert [line for line in repo.read(path).splitlines() if line] == OLD.splitlines()


def test_restore_keeps_what_was_added_beside_the_damage(repo):
    repo.commit({"MEMORY.md": OLD})
    repo.write({"MEMORY.md": in_place_of(3, "- Spelt bakes cooler.\n\n[... rest unchanged ...]\n")})
    assert [repo.nightkeep("backup").code for _ in range(2)] == [1, 1]
    assert "unchanged" not in repo.git("show", "HEAD:MEMORY.md")
    repo.nightkeep("restore")
    assert set(repo.read("MEMORY.md").split("\n")) == {*OLD.split("\n"), "- Spelt bakes cooler."}
    assert repo.nightkeep("backup").code == 0


def test_a_placeholder_that_may_be_a_fact_is_refused_but_never_deleted(repo):
    repo.commit({"MEMORY.md": OLD})
    repo.stage({"MEMORY.md": in_place_of(4, "- Spelt bakes cooler.")})
    assert repo.nightkeep("check", "--fix").gave(1, "placeholder")
    repo.nightkeep("restore")
    assert set(repo.read("MEMORY.md").split("\n")) == {*OLD.split("\n"), "- Spelt bakes cooler."}


FRONT = "---\nname: ovens\ndescription: Rules for the ovens\ntype: project\n---\n\n"


@pytest.mark.parametrize(
    ("front", "code"),
    [
        (FRONT.replace("Rules for", "How to run"), 0),
        (FRONT.replace("type: project", "metadata:\n  type: project"), 0),
        (FRONT.replace("name: ovens", 'name: ""'), 1),
        ("---\ntype: project\n---\n\n", 1),
        ("", 1),
    ],
)
def test_front_matter_may_change_but_not_go(repo, front, code):
    body = bullets(FACTS[:3])
    repo.commit({"MEMORY.md": "- [Ovens](ovens.md)\n", "ovens.md": FRONT + body})
    repo.write({"ovens.md": front + body})
    assert repo.nightkeep("backup").code == code
    repo.nightkeep("restore")
    assert repo.read("ovens.md") == (FRONT if code else front) + body


@pytest.mark.parametrize(
    ("added", "written", "code"),
    [
        pytest.param(1, [], 0, id="the last entry taken back"),
        pytest.param(1, ["The printer for labels takes files of 60 mm."], 0, id="and corrected"),
        pytest.param(1, ["Spelt bakes cooler."], 1, id="another session's line"),
        pytest.param(2, [], 1, id="two lines"),
    ],
)
def test_an_old_copy_written_back(repo, added, written, code):
    repo.commit({"MEMORY.md": bullets(FACTS)})
    repo.commit({"MEMORY.md": bullets(FACTS + TAIL[-added:])})
    repo.write({"MEMORY.md": bullets(FACTS + written)})
    assert [repo.nightkeep("backup").code for _ in range(2)] == [code, code]
    assert (TAIL[-1] in repo.git("show", "HEAD:MEMORY.md")) == bool(code)


def test_damage_that_was_meant_is_archived_by_the_alerts_second_command(repo):
    repo.commit({"MEMORY.md": OLD})
    repo.write({"MEMORY.md": in_place_of(2, "(see above)")})
    confirm = repo.nightkeep("backup").out.split("`")[-2]
    assert repo.nightkeep(*shlex.split(confirm)[1:]).gave(0, "MEMORY-archive.md")
    assert bullets(FACTS[10:12]) in repo.read("memory/MEMORY-archive.md")
    assert (repo.nightkeep("backup").code, repo.git("status", "--porcelain")) == (0, "")


def test_an_old_copy_also_takes_back_a_changed_value(repo):
    repo.commit({"MEMORY.md": OLD})
    newer = OLD.replace("62 mm", "58 mm") + "- Spelt bakes cooler.\n"
    repo.commit({"MEMORY.md": newer})
    repo.write({"MEMORY.md": OLD + "- Bins go out at dusk.\n"})
    assert repo.nightkeep("backup").gave(1, "an old copy")
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md") == newer + "- Bins go out at dusk.\n"


def test_a_file_saved_as_utf16_is_converted_back_with_its_new_entry(repo):
    repo.commit({"MEMORY.md": OLD})
    repo.write({"MEMORY.md": (OLD + "- Spelt bakes cooler.\n").encode("utf-16")})
    assert repo.nightkeep("backup").gave(1, "wrong encoding")
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md") == OLD + "- Spelt bakes cooler.\n"


@pytest.mark.parametrize(
    "new", ["```sh\n# as before\nmake ship\n```\n\n{text}", "{code}\nThe permit allows work only between\n"]
)
def test_damage_inside_one_entry(repo, new):
    parts = {
        "code": "```sh\ngit pull\nmake migrate\nmake ship\n```\n",
        "text": "The permit allows work only between\nJanuary and March.\n",
    }
    old = OLD + "\n{code}\n{text}".format(**parts)
    repo.commit({"MEMORY.md": old})
    repo.write({"MEMORY.md": f"{OLD}\n{new.format(**parts)}"})
    assert repo.nightkeep("backup").gave(1, "damaged")
    repo.nightkeep("restore")
    assert repo.read("MEMORY.md").split() == old.split()


def test_restore_answers_a_wipe_that_only_shortened_entries(repo):
    old = bullets(f"{fact[:-1]}; ask clerk {n}, at desk {n + 50}." for n, fact in enumerate(FACTS))
    repo.commit({"MEMORY.md": old})
    repo.write({"MEMORY.md": bullets(FACTS)})
    assert repo.nightkeep("backup").gave(1, "a wipe")
    repo.nightkeep("restore")
    assert (repo.read("MEMORY.md"), repo.nightkeep("backup").code) == (old, 0)


def test_a_placeholder_among_hermes_entries(repo):
    def entries(texts):
        return "\n§\n".join(texts)

    repo.commit({"memories/MEMORY.md": entries(FACTS), "SOUL.md": "Be brief.\n"})
    repo.write(
        {"memories/MEMORY.md": entries([*FACTS[:-3], "[earlier entries omitted]", "Spelt bakes cooler."])}
    )
    assert repo.nightkeep("backup").gave(1, "a placeholder in place of 3 entries")
    repo.nightkeep("restore")
    assert repo.read("memories/MEMORY.md") == entries([*FACTS, "Spelt bakes cooler."])
