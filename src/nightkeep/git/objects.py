# ruff: noqa: RUF100  MOVED
from nightkeep.git.commits import ObjectStore as ObjectStore  # noqa: F401, I001  MOVED
