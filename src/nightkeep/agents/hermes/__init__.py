"""Hermes Agent: two short lists in memories/, with a line of § between entries.

Its plugin does nothing until the owner enables it, since Hermes's own config is only ever read.
"""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType

from nightkeep.agents.codex import SUMMARY
from nightkeep.agents.profile import Cap, Fit, Profile, Site
from nightkeep.auto_memory import checkout_of, real
from nightkeep.git.repository import Repo
from nightkeep.installation import own_command_as_json
from nightkeep.markdown.document import DELIMITER
from nightkeep.text.strings import decode, split_lines

_LIMITS = {"MEMORY.md": "memory_char_limit", "USER.md": "user_char_limit"}

_SOURCE = Path(__file__).parent / "data" / "plugin.py"
_FOLDER = "plugins/nightkeep"
_MANIFEST = """\
name: nightkeep
description: Checks each write to memory, and backs memory up after each turn.
provides_hooks: [pre_tool_call, on_session_end]
"""


class Hermes(Profile):
    name = "hermes"
    title = "Hermes"
    homes = ("memories",)
    loaded = ("SOUL.md", "memories/USER.md")
    signs = (("memories/USER.md",),)
    copies = ("migration/openclaw/[0-9]*T[0-9]*",)  # what `hermes claw migrate` sets aside
    delimiter = DELIMITER
    ignored = ("MEMORY.md.lock", "USER.md.lock", "MEMORY.md.bak.*", "USER.md.bak.*")
    rules_file = "SOUL.md"
    habits = ("Change MEMORY.md and USER.md only with the memory tool, never with a file tool or the shell.",)

    home_name = ".hermes"
    home_variable = "HERMES_HOME"
    home_memory = ("*.md", "memories/**/*.md", "profiles/*/*.md", "profiles/*/memories/**/*.md")
    works_in_its_home = True
    home_workspace = "."

    caps = MappingProxyType(
        {"MEMORY.md": Cap(2_200, stops_saving=True), "USER.md": Cap(1_375, stops_saving=True)}
    )
    cap_setting = _LIMITS["MEMORY.md"]
    reads_cap_setting = True

    def match(self, site: Site) -> Fit:
        if any(DELIMITER in text and DELIMITER in split_lines(text) for text in map(site.text, self.caps)):
            return Fit.SURE
        is_a_page = site.text("MEMORY.md").startswith("# ")  # Hermes writes no title
        return Fit.LIKELY if site.folder_names[-1:] == ["memories"] and not is_a_page else Fit.NO

    def configured_cap(self, site: Site, name: str) -> Cap:
        cap, folder = super().configured_cap(site, name), Path(*site.folder_names)
        if name not in _LIMITS or folder.name not in self.homes or not folder.is_absolute():
            return cap
        config, key = _config_of(folder.parent), _LIMITS[name]
        # Most configs only spell out the default, which a hook can tell without parsing them.
        is_changed = re.search(rf"{key}(?!: {cap.size}\s)", config)
        limit = _section(config, "memory").get(key) if is_changed else None
        return cap._replace(size=limit) if type(limit) is int and limit > 0 else cap

    def lock_file(self, location: Path) -> Path | None:
        lock = location.with_name(f"{location.name}.lock")
        # Codex's folder has the same name, and it would take a lock file there for new memory.
        is_at_home = location.parent.name in self.homes and not location.with_name(SUMMARY).exists()
        is_its_own = location.name in self.caps and (is_at_home or lock.exists())
        return lock if is_its_own else None

    def write_plugin(self, repo: Repo) -> list[str]:
        """Write the plugin into each home, and return how to consent to it."""
        if not (homes := _homes(repo)):
            return [
                "No Hermes home keeps its memory here, so no plugin was written. "
                "If one does, set HERMES_HOME."
            ]
        for home in homes:
            (home / _FOLDER).mkdir(parents=True, exist_ok=True)
            for name, text in _files().items():
                (home / _FOLDER / name).write_text(text, encoding="utf-8")
        lines = ["Wrote the Hermes plugin, which blocks a wipe or a secret, and backs up after each turn."]
        if commands := [f"  {_enable_command(home)}" for home in homes if not _is_enabled(home)]:
            lines += ["Hermes runs it only with your consent. Run this, and restart Hermes:", *commands]
        return lines

    def remove_plugin(self, repo: Repo) -> list[str]:
        folders = [home / _FOLDER for home in _homes(repo) if (home / _FOLDER / "command.json").exists()]
        for folder in folders:
            shutil.rmtree(folder)
        return [f"Removed the Hermes plugin, {folder}." for folder in folders]


PROFILE = Hermes()


def plugin_faults(repo: Repo) -> list[tuple[str, str]]:
    """Return why the plugin would not run in each home, with the command that puts it right."""
    faults = []
    for home in _homes(repo):
        try:
            python = json.loads((home / _FOLDER / "command.json").read_bytes())[0]
            is_whole = os.path.exists(python) and all((home / _FOLDER / name).exists() for name in _files())
        except (OSError, ValueError, LookupError, TypeError):
            is_whole = False
        if not is_whole:
            faults.append(
                (f"the Hermes plugin is missing or broken in {home}", "nightkeep init --agent hermes")
            )
        elif not _is_enabled(home):
            faults.append((f"the Hermes plugin is not enabled in {home}", _enable_command(home)))
    return faults


def _files() -> dict[str, str]:
    return {
        "command.json": own_command_as_json(),
        "__init__.py": _SOURCE.read_text(encoding="utf-8"),
        "plugin.yaml": _MANIFEST,
    }


def _homes(repo: Repo) -> list[Path]:
    """Return the homes whose memory is in this repository. Each profile is a home of its own."""
    root = real(repo.root)
    named = [Path(name).expanduser() for name in (os.environ.get("HERMES_HOME"), "~/.hermes") if name]
    here = [
        each
        for each in (root, root.parent)
        if (each / "config.yaml").exists() and (each / "memories").is_dir()
    ]
    tops = [real(top) for top in named + here]
    homes = dict.fromkeys(home for top in tops for home in (top, *sorted(top.glob("profiles/*"))))
    return [home for home in homes if os.path.isdir(home) and checkout_of(home / "memories") == root]


def _is_enabled(home: Path) -> bool:
    plugins = _section(_config_of(home), "plugins")
    enabled, disabled = (
        isinstance(names := plugins.get(key), list) and "nightkeep" in names
        for key in ("enabled", "disabled")
    )
    return enabled and not disabled


def _enable_command(home: Path) -> str:
    """Without -p, Hermes would act on whichever profile is active."""
    top, name = (home.parent.parent, home.name) if home.parent.name == "profiles" else (home, "default")
    hermes = f"HERMES_HOME={shlex.quote(str(top))} hermes -p {shlex.quote(name)}"
    return f"{hermes} plugins enable nightkeep --no-allow-tool-override"


def _config_of(home: Path) -> str:
    """Return config.yaml from the disk: git ignores it, and it may lie above the repository."""
    with suppress(OSError):
        return decode((home / "config.yaml").read_bytes())
    return ""


@lru_cache(maxsize=4)
def _section(config: str, name: str) -> dict[str, object]:
    """Return one section of a config. Hermes too uses its defaults if the file is missing or broken."""
    import yaml  # slow to import, and the commit hook loads every profile

    with suppress(yaml.YAMLError, ValueError, RecursionError, LookupError, TypeError):
        section = yaml.load(config, getattr(yaml, "CSafeLoader", yaml.SafeLoader))[name]
        return section if isinstance(section, dict) else {}
    return {}
