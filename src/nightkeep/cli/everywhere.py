"""What the commands do with --all: the same job for each of this user's agents and projects."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.hooks.install import claude_code
from nightkeep.hooks.install.roster import Place, Roster
from nightkeep.secrets.scan import mask_secrets
from nightkeep.workspace.discovery import NoWorkspace

_Result = TypeVar("_Result")


class Outcome(NamedTuple, Generic[_Result]):
    place: Place
    result: _Result | None
    failure: str | None = None  # why there is no result

    @property
    def as_json(self) -> dict[str, object]:
        place = {"repository": str(self.place.folder), "agent": self.place.agent}
        return place | {"result": self.result, "error": self.failure}


def for_each(job: Callable[[Repo], _Result]) -> list[Outcome[_Result]]:
    """Return the job's outcome in each place. A failure in one stops no other."""
    if not (places := Roster.read().places()):
        raise NightkeepError("found no agent's memory for this user", "`nightkeep init --all` looks for it.")
    outcomes = []
    for place in places:
        try:
            outcomes.append(Outcome(place, job(place.open())))
        except (NightkeepError, OSError, pygit2.GitError) as error:
            if isinstance(error, NoWorkspace) and place.agent == claude_code.AGENT:
                continue  # its hooks set a project up before the first write
            remedy = error.remedy if isinstance(error, NightkeepError) else ""
            outcomes.append(Outcome(place, None, mask_secrets(f"{error}. {remedy}".strip())))
    return outcomes


def under_its_name(place: Place, lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines below the place's name, if there are any."""
    if lines := list(lines):
        yield f"{place.shown} ({place.title}):"
        yield from (f"  {line}" for line in lines)
