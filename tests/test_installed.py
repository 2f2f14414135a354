"""nightkeep as users get it: from a git URL through the real pre-commit, and as a wheel."""

import shutil
import sys
import sysconfig

import pytest
import yaml

from support import PROJECT, RESIDUE, Sandbox

PRE_COMMIT = (sys.executable, "-m", "pre_commit")
GUARDS = ("memory-append-only", "note-too-long", "dream-residue")


@pytest.fixture
def source(tmp_path):
    """A repository of the project as it is on disk, committed or not."""
    copy = Sandbox.create(tmp_path / "source")
    skipped = shutil.ignore_patterns(
        ".git", ".venv", "build", "tests", "__pycache__", "*.egg-info", ".*_cache"
    )
    shutil.copytree(PROJECT, copy.path, ignore=skipped, symlinks=True, dirs_exist_ok=True)
    copy.commit()
    return copy


def test_the_published_hooks(repo, source):
    """One test, since building the hooks' environment is most of its time."""
    start = repo.commit({"MEMORY.md": "- Rye sells best.\n"})
    repo.git("rm", "-q", "MEMORY.md")
    deleted = repo.run(*PRE_COMMIT, "try-repo", str(source.path), env={"PIP_NO_DEPS": "1", **dependencies()})
    assert (deleted.code, deleted.out.count("error[memory-append-only]")) == (1, 3), deleted.text

    ids = [hook["id"] for hook in yaml.safe_load(source.read(".pre-commit-hooks.yaml"))]
    assert ids == ["nightkeep", "nightkeep-fix", *GUARDS]
    hooks = {
        "repo": str(source.path),
        "rev": source.git("rev-parse", "HEAD"),
        "hooks": [{"id": name} for name in ids],
    }
    note = RESIDUE + "- x\n" * 60
    repo.commit({".pre-commit-config.yaml": yaml.dump({"repos": [hooks]}), "memory/2026-03-02.md": note})
    for options, checked in {
        ("--all-files",): "1 file in 1 workspace",
        ("--from-ref", start, "--to-ref", "HEAD"): "1 commit up to",
    }.items():
        outcome = repo.run(*PRE_COMMIT, "run", *options, env={"PIP_NO_DEPS": "1", **dependencies()})
        assert [outcome.out.count(f"error[{name}]") for name in GUARDS] == [3, 3, 3], outcome.text
        assert outcome.out.count(checked) == 5


def dependencies():
    """This environment's packages, without its nightkeep, to spare each new one the download."""
    return {"PYTHONPATH": sysconfig.get_path("purelib"), "PIP_IGNORE_INSTALLED": "1"}


def test_the_demo_runs_from_a_wheel(tmp_path, source):
    outside = Sandbox(tmp_path)
    outside.run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = (sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "--no-deps")
    installed = outside.run(*pip, f"git+{source.path.as_uri()}")
    assert installed.code == 0, installed.text
    shutil.rmtree(source.path)
    packages = next((tmp_path / "venv/lib").glob("*/site-packages"))
    assert [path.name for path in packages.iterdir() if "dist-info" not in path.name] == ["nightkeep"]

    assert (packages / "nightkeep/py.typed").exists()

    outcome = outside.run("venv/bin/python", "-m", "nightkeep", "demo", "bakery", env=dependencies())
    assert outcome.code == 0, outcome.text
    assert all(f"error[{name}]" in outcome.out for name in GUARDS)
    bakery = Sandbox(tmp_path / "bakery")
    memory = bakery.git("show", "HEAD:MEMORY.md")
    assert all(words in memory for words in ("Tobiah", "public holidays", "250 euros"))
    assert bakery.git("status", "--porcelain") == ""
    subjects = bakery.git("log", "--format=%s", "HEAD..nightkeep/dreams")
    assert all(word in subjects for word in ("sales report", "过敏原", "label printer"))
    assert not any(word in subjects.lower() for word in ("heartbeat", "fixed it"))
    assert bakery.findings("check", "--range", "HEAD..nightkeep/dreams") == []
    assert outside.nightkeep("demo", "bakery").code == 2
