"""The credentials that a push would publish: in any version of any text file, and in commit messages.

Memory is held to the whole `secret` rule. Other files are searched only for the shapes that are certain,
since source code is full of words such as "password" that label nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

import pygit2

from nightkeep.errors import LimitError
from nightkeep.git.history import Commit, commits_with_changes
from nightkeep.git.local import setting
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, parent_of
from nightkeep.lint.credentials import by_credential
from nightkeep.lint.rule import Finding
from nightkeep.lint.rules.secret import added_with_context
from nightkeep.markdown.document import Document
from nightkeep.secrets.scan import find_secrets, mask_secrets, unwaived_secrets
from nightkeep.text.strings import decode
from nightkeep.workspace.config import CONFIG_PATH, Config, usable_config
from nightkeep.workspace.discovery import Layout

MESSAGE = "(commit message)"  # stands in a finding in place of a path

Place = Literal["memory", "beside memory", "elsewhere"]

_SHORTEST_COMMIT_NAME = 7
_SAMPLE_BYTES = 8000  # as much as git looks at to tell a binary file
_CONTROL_BYTES = bytes([*range(1, 8), *range(14, 27), *range(28, 32)])


class _Credential(NamedTuple):
    kind: str
    value: str
    line: int


def outgoing_secrets(
    tip: GitSnapshot, replaced: str | None, published: Iterable[str], *, whole_tree: bool
) -> list[Finding]:
    """Return a finding for each credential in the commits up to `tip` that are not published yet.

    `replaced` is the remote branch's tip, if it has one, and `published` the other commits that the remote
    has. Without `whole_tree`, only the files in and beside memory are read.
    """
    repo = tip.repo
    known = {name for name in (replaced, *published) if name and name in repo.objects}
    commits = commits_with_changes(repo, tip.commit_id, *(f"^{name}" for name in known))
    if not commits:
        return []
    scan = _Scan(Layout(tip, _config_in_force(tip, replaced if replaced in known else None)), whole_tree)
    findings = [finding for commit in reversed(commits) for finding in scan.findings_in(commit)]
    findings = by_credential(_without_false_alarms(findings, tip))
    remedy = _way_out(findings)
    return [finding._replace(remedy=remedy) for finding in findings]


def tag_secrets(repo: Repo, name: str) -> list[Finding]:
    """Return a finding for each credential in the message of an annotated tag. Another object has none."""
    tag = repo.objects.revparse_single(name)
    found = _credentials(decode(tag.raw_message), is_memory=False) if isinstance(tag, pygit2.Tag) else []
    remedy = "Make the tag again without it. For a false alarm, add `nightkeep:allow secret` to that line."
    return [
        Finding("secret", "error", "(tag message)", line, _holds(kind), remedy) for kind, _, line in found
    ]


def _holds(kind: str) -> str:
    return f"holds a credential: {kind}"


def _config_in_force(tip: GitSnapshot, replaced: str | None) -> Config:
    """Return the published config. One that the push itself brings cannot lower the rule for that push."""
    if replaced and (old := GitSnapshot.at(tip.repo, replaced)).file(CONFIG_PATH):
        return usable_config(old)
    return usable_config(tip).without_rule_levels()


class _Scan:
    def __init__(self, tip: Layout, whole_tree: bool) -> None:
        self._tip, self._whole_tree = tip, whole_tree
        self._repo, self._config = tip.snapshot.repo, tip.config
        self._found: dict[tuple[str, bool], list[_Credential]] = {}

    def findings_in(self, commit: Commit) -> Iterator[Finding]:
        """Yield the credentials that a commit adds. Those that a parent has were published or found there."""
        snapshot = GitSnapshot.at(self._repo, commit.id)
        layout = Layout(snapshot, self._config)
        written = sorted(path for path in set.intersection(*map(set, commit.changes)) if snapshot.file(path))
        places = {path: self._place(layout, path) for path in written}
        found = [
            (path, credential)
            for path, place in places.items()
            if (self._whole_tree or place != "elsewhere")
            and not self._is_clean_append(commit, snapshot, path)
            for credential in self._in_file(snapshot, path, is_memory=place == "memory")
        ]
        inherited = self._inherited(commit) if found else set()
        found = [(path, credential) for path, credential in found if credential.value not in inherited]
        in_message = _credentials(snapshot.message, is_memory="memory" in places.values())
        header = decode(self._repo.commit(commit.id).read_raw()).partition("\n\n")[0]  # it names the author
        in_message += _credentials(header, is_memory=False)
        for path, (kind, value, line) in [*found, *((MESSAGE, credential) for credential in in_message)]:
            file = layout.locate(path)
            settings = self._config.settings_for(file.workspace.root) if file else self._config.defaults
            if (level := settings.rules.get("secret", "error")) != "off":
                message = _holds(kind)
                yield Finding(
                    "secret",
                    level,
                    mask_secrets(path, only_sure=True),
                    line,
                    message,
                    "",
                    (),
                    commit.id,
                    (value,),
                )

    def _is_clean_append(self, commit: Commit, snapshot: GitSnapshot, path: str) -> bool:
        """Spare reading a note whole for each hour in which it grew."""
        if not commit.parents or not path.lower().endswith(".md") or commit.changes[0][path] != "M":
            return False
        sides = (GitSnapshot.at(self._repo, commit.parents[0]), snapshot)
        old, new = (Document(side.stored_bytes(path)) for side in sides)
        return new.data.startswith(old.data) and not any(find_secrets(added_with_context(old, new)))

    def _inherited(self, commit: Commit) -> set[str]:
        """Return the credentials in the old versions of the files that a commit changes, moves or deletes."""
        values: set[str] = set()
        for name, paths in zip(commit.parents, commit.changes, strict=False):
            parent = GitSnapshot.at(self._repo, name)
            layout = Layout(parent, self._config)
            for path in filter(parent.file, paths):
                place = self._place(layout, path)
                if self._whole_tree or place != "elsewhere":
                    values.update(
                        old.value for old in self._in_file(parent, path, is_memory=place == "memory")
                    )
        return values

    def _place(self, layout: Layout, path: str) -> Place:
        """A file that is memory now was memory before its workspace was complete, too."""
        return min(_place_of(layout, path), _place_of(self._tip, path), key=get_args(Place).index)

    def _in_file(self, snapshot: GitSnapshot, path: str, *, is_memory: bool) -> list[_Credential]:
        """Return the credentials in a file's text, and in its name."""
        file = snapshot.file(path)
        key = (file.id if file else "", is_memory)
        if key not in self._found:
            data = _content(snapshot, path, is_memory=is_memory)
            if _is_text(data) or path.lower().endswith(".md"):
                self._found[key] = _credentials(decode(data), is_memory=is_memory)
            else:  # a database among the notes can hold a token too
                self._found[key] = _credentials(decode(data), is_memory=False) if is_memory else []
        return [*self._found[key], *_credentials(path, is_memory=False)]


