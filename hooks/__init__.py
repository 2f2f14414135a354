"""What git wants checked, and installing the hooks."""
