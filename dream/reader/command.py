"""Which reader this clone has named, and asking it. Only git config or an option can name one."""

import os
import shutil
from typing import NamedTuple

from nightkeep.dream.reader.presets import HOSTED_BYTES, PRESETS, Preset
from nightkeep.dream.reader.process import output_of
from nightkeep.errors import NightkeepError
from nightkeep.git.local import Setting, setting
from nightkeep.git.repository import Repo

SECONDS = 600
LEAST_BYTES = 8_000  # the instructions take nearly half of that
_MAX_ARGUMENT_BYTES = 120_000  # Linux allows 128 KiB for one argument
# cron's PATH has none of these.
_USUAL_FOLDERS = ("~/.local/bin", "~/.npm-global/bin", "/usr/local/bin", "/opt/homebrew/bin")


class Reader(NamedTuple):
    name: str  # a preset, with any model after a colon, or else a shell command
    path: str  # where programs are looked for
    prompt_bytes: int
    seconds: int

    @property
    def preset(self) -> Preset | None:
        return preset_of(self.name)

    def ask(self, prompt: str) -> str:
        """Return the reply. Raises NightkeepError with the cause, if there is none."""
        if not (preset := self.preset):
            return output_of(["/bin/sh", "-c", self.name], prompt.encode(), self.path, self.seconds)
        client, _, model = self.name.partition(":")
        if not (program := shutil.which(client, path=self.path)):
            raise NightkeepError(f"`{client}` was not found on the PATH")
        arguments = [program, *preset.arguments]
        if model or not preset.model_option:
            arguments += [*preset.model_option, model or self._newest_model(program)]
        if preset.prompt_option:
            arguments, prompt = [*arguments, preset.prompt_option, prompt], ""
        return output_of(arguments, prompt.encode(), self.path, self.seconds, preset.answer_in)

    def _newest_model(self, ollama: str) -> str:
        """Ollama has no default. A cloud model is never chosen unasked, since the notes would leave."""
        rows = output_of([ollama, "list"], b"", self.path, self.seconds).splitlines()[1:]
        for name in (row.split()[0] for row in rows if row.strip()):
            if "embed" not in name and not name.endswith("cloud"):
                return name
        raise NightkeepError("Ollama lists no local model; name one as ollama:MODEL")


def preset_of(name: str) -> Preset | None:
    return PRESETS.get(name.partition(":")[0]) if len(name.split()) == 1 else None


def reader_of(repo: Repo, named: str | None = None) -> Reader | None:
    """Return the reader that is `named`, or else the one in git config. An empty name is none."""
    name = (next(reversed(setting(repo, "reader")), "") if named is None else named).strip()
    if not name:
        return None
    preset = preset_of(name)
    size = _number(repo, "readerBytes", preset.prompt_bytes if preset else HOSTED_BYTES, LEAST_BYTES)
    if preset and preset.prompt_option:
        size = min(size, _MAX_ARGUMENT_BYTES)
    folders = [*os.get_exec_path(), *setting(repo, "readerPath"), *map(os.path.expanduser, _USUAL_FOLDERS)]
    path = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
    return Reader(name, path, size, _number(repo, "readerSeconds", SECONDS, 1))


def _number(repo: Repo, name: Setting, default: int, least: int) -> int:
    value = next(reversed(setting(repo, name)), str(default))
    if not value.isdecimal() or int(value) < least:
        raise NightkeepError(
            f"nightkeep.{name} must be a whole number, at least {least}", "Correct it with `git config`."
        )
    return int(value)
