"""An example workspace, and a tour of the commands on it."""
