# ruff: noqa: RUF100  MOVED
from nightkeep.text.dates import is_stamp as is_stamp  # noqa: F401, I001  MOVED
