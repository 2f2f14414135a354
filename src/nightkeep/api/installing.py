"""The API's `init` and `uninstall`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nightkeep.api.opened import Opened

if TYPE_CHECKING:
    from nightkeep.hooks.install.steps import InitOptions, Setup
    from nightkeep.lint.rule import Report


class Installing(Opened):
    def init(self, options: InitOptions | None = None) -> Setup:
        """Install the hooks and write the config. Return what was done, and what is left to do."""
        from nightkeep.hooks.install.steps import InitOptions, set_up

        return set_up(self._repo, options or InitOptions())

    def uninstall(self) -> list[str]:
        """Take out what `init` put in. Return a line for each thing removed or kept."""
        from nightkeep.hooks.install.steps import take_down

        return take_down(self._repo)

    def check_hook(self, name: str, arguments: tuple[str, ...] = (), stdin: str = "") -> Report:
        """Return the findings for one run of a git hook, given what git gives it."""
        from nightkeep.hooks.events import check_event

        return check_event(self._repo, name, arguments, stdin)
