"""The index links to a file that is not there.

Claude Code reads a topic file only when MEMORY.md leads it there, so a dead link is a memory that it cannot
find. A `[[name]]` may stand for a page that is not written yet, and passes. The rule is for agents whose
MEMORY.md is an index.

Bad:

```yaml .nightkeep.yaml before
agent: claude-code
```

```markdown testing.md before
Run the slow tests before a release.
```

```markdown MEMORY.md
- [Testing](tests.md): when to run the slow tests
```

Good:

```markdown MEMORY.md
- [Testing](testing.md): when to run the slow tests
```
"""

import posixpath
from collections.abc import Iterator

from nightkeep.git.snapshot import join
from nightkeep.lint.rule import Problem, Rule, Subject
from nightkeep.markdown.inline import links_in
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout

_REMEDY = "Correct the link, or add the file. `nightkeep restore` brings back one that was deleted."


def check(subject: Subject) -> Iterator[Problem]:
    if not subject.settings.profile.is_index:
        return
    layout, workspace = Layout(subject.snapshot, Config()), subject.file.workspace
    for link in links_in(subject.document.text):
        path = posixpath.normpath(f"{join(workspace.root, workspace.home)}/{link.target}")
        if link.kind == "link" and not path.startswith("../") and not layout.target_of(link, workspace):
            yield Problem(link.line, f"links to {link.target}, which is not there", _REMEDY, (link.target,))


RULE = Rule("dead-link", "warning", ("memory",), check)
