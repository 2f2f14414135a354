import os

import pygit2
import pytest
from hook_support import STAND_IN
from hypothesis import HealthCheck, settings
from pygit2.enums import ConfigLevel

from support import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_OUTSIDE = (
    "GIT_",
    "GITHUB_",
    "GITLAB_",
    "CI_",
    "OPENCLAW_",
    "CLAUDE_",
    "CODEX_",
    "HERMES_",
    "PRE_COMMIT",
    "NIGHTKEEP_",
    "XDG_CONFIG",
    "XDG_DATA",
    "NO_COLOR",
)
_REAL_CACHE = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the developer's git config, OpenClaw state or CI variables."""
    path = tmp_path_factory.mktemp("home")
    (path / ".gitconfig").write_text(
        "[user]\nname = Test Operator\nemail = operator@example.com\n[gc]\nauto = 0\n"
    )
    for name in [name for name in os.environ if name.startswith(_OUTSIDE) or name == "CI"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("XDG_CACHE_HOME", _REAL_CACHE)  # packages and models download once
    monkeypatch.setenv("PRE_COMMIT_HOME", str(path / "pre-commit"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("NIGHTKEEP_DEBUG", "1")
    pygit2.settings.search_path[ConfigLevel.GLOBAL] = str(path)
    return path


@pytest.fixture
def repo(tmp_path):
    return Sandbox.create(tmp_path / "workspace")


@pytest.fixture
def table(tmp_path, monkeypatch):
    """The file in which a stand-in `crontab` keeps its lines."""
    Sandbox(tmp_path).write({"bin/crontab": STAND_IN})
    (tmp_path / "bin/crontab").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "bin/table"
