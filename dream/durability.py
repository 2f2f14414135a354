"""Until `trim` takes MUST_KEEP from dream.rating."""

SURE = 0.5
