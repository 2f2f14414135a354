"""Each workspace's health, and what it calls for."""