def _place_of(layout: Layout, path: str) -> Place:
    # A copy, such as MEMORY.md.bak or USER.md~, holds what the file does.
    stem, extension, _ = path.rpartition(".md")
    file = layout.locate(path) or (layout.locate(stem + extension) if extension else None)
    if path.rpartition("/")[2].startswith("MEMORY."):
        return "memory"
    if file:
        return "beside memory" if file.role == "state" else "memory"
    folder = parent_of(path)
    if layout.is_workspace(folder):
        return "beside memory"
    return "memory" if layout.locate(f"{folder}/any.md") else "elsewhere"


def _content(snapshot: GitSnapshot, path: str, *, is_memory: bool) -> bytes:
    """Return a file's bytes, whatever its size."""
    if is_memory and path.lower().endswith(".md") and not snapshot.is_link(path):
        with suppress(LimitError):
            return snapshot.read(path) or b""  # through any filter, since Git LFS publishes the text as well
    # NUL is no sign of a binary file: UTF-16 is full of it, and a crash can leave some in a log.
    return snapshot.stored_bytes(path).replace(b"\0", b"")


def _is_text(data: bytes) -> bool:
    sample = data[:_SAMPLE_BYTES]
    return len(sample.translate(None, _CONTROL_BYTES)) >= 0.95 * len(sample)


def _credentials(text: str, *, is_memory: bool) -> list[_Credential]:
    return [
        _Credential(kind, "".join(text[start:end].split()), lines.start)
        for (kind, start, end), lines in unwaived_secrets(text, only_certain=not is_memory)
    ]


def _without_false_alarms(findings: list[Finding], tip: GitSnapshot) -> list[Finding]:
    """Leave out each value that a cleared commit adds, or whose line has since been given a waiver."""
    names = " ".join(setting(tip.repo, "cleared")).split()
    cleared = tuple(name for name in names if len(name) >= _SHORTEST_COMMIT_NAME)
    allowed = {key for finding in findings if str(finding.commit).startswith(cleared) for key in finding.keys}
    for path in filter(tip.file, {finding.path for finding in findings}):
        text = decode(_content(tip, path, is_memory=False))
        values = {"".join(text[start:end].split()) for _, start, end in find_secrets(text)}
        allowed |= values - {credential.value for credential in _credentials(text, is_memory=True)}
    return [finding for finding in findings if not allowed.issuperset(finding.keys)]


def _way_out(findings: list[Finding]) -> str:
    commits = " ".join(dict.fromkeys(str(finding.commit)[:10] for finding in findings))
    return (
        "Deleting a credential leaves it in the old commit: revoke it, or purge it as docs/recovery.md says. "
        "If each one is revoked or a false alarm, the operator lets them through with "
        f"`git config --add nightkeep.cleared '{commits}'`."
    )
