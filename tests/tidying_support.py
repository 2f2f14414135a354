"""A MEMORY.md with something to replace, merge and retire, and a night that finds it."""

import pytest
from review_support import dream

from support import FACTS, bullets

OLD = ["The fair is on 2020-05-01.", "The van is blue.", "The van has a ramp.", "The oven runs on gas."]
MEMORY = (
    f"# Memory\n\n## Shop\n\n{bullets(FACTS)}\n## Old\n\n{bullets(OLD[:1])}\n## Things\n\n{bullets(OLD[1:])}"
)
RETIRE = ("retire", OLD[:1], "")
MERGE = ("merge", OLD[1:3], "The van is blue, and has a ramp.")
REPLACE = ("replace", OLD[3:], "The oven is electric.")
KINDS = pytest.mark.parametrize("wanted", [RETIRE, MERGE, REPLACE], ids=lambda wanted: wanted[0])


def queued(repo, finding, *wanted):
    repo.commit({"MEMORY.md": MEMORY})
    finding(*wanted)
    return list(dream(repo))
