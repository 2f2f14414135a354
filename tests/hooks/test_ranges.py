import json

import pytest

from nightkeep.workspace.ledger import LEDGER_PATH
from support import TOKEN, needs_ssh

MEMORY = "- Rye sells best.\n- The van is blue.\n"
NOTE = "memory/2026-03-02.md"
ZERO = "0" * 40


def verdicts(repo, *arguments, rule="memory-append-only", **options):
    outcome = repo.nightkeep("check", *arguments, "--format", "json", **options)
    assert outcome.code in (0, 1), outcome.text
    return [
        (found["severity"], found["commit"]) for found in outcome.json["findings"] if found["rule"] == rule
    ]


def test_a_wipe_that_a_later_commit_hides_is_named(repo):
    start = repo.commit({"MEMORY.md": "# Memory\n"})
    repo.commit({"MEMORY.md": "# Memory\n" + MEMORY})
    wipe = repo.commit({"MEMORY.md": "# Memory\n"})
    repo.commit({"MEMORY.md": "# Memory\n- Else.\n"})
    for text in (f"{start}..HEAD", f"{start}...", f"{ZERO}..HEAD", "HEAD"):
        assert verdicts(repo, "--range", text) == [("error", wipe)]


@pytest.mark.parametrize(
    ("rule", "fault", "fix", "severity"),
    [
        ("memory-append-only", {"MEMORY.md": "- New.\n"}, {"MEMORY.md": MEMORY + "- New.\n"}, "warning"),
        (
            "memory-append-only",
            {"MEMORY.md": "- New.\n"},
            {"MEMORY.md": "- Rye sells best.\n- New.\n"},
            "error",
        ),
        (
            "memory-append-only",
            {"MEMORY.md": "- New.\n"},
            {"MEMORY.md": None, "ws/MEMORY.md": "- New.\n"},
            "error",
        ),
        ("note-too-long", {NOTE: "- x\n" * 60}, {NOTE: "- x\n" * 50}, "warning"),
        ("note-too-long", {NOTE: "- x\n" * 60}, {NOTE: "- x\n" * 55}, "error"),
        ("secret", {NOTE: f"- Token {TOKEN}\n"}, {NOTE: "- Token gone\n"}, "error"),
    ],
)
def test_a_fault_that_the_tip_has_fixed_is_a_warning(repo, rule, fault, fix, severity):
    start = repo.commit({"MEMORY.md": MEMORY})
    faulty = repo.commit(fault)
    repo.commit(fix)
    assert verdicts(repo, "--range", f"{start}..HEAD", rule=rule) == [(severity, faulty)]


def test_a_note_that_many_backups_waived_is_warned_of_once(repo):
    start = repo.commit({"MEMORY.md": MEMORY})
    for length in (51, 52, 53):
        repo.write({NOTE: "".join(f"- Order {number}.\n" for number in range(length))})
        last = repo.nightkeep("backup", "--format", "json").json["commit"]
    assert verdicts(repo, "--range", f"{start}..HEAD", rule="note-too-long") == [("warning", last)]


@pytest.mark.parametrize("config", ["rules: {memory-append-only: off}", "mutable_sections: ['*']"])
def test_one_commit_cannot_unlock_the_next(repo, config):
    start = repo.commit({"MEMORY.md": "# Facts\n" + MEMORY, ".nightkeep.yaml": ""})
    unlocked = repo.commit({".nightkeep.yaml": config})
    edit = repo.commit({"MEMORY.md": "# Facts\n" + MEMORY.replace("blue", "red")})
    assert verdicts(repo, "--range", f"{start}..HEAD") == [("error", edit)]
    assert verdicts(repo, "--range", f"{unlocked}..HEAD") == []


@pytest.mark.parametrize(
    ("text", "complaint"), [("nowhere..HEAD", "not a commit"), ("..", "names no"), ("", "names no")]
)
def test_a_missing_base_is_exit_2(repo, text, complaint):
    repo.commit({"MEMORY.md": MEMORY})
    outcome = repo.nightkeep("check", "--range", text)
    assert (outcome.code, complaint in outcome.err) == (2, True)


def test_a_repo_without_a_workspace_does_not_pass(repo):
    repo.commit({"README.md": "Hello\n"})
    assert repo.nightkeep("check", "--range", "HEAD").gave(2, "holds no workspace")


