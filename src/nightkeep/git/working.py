# ruff: noqa: RUF100  MOVED
from nightkeep.git.snapshot import WorkingSnapshot as WorkingSnapshot  # noqa: F401, I001  MOVED
