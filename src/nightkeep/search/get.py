# ruff: noqa: RUF100  MOVED
from nightkeep.search.query import Lines as Lines  # noqa: F401, I001  MOVED
from nightkeep.search.query import get_lines as get_lines  # noqa: F401, I001  MOVED
