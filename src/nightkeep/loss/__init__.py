"""What a change in git did to memory files, and which of its losses are allowed."""
