"""The clients that can be named as a reader. Each is called with no tools, and saves no conversation."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

HOSTED_BYTES = 80_000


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
    arguments: tuple[str, ...]
    model_option: tuple[str, ...]  # what goes before a model's name
    goes_to: str
    answer_in: Callable[[str], str] = str
    prompt_bytes: int = HOSTED_BYTES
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
