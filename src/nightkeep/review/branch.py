"""The stored form of the queue: the commits on nightkeep/dreams, their messages, and the diary's lines.

Each commit is one proposal, one night's entry in DREAMS.md, or a reviewer's no. Its message ends in a seal: a
digest of the message and the changed text, which shows whether a person has amended either. docs/ledger.md
has the format.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Set
from contextlib import suppress
from datetime import date
from typing import NamedTuple, get_args
from urllib.parse import quote, unquote

from nightkeep.errors import NightkeepError
from nightkeep.git.history import before, commit_ids
from nightkeep.git.snapshot import GitSnapshot, Snapshot, parent_of
from nightkeep.markdown.document import DELIMITER
from nightkeep.markdown.inline import ids_in
from nightkeep.review.placement import HEADING_LINE, as_worded_in
from nightkeep.review.proposal import DREAM, Kind, Proposal, Source
from nightkeep.review.targets import as_found_in, is_any_in
from nightkeep.text.fingerprint import fingerprint
from nightkeep.text.strings import (
    decode,
    digest,
    encode,
    is_markdown,
    line_end_of,
    one_line,
    printable,
    shorten,
    split_lines,
)
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.ledger import LEDGER_PATH, Decision, Record, read_ledger
from nightkeep.workspace.markers import DREAMS_BRANCH, PROMOTION_TRAILER, TARGET_FIELD, TRAILER_LINE

DREAMS_REF = f"refs/heads/{DREAMS_BRANCH}"
EMPTIED = "no proposal is left"  # in the reflog, marks a tip that is a commit of the main line
_VERSION = 2  # of a commit that takes entries out. The others are still written as version 1
_MAX_SOURCES = 30
_SUBJECT_CHARS = 120
_QUOTED_CHARS = 4000
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_ROLES = {"memory.md": "memory", "dreams.md": "diary"}
_DIARY_TITLE = "# Dream Diary\n\n"

_SEAL = re.compile(r"^Nightkeep-Queue: v(?P<version>\d{1,9}) (?P<base>\S*) ?(?P<digest>.*)\n?", re.MULTILINE)
_FIELD = re.compile(
    r"\n(Source|Route|Score|Signals|Night|Why|Proposed-by|Basis|Rewords|"
    r"Kind|Reason|Target|Corrects|Reworded): ?(.*)"
)
# A squash keeps no commit, so this line of the diary is all that is left of a proposal that it left out.
_PROPOSED = re.compile(r"^[-*] Proposed ([0-9a-f]{12}): ([^\r\n]*)(?:\r?\n|\Z)", re.MULTILINE)
# What git, GitHub and GitLab would obey in a message, each with a spelling that they ignore.
_COMMANDS = {
    r"^(?=#|---|fixup!|squash!|amend!)": "Note: ",
    r"\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]": r"(\1)",
    r"\b((?:clos|fix|resolv|implement)\w{0,3})(?=:? +(?:issues? )?(?:[\w./-]{0,200}#\d|https?:|gh-\d))": (
        r"'\1'"
    ),
    r"\b(nightkeep|co-authored|signed-off|skip)-(?=\w+:)": r"\1 ",
}


class DiaryEntry(NamedTuple):
    workspace: str
    text: str
    night: date
    commit: str = ""  # the commit on the branch that holds exactly this


class Strike(NamedTuple):
    """A reviewer's no on the branch, as a record that reaches the ledger with any kind of merge."""

    record: Decision
    commit: str = ""

    @property
    def workspace(self) -> str:
        return self.record.workspace


Item = Proposal | DiaryEntry | Strike


