"""What the owner has been shown in chat. It stays in this clone, and losing it loses no memory."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from urllib.parse import quote

from nightkeep.plugin.home import Home
from nightkeep.workspace.writer import exclusive

PROPOSALS = "proposals"  # as a subject


@dataclass
class ChatState:
    listed: list[str] = field(default_factory=list)  # proposal ids; the first is number 1
    decided: list[str] = field(default_factory=list)  # the ids of the last accept or reject
    read: list[str] = field(default_factory=list)  # the waiting edits that were shown
    told: dict[str, float] = field(default_factory=dict)  # when each subject was last brought up

    def number(self, pending: list[str]) -> dict[str, int]:
        """Return each proposal's short number. They start again at 1 only when no numbered one is pending."""
        if pending and set(pending).isdisjoint(self.listed):
            self.listed = []
        self.listed += [name for name in pending if name not in self.listed]
        if pending:
            self.told[PROPOSALS] = time.time()
        return {name: self.listed.index(name) + 1 for name in pending}


@contextmanager
def chat_state(home: Home) -> Iterator[ChatState]:
    """Yield the state, and save it afterwards."""
    file = home.repo.private_dir("chat") / f"workspace-{quote(home.root, safe='')}.json"
    with exclusive(home.repo):
        state = ChatState(**json.loads(file.read_bytes())) if file.exists() else ChatState()
        yield state
        draft = file.with_suffix(".new")
        draft.write_text(json.dumps(asdict(state)))
        draft.replace(file)
