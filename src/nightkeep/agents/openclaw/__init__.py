"""All that is OpenClaw's."""
