"""Nothing links to a topic file.

Claude Code loads only MEMORY.md when it starts, so it may never open a file that nothing leads to. A link
from another topic file is enough. The rule applies only to agents whose MEMORY.md is an index of other files.

Bad:

```yaml .nightkeep.yaml before
agent: claude-code
```

```markdown MEMORY.md before
- Releases go out on Tuesdays.
```

```markdown testing.md
Run the slow tests before a release.
```

Good:

```markdown MEMORY.md
- Releases go out on Tuesdays.
- [Testing](testing.md): when to run the slow tests
```

```markdown testing.md
Run the slow tests before a release.
```
"""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from nightkeep.errors import LimitError
from nightkeep.git.snapshot import Snapshot, join
from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.inline import links_in
from nightkeep.text.strings import is_markdown


def check(subject: Subject) -> Iterator[Problem]:
    workspace, (folder, name) = subject.file.workspace, posixpath.split(subject.file.inner_path)
    if not subject.settings.profile.is_index or (folder or ".") != workspace.home:
        return
    if name.lower() not in _linked_names(subject.snapshot, join(workspace.root, workspace.home)):
        remedy = f"Add a line to MEMORY.md, such as `- [Title]({name}): what it holds`."
        yield Problem(1, "nothing links to this file, so the agent may never read it", remedy, (name,), ())


@lru_cache(maxsize=4)
def _linked_names(snapshot: Snapshot, folder: str) -> set[str]:
    """Return the file names that any other file in a folder points to."""
    names: set[str] = set()
    for own in snapshot.children(snapshot.resolve(folder) or folder):
        with suppress(LimitError):
            text = snapshot.text(join(folder, own)) if is_markdown(own) else ""
            names |= {posixpath.basename(link.target).lower() for link in links_in(text)} - {own.lower()}
    return names


RULE = Rule("unlinked-topic", "warning", ("topic",), check)
