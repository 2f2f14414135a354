"""Printing what `lint --fix` did, or would do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import partial

from nightkeep.cli.common import say
from nightkeep.lint.fix import Fix
from nightkeep.text.strings import plural, printable
from nightkeep.workspace.writer import REINDEX_REMINDER


def print_fixes(fixes: Iterable[Fix], *, err: bool) -> list[Fix]:
    """Each is printed as it is made, so that a later error hides none."""
    show, printed = partial(say, err=err), []
    for fix in fixes:
        path = printable(fix.file.path)
        match fix.state:
            case "planned":
                show("\n".join(edit.diff() for edit in fix.edits))
            case "written":
                show(f"Fixed {path}: {printable(fix.summary)}.")
            case "skipped":
                show(f"Left {path}: {printable(fix.summary)}.")
            case "handed-over":
                show(f"Left {path}: OpenClaw would stop trusting it after an edit from outside.")
                show(f"Send this to the agent, as its owner, or run again with --force:\n\n{fix.request}\n")
        printed.append(fix)
    states = Counter(fix.state for fix in printed)
    if states["planned"]:
        show(f"`nightkeep lint --fix` would change {plural(states['planned'], 'note')}.")
    elif states["written"]:
        show(f"Review the changes, and commit them with any new files. {REINDEX_REMINDER}\n")
    elif not printed:
        show("No note has residue to strip or entries to move.")
    return printed


def fix_json(fix: Fix) -> dict[str, str]:
    fields = {"path": fix.file.path, "state": fix.state, "summary": fix.summary}
    if fix.state == "planned":
        fields["diff"] = "\n".join(edit.diff() for edit in fix.edits)
    return fields | ({"request": fix.request} if fix.request else {})
