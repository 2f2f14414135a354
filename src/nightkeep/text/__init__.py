"""Text: encodings, words, similarity and secrets."""
