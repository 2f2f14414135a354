# ruff: noqa: RUF100  MOVED
from nightkeep.workspace.config import Config as Config  # noqa: F401, I001  MOVED
from nightkeep.workspace.config import Level as Level  # noqa: F401, I001  MOVED
from nightkeep.workspace.config import Settings as Settings  # noqa: F401, I001  MOVED
from nightkeep.workspace.config import Severity as Severity  # noqa: F401, I001  MOVED
from nightkeep.workspace.config import now as now  # noqa: F401, I001  MOVED
