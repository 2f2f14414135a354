"""The user's own model as a reader: it judges meaning, and its claims are checked by code."""
