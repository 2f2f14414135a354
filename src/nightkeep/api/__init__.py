"""The Python API: a method for each command."""

from nightkeep.api.dreaming import Dreaming
from nightkeep.api.guarding import Guarding
from nightkeep.api.installing import Installing
from nightkeep.api.linting import Linting
from nightkeep.api.reading import Reading
from nightkeep.api.reporting import Reporting
from nightkeep.api.reviewing import Reviewing


class Memory(Guarding, Linting, Dreaming, Reviewing, Reading, Reporting, Installing):
    """One repository's memory. Results are typed, and have their secrets masked."""
