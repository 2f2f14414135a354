# ruff: noqa: RUF100  MOVED
from nightkeep.workspace.budget import ARCHIVE_TITLE as ARCHIVE_TITLE  # noqa: F401, I001  MOVED
from nightkeep.workspace.budget import NO_LONGER_TRUE as NO_LONGER_TRUE  # noqa: F401, I001  MOVED
from nightkeep.workspace.budget import archive_title as archive_title  # noqa: F401, I001  MOVED
from nightkeep.workspace.budget import trim_reason as trim_reason  # noqa: F401, I001  MOVED
