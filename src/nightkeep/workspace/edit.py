"""A planned change to one working file."""

from difflib import unified_diff
from typing import NamedTuple

from nightkeep.errors import Refusal
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import markdown_text, printable, split_lines


class Edit(NamedTuple):
    path: str
    old: bytes
    new: bytes

    def applied_to(self, current: bytes) -> bytes:
        """Keeps what the agent has appended since the edit was planned."""
        if not current.startswith(self.old):
            raise Refusal(f"{self.path} was rewritten meanwhile; run this again")
        return self.new + current[len(self.old) :]

    def diff(self) -> str:
        """With secrets masked, so it is for reading and not for `git apply`."""
        old, new = (split_lines(mask_secrets(markdown_text(data))) for data in (self.old, self.new))
        name = printable(self.path)
        return "\n".join(unified_diff(old, new, f"a/{name}", f"b/{name}", lineterm=""))
