"""Rules, their findings, fixes and output formats."""
