"""The manual's commands run, its links lead somewhere, and it names every setting."""

import os
import re
import sys
from pathlib import Path

import pytest

from nightkeep.workspace.config import Config, Settings
from support import PROJECT, Sandbox

PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]
COMMAND_BLOCK = re.compile(r"^```sh\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", sorted(p for p in PAGES if COMMAND_BLOCK.search(text_of(p))), ids=lambda p: p.name
)
def test_the_commands_run_in_the_demo_workspace(page, tmp_path):
    assert Sandbox(tmp_path).nightkeep("demo", "bakery").code == 0
    script = "".join(COMMAND_BLOCK.findall(text_of(page)))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    outcome = Sandbox(tmp_path / "bakery").run("bash", "-exc", script, env={"PATH": path})
    assert outcome.code == 0, outcome.text[-2000:]


def test_the_api_example_runs(tmp_path):
    assert Sandbox(tmp_path).nightkeep("demo", "bakery").code == 0
    example = re.search(r"(?s)```python\n(.*?)```", text_of(PROJECT / "docs/api.md"))[1]
    bakery = Sandbox(tmp_path / "bakery")
    assert "sales report" in bakery.run(sys.executable, "-c", example).out
    assert "sales report" in bakery.read("MEMORY.md")


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`", "", text_of(page))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", text_of(linked))
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    assert [
        page.name
        for page in PROJECT.glob("docs/*.md")
        if f"docs/{page.name}" not in text_of(PROJECT / "README.md")
    ] == []


def test_every_setting_is_documented_and_the_example_is_valid(repo):
    page = text_of(PROJECT / "docs/configuration.md")
    keys = [name for name in Config._fields if name != "defaults"]
    for name, default in Settings._field_defaults.items():
        keys += [f"{name}.{inner}" for inner in getattr(default, "_fields", ())] or [name]
    assert [key for key in keys if f"`{key}`" not in page] == []
    repo.stage({".nightkeep.yaml": re.search(r"(?s)```yaml\n(.*?)```", page)[1]})
    assert repo.nightkeep("check").code == 0
