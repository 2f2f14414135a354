from planning import TODAY

from nightkeep.dream.night import Night, diary_text
from nightkeep.review.branch import with_entry
from nightkeep.review.proposal import Proposal

PROPOSAL = Proposal("0123456789ab", ".", "Always lock the shed.", 0.8, (), "stated", {})
NIGHT = Night(".", TODAY, 2, (PROPOSAL,), ("Shed",), (), {"template": {"memory/2030-03-19.md": 4}})
ENTRY = (
    b"## nightkeep, 2030-03-20\n\n- Read 2 notes.\n- Themes: Shed\n"
    b"- Proposed 0123456789ab: Always lock the shed.\n- Noise, template: 4, from 2030-03-19.md\n"
)


def test_a_new_diary():
    assert with_entry(b"", diary_text(NIGHT)) == b"# Dream Diary\n\n" + ENTRY


def test_openclaws_blocks_and_line_ends_stay_and_an_entry_is_added_once():
    old = b"<!-- openclaw:dreaming:diary:start -->\r\nA dream.\r\n<!-- openclaw:dreaming:diary:end -->"
    new = with_entry(old, diary_text(NIGHT))
    assert new == old + b"\r\n\r\n" + ENTRY.replace(b"\n", b"\r\n")
    assert with_entry(new, diary_text(NIGHT)) == new


def test_a_files_name_cannot_add_a_line_or_open_a_comment():
    night = NIGHT._replace(themes=(), noise={"template": {"memory/2030-03-19-<!--\n# x.md": 1}})
    assert with_entry(b"", diary_text(night)).endswith(b"from 2030-03-19-&lt;!--\\n# x.md\n")
