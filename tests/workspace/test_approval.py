"""Which `embeddings.url` an `init` approves. No request is made here."""

import pytest

FAR = "https://embed.example.com/v1/embeddings"


def approved(repo, url, *options):
    config = f"overrides:\n  .:\n    embeddings: {{model: mini, url: '{url}'}}\n"
    repo.commit({"MEMORY.md": "- The kiln is electric.\n", ".nightkeep.yaml": config})
    assert repo.nightkeep("init", *options).code == 0
    return repo.run("git", "config", "--get-all", "nightkeep.approvedUrl").out.split()


@pytest.mark.parametrize("host", ["localhost:11434", "127.0.0.1", "127.8.0.1:80", "[::1]:8080"])
def test_a_plain_init_approves_loopback(repo, host):
    assert approved(repo, f"http://{host}") == [f"http://{host}/v1/embeddings"]


@pytest.mark.parametrize(
    "host",
    [
        "localhost.example.com",
        "127.0.0.1.example.com",
        "127.999.0.1",
        "localhost@example.com",
        "192.0.2.1",
        "[:]",
    ],
)
def test_what_only_looks_like_loopback_is_not_approved(repo, host):
    assert approved(repo, f"http://{host}/v1") == []


def test_no_other_flag_approves_a_server(repo):
    assert approved(repo, FAR, "--git-init", "--fix", "--strict", "--nightly", "--agent", "openclaw") == []
    assert f"until you run `nightkeep init --approve {FAR}`" in repo.nightkeep("init").out


def test_approve_takes_any_spelling_of_that_address_and_no_other(repo):
    assert approved(repo, FAR, "--approve", "https://other.example.com") == [FAR.replace("embed.", "other.")]
    assert "until you run" not in repo.nightkeep("init", "--approve", "https://embed.example.com/v1/").out
    assert repo.nightkeep("init", "--approve", "embed.example.com").gave(2, "not a plain http")
