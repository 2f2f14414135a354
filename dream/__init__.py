"""Finding lasting facts in daily notes, and proposing them as commits to review."""
