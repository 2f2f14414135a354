"""Proposals as commits on nightkeep/dreams, and the decisions on them."""
