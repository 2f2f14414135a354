"""A profile for each agent."""
