"""What every part of the API starts from."""

from nightkeep.git.repository import Repo


class Opened:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
