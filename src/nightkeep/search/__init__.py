"""Search over entries, embeddings, and the record of what was searched."""
