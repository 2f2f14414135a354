"""The repository: snapshots, commits and walks over history."""
