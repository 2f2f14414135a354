"""The decisions behind the OpenClaw plugin, whose JavaScript is in agents/openclaw/data/plugin."""
