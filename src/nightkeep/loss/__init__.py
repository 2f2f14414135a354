"""Comparing two versions of memory, and what may go."""