class Branch:
    """What nightkeep/dreams has that HEAD lacks. A clone that has no such branch yet reads its origin's."""

    def __init__(self, head: GitSnapshot, layout: Layout) -> None:
        repo = head.repo
        self.items: list[Item] = []  # oldest first
        self.struck: list[Proposal] = []  # taken back by a person's later commit on the branch
        self.by_people: list[GitSnapshot] = []  # the commits that a person made or amended
        self.base = head.commit_id  # the queue was built on it, so its MEMORY.md says none of the proposals
        local = repo.objects.references.get(DREAMS_REF)
        ref = local or repo.objects.references.get(f"refs/remotes/origin/{DREAMS_BRANCH}")
        self.is_local = bool(local)
        self.tip = GitSnapshot(repo, repo.commit(ref.name) if ref else None)
        if not ref or not head.commit:
            return
        # After an amend or a rebase of the main line, HEAD no longer hides the commits below the queue.
        bases = {str(entry.oid_new) for entry in ref.log() if (entry.message or "").endswith(EMPTIED)}
        for name in commit_ids(repo, f"{head.commit_id}..{self.tip.commit_id}", first_parent=True):
            if name in bases:
                break
            self._read(GitSnapshot.at(repo, name), layout)
            bases.add(self.base)

    @property
    def proposals(self) -> list[Proposal]:
        return [item for item in self.items if isinstance(item, Proposal)]

    def _read(self, commit: GitSnapshot, layout: Layout) -> None:
        """Take in one commit. They are read newest first."""
        item, is_intact = None, False
        if seal := _SEAL.search(commit.message):
            if int(seal["version"]) > _VERSION:
                raise NightkeepError(f"{DREAMS_BRANCH} was written by a later release", "Upgrade nightkeep.")
            self.base = seal["base"]
            with suppress(ValueError, LookupError):  # the message has lost its fields
                item, covered = _sealed_item(commit, layout)
                is_intact = _digest(commit.message, covered) == seal["digest"]
        if not is_intact:
            self.by_people.append(commit)
        if isinstance(item, Proposal) and self.by_people:  # a person may have reworded or removed it since
            reworded = _as_held_by(self.tip, item._replace(commit=""), layout)
            if not reworded:
                self.struck.append(item)
            elif reworded.text != item.text or not is_intact:
                first_wording = item.rewords or (fingerprint(item.text) if is_intact else "")
                reworded = reworded._replace(is_reworded=True, rewords=first_wording)
            item = reworded
        if item:
            self.items.insert(0, item)

    def only_answers(self, commit: GitSnapshot, fork: GitSnapshot, files: Set[str]) -> bool:
        """Return whether a person's commit only strikes or rewords proposals, which a rebuild can carry.

        `fork` is where the branch leaves the main line, and `files` are those that its proposals write.
        """
        proposed = {proposal.id for proposal in self.proposals}

        def is_carried(path: str) -> bool:
            (added, removed), at_fork = self._lasting(commit, path), _lines_of(fork, path)
            is_own_text = any(proposed.isdisjoint(ids_in(line)) for line in added - at_fork)
            return not (is_own_text or removed & at_fork)

        paths = set(commit.paths_changed_from(before(commit)))
        return bool(paths) and paths <= files and all(map(is_carried, paths)) and not moves_lines(commit)

    def is_taken(self, commit: GitSnapshot, head: GitSnapshot, decided: Set[str]) -> bool:
        """Return whether HEAD has what the tip still has of a person's commit.

        It compares contents, because a squash leaves no ancestry. A promotion's line counts as taken once its
        id is among the `decided`, whatever the decision was.
        """

        def is_in_head(path: str) -> bool:
            if not path.lower().endswith((".md", ".jsonl")):
                return self.tip.file(path) == head.file(path)
            (added, removed), at_head = self._lasting(commit, path), _lines_of(head, path)
            not_taken = (added - at_head) | (removed & at_head)
            return decided >= set(ids_in("\n".join(added | removed))) and all(map(ids_in, not_taken))

        paths = commit.paths_changed_from(before(commit))
        return bool(paths) and all(map(is_in_head, paths))

    def _lasting(self, commit: GitSnapshot, path: str) -> tuple[set[str], set[str]]:
        """Return the lines that a commit added to a file and that it removed, unless the tip undoes that."""
        old, new, at_tip = (_lines_of(side, path) for side in (before(commit), commit, self.tip))
        return (new - old) & at_tip, old - new - at_tip


def _sealed_item(commit: GitSnapshot, layout: Layout) -> tuple[Item | None, str]:
    """Return what a commit with a seal adds, and the text that the seal covers.

    There is no such text if the commit has gained a file. Raises as `_proposal_of` does.
    """
    parent = before(commit)
    paths = commit.paths_changed_from(parent)
    if TARGET_FIELD in commit.message:
        proposal = _proposal_of(commit, ".")
        path = proposal.target_path
        file = layout.locate(path) or Layout(parent, layout.config).locate(path)
        root = file.workspace.root if file else parent_of(path)
        proposal = as_found_in(parent.document_or_empty(path), proposal._replace(workspace=root))
        # An amended commit that takes out other lines is no longer this proposal.
        return _as_held_by(commit, proposal, layout) if proposal.old else None, changed_text(parent, commit)
    if paths == [LEDGER_PATH]:
        match added_records(parent, commit):
            case [Decision(decision="rejected") as record]:
                return Strike(record, commit.commit_id), changed_text(parent, commit)
    for path in paths:
        file = layout.locate(path)  # None if its workspace is gone
        role = file.role if file else _ROLES.get(posixpath.basename(path).lower())
        root = file.workspace.root if file else parent_of(path)
        if role == "diary":
            added = _entry_added(diary_text(parent.read(path)), diary_text(commit.read(path)))
            return DiaryEntry(root, added, _night_of(commit), commit.commit_id), "" if paths[1:] else added
        if role == "memory" and (
            promotion := as_worded_in(commit.document_or_empty(path), _proposal_of(commit, root))
        ):
            return promotion, "" if paths[1:] else changed_text(parent, commit)
    return None, ""


