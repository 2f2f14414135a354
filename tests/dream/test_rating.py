import pytest
from planning import TODAY, bullets

from nightkeep.dream.rating import rate_entries
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout


def rated(repo, memory):
    repo.commit({"MEMORY.md": memory})
    head = GitSnapshot.head(repo.open())
    return rate_entries(
        head.document("MEMORY.md"), Layout(head, read_config(head)).workspace("."), head, TODAY
    )


def test_a_rule_is_a_must_keep_and_status_is_not(repo):
    rule, status = rated(repo, bullets("Never book a flight without asking Osric.", "Restarted the printer."))
    assert (rule.is_must_keep, status.is_must_keep) == (True, False)
    assert rule.worth > status.worth > 0


@pytest.mark.parametrize(
    ("memory", "reason"),
    [
        ("- Never ship abroad before 2030-03-01.", "it held only until 2030-03-01"),
        ("- Never ship abroad before 2030-04-01.", None),
        ("- Never ship abroad until Friday.", 'it held only for a while ("until friday")'),
        ("- Bis 14.03. niemals liefern.", 'it held only for a while ("bis 14.03.")'),
        ("## 2030-03-19\n- Never ship abroad until Friday.", None),
        ("- Never ship abroad. Rule set by Osric on 2030-01-05.", None),
        ("- Osric's birthday is on 20 March (TODAY!)", None),
    ],
)
def test_expiry(repo, memory, reason):
    [rating] = rated(repo, f"{memory}\n")
    assert rating.expired == reason


def test_a_later_entry_supersedes_an_earlier_one(repo):
    old, other, new = rated(
        repo,
        bullets(
            "Always keep receipts for 30 days.", "Never oil the lathe.", "Always keep receipts for 90 days."
        ),
    )
    assert (old.superseded_by, old.is_must_keep) == (new.entry, False)
    assert (other.superseded_by, new.superseded_by, new.is_must_keep) == (None, None, True)