@pytest.fixture
def pushed(repo, tmp_path):
    """CI's clone, and the ids. main has an old wipe, the config, then a fact; `side` wipes again."""
    repo.commit({"MEMORY.md": "- Ancient.\n"})
    ids = {"old mess": repo.commit({"MEMORY.md": MEMORY})}
    ids["adoption"] = repo.commit({".nightkeep.yaml": "# defaults\n"})
    repo.git("switch", "-qc", "side")
    ids["wipe"] = repo.commit({"MEMORY.md": "- Gone.\n"})
    repo.git("switch", "-q", "main")
    ids["main"] = repo.commit({"MEMORY.md": MEMORY + "- Spelt is dear.\n"})
    return repo.clone(tmp_path / "runner"), {**ids, "zero": ZERO}


def github(folder, name, event):
    path = folder / "event.json"
    path.write_text(json.dumps({"repository": {"default_branch": "main"}, **event}))
    return {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(path)}


@pytest.mark.parametrize("service", ["github", "gitlab"])
@pytest.mark.parametrize(
    ("branch", "before", "after", "errors"),
    [
        pytest.param("main", "adoption", "main", [], id="clean"),
        pytest.param("main", "zero", "main", [], id="first push, from the config on"),
        pytest.param("main", "adoption", "wipe", ["wipe"], id="wipe"),
        pytest.param("side", "zero", "wipe", ["wipe"], id="new branch"),
        pytest.param("main", "main", "adoption", ["adoption"], id="force push"),
        pytest.param("nightkeep/dreams", "wipe", "main", [], id="rebuilt dreams"),
    ],
)
def test_ci_finds_a_pushs_range(pushed, tmp_path, service, branch, before, after, errors):
    runner, ids = pushed
    env = github(
        tmp_path, "push", {"ref": f"refs/heads/{branch}", "before": ids[before], "after": ids[after]}
    )
    if service == "gitlab":
        env = {"CI_COMMIT_SHA": ids[after], "CI_COMMIT_BEFORE_SHA": ids[before]}
        env |= {"CI_COMMIT_REF_NAME": branch, "CI_DEFAULT_BRANCH": "main"}
    assert verdicts(runner, "--ci", env=env) == [("error", ids[name]) for name in errors]


def test_ci_finds_a_pull_requests_range(pushed, tmp_path):
    runner, ids = pushed
    event = {
        "pull_request": {"base": {"sha": ids["main"]}, "head": {"sha": ids["wipe"]}},
        "merge_group": {"base_sha": ids["main"], "head_sha": ids["wipe"]},
    }
    for name in event:
        assert verdicts(runner, "--ci", env=github(tmp_path, name, event)) == [("error", ids["wipe"])]
    env = {"CI_COMMIT_SHA": ids["wipe"], "CI_MERGE_REQUEST_DIFF_BASE_SHA": ids["adoption"]}
    assert verdicts(runner, "--ci", env=env) == [("error", ids["wipe"])]


