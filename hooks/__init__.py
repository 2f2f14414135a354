"""Which snapshots git wants judged, installing the hooks, and the ways back from a refusal."""