def added_records(old: GitSnapshot, new: GitSnapshot) -> list[Record]:
    return read_ledger(new, skip_damaged=True).added_since(read_ledger(old, skip_damaged=True))


def _as_held_by(version: GitSnapshot, proposal: Proposal, layout: Layout) -> Proposal | None:
    """Return the proposal as a version words it, or None if that version does not carry it out."""
    document = version.document_or_empty(file_of(proposal, layout, version))
    if proposal.targets and is_any_in(document, proposal):
        return None
    return proposal if proposal.kind == "retire" else as_worded_in(document, proposal)


def file_of(proposal: Proposal, layout: Layout, version: Snapshot) -> str:
    """Return the path of the file that it changes."""
    return (
        proposal.target_path
        if proposal.targets
        else layout.workspace(proposal.workspace).memory_path(version)
    )


def moves_lines(commit: GitSnapshot) -> bool:
    """Return whether a commit changes the order of lines. In a merge, that is the other side's doing."""
    parent, *merged = commit.parents
    paths = (path for path in commit.paths_changed_from(parent) if is_markdown(path))
    return not merged and any(_is_reordered(parent, commit, path) for path in paths)


def _is_reordered(old: GitSnapshot, new: GitSnapshot, path: str) -> bool:
    """A proposal's line is known by its id, so that rewording it does not hide a move."""
    versions = (filter(str.strip, side.document_or_empty(path).lines) for side in (old, new))
    first, second = (Counter("".join(ids_in(line)) or line for line in lines) for lines in versions)
    single = {key for key in first if first[key] == second[key] == 1}
    return [key for key in first if key in single] != [key for key in second if key in single]


def changed_text(old: GitSnapshot, new: GitSnapshot) -> str:
    """Return the lines that differ between two versions of all files, for a seal."""
    paths = new.paths_changed_from(old)
    return "\n".join(line for path in paths for line in sorted(_lines_of(old, path) ^ _lines_of(new, path)))


def marks_in(message: str) -> list[str]:
    return [value.rpartition(" ")[2] for name, value in _FIELD.findall(message) if name == "Target"]


def _lines_of(snapshot: GitSnapshot, path: str) -> set[str]:
    return set(map(str.strip, split_lines(snapshot.text(path)))) - {"", HEADING_LINE, DELIMITER}


# Commit messages


def promotion_message(proposal: Proposal, *, is_private: bool) -> str:
    """Return the message of a promotion's commit.

    A filter such as git-crypt hides a file's text but not a message, so a private one quotes no note text.
    """
    if is_private:
        text = f"Promote {proposal.id}" if proposal.kind == "add" else proposal.id
        proposal = proposal._replace(
            text=text, corrects=proposal.corrects if proposal.targets else None, why="", old=()
        )
    fact = inert(proposal.summary)
    subject = shorten(fact, _SUBJECT_CHARS)
    quoted = [f"> {shorten(fact, _QUOTED_CHARS)}"] if subject != fact else []
    if proposal.kind in ("replace", "merge"):
        quoted += (f"> Was: {shorten(inert(text), _QUOTED_CHARS)}" for text in proposal.old)
    elif proposal.corrects:
        quoted.append(f"> Corrects: {inert(proposal.corrects)}")
    signals = ", ".join(f"{name} {round(value, 4):g}" for name, value in proposal.signals.items())
    optional = {
        "Why": inert(proposal.why),
        "Proposed-by": "" if proposal.proposed_by == DREAM else inert(proposal.proposed_by),
        "Basis": " ".join(proposal.basis),
        "Rewords": proposal.rewords,
        "Kind": "" if proposal.kind == "add" else proposal.kind,
        "Reason": inert(proposal.reason),
        "Corrects": "yes" if proposal.targets and proposal.corrects else "",
        "Reworded": "yes" if proposal.is_reworded else "",
    }
    targets = zip(proposal.targets, proposal.marks, strict=True)
    evidence = [
        *(f"Source: {_escaped(path)}:{line}-{end}" for path, line, end in proposal.sources[:_MAX_SOURCES]),
        *(f"Target: {_escaped(path)}:{line}-{end} {mark}" for (path, line, end), mark in targets),
        f"Route: {proposal.route}",
        f"Score: {round(proposal.score, 4):g}",
        f"Signals: {signals}",
        f"Night: {proposal.night}",
        *(f"{name}: {value}" for name, value in optional.items() if value),
    ]
    paragraphs = [subject, "\n".join(quoted), "\n".join(evidence), f"{PROMOTION_TRAILER}: {proposal.id}"]
    return "\n\n".join(filter(None, paragraphs))


