"""The two ways a command stops early, each with its exit code."""


class NightkeepError(Exception):
    """The job could not be done. A check that ends this way has not passed."""

    exit_code = 2

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.remedy = remedy


class LimitError(NightkeepError):
    """An input is past a limit that docs/limits.md states."""


class Refusal(NightkeepError):
    """The job could be done, but would do harm."""

    exit_code = 1


def remedy_of(error: Exception) -> str:
    """Return what to do about any error. Only nightkeep's own come with a remedy."""
    return error.remedy if isinstance(error, NightkeepError) else ""
