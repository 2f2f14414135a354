import json

import pytest
from openclaw_fixture import OpenClaw

FACTS = [
    "The bakery opens at seven.",
    "Ines owns the shop and signs the orders.",
    "The mill delivers rye on Tuesdays.",
    "The oven is a three-deck electric one.",
    "Wholesale customers pay within thirty days.",
    "The van is parked behind the chapel.",
    "Sourdough is sold by weight.",
    "The landlord is called Oskar.",
]


class Gateway:
    """Makes the plugin's requests of the real command, and the agent's writes as OpenClaw records them."""

    memory = "# Memory\n\n" + "".join(f"- {fact}\n" for fact in FACTS)

    def __init__(self, repo, root="."):
        self.repo, self.folder = repo, repo.path / root
        self.openclaw = OpenClaw(self.folder)
        self.openclaw.agent_writes("MEMORY.md", self.memory)
        repo.commit()

    def ask(self, event, **fields):
        request = {"protocol": 1, "folder": str(self.folder), "event": event, **fields}
        outcome = self.repo.nightkeep("openclaw", stdin=json.dumps(request))
        assert outcome.code == 0, outcome.text
        return outcome.json

    def refusal(self, path, content, **origin):
        params = {"path": path, "content": content}
        return self.ask("write", tool="write", params=params, paths={path: path}, origin=origin)["refusal"]

    def write(self, path, content):
        assert self.refusal(path, content) is None
        self.openclaw.agent_writes(path, content)

    def command(self, words=""):
        return self.ask("command", words=words)

    def notice(self, owner="present", had_hand_over=False):
        return self.ask("turn_end", owner=owner, had_hand_over=had_hand_over)["notice"]

    def still_loads(self):
        self.openclaw.agent_appends("MEMORY.md", "- One more line.\n")
        return self.openclaw.loads()


@pytest.fixture
def gateway(repo):
    return Gateway(repo)


@pytest.fixture
def other_gateway(repo, gateway):
    return Gateway(repo, "agents/research")