def strike_message(strike: Strike) -> str:
    return f"Record that proposal {strike.record.id} was declined\n\nA reviewer struck it on this branch."


def diary_message(entry: DiaryEntry) -> str:
    where = "" if entry.workspace == "." else f" of {inert(entry.workspace)}"
    return f"Add the dream diary{where} for {entry.night}\n\nNight: {entry.night}"


def sealed(message: str, added: str, base: str) -> str:
    """Return the message with its seal. `added` is the commit's new text, and `base` is below the queue."""
    seal = f"Nightkeep-Queue: v{_VERSION if TARGET_FIELD in message else 1} {base} {_digest(message, added)}"
    body, _, last = message.rpartition("\n\n")
    return f"{body}\n\n{seal}\n{last}" if TRAILER_LINE().match(last) else f"{message}\n\n{seal}"


def _digest(message: str, added: str) -> str:
    return digest(one_line(f"{_SEAL.sub('', message)} {added}"), 12)


def _night_of(commit: GitSnapshot) -> date:
    return date.fromisoformat(dict(_FIELD.findall(commit.message))["Night"])


def _proposal_of(commit: GitSnapshot, workspace: str) -> Proposal:
    """Read a promotion's message, which lacks its text. Raises ValueError or LookupError if it is damaged."""
    fields = _FIELD.findall(commit.message)
    single = dict(fields)
    sources = [value for name, value in fields if name == "Source"] or [single["Source"]]
    signals = (signal.rpartition(" ") for signal in single["Signals"].split(", ") if signal)
    targets = [value.rpartition(" ") for name, value in fields if name == "Target"]
    return Proposal(
        TRAILER_LINE().findall(commit.message)[-1],
        workspace,
        score=float(single["Score"]),
        sources=tuple(map(_source, sources)),
        route="recurring" if single["Route"] == "recurring" else "stated",
        signals={name: float(value) for name, _, value in signals},
        why=single.get("Why", ""),
        proposed_by=single.get("Proposed-by", DREAM),
        basis=tuple(single.get("Basis", "").split()),
        rewords=single.get("Rewords", ""),
        night=_night_of(commit),
        commit=commit.commit_id,
        kind=_KINDS[single.get("Kind", "add")],
        reason=single.get("Reason", ""),
        corrects=single.get("Corrects"),
        targets=tuple(_source(place) for place, _, _ in targets),
        marks=tuple(mark for _, _, mark in targets),
        is_reworded="Reworded" in single,
    )


def _source(field: str) -> Source:
    """Read `PATH:FIRST-LAST`. Raises ValueError for a path that leads out of the repository."""
    escaped, _, lines = field.rpartition(":")
    path = unquote(escaped, errors="surrogateescape")
    if path != posixpath.normpath(path) or path.startswith(("/", "../")) or "\0" in path:
        raise ValueError(path)
    line, end = map(int, lines.split("-"))
    return Source(path, line, end)


def _escaped(path: str) -> str:
    return "".join(
        char if char.isprintable() and char not in "%[#:" else quote(char, errors="surrogateescape")
        for char in path
    )


def inert(text: str) -> str:
    """Return note text on one line, spelt so that neither git nor a forge takes it for a command."""
    text = printable(one_line(text))
    for pattern, spelling in _COMMANDS.items():
        text = re.sub(pattern, spelling, text, flags=re.IGNORECASE)
    return text


# The diary


def proposal_line(proposal: Proposal) -> str:
    # A target's text has passed no screen, and may hold markup.
    text = (
        printable(shorten(proposal.summary, 200)).replace("<", "&lt;") if proposal.targets else proposal.text
    )
    return f"- Proposed {proposal.id}: {text}"


def proposals_named(text: str) -> dict[str, str]:
    """Return the text of each proposal that a diary names, by its id."""
    return dict(_PROPOSED.findall(text))


def without_proposals(text: str, ids: Collection[str]) -> str:
    return _PROPOSED.sub(lambda line: "" if line[1] in ids else line[0], text)


def diary_text(diary: bytes | None) -> str:
    """Return DREAMS.md with the line ends that an entry has."""
    return decode(diary or b"").replace("\r\n", "\n")


def with_entry(diary: bytes, entry: str) -> bytes:
    """Return DREAMS.md with the entry at its end, unless it has that entry already."""
    text = diary_text(diary)
    if entry in text:
        return diary
    gap = "\n" if text.endswith("\n") else "\n\n"
    lead = gap if text.strip() else _DIARY_TITLE
    return diary + encode(f"{lead}{entry}\n").replace(b"\n", line_end_of(diary))


def _entry_added(old: str, new: str) -> str:
    """Return the entry that `with_entry` added to a diary, or "" if it was changed in another way."""
    entry = new[len(old) :].strip() if new.startswith(old) else ""
    return entry if old.strip() else entry.removeprefix(_DIARY_TITLE)