def test_a_merged_results_pipeline_leaves_out_the_targets_commits(repo):
    fork = repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": ""})
    repo.git("switch", "-qc", "request")
    own = repo.commit({NOTE: "- x\n" * 60})
    repo.git("switch", "-q", "main")
    target = repo.commit({"MEMORY.md": "- Gone.\n"})
    repo.git("merge", "--no-edit", "request")
    env = {"CI_COMMIT_SHA": repo.git("rev-parse", "HEAD"), "CI_MERGE_REQUEST_DIFF_BASE_SHA": fork}
    env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = target
    assert verdicts(repo, "--ci", env=env) == []
    assert verdicts(repo, "--ci", env=env, rule="note-too-long") == [("error", own)]
    env["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = ""  # as in an ordinary merge request pipeline
    assert verdicts(repo, "--ci", env=env) == [("error", target)]


@pytest.mark.parametrize("service", ["github", "gitlab"])
@pytest.mark.parametrize(("after", "errors"), [("adoption", []), ("wipe", ["wipe"])])
def test_ci_checks_only_the_commits_that_a_moved_tag_brings(pushed, tmp_path, service, after, errors):
    runner, ids = pushed
    env = github(tmp_path, "push", {"ref": "refs/tags/v1", "before": ids["main"], "after": ids[after]})
    if service == "gitlab":
        env = {"CI_COMMIT_SHA": ids[after], "CI_COMMIT_BEFORE_SHA": ids["main"], "CI_COMMIT_TAG": "v1"}
        env |= {"CI_COMMIT_REF_NAME": "v1", "CI_DEFAULT_BRANCH": "main"}
    assert verdicts(runner, "--ci", env=env) == [("error", ids[name]) for name in errors]


def test_ci_on_a_schedule_or_a_deleted_branch(pushed, tmp_path):
    runner, _ = pushed
    assert "2 commits" in runner.nightkeep("check", "--ci", env=github(tmp_path, "schedule", {})).out
    assert (
        "0 commits" in runner.nightkeep("check", "--ci", env=github(tmp_path, "push", {"deleted": True})).out
    )


def test_ci_that_cannot_find_its_range_is_exit_2(pushed, tmp_path):
    runner, ids = pushed
    assert runner.nightkeep("check", "--ci").code == 2
    assert runner.nightkeep("check", "--ci", "--range", "HEAD").code == 2
    assert runner.nightkeep("check", "--ci", env=github(tmp_path, "pull_request", {})).code == 2
    env = github(tmp_path, "push", {"ref": "refs/heads/main", "before": "1" * 40, "after": ids["main"]})
    assert "git fetch origin" in runner.nightkeep("check", "--ci", env=env).err


def test_a_first_config_does_not_switch_the_guard_off(repo):
    before = repo.commit({"MEMORY.md": MEMORY})
    repo.commit({".nightkeep.yaml": "rules: {memory-append-only: off}\noverrides: {.: {}}"})
    wipe = repo.commit({"MEMORY.md": "- Gone.\n"})
    assert verdicts(repo, "--ci", env={"CI_COMMIT_SHA": wipe, "CI_COMMIT_BEFORE_SHA": before}) == [
        ("error", wipe)
    ]


def test_adding_the_config_again_does_not_hide_a_wipe(repo):
    before = repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": ""})
    wipe = repo.commit({"MEMORY.md": "- Gone.\n", ".nightkeep.yaml": None})
    tip = repo.commit({".nightkeep.yaml": ""})
    assert verdicts(repo, "--ci", env={"CI_COMMIT_SHA": tip, "CI_COMMIT_BEFORE_SHA": before}) == [
        ("error", wipe)
    ]


@pytest.mark.parametrize("arguments", [("--ci",), ("--range", "HEAD"), ("--range", "HEAD~1..HEAD")])
def test_a_shallow_clone_is_exit_2_with_the_fix(repo, tmp_path, arguments):
    repo.commit({"MEMORY.md": MEMORY})
    tip = repo.commit({"MEMORY.md": "- Gone.\n"})
    outcome = repo.clone(tmp_path / "shallow", "--depth=1").nightkeep(
        "check", *arguments, env={"CI_COMMIT_SHA": tip}
    )
    assert (outcome.code, "fetch-depth: 0" in outcome.err) == (2, True)


@needs_ssh
@pytest.mark.parametrize(("key", "code"), [("operator", 0), ("agent", 1), (None, 1)])
@pytest.mark.parametrize("deed", ["rewrite", "config"])
def test_with_signers_only_their_rewrites_pass(repo, tmp_path, key, code, deed):
    for name in ("operator", "agent"):
        repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(tmp_path / name))
    config = f"signers: ['{(tmp_path / 'operator.pub').read_text().strip()}']\n"
    start = repo.commit({"MEMORY.md": MEMORY, ".nightkeep.yaml": config})
    repo.commit({LEDGER_PATH: '{"v": 1, "kind": "other"}\n'})
    if key:
        for setting in ("gpg.format ssh", f"user.signingKey {tmp_path / key}", "commit.gpgSign true"):
            repo.git("config", *setting.split())
    if deed == "config":
        repo.commit({".nightkeep.yaml": "# no signers\n"})
    else:
        repo.write({"MEMORY.md": "- Rye sells best.\n"})
        assert repo.nightkeep("rewrite", "-m", "Sold it", "--yes", "--allow-large").code == 0
    outcome = repo.nightkeep("check", "--range", f"{start}..HEAD")
    assert (outcome.code, "unsigned-rewrite" in outcome.out) == (code, bool(code))
