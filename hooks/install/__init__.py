"""Putting nightkeep into a repository, and taking it out again."""
