"""`rewrite`: the operator's own edit, committed with the records that let it pass."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from nightkeep.agents import trust_of
from nightkeep.delta.diff import WIPE_SHARE
from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.commits import refuse_mid_operation
from nightkeep.git.history import before
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import MAX_FILE_BYTES, Draft, GitSnapshot, WorkingSnapshot, is_within
from nightkeep.lint.files import select_files, uncommitted_losses
from nightkeep.lint.losses import fate_of, lost_lines
from nightkeep.lint.rules.dream_residue import strippable_lines, without_residue
from nightkeep.lint.rules.duplicate_entry import duplicates
from nightkeep.lint.rules.promoted_junk import promotion_leftovers
from nightkeep.lint.runner import check_change
from nightkeep.loss.change import FREE_TO_GO, Change, working_contents
from nightkeep.loss.file_delta import FileDelta, file_deltas
from nightkeep.loss.file_losses import removal_record, rewrite_subject
from nightkeep.markdown.document import Document
from nightkeep.markdown.splice import without_lines
from nightkeep.review.intake import forget_redacted
from nightkeep.search.censor import masked_lines
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import one_line
from nightkeep.workspace.archive import Leaving, archived
from nightkeep.workspace.config import Settings, now
from nightkeep.workspace.discovery import Layout
from nightkeep.workspace.hand_over import Edit, HandOver
from nightkeep.workspace.ledger import (
    LEDGER_PATH,
    NoteRemoval,
    Removal,
    content_hash,
    read_ledger,
    with_records,
)
from nightkeep.workspace.scope import nested_root_here
from nightkeep.workspace.transaction import Editor, Transaction


class Departure(NamedTuple):
    """Entries of one file that the edit takes out or moves."""

    path: str
    what: str  # what happens to them
    texts: list[str]
    share: float = 0  # of the file's entries


class RewriteOptions(NamedTuple):
    paths: Sequence[str] = ()
    since: str | None = None  # also record what was lost since this commit
    tidy: bool = False
    amend: bool = False
    redact: bool = False
    allow_large: bool = False
    force: bool = False  # write even where the agent would stop trusting the file
    editor: Callable[[bytes], bytes] | None = None  # makes the edit, on a copy of the one file named
    show: Callable[[list[Departure]], None] = lambda going: None  # called before anything can be refused
    confirm: Callable[[], bool] = lambda: True


class Rewritten(NamedTuple):
    commit: str | None  # None if there was nothing to do
    going: list[Departure]
    records: int = 0
    hand_overs: Sequence[HandOver] = ()
    stale: Sequence[str] = ()  # files that the agent will stop trusting, since they were edited from outside
    archives: Sequence[str] = ()  # the files that now hold what an accident took


def rewrite(repo: Repo, reason: str, options: RewriteOptions) -> Rewritten:
    """Return the commit that holds the edit and its records, or raise Refusal with nothing changed."""
    reason = mask_secrets(one_line(reason), only_sure=True)
    if not reason and not options.amend:
        raise NightkeepError("give the reason with -m")
    refuse_mid_operation(repo)
    head = GitSnapshot.head(repo)
    if head.commit is None:
        raise NightkeepError("there is no commit yet, so there is nothing to rewrite", "Use `git commit`.")
    layout = Layout(head)
    paths = [repo.relative(path) for path in options.paths]
    # Inside one of several workspaces, the others' losses are not the operator's edit.
    if not paths and (here := nested_root_here(repo, layout.folders.roots())):
        paths = [here]
    prepares = options.tidy or options.editor is not None
    edits = dict(_prepared(repo, paths, options)) if prepares else {}
    drafts = {edit.path: edit.new for edit in edits}
    plan = _RewritePlan(head, reason or "Amended", options._replace(paths=list(drafts) or paths), drafts)
    if not (edits if prepares else plan.contents or plan.records):
        if options.redact:  # a secret that was never committed may still be in a copy
            forget_redacted(repo, [])
        elif not options.tidy:
            raise Refusal("there is no edit to record", "Edit MEMORY.md first, or use --edit or --tidy.")
        return Rewritten(None, [])
    going = [item._replace(texts=list(map(mask_secrets, item.texts))) for item in plan.going]
    options.show(going)
    plan.require_sound()
    if not options.confirm():
        raise Refusal("nothing was committed", "Answer y, or give --yes.")

    message = head.message if options.amend else f"{rewrite_subject(reason)}\n"
    with Transaction(head, amend=options.amend) as transaction:
        for edit, root in edits.items():
            transaction.write(root, edit.path, edit.applied_to, force=options.force)
        archives = {
            path: edit
            for root, path, edit in plan.archives(now(layout.config.defaults).date())
            if transaction.write(root, path, edit, force=options.force)
        }
        transaction.commit(message, files=plan.contents, edits=archives, records=plan.records)
    if options.redact:
        forget_redacted(repo, [text for item in plan.going if item.what != "moved" for text in item.texts])
    handed_over = {hand_over.path for hand_over in transaction.hand_overs}
    written = filter(None, map(layout.locate, plan.contents.keys() - handed_over))
    stale = sorted(file.path for file in written if trust_of(repo, file.workspace.root, file.path) == "stale")
    commit = transaction.commits[0] or head.commit_id
    return Rewritten(commit, going, len(plan.records), transaction.hand_overs, stale, list(archives))


class _RewritePlan:
    def __init__(
        self, head: GitSnapshot, reason: str, options: RewriteOptions, drafts: dict[str, bytes]
    ) -> None:
        """Take in the working files, with `drafts` on top."""
        self.head, self.reason, self.options = head, reason, options
        self.parent = _amended_parent(head) if options.amend else head
        self.records: list[Removal | NoteRemoval] = []
        self.going: list[Departure] = []
        self._wanted: set[str] = set()
        self._accidents: list[FileDelta] = []
        self._held = read_ledger(head).holds  # this also refuses to add to a damaged ledger

        working = working_contents(head.repo) | drafts
        working.pop(LEDGER_PATH, None)
        draft = Draft(head, working)
        olds = [self.parent]
        if options.since is not None:
            olds.append(GitSnapshot.at(head.repo, options.since))
        if options.amend and options.redact:  # nightkeep's own copies must forget what that commit held
            olds.append(head)
        for old in olds:
            self._add_losses(old, draft)
        change = Change.between([head], draft)
        edited = (file.path for file in change.altered_files(change.steps[0]) if file.is_append_only)
        self._wanted.update(path for path in edited if is_within(path, options.paths))
        # The files to commit, without the ledger.
        self.contents = {path: data for path, data in working.items() if path in self._wanted}

    def require_sound(self) -> None:
        """Refuse what the rules would still refuse, such as a secret that the edit brings in."""
        draft = Draft(
            self.head, {**self.contents, LEDGER_PATH: with_records(self.head.read(LEDGER_PATH), self.records)}
        )
        change = Change.between([self.parent], draft)._replace(only=frozenset(self.contents))
        if errors := [finding for finding in check_change(change) if finding.severity == "error"]:
            found = errors[0]
            cause = f"{found.path}:{found.line}: error[{found.rule}] {found.message}; nothing was committed"
            raise Refusal(cause, found.remedy)
        for item in self.going:
            if item.share > WIPE_SHARE and not self.options.allow_large:
                raise Refusal(
                    f"{item.path} would lose {item.share:.0%} of its entries; nothing was committed",
                    "If that is meant, add --allow-large. If not, `nightkeep restore` brings them back.",
                )

    def archives(self, today: date) -> Iterator[tuple[str, str, Editor]]:
        """Yield each workspace's root and archive, with the edit that adds what a wipe or damage took."""
        leaving: dict[tuple[str, str], dict[tuple[str, str], Leaving]] = {}
        for delta in self._accidents:
            workspace, new = delta.file.workspace, delta.change.new
            is_still_there = Layout(new, delta.change.old_config).folders.holds_memory(workspace.root)
            if (
                is_still_there
                and delta.file.role not in (*FREE_TO_GO, "archive")
                and not delta.is_regenerated
            ):
                place = workspace.root, workspace.archive_path(new)
                leaving.setdefault(place, {}).update(
                    ((each.place, each.entries[0].text), each) for each in _leaving(delta)
                )
        for (root, path), entries in leaving.items():
            size = sum(len(text) for _, text in entries) + len(self.head.read_or_empty(path))
            if entries and size < MAX_FILE_BYTES / 8:  # a year of notes would overfill it, and git has them
                yield root, path, partial(_with_entries, list(entries.values()), today)

    def _add_losses(self, old: GitSnapshot, draft: Draft) -> None:
        """Since an earlier commit, the operator answers also for what was recorded automatically."""
        is_earlier = old.commit_id not in (self.parent.commit_id, self.head.commit_id)
        for delta in file_deltas(Change.between([old], draft), only_signed=is_earlier):
            if not is_within(delta.file.path, self.options.paths):
                continue
            if delta.file.is_append_only or self.options.redact:
                self._add_entries(delta)
            # The operator now answers for the whole week.
            if delta.erosion and delta.erosion.file.is_append_only:
                self._add_entries(delta.erosion)
            is_accident = delta.is_accident or (is_earlier and delta.path in self._held)
            if is_accident and not self.options.redact:
                # In the archive the later of two wordings holds, so last week's comes first.
                self._accidents += filter(None, [delta.erosion, delta])
            if is_accident and not delta.file.is_append_only and delta.file.role != "scratch":
                self.records.append(NoteRemoval(delta.path, content_hash(delta.old.data), self.reason))
                self.going.append(Departure(delta.path, fate_of(delta), lost_lines(delta)))
                self._wanted.add(delta.path)

    def _add_entries(self, delta: FileDelta) -> None:
        file, redact, faults = delta.file, self.options.redact, delta.unexplained
        record = removal_record(
            file.path, delta.old, delta.new, file.workspace.settings, self.reason, redacted=redact
        )
        if record is None or not (faults or redact) or record in self.records:
            return
        self.records.append(record)
        listed = {text for item in self.going if item.path == file.path for text in item.texts}
        lost = [loss.statement for loss in faults if loss.statement.block.text not in listed]
        missing = set(delta.diff.missing)
        went = [item for item in lost if item in missing]
        moved = [item for item in lost if item not in missing]
        elsewhere = delta.destinations(went)
        self._wanted.update([file.path, *elsewhere.values()])  # a move is committed whole
        total = sum(1 for item in delta.diff.before if item.is_entry)
        residue = file.profile.residue_lines(delta.old)
        staying = {item.key for item in delta.diff.after}
        facts = (item for item in went if item.is_entry and item.block.line not in residue)
        count = sum(1 for item in facts if item not in elsewhere and item.key not in staying)
        share = count / total if total and file.is_append_only else 0
        for what, items, part in (("removed or edited", went, share), ("moved", moved, 0)):
            if items:
                self.going.append(Departure(file.path, what, [item.block.text for item in items], part))


