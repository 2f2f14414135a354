import pytest

from nightkeep.secrets.scan import mask_secrets

TABLE = "| Host | Password | Port |\n|---|---|---|\n| nas01 | {} | 2222 |\n"
CHILD = "- **Router password:**\n  - {}\n  - eth0-port2\n"


@pytest.mark.parametrize("layout", [TABLE, CHILD])
def test_a_password_below_its_label_is_masked_and_a_reference_is_not(layout):
    assert mask_secrets(layout.format("Amber7Falcon")) == layout.format("[secret]")
    for harmless in ("in the vault", "$NAS_LOGIN_1", "unchanged"):
        assert mask_secrets(layout.format(harmless)) == layout.format(harmless)


def test_a_new_row_under_an_old_header_is_refused(repo):
    repo.commit({"MEMORY.md": TABLE.format("none")})
    repo.stage({"MEMORY.md": TABLE.format("none") + "| nas02 | Amber7Falcon | 22 |\n"})
    assert repo.findings("check") == [("secret", "error", "MEMORY.md", 4)]
