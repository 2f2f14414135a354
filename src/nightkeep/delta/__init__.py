"""The entry diff: what became of each entry between two versions of a file, and applying that elsewhere."""
