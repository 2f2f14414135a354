"""OpenClaw's dreaming state, `memory/.dreams/`, has been added to git.

The folder holds excerpts of your chats and changes every night, so it does not belong in git.
`nightkeep init` adds it to `.gitignore`.

Adding a file from that folder to git is an error. Changing a file that git already tracks is a warning.
`lint` also warns if the folder is neither tracked nor ignored, because the next `git add -A` would commit it.

Bad:

```text memory/.dreams/session-corpus/2026-03-02.txt
[main/sessions/a1.jsonl#L4] User: move my appointment to Friday
```

```markdown MEMORY.md before
- Appointments go in the shared calendar.
```

Good:

```text .gitignore
memory/.dreams/
```
"""

from collections.abc import Iterator
from functools import lru_cache

from nightkeep.git.snapshot import Snapshot, WorkingSnapshot, join
from nightkeep.lint import Problem, Rule, Subject
from nightkeep.text.strings import plural

_HARM = "OpenClaw's dreaming state, which includes chat excerpts"


def check(subject: Subject) -> Iterator[Problem]:
    path, folder = subject.file.path, join(subject.file.workspace.root, "memory/.dreams")
    ignore = "Add `**/memory/.dreams/` to .gitignore"
    remedy = (
        f"{ignore}, and run `git rm -r --cached memory/.dreams` in the workspace. The files stay on disk."
    )
    if not isinstance(subject.snapshot, WorkingSnapshot):
        is_old = bool(subject.earlier)
        yield Problem(1, f"commits {_HARM}", remedy, keys=((path, is_old),), excerpt=(), is_mild=is_old)
    # On disk, the whole folder is one finding, which is made on its first file.
    elif tracked := _listed(subject.snapshot, folder, "--cached"):
        if path == tracked[0]:
            yield Problem(1, f"git tracks {plural(len(tracked), 'file')} of {_HARM}", remedy, excerpt=())
    elif [path] == _listed(subject.snapshot, folder, "--others")[:1]:
        yield Problem(1, f"git does not ignore {_HARM}", f"{ignore}.", excerpt=(), is_mild=True)


@lru_cache(maxsize=4)
def _listed(snapshot: Snapshot, folder: str, which: str) -> list[str]:
    """Return the files on disk in a folder that git tracks ("--cached"), or could ("--others")."""
    listed = snapshot.repo.git_fields("ls-files", "-z", which, "--exclude-standard", "--", folder)
    return sorted(set(listed).intersection(snapshot.walk(folder)))


RULE = Rule("dream-state-committed", "error", ("state",), check)
