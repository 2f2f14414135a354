"""The rules' manuals, which are their modules' docstrings, for the terminal and for docs/rules.md."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from nightkeep.errors import NightkeepError
from nightkeep.lint import Rule, load_rules, markdown_roles, rule_module
from nightkeep.workspace.config import Level, rule_names

_EXAMPLE_FENCE = re.compile(r"^( ?`{3,}[\w-]+) (\S+)( before)?$", re.MULTILINE)
_VERDICT = re.compile(r"^(Bad:|Good:)\n\n", re.MULTILINE)
_ROLE_NAMES = {
    "memory": "`MEMORY.md`",
    "note": "daily notes",
    "overflow": "`memory/overflow/`",
    "topic": "topic files in `memory/`",
    "loaded": "files that the agent loads, such as `USER.md`",
    "linked": "files that `MEMORY.md` links to",
    "scratch": "other Markdown beside `MEMORY.md`",
    "archive": "the archive that `trim` writes",
    "diary": "`DREAMS.md`",
    "report": "`memory/dreaming/`",
    "state": "`memory/.dreams/`",
    "protected": "files that `protect:` names",
}
_INTRODUCTION = """\
# Rules

<!-- Generated from lint/rules/ by `nightkeep rules --format markdown > docs/rules.md`. -->

`nightkeep check` reports the problems that a change introduces, and `nightkeep lint` reports every problem in
the working files. Both exit with code 1 if they find an error, but not if they find only warnings. You can
also read this page in the terminal, where each rule comes with a bad and a good example:

```sh
nightkeep rules
nightkeep rules dream-residue
```

On a terminal, `nightkeep lint` sums up a result that is longer than the screen, with one row for each rule.
Run `nightkeep lint --rule NAME` to see one rule's findings in full. Piped output is always complete.

You can set any rule to `error`, `warning` or `off` in `.nightkeep.yaml`:

```yaml
rules:
  entry-too-long: off
  hidden-text: error
```
"""


class RuleManual(NamedTuple):
    name: str
    default: Level
    summary: str
    manual: str


def manuals(name: str | None = None) -> list[RuleManual]:
    """Return the manual of every rule, or of the one named."""
    if name and name not in rule_names():
        nearest = get_close_matches(name.lower(), rule_names(), n=1, cutoff=0)[0]
        raise NightkeepError(
            f"there is no rule '{name}'", f"Did you mean '{nearest}'? `nightkeep rules` lists them."
        )
    return [_manual_of(rule) for rule in load_rules((name,) if name else ())]


def rules_page(rules: list[RuleManual]) -> str:
    rows = [f"| [{rule.name}](#{rule.name}) | {rule.default} | {rule.summary} |" for rule in rules]
    table = "\n".join(["| Rule | Default | Finds |", "|---|---|---|", *rows])
    return "\n\n".join(
        [_INTRODUCTION.rstrip(), table, *(rule.manual.partition("\n\n**Bad:**")[0] for rule in rules)]
    )


def _manual_of(rule: Rule) -> RuleManual:
    left_out = [_ROLE_NAMES[role] for role in markdown_roles() if role not in rule.roles]
    if len(left_out) >= 3:
        files = ", ".join(_ROLE_NAMES[role] for role in rule.roles)
    else:
        files = "all memory files" + (f" but {' and '.join(left_out)}" if left_out else "")
    facts = f"Default: {rule.level}." + (f" Applies to {files}." if files else "")
    summary, _, body = (rule_module(rule.name).__doc__ or "").strip().partition("\n\n")
    body = _VERDICT.sub(r"**\1** ", _EXAMPLE_FENCE.sub(_captioned, body))
    body = body.replace("\n\nSettings:", "\nSettings:")
    manual = f"## {rule.name}\n\n{summary} {facts}\n\n{body}"
    return RuleManual(rule.name, rule.level, summary, manual)


def _captioned(fence: re.Match[str]) -> str:
    return f"`{fence[2]}`{', already committed' if fence[3] else ''}\n{fence[1]}"
