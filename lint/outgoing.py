"""The credentials that a push would publish: in any version of any text file, and in commit messages.

Memory is held to the whole `secret` rule. Other files are searched only for the shapes that are certain,
since source code is full of words such as "password" that label nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Literal, get_args

import pygit2

from nightkeep.errors import LimitError
from nightkeep.git.history import commit_ids
from nightkeep.git.local import setting
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import GitSnapshot, parent_of
from nightkeep.lint import Finding, by_credential
from nightkeep.lint.rules.secret import added_with_context
from nightkeep.markdown.document import Document
from nightkeep.secrets import Secret, find_secrets, mask_secrets, unwaived_secrets
from nightkeep.text.strings import decode, is_markdown, markdown_text
from nightkeep.workspace.config import CONFIG_PATH, Config, usable_config
from nightkeep.workspace.discovery import Layout

MESSAGE = "(commit message)"  # stands in a finding in place of a path

Place = Literal["memory", "beside memory", "elsewhere"]

_SHORTEST_COMMIT_NAME = 7
_SAMPLE_BYTES = 8000  # as much as git looks at to tell a binary file
_CONTROL_BYTES = bytes([*range(1, 8), *range(14, 27), *range(28, 32)])


def outgoing_secrets(
    tip: GitSnapshot, replaced: str | None, published: Iterable[str], *, whole_tree: bool
) -> list[Finding]:
    """Return a finding for each credential in the commits up to `tip` that are not published yet.

    `replaced` is the remote branch's tip, if it has one, and `published` the other commits that the remote
    has. Without `whole_tree`, only the files in and beside memory are read.
    """
    repo = tip.repo
    known = {name for name in (replaced, *published) if name and name in repo.objects}
    commits = commit_ids(repo, "--date-order", tip.commit_id, *(f"^{name}" for name in known))
    if not commits:
        return []
    scan = _Scan(Layout(tip, _config_in_force(tip, replaced if replaced in known else None)), whole_tree)
    findings = [finding for name in reversed(commits) for finding in scan.findings_in(repo.commit(name))]
    findings = by_credential(_without_false_alarms(findings, tip))
    names = " ".join(dict.fromkeys(str(finding.commit)[:10] for finding in findings))
    remedy = (
        "Deleting a credential leaves it in the old commit: revoke it, or purge it as docs/recovery.md says. "
        "If each one is revoked or a false alarm, the operator lets them through with "
        f"`git config --add nightkeep.cleared '{names}'`."
    )
    return [finding._replace(remedy=remedy) for finding in findings]


def tag_secrets(repo: Repo, name: str) -> list[Finding]:
    """Return a finding for each credential in the message of an annotated tag. Another object has none."""
    tag = repo.objects.revparse_single(name)
    message = decode(tag.raw_message) if isinstance(tag, pygit2.Tag) else ""
    remedy = "Make the tag again without it. For a false alarm, add `nightkeep:allow secret` to that line."
    return [
        Finding("secret", "error", "(tag message)", found.lines.start, found.description, remedy)
        for found in unwaived_secrets(message, only_certain=True)
    ]


def _config_in_force(tip: GitSnapshot, replaced: str | None) -> Config:
    """Return the published config. One that the push itself brings cannot lower the rule for that push."""
    if replaced and (old := GitSnapshot.at(tip.repo, replaced)).file(CONFIG_PATH):
        return usable_config(old)
    return usable_config(tip).without_rule_levels()


class _Scan:
    def __init__(self, tip: Layout, whole_tree: bool) -> None:
        self._tip, self._config, self._whole_tree = tip, tip.config, whole_tree

    def findings_in(self, commit: pygit2.Commit) -> Iterator[Finding]:
        """Yield a finding for each credential that a commit adds, unless the rule is off for its file."""
        new = GitSnapshot(self._tip.snapshot.repo, commit)
        for path, found in self._added_by(commit, new):
            file = self._layout(new).locate(path)
            settings = self._config.settings_for(file.workspace.root) if file else self._config.defaults
            if (level := settings.rules.get("secret", "error")) != "off":
                place = (mask_secrets(path, only_sure=True), found.lines.start)
                yield Finding(
                    "secret", level, *place, found.description, "", (), new.commit_id, (found.value,)
                )

    def _added_by(self, commit: pygit2.Commit, new: GitSnapshot) -> list[tuple[str, Secret]]:
        """Return each new credential with its path. Those that a parent has were published or found there."""
        parents = new.parents
        changed = {parent: new.paths_changed_from(parent) for parent in parents}
        # A merge writes only the files that differ from every parent.
        written = sorted(filter(new.file, set.intersection(*map(set, changed.values()))))
        in_files = [
            (path, found)
            for path in written
            if not _is_clean_append(parents[0], new, path)
            for found in self._in_file(new, path)
        ]
        inherited = {
            found.value
            for parent in (parents if in_files else ())
            for path in filter(parent.file, changed[parent])
            for found in self._in_file(parent, path)
        }
        header = decode(commit.read_raw()).partition("\n\n")[0]  # it names the author
        is_about_memory = any(self._place(new, path) == "memory" for path in written)
        in_message = [
            *unwaived_secrets(new.message, only_certain=not is_about_memory),
            *unwaived_secrets(header, only_certain=True),
        ]
        new_in_files = [(path, found) for path, found in in_files if found.value not in inherited]
        return new_in_files + [(MESSAGE, found) for found in in_message]

    @lru_cache(maxsize=4)  # noqa: B019
    def _layout(self, snapshot: GitSnapshot) -> Layout:
        return Layout(snapshot, self._config)

    def _place(self, snapshot: GitSnapshot, path: str) -> Place:
        """A file that is memory at the tip counts as memory in the commits before its workspace was whole."""
        places = (_place_of(self._layout(snapshot), path), _place_of(self._tip, path))
        return min(places, key=get_args(Place).index)

    def _in_file(self, snapshot: GitSnapshot, path: str) -> Iterator[Secret]:
        """Yield the credentials in a file's text, and in its name."""
        place = self._place(snapshot, path)
        if place == "elsewhere" and not self._whole_tree:
            return
        is_memory = place == "memory"
        data = _content(snapshot, path, is_memory=is_memory)
        is_text = _is_text(data) or is_markdown(path)
        if is_text or is_memory:  # a database among the notes can hold a token too
            yield from unwaived_secrets(markdown_text(data), only_certain=not (is_text and is_memory))
        yield from unwaived_secrets(path, only_certain=True)


