"""One tree of entries, and the only code that splices lines."""
