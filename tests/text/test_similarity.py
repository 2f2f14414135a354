import pytest
from planning import bullets, note, plan

from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.markdown.document import Document
from nightkeep.review.evidence import is_in_memory, source_stands
from nightkeep.text.fingerprint import fingerprint, resembles

RULE = "Always send the rota to Tamsin 2 days ahead."


def test_stored_fingerprints_keep_their_meaning():
    assert fingerprint(RULE) == "v1:3784afb6b122ba75bf44df69:ba75:df69:+"
    assert fingerprint("以后不要在周末发布。") == "v1:228225fa4181785f8396a916acc3cc42ce67df5ee735:::-"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"**{RULE.upper()}**", True),
        (f"Rotas: {RULE}", True),
        ("Tamsin must be sending the rota 2 days ahead", True),
        (RULE.replace("2", "5"), False),
        (RULE.replace("Tamsin", "Osric"), False),
        (RULE.replace("Always", "Never"), False),
        ("Tamsin prefers voice notes.", False),
    ],
)
def test_resembles(text, expected):
    assert resembles(text, fingerprint(RULE)) is expected


def test_a_newer_fingerprint_is_an_error_not_a_mismatch():
    with pytest.raises(NightkeepError, match="cannot read"):
        resembles(RULE, "v2:abcd")


@pytest.mark.parametrize(
    ("memory", "expected"),
    [
        (bullets(f"{RULE} <!-- nightkeep:0123456789ab memory/a.md:1 -->"), True),
        ("Always send the rota\nto **Tamsin** 2 days ahead. She plans around it.\n", True),
        (bullets(RULE.replace("2", "5")), False),
        (bullets(RULE.replace("Always", "Never")), False),
        (f"<!-- {RULE} -->\n", False),
        ("", False),
    ],
)
def test_is_in_memory(memory, expected):
    assert is_in_memory(RULE, Document(memory.encode())) is expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({note(): f"## Shop\n- Bought compost.\n\n* **{RULE}**"}, True),
        ({note(): "# Day\n", note().replace("/", "/overflow/"): f"## Shop\n- {RULE}\n"}, True),
        ({note(): f"## Shop\n- {RULE.replace('2', '5')}\n"}, False),
        ({note(): f"## Shop\n- Not true that {RULE}\n"}, False),
        ({note(): f"## Shop\n- ~~{RULE}~~\n"}, False),
        ({note(): None}, False),
    ],
)
def test_source_stands(repo, files, expected):
    [proposal] = plan(repo, {note(): f"## Shop\n- {RULE}\n"}).proposals
    repo.write(files)
    assert source_stands(proposal, WorkingSnapshot(repo.open())) is expected


def test_a_light_chinese_rewording_resembles_and_another_rule_does_not():
    mark = fingerprint("教训：修改 nginx 配置前必须先备份。")
    assert resembles("教训：改 nginx 配置之前一定要先做备份。", mark)
    assert not resembles("教训：nginx 的日志必须每周轮转。", mark)
