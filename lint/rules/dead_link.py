"""MEMORY.md names a memory file that is not there.

A dead link sends the agent to look for notes that it cannot find. The rule checks Markdown links, `[[name]]`
links and plain paths into the memory folder. It also checks a bare file name in lower case when words such as
"see" or "notes in" come before it. In a MEMORY.md that is an index, a bare name is checked too if it opens a
line or contains `-` or `_`. A bare name is not reported if some file in the repository has that name.

The rule ignores patterns such as `memory/YYYY-MM-DD.md`, examples, code blocks, the source in a promotion's
marker, paths outside the memory folder, and files that git ignores or that are outside the repository.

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
from functools import lru_cache

from nightkeep.git.snapshot import Snapshot, is_installed, join
from nightkeep.lint import Problem, Rule, Subject
from nightkeep.markdown.document import Document
from nightkeep.markdown.inline import Link, links_in
from nightkeep.text.strings import lazy
from nightkeep.text.words import UNSPACED
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout, Workspace

_REMEDY = "Correct the name, or add the file. `nightkeep restore` brings back one that was deleted."
_PATTERN = lazy(
    r"(?i)yyyy|mm-?dd|xx|\.\.\.|[*<>{}$]|(?:^|/)(?:date|today|(?:file|topic)?-?name|file|topic|x)\.md"
)
_EXAMPLE = lazy(r"(?i)\be\.g\.|\bexample|\bsuch as\b|\bz\. ?B\.|\b(?:ejemplo|exemplo|например)\b|[例比]如")
_GLUED = lazy(rf"^[{UNSPACED}]+(?=[a-z])")  # Chinese sets no space before a name
_SENDS_THERE = lazy(
    r"(?i)(?:\b(?:see|siehe|ver|см\.|(?:notes|details|history)(?: are| is| live)?(?: in| at)?)"
    r"|[见見→]|->)[\s:：`*(]*$"
)
_OPENS_A_LINE = lazy(r"\s*[-*|] [`*]*")


def check(subject: Subject) -> Iterator[Problem]:
    for link in _missing_files(subject.snapshot, subject.file.workspace, subject.document):
        verb = "names" if link.kind == "mention" else "links to"
        yield Problem(link.line, f"{verb} {link.target}, which is not there", _REMEDY, (link.target,))


def _missing_files(snapshot: Snapshot, workspace: Workspace, memory: Document) -> Iterator[Link]:
    """Yield each place where `memory`, a workspace's MEMORY.md, names a memory file that does not exist.

    Most names in real memory are a product's files, patterns or examples, so one in doubt is passed over.
    """
    layout, seen = Layout(snapshot, Config()), set()
    for link in links_in(memory.text):
        if layout.target_of(link, workspace) or _PATTERN().search(link.target):
            continue
        before, named, after = memory.lines[link.line - 1].partition(link.target)
        if link.kind == "mention":
            glued = _GLUED().match(link.target)
            before += glued[0] if glued else ""
            link = link._replace(target=_GLUED().sub("", link.target))
            if before.endswith(("source=", "evidence: ")) or "<!--" in before.rpartition("-->")[2]:
                continue  # a promotion's source: the fact is meant to outlive its note
            if not named or (after[:1] == "." and after[1:2].isalnum()):  # [[a]] in code, or a.md.bak
                continue
            if not _is_memory(link.target, before, workspace) or layout.target_of(link, workspace):
                continue
            if _EXAMPLE().search(before) or not _is_in_prose(memory, link.line):  # last, since it parses
                continue
        folder = workspace.root if link.target.startswith("memory/") else join(workspace.root, workspace.home)
        path = posixpath.normpath(f"{folder}/{link.target}")
        if path.startswith("../") or not snapshot.resolve(path) or snapshot.repo.is_ignored(path):
            continue  # it may well exist, where no commit shows it
        if link.kind != "link" and _is_further_in(snapshot, workspace, link.target):
            continue
        if (place := (link.line, posixpath.basename(path))) not in seen:  # [a.md](a.md) names it twice
            seen.add(place)
            yield link


def _is_in_prose(memory: Document, line: int) -> bool:
    block = memory.block_at(line)
    return block is not None and block.kind not in ("code", "comment")


def _is_memory(target: str, before: str, workspace: Workspace) -> bool:
    """Return whether a name that is no link is meant as a file of this memory."""
    target = target.removeprefix("./")
    if target.startswith(("memory/", f"{workspace.home}/")):
        return True
    if "/" in target or target.lower() != target:  # as a product's docs/setup.md and README.md
        return False
    is_like_a_topic = "-" in target[1:] or "_" in target or _OPENS_A_LINE().fullmatch(before)
    is_listed = workspace.profile.is_index and is_like_a_topic and target[0].isalnum()
    return bool(is_listed or _SENDS_THERE().search(before[-80:]))


def _is_further_in(snapshot: Snapshot, workspace: Workspace, target: str) -> bool:
    """Return whether a path ends so, since prose leaves out folders. A bare name may be anywhere."""
    top, ending = workspace.root if "/" in target else ".", f"/{target.lower()}"
    return any(path.endswith(ending) for path in _paths_in(snapshot, top))


@lru_cache(maxsize=2)
def _paths_in(snapshot: Snapshot, top: str) -> list[str]:
    paths, folders = [], [top]
    for folder in folders:  # which grows meanwhile
        for name, is_folder in snapshot.children(folder).items():
            if not is_folder:
                paths.append(f"{folder}/{name}".lower())
            elif not is_installed(join(folder, f"{name}/any.md")):
                folders.append(join(folder, name))
    return paths


RULE = Rule("dead-link", "warning", ("memory",), check)