def _leaving(delta: FileDelta) -> Iterator[Leaving]:
    """Yield each entry that has lost a fact, unless it is dream residue or holds a secret."""
    old, file = delta.diff.old, delta.file
    lost = {each.fact.statement for each in delta.weighing.lost_facts}
    lines = {item.block.line for item in (*lost, *(delta.damage.harmed if delta.damage else ()))}
    lines -= file.profile.residue_lines(old)
    masked = masked_lines(old)
    for entry in old.entries:
        is_wanted = any(block.line in lines for block in entry.blocks)
        if is_wanted and masked[entry.line - 1 : entry.end] == old.lines[entry.line - 1 : entry.end]:
            yield Leaving(old, [entry], "meant to go", "" if file.role == "memory" else file.inner_path)


def _with_entries(leaving: list[Leaving], today: date, data: bytes) -> bytes:
    return archived(Document(data), leaving, today)


def _prepared(repo: Repo, paths: list[str], options: RewriteOptions) -> Iterator[tuple[Edit, str]]:
    """Yield the edits of --tidy and --edit, each with its workspace's root."""
    working = WorkingSnapshot(repo)
    files = [file for file in select_files(working, paths) if file.role == "memory" or file.path in paths]
    if options.editor and len(files) != 1:
        raise NightkeepError("name the one file to edit")
    if any(found.severity == "error" for found in uncommitted_losses(repo, [file.path for file in files])):
        raise Refusal(
            "entries are already missing from the working file, and would be recorded with this edit",
            "Run `nightkeep restore` first, or a plain `nightkeep rewrite` if they should go.",
        )
    for file in files:
        old = working.document_or_empty(file.path)
        new = tidied(old, file.workspace.settings) if options.tidy and file.role == "memory" else old.data
        if options.editor:
            new = options.editor(new)
        if new != old.data:
            yield Edit(file.path, old.data, new), file.workspace.root


def _amended_parent(head: GitSnapshot) -> GitSnapshot:
    if head.repo.git_text("for-each-ref", "--contains", "HEAD", "--count=1", "refs/remotes/"):
        raise Refusal("HEAD has been pushed, so it cannot be amended", "Run this again without --amend.")
    if len(head.parents) > 1:
        raise Refusal("HEAD is a merge, which `rewrite` does not amend", "Run this again without --amend.")
    return before(head)


def tidied(document: Document, settings: Settings) -> bytes:
    """Return it without residue and needless copies, nor the markers and promotion headings they leave."""
    if leftovers := promotion_leftovers(document, strippable_lines(document)):
        document = Document(without_lines(document, leftovers), document.path)
    document = without_residue(document)
    needless = (copy.entry for copy in duplicates(document, settings) if copy.is_needless)
    copies = {number for entry in needless for number in entry.span}
    if not copies:
        return document.data
    return without_lines(
        document, copies | promotion_leftovers(document, copies), delimiter=settings.profile.delimiter
    )
