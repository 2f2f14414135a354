"""The ways back and forward: restore, rewrite, backup, trim and merge."""
