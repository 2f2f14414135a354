"""What every agent is given alike."""

from importlib.resources import files

SKILL_NAME = "nightkeep-memory"  # not "nightkeep": OpenClaw would give the skill the plugin's chat command


def skill_text() -> str:
    """Return SKILL.md, which teaches an agent to keep its memory."""
    return (files(__name__) / "SKILL.md").read_text(encoding="utf-8")
