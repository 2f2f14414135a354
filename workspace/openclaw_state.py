"""What OpenClaw has recorded about a workspace. nightkeep only ever reads it."""

from nightkeep.workspace.openclaw_recalls import Recall, recalls
from nightkeep.workspace.openclaw_trust import Trust, trust_of, untrusted_paths

__all__ = ["Recall", "Trust", "recalls", "trust_of", "untrusted_paths"]