def _is_clean_append(parent: GitSnapshot, commit: GitSnapshot, path: str) -> bool:
    """Return whether a commit only appends harmless text to a note, which then need not be scanned whole."""
    if not is_markdown(path) or not parent.file(path) or parent.is_link(path):
        return False
    old, new = Document(parent.stored_bytes(path)), Document(commit.stored_bytes(path))
    return new.data.startswith(old.data) and not any(find_secrets(added_with_context(old, new)))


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
    if is_memory and is_markdown(path) and not snapshot.is_link(path):
        with suppress(LimitError):  # it is read through any filter, since Git LFS publishes the text as well
            return snapshot.read_or_empty(path)
    # NUL is no sign of a binary file: UTF-16 is full of it, and a crash can leave some in a log.
    return snapshot.stored_bytes(path).replace(b"\0", b"")


def _is_text(data: bytes) -> bool:
    sample = data[:_SAMPLE_BYTES]
    return len(sample.translate(None, _CONTROL_BYTES)) >= 0.95 * len(sample)


def _without_false_alarms(findings: list[Finding], tip: GitSnapshot) -> list[Finding]:
    """Leave out each value that a cleared commit adds, or whose line has since been given a waiver."""
    names = " ".join(setting(tip.repo, "cleared")).split()
    cleared = tuple(name for name in names if len(name) >= _SHORTEST_COMMIT_NAME)
    allowed = {key for finding in findings if str(finding.commit).startswith(cleared) for key in finding.keys}
    for path in filter(tip.file, {finding.path for finding in findings}):
        text = decode(_content(tip, path, is_memory=False))
        values = {found.value for found in find_secrets(text)}
        allowed |= values - {found.value for found in unwaived_secrets(text)}
    return [finding for finding in findings if not allowed.issuperset(finding.keys)]
