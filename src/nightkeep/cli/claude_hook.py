"""`nightkeep hook claude-code FOLDER`, which Claude Code runs before a file write and after each turn.

Exit 2 blocks a write there, and makes Claude go on in place of stopping. So only a refusal may end that way,
and click, with its exit 2 for a usage error, is kept out. Exit 1 blocks nothing, and is shown to the user.
"""

from __future__ import annotations

import json
import sys

import nightkeep
from nightkeep.hooks.claude_code import PendingWrite, answer, pending_write

_BLOCK = 2


def claude_hook(arguments: list[str]) -> int:
    write = None
    try:
        (folder,), payload = arguments, json.loads(sys.stdin.buffer.read())
        if payload["hook_event_name"] == "Stop":
            return _back_up(folder)
        write = pending_write(payload, folder)
        return _check(folder, write) if write else 0
    except Exception as error:
        from nightkeep.secrets.scan import mask_secrets

        is_ours = isinstance(error, nightkeep.NightkeepError)
        cause = mask_secrets(f"{error}. {getattr(error, 'remedy', '')}" if is_ours else repr(error))
        print(f"nightkeep could not {'check this write' if write else 'run'}: {cause}", file=sys.stderr)
        if write and write.may_lose_memory:
            print("Until your operator has put that right, only add to the end of the file.", file=sys.stderr)
            return _BLOCK
        return 1


def _check(folder: str, write: PendingWrite) -> int:
    from nightkeep.lint.output import as_text

    report = nightkeep.open(folder).check_write(str(write.path), write.data)
    if report.exit_code:
        print(as_text(report), file=sys.stderr)
        return _BLOCK
    if report.findings:
        print(answer(to_claude=as_text(report)))
    return 0


def _back_up(folder: str) -> int:
    concerns = [concern for concern in nightkeep.open(folder).backup().concerns if concern.is_new]
    if concerns:
        lines = (f"{concern.path}: {concern.message}. {concern.remedy}" for concern in concerns)
        print(answer(to_user="\n".join([f"nightkeep needs you. Run its commands in {folder}.", *lines])))
    return 0
