# ruff: noqa: RUF100  MOVED
from nightkeep.markdown.inline import links_in as links_in  # noqa: F401, I001  MOVED
