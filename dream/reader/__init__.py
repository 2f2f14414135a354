"""The reader: which one this clone has named, running it, and what it has said.

Only git config or an option can name one.
"""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, NamedTuple

from nightkeep.dream.screening import cited
from nightkeep.errors import NightkeepError
from nightkeep.git.local import Setting, read_replies, setting, write_replies
from nightkeep.git.repository import Repo
from nightkeep.text.strings import digest, plural, printable

_HOSTED_BYTES = 80_000

SECONDS = 600
LEAST_BYTES = 8_000  # the instructions take nearly half of that
_MAX_ARGUMENT_BYTES = 120_000  # Linux allows 128 KiB for one argument
# cron's PATH has none of these.
_USUAL_FOLDERS = ("~/.local/bin", "~/.npm-global/bin", "/usr/local/bin", "/opt/homebrew/bin")

MAX_REPLY_BYTES = 1_000_000
_FORMAT = 1  # of the stored replies; those of another are not read
_NOT_FOUND = 127  # the shell's exit code
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "OLDPWD")


def _openclaw_answer(output: str) -> str:
    # Warnings of plugins may come before the JSON.
    with suppress(ValueError, LookupError, TypeError):
        start = 0 if output.startswith("{") else output.index("\n{") + 1
        return str(json.JSONDecoder().raw_decode(output, start)[0]["outputs"][0]["text"])
    return output


def _claude_answer(output: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(output)["result"])
    return output


class Preset(NamedTuple):
    """A client that can be named as a reader. Each is called with no tools, and saves no conversation."""

    arguments: tuple[str, ...]
    model_option: tuple[str, ...]  # what goes before a model's name
    goes_to: str
    answer_in: Callable[[str], str] = str
    prompt_bytes: int = _HOSTED_BYTES
    prompt_option: str = ""  # if it cannot read standard input


PRESETS = {
    "openclaw": Preset(
        ("infer", "model", "run", "--json"),
        ("--model",),
        "the model that OpenClaw uses",
        _openclaw_answer,
        prompt_option="--prompt",
    ),
    # Without --safe-mode, it would load the user's hooks, and nightkeep's own among them.
    "claude": Preset(
        ("-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json"),
        ("--model",),
        "the model that Claude Code uses",
        _claude_answer,
    ),
    # Ollama silently cuts a prompt to the model's context, which may be as small as 4,096 tokens.
    "ollama": Preset(("run", "--format", "json", "--nowordwrap"), (), "your Ollama server", str, 11_000),
    "llm": Preset(("--no-log", "--no-stream"), ("--model",), "the model that `llm` uses"),
}


class Reader(NamedTuple):
    name: str  # a preset, with any model after a colon, or else a shell command
    path: str  # where programs are looked for
    prompt_bytes: int
    seconds: int

    def ask(self, prompt: str) -> str:
        """Return the reply. Raises NightkeepError with the cause, if there is none."""
        if not (preset := preset_of(self.name)):
            return self._output_of(["/bin/sh", "-c", self.name], prompt)
        client, _, model = self.name.partition(":")
        if not (program := shutil.which(client, path=self.path)):
            raise NightkeepError(f"`{client}` was not found on the PATH")
        arguments = [program, *preset.arguments]
        if model or not preset.model_option:
            arguments += [*preset.model_option, model or self._newest_model(program)]
        if preset.prompt_option:
            arguments, prompt = [*arguments, preset.prompt_option, prompt], ""
        return self._output_of(arguments, prompt, preset.answer_in)

    def _newest_model(self, ollama: str) -> str:
        """Ollama has no default. A cloud model is never chosen unasked, since the notes would leave."""
        rows = self._output_of([ollama, "list"]).splitlines()[1:]
        for name in (row.split()[0] for row in rows if row.strip()):
            if "embed" not in name and not name.endswith("cloud"):
                return name
        raise NightkeepError("Ollama lists no local model; name one as ollama:MODEL")

    def _output_of(
        self, arguments: Sequence[str], stdin: str = "", unwrap: Callable[[str], str] = str
    ) -> str:
        """Return what a program prints. It runs in an empty folder, with limits on time and output."""
        environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
        # Files, unlike pipes, cannot block on a program that reads nothing or leaves a child behind.
        with (
            TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            TemporaryFile() as source,
            TemporaryFile() as out,
            TemporaryFile() as err,
        ):
            source.write(stdin.encode())
            source.seek(0)
            try:
                process = subprocess.Popen(
                    arguments,
                    stdin=source,
                    stdout=out,
                    stderr=err,
                    cwd=folder,
                    env=environment | {"PATH": self.path, "PWD": folder},
                    start_new_session=True,
                )
            except OSError as error:
                raise NightkeepError(f"it could not be started: {error.strerror}") from None
            _wait(process, out, err, self.seconds)
            output = unwrap(_text(out))
            if process.returncode:
                said = (_text(err).strip() or output.strip()).rpartition("\n")[2]
                how = (
                    "was not found"
                    if process.returncode == _NOT_FOUND
                    else f"exited with {process.returncode}"
                )
                raise NightkeepError(f"it {how}" + (f": {cited(printable(said))}" if said else ""))
            return output


class Replies:
    """What one reader has said about one workspace. Lines are kept as hashes, since they move."""

    def __init__(self, repo: Repo, reader: Reader, root: str) -> None:
        self._repo = repo
        self._name = digest(f"{_FORMAT}\n{reader.name}\n{root}", 16)
        self.said = self._stored = read_replies(repo, self._name)

    @contextmanager
    def changing(self) -> Iterator[dict[str, Any]]:
        """Store a change at once, so that an interrupted run has lost one call at most."""
        if self._stored and not read_replies(self._repo, self._name):  # `rewrite --redact` came between
            self.said = {}
        yield self.said
        write_replies(self._repo, self._name, self.said)
        self._stored = read_replies(self._repo, self._name)


def preset_of(name: str) -> Preset | None:
    return PRESETS.get(name.partition(":")[0]) if len(name.split()) == 1 else None


def reader_of(repo: Repo, named: str | None = None) -> Reader | None:
    """Return the reader that is `named`, or else the one in git config. An empty name is none."""
    name = (next(reversed(setting(repo, "reader")), "") if named is None else named).strip()
    if not name:
        return None
    preset = preset_of(name)
    size = _number(repo, "readerBytes", preset.prompt_bytes if preset else _HOSTED_BYTES, LEAST_BYTES)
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


def _wait(process: subprocess.Popen[bytes], out: IO[bytes], err: IO[bytes], seconds: int) -> None:
    deadline = time.monotonic() + seconds
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
            if _size(out) > MAX_REPLY_BYTES or _size(err) > 20 * MAX_REPLY_BYTES:
                raise NightkeepError(f"it printed over {MAX_REPLY_BYTES:,} bytes")
            if process.returncode is not None:
                return
            if time.monotonic() > deadline:
                raise NightkeepError(f"it gave no reply in {plural(seconds, 'second')}")
    finally:
        if process.returncode is None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
