import sys

import pytest

from support import Sandbox

OTHER = "- repo: meta\n  hooks:\n  - id: identity\n"
OWN_FILES = {
    "nothing": {},
    "their own": {
        ".gitignore": "*.key\r\n**/memory/.dreams/\r\n.nightkeep*",
        ".git/info/attributes": "*.png binary\n",
        ".git/hooks/pre-commit": "#!/bin/sh\n# mine\n",
        ".git/hooks/pre-push": "#!/bin/sh\n# mine too\n",
        ".pre-commit-config.yaml": f"# mine\nrepos:  # these\n{OTHER}fail_fast: true\n",
        ".github/workflows/mine.yml": "name: mine\n",
    },
    "empty ones": {".gitignore": "", ".pre-commit-config.yaml": "repos: []  # none yet\n"},
}


def files(repo):
    """The working files, and git's settings."""
    paths = [path for path in repo.path.rglob("*") if ".git" not in path.parts]
    paths += [*repo.path.glob(".git/hooks/*"), *repo.path.glob(".git/info/*"), repo.path / ".git/config"]
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def workspace(repo):
    repo.commit({"MEMORY.md": "- Rye sells best.\n\n## Active projects\n\n- Sign.\n"})
    return repo


@pytest.mark.parametrize("own", OWN_FILES)
@pytest.mark.parametrize(
    "options", ["", "--fix --strict --agent hermes", "--pre-commit", "--pre-commit --fix", "--nightly"]
)
def test_everything_is_as_it_was(workspace, own, options):
    workspace.write(OWN_FILES[own])
    for hook in workspace.path.glob(".git/hooks/*"):
        hook.chmod(0o755)
    workspace.commit()
    before = files(workspace)
    assert workspace.nightkeep("init", *options.split()).code == 0
    workspace.commit()
    assert workspace.nightkeep("uninstall").code == 0
    assert files(workspace) == before
    workspace.commit()
    assert workspace.nightkeep("uninstall", "--format", "json").json == {"done": []}


def test_what_the_user_added_since_stays(workspace):
    workspace.nightkeep("init", "--pre-commit", "--github")
    workspace.write({".nightkeep/ledger.jsonl": "\n"})
    additions = {
        ".nightkeep.yaml": "# my note\n",
        ".github/workflows/nightkeep.yml": "      - run: date\n",
        ".gitignore": "MEMORY.md.lock\n",  # which init adds only for another agent
        ".pre-commit-config.yaml": "  - {repo: meta, hooks: [{id: identity}]}\n",
    }
    for path, text in additions.items():
        workspace.append(path, text)
    kept = {path: workspace.read(path) for path in (*list(additions)[:2], ".nightkeep/ledger.jsonl")}
    workspace.nightkeep("uninstall")
    assert {path: workspace.read(path) for path in kept} == kept
    assert workspace.read(".gitignore") == "MEMORY.md.lock\n"
    assert workspace.read(".pre-commit-config.yaml") == "repos:\n" + additions[".pre-commit-config.yaml"]


def test_an_edited_entry_of_the_framework_goes_on_working(workspace):
    workspace.nightkeep("init", "--pre-commit")
    workspace.append(".pre-commit-config.yaml", "        fail_fast: true\n")
    assert "Delete it by hand" in workspace.nightkeep("uninstall").out
    workspace.commit()
    workspace.write({"MEMORY.md": "- Gone.\n"})
    assert "error[memory-append-only]" in workspace.run("git", "commit", "-am", "x").text


def test_hooks_that_the_framework_had_before_stay(workspace):
    workspace.commit({".pre-commit-config.yaml": f"repos:\n{OTHER}"})
    workspace.run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-commit", "-t", "pre-push")
    before = files(workspace)
    for options in (["--pre-commit"], []):
        workspace.nightkeep("init", *options)
        workspace.nightkeep("uninstall")
        assert files(workspace) == before


def test_chat_excerpts_on_disk_stay_ignored(workspace):
    workspace.nightkeep("init")
    workspace.write({"memory/.dreams/corpus.txt": "private\n"})
    assert "Kept **/memory/.dreams/" in workspace.nightkeep("uninstall").out
    assert workspace.git("status", "--porcelain") == "?? .gitignore"


def test_a_servers_hook(tmp_path):
    server = Sandbox.create(tmp_path / "server", "--bare")
    assert server.nightkeep("init", "--format", "json").json == {"done": ["Installed pre-receive in hooks."]}
    assert server.nightkeep("uninstall", "--format", "json").json == {
        "done": ["Removed pre-receive from hooks."]
    }
    assert not (server.path / "hooks/pre-receive").exists()
