# ruff: noqa: RUF100  MOVED
from nightkeep.text.dates import month_number as month_number  # noqa: F401, I001  MOVED
