"""nightkeep"""
