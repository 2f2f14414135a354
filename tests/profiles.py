"""A workspace as each agent lays it out. A test that takes `layout` from LAYOUTS runs for every profile.

@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_something(repo, layout):
    repo.commit(layout.files(["The kiln is on circuit 4."]))
    ...
    assert layout.entries(repo.read(layout.memory)) == [...]
"""

from typing import NamedTuple

SOUL = "# Soul\n\n- Be brief.\n- Ask before you buy anything.\n"
TOPIC = "---\nname: glazes\ndescription: How many coats\ntype: project\n---\n\nCeladon needs two coats.\n"


class AgentLayout(NamedTuple):
    agent: str
    memory: str  # the path of MEMORY.md
    others: dict  # the files that stand around it, by which the agent is recognised
    delimiter: str | None = None

    def __str__(self):
        return self.agent

    def text(self, entries):
        """MEMORY.md as the agent would write these entries."""
        if self.delimiter:
            return f"\n{self.delimiter}\n".join(entries)
        return "# Memory\n\n" + "".join(f"- {entry}\n" for entry in entries)

    def entries(self, text):
        """What the agent would read from this MEMORY.md."""
        if self.delimiter:
            return [entry.strip() for entry in text.split(f"\n{self.delimiter}\n") if entry.strip()]
        return [line[2:] for line in text.splitlines() if line.startswith("- ")]

    def files(self, entries):
        return {**self.others, self.memory: self.text(entries)}


LAYOUTS = [
    AgentLayout("openclaw", "MEMORY.md", {"SOUL.md": SOUL, "IDENTITY.md": "- Name: Wren\n"}),
    AgentLayout("claude-code", "MEMORY.md", {"project_glazes.md": TOPIC}),
    AgentLayout("codex", "memories/MEMORY.md", {"memories/memory_summary.md": "v1\n\n- Odile pots.\n"}),
    AgentLayout(
        "hermes",
        "memories/MEMORY.md",
        {
            "SOUL.md": SOUL,
            "memories/USER.md": "Odile runs the studio.\n§\nShe reads mail at noon.",
            ".gitignore": "*.lock\n",
        },
        "§",
    ),
    AgentLayout("nanobot", "memory/MEMORY.md", {"SOUL.md": SOUL, "USER.md": "- Odile runs the studio.\n"}),
]
