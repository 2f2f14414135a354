# ruff: noqa: RUF100  MOVED
from nightkeep.text.dates import day_of as day_of  # noqa: F401, I001  MOVED
from nightkeep.workspace.discovery import OUTSIDE_NOTE as OUTSIDE_NOTE  # noqa: F401, I001  MOVED
