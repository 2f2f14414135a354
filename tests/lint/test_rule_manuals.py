"""Each rule's docstring is its manual, and the examples in it are run."""

import re

import pytest
from markdown_it import MarkdownIt

from nightkeep.lint import rule_module
from nightkeep.workspace.config import Settings, rule_names
from support import PROJECT

NEEDS_SIGNED_COMMITS = {"unsigned-rewrite"}


def example_files(text):
    """The files to commit first, and those to stage. An empty block deletes."""
    before, after = {}, {}
    for token in MarkdownIt().parse(text):
        if token.type == "fence":
            language, path, *is_before = token.info.split()
            content = re.sub(r"<U\+(\w{4})>", lambda match: chr(int(match[1], 16)), token.content)
            (before if is_before else after)[path] = (
                content.encode("latin-1" if language == "latin-1" else "utf-8") or None
            )
    return before, after


@pytest.mark.parametrize("name", rule_names())
def test_a_rule_is_documented(name):
    module = rule_module(name)
    summary, explanation, *_ = module.__doc__.split("\n\n")
    assert module.RULE.name == name
    assert summary.endswith(".")
    assert "\n" not in summary
    assert explanation != "Bad:"
    for settings in re.findall(r"^Settings: (.*)", module.__doc__, re.MULTILINE):
        assert set(re.findall(r"`(\w+)`", settings)) <= {*Settings._fields, "signers"}


@pytest.mark.parametrize("verdict", ["bad", "good"])
@pytest.mark.parametrize("name", sorted(set(rule_names()) - NEEDS_SIGNED_COMMITS))
def test_an_example_gets_its_verdict(repo, name, verdict):
    _, bad, good = re.split(r"^(?:Bad|Good):$", rule_module(name).__doc__, flags=re.MULTILINE)
    before, after = example_files(bad if verdict == "bad" else good)
    assert after
    repo.commit(before or example_files(bad)[0])
    repo.stage(after)
    rules = {finding[0] for finding in repo.findings("check")}
    assert name in rules if verdict == "bad" else not rules


def test_the_page_is_current(repo):
    page = repo.nightkeep("rules", "--format", "markdown").out
    remedy = "Run: nightkeep rules --format markdown > docs/rules.md"
    assert (PROJECT / "docs/rules.md").read_text(encoding="utf-8") == page, remedy
    for name in set(rule_names()) - NEEDS_SIGNED_COMMITS:
        explanation, examples = repo.nightkeep("rules", name).out.split("**Bad:**")
        assert explanation.strip() in page
        assert "**Good:**" in examples


def test_rules_are_listed_with_their_levels(repo):
    assert re.search(r"^secret +error +A memory file", repo.nightkeep("rules").out, re.MULTILINE)
    listed = repo.nightkeep("rules", "--format", "json").json["rules"]
    assert tuple(rule["name"] for rule in listed) == rule_names()


def test_a_misspelt_rule_gets_a_suggestion(repo):
    outcome = repo.nightkeep("rules", "dream_residu")
    assert outcome.code == 2
    assert "Did you mean 'dream-residue'?" in outcome.err


def test_rule_names_complete_in_the_shell(repo):
    words = {"_NIGHTKEEP_COMPLETE": "bash_complete", "COMP_WORDS": "nightkeep rules hid", "COMP_CWORD": "2"}
    assert repo.nightkeep(env=words).out.split() == ["plain,hidden-text"]
