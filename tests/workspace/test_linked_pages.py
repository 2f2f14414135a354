"""What linked files link to in turn is guarded, and a product's documentation is not."""

import pytest

from nightkeep.git.snapshot import GitSnapshot, WorkingSnapshot
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout
from support import FACTS, bullets


def errors_after_emptying(repo, chain):
    """Each file of the chain has the text given, and the last path is the one that is emptied."""
    *files, page = chain
    repo.commit({**dict(files), page: bullets(FACTS)})
    repo.stage({page: ""})
    return [(rule, path) for rule, severity, path, _ in repo.findings("check") if severity == "error"]


def via(first, text, page):
    return [("MEMORY.md", f"- [Start]({first})\n"), (first, text), page]


@pytest.mark.parametrize(
    "chain",
    [
        via("memory/index.md", "See `oven.md` and oven.md.", "memory/oven.md"),
        via("memory/index.md", "```\n[a](oven.md)\n```", "memory/oven.md"),
        [("MEMORY.md", "- See memory/index.md\n"), ("memory/index.md", "[a](oven.md)"), "memory/oven.md"],
        via("memory/2026-03-02.md", "[a](oven.md)", "memory/oven.md"),
        via("journal/2026-03-02.md", "[a](oven.md)", "journal/oven.md"),
        via("README.md", "[a](guide/oven.md)", "guide/oven.md"),
        via("app/docs/index.md", "[a](oven.md)", "app/docs/oven.md"),
        via("memory/index.md", "[a](../app/README.md)", "app/README.md"),
        via("memory/index.md", "[a](../skills/a/oven.md)", "skills/a/oven.md"),
        [("agents/ops/MEMORY.md", "- A.\n"), *via("agents/ops/a.md", "[a](../../x/b.md)", "x/b.md")],
    ],
)
def test_where_links_stop(repo, chain):
    assert "file-wiped" not in dict(errors_after_emptying(repo, chain))


@pytest.mark.parametrize(
    "chain",
    [
        via("memory/wiki/index.md", "[a](oven.md#door)", "memory/wiki/oven.md"),
        via("memory/wiki/README.md", "[a](../docs/oven.md)", "memory/docs/oven.md"),
        via("memory/index.md", "[[oven]]", "memory/kit/oven.md"),
        via("memory/index.md", "[a](memory/oven.md)", "memory/oven.md"),
        via("knowledge/index.md", "@kit/oven.md", "knowledge/kit/oven.md"),
        [("kit/b.md", "[back](a.md) [self](b.md) [on](c/d.md)"), *via("kit/a.md", "[b](b.md)", "kit/c/d.md")],
        [("ops/MEMORY.md", "[a](../shared/a.md)"), ("shared/a.md", "[b](b.md)"), "shared/b.md"],
    ],
)
def test_a_page_at_any_depth_is_guarded_and_restored(repo, chain):
    assert errors_after_emptying(repo, chain) == [("file-wiped", chain[-1])]
    assert repo.nightkeep("restore").code == 0
    assert repo.read(chain[-1]) == bullets(FACTS)


def test_a_page_cannot_be_unlinked_and_wiped_at_once(repo):
    repo.commit({"MEMORY.md": "- [a](kit/a.md)\n", "kit/a.md": "[b](b.md)", "kit/b.md": bullets(FACTS)})
    repo.stage({"kit/a.md": "[b](gone.md)", "kit/b.md": None})
    assert ("file-wiped", "error", "kit/b.md", 1) in repo.findings("check")


def test_a_topic_that_a_page_leads_to_is_not_unlinked(repo):
    index = {"CLAUDE.md": "Be brief.\n", "memory/MEMORY.md": "- [Kit](kit/index.md)\n"}
    pages = {
        "memory/kit/index.md": "[a](../oven.md)\n",
        "memory/oven.md": "Hot.\n",
        "memory/van.md": "Red.\n",
    }
    repo.commit(index | pages)
    assert repo.findings("lint") == [("unlinked-topic", "warning", "memory/van.md", 1)]


@pytest.mark.parametrize("kind", [GitSnapshot.head, WorkingSnapshot])
def test_links_from(repo, kind):
    note = "[a](kit/a.md), `USER.md`, [again](kit/a.md), [dead](no.md), 2026-03-02.md and [b](b.md)\n"
    repo.write({"MEMORY.md": "[[a]]", "USER.md": "", "memory/kit/a.md": "", "memory/2026-03-02.md": note})
    repo.write({"vault/real.md": ""})
    (repo.path / "memory/b.md").symlink_to("../vault/real.md")
    repo.commit()
    layout = Layout(kind(repo.open()), Config())
    found = layout.links_from(layout.locate("memory/2026-03-02.md"))
    assert found == ["memory/kit/a.md", "USER.md", "vault/real.md"]
    assert layout.links_from(layout.locate("MEMORY.md")) == ["memory/kit/a.md"]
