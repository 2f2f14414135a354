"""`report`: what `status`, `log` and `review` know, as one HTML file that loads nothing else.

All that the page says is worked out and masked here. The template only lays it out, with escaping on.
"""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from difflib import SequenceMatcher
from functools import partial
from hashlib import sha256
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from nightkeep.errors import NightkeepError, Refusal
from nightkeep.git.local import replace_file, write_private
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot
from nightkeep.lint.files import masker_of_known
from nightkeep.loss.history import CaughtWipe
from nightkeep.report.timeline import Timeline, Version, read_histories
from nightkeep.review.listing import Excerpt, ListedProposal, excerpts_of, listed
from nightkeep.review.proposal import in_groups, places
from nightkeep.review.queue import Queue
from nightkeep.search.censor import REDACTED, Redactions
from nightkeep.search.log import read_log
from nightkeep.status.facts import WEEKS, Health
from nightkeep.status.survey import Survey
from nightkeep.text.strings import plural, printable, shorten
from nightkeep.workspace.config import now
from nightkeep.workspace.discovery import Layout, MemoryFile, Workspace

_STORE = ("caches", "report.html")  # a redaction empties that folder
_DATA = Path(__file__).with_name("data")
_COMPARED_CHARS = 2000
_BOLD_OR_CODE = re.compile(r"\*\*([^*\n]+)\*\*|(?<!`)`([^`\n]+)`")
_WORD = re.compile(r"(?s)[\dA-Za-zÀ-\u2e7f]+ ?|.")  # each Chinese character is one


class Page(NamedTuple):
    path: str
    unchecked: list[str]  # why a part is missing from it


class Mark(NamedTuple):
    """A point or a bar of a chart, in percent from the top left."""

    x: float
    y: float
    about: Any


class Chart(NamedTuple):
    marks: list[Mark]  # from left to right
    limit: float  # the y of the cap


def write_report(
    repo: Repo, folders: Sequence[str], output: str | Path | None = None, project: Path | None = None
) -> Page:
    """Write the page, for this user's eyes only: to `output`, or else to where no commit can take it.

    `project` is where the agent runs, if that is not in the repository.
    """
    path = repo.private_path(*_STORE) if output is None else _destination(repo, output)
    contents = _Contents(repo, folders, project)
    page = _render(contents).encode()
    try:
        if output is None:
            write_private(repo, *_STORE, page)
        else:
            replace_file(path, page)
    except OSError as error:
        raise NightkeepError(f"cannot write {path}: {error.strerror}", "Name another file with -o.") from None
    return Page(str(path), contents.unchecked)


def _destination(repo: Repo, output: str | Path) -> Path:
    """Return where `-o` points. Its ending rules out all memory, except what `protect` names."""
    path, disk, is_memory = repo.folder / output, WorkingSnapshot(repo), False
    with suppress(NightkeepError):  # it is outside the repository
        is_memory = Layout(disk).locate(repo.relative(path)) is not None
    if is_memory:
        raise Refusal(f"{output} counts as memory, so the page may not replace it", "Name another file.")
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise NightkeepError(f"{output} is not the name of an HTML file", "Give -o one that ends in .html.")
    return path.parent.resolve() / path.name


class _Contents:
    """All that the template shows. A part that could not be read is None."""

    def __init__(self, repo: Repo, folders: Sequence[str], project: Path | None) -> None:
        self.repo, survey = repo, Survey(repo, folders, in_full=False)
        self._redactions, self.now = Redactions(repo), now(survey.layout.config.defaults)
        timelines = [self._timelines(survey, workspace) for workspace in survey.chosen.values()]
        survey.attempt(lambda: read_histories(repo, [*chain(*timelines)], survey.attempt))
        self.status = survey.status(project)
        self.workspaces = list(zip(self.status.workspaces, timelines, strict=True))

        queue = survey.queue
        self.proposals = survey.attempt(lambda: [*self._proposals(queue)]) if queue else None

        events, skipped = survey.attempt(lambda: read_log(repo, None, "7d", folders)) or (None, [])
        changes = [[*group] for _, group in groupby(events or (), lambda event: (event.commit, event.path))]
        # What each commit did to each file that matters, and how many of the others it created or edited.
        shown = [change for change in changes if change[0].guarded or change[0].is_loss]
        self.week = None if events is None else shown
        others = (first for first, *_ in changes if not (first.guarded or first.is_loss))
        touched = {(first.path, "created" if first.kind == "created" else "edited") for first in others}
        self.routine = Counter(sorted(kind for _, kind in touched))
        self.unchecked = [*survey.unchecked, *skipped]

    def _timelines(self, survey: Survey, chosen: Workspace) -> list[Timeline]:
        """Return that of MEMORY.md or, for an agent that has none, those of the files that it does load."""
        layout, path = survey.layout, chosen.memory_path(survey.disk)
        workspace = layout.workspace(chosen.root)
        files = [MemoryFile(path, "memory", workspace)]
        on_disk = survey.attempt(lambda: survey.disk.document(path)) if layout.locate(path) else None
        if not (workspace.profile.has_memory_md or on_disk):
            files = [file for file in layout.files(workspace) if file.role == "loaded"]
        made = (
            survey.attempt(partial(Timeline, file, survey.head, layout, self._redactions)) for file in files
        )
        return list(filter(None, made))

    def _proposals(self, queue: Queue) -> Iterator[tuple[ListedProposal, list[Excerpt]]]:
        roots = {health.workspace for health in self.status.workspaces}
        for proposal in in_groups(queue.having("pending")):
            texts = (proposal.text, proposal.why, proposal.corrects or "", *proposal.old)
            if proposal.workspace in roots and not any(map(self._redactions.gives_away, texts)):
                excerpts = excerpts_of(queue, proposal)
                yield listed(queue, proposal), [self._redacted(queue, excerpt) for excerpt in excerpts]

    def _redacted(self, queue: Queue, excerpt: Excerpt) -> Excerpt:
        """The lines are those of the committed note or of the one on disk, so both are asked."""
        for side in (queue.head, queue.working):
            hidden = self._redactions.lines_in(side.document_or_empty(excerpt.source.path))
            excerpt.lines.update(dict.fromkeys(hidden & excerpt.lines.keys(), REDACTED))
        return excerpt


def _size_chart(file: Timeline) -> Chart:
    """Place each version by its time, and by its share of the cap or, with no cap, by its length.

    A wipe that was caught sits on the line, since it changed nothing in git.
    """
    is_capped = file.load.cap.size or file.load.cap.lines
    events: list[Version | CaughtWipe] = [*file.versions[:0:-1], *file.caught, file.versions[0]]
    points, size = [], 0.0
    for event in sorted(events, key=lambda event: event.time):  # clocks can be wrong
        if isinstance(event, Version):
            size = event.load.share if is_capped else event.load.length
        points.append((event.time.timestamp(), size, event))
    return _chart(points, points[0][0], 1)


def _notes_chart(health: Health) -> Chart:
    points = [(day.toordinal(), lines, (day, lines)) for day, lines in sorted(health.note_lines.items())]
    return _chart(points, points[-1][0] - (7 * WEEKS - 1), health.max_note_lines)


def _chart(points: Sequence[tuple[float, float, object]], start: float, limit: float) -> Chart:
    """Scale points, which are in order from the left, so that all of them fit and the limit does too."""
    width, height = (points[-1][0] - start) or 1, max(limit, *(y for _, y, _ in points))
    marks = [
        Mark(round(100 * (x - start) / width, 2), round(100 - 100 * y / height, 2), about)
        for x, y, about in points
    ]
    return Chart(marks, round(100 - 100 * limit / height, 2))


def _render(contents: _Contents) -> str:
    def age(day: date) -> str:
        days = (contents.now.date() - day).days
        return plural(days, "day") if days > 0 else "today"

    mask = masker_of_known(contents.repo)

    def masked(value: Any) -> Any:
        return mask(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    def given_masked(function: Callable[..., object]) -> Callable[..., object]:
        return lambda *values: function(*map(masked, values))

    pages = Environment(
        autoescape=True,
        finalize=given_masked(_visible),
        undefined=StrictUndefined,
        optimized=False,  # it is rendered once, and optimising takes longer than it saves
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for_text: dict[str, Callable[..., object]] = {"against": _against, "inline": _inline, "shorten": shorten}
    pages.filters |= {name: given_masked(function) for name, function in for_text.items()}
    pages.filters |= {"age": age, "places": places, "plural": plural, "sha256": _policy_hash}
    template, style, script = ((_DATA / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    return pages.from_string(template).render(
        vars(contents),
        style=Markup(style),
        script=Markup(script),
        size_chart=_size_chart,
        notes_chart=_notes_chart,
        notes_span=timedelta(weeks=WEEKS, days=-1),
    )


def _policy_hash(source: str) -> str:
    return b64encode(sha256(source.encode()).digest()).decode()


def _visible(value: object) -> object:
    """Spell out control characters and undecodable bytes, so that none can hide or turn round a text."""
    if isinstance(value, Markup) or not isinstance(value, str) or value.isprintable():
        return value
    return "\n".join(line if line.isprintable() else printable(line) for line in value.split("\n"))


def _inline(text: str) -> Markup:
    """Return it escaped, with bold and code set as such. Links, images and HTML stay text."""
    escaped = str(escape(_visible(text)))
    return Markup(_BOLD_OR_CODE.sub(lambda m: f"<b>{m[1]}</b>" if m[1] else f"<code>{m[2]}</code>", escaped))


def _against(text: str, other: str) -> Markup:
    """Return it escaped, with the words marked in which it differs from another wording."""
    if not other or len(text + other) > _COMPARED_CHARS:
        return _inline(text)
    words, others = (_WORD.findall(str(_visible(each))) for each in (text, other))
    matcher = SequenceMatcher(None, [*map(str.strip, words)], [*map(str.strip, others)])
    marked = "".join(
        ("{}" if verdict == "equal" else "<mark>{}</mark>").format(escape("".join(words[start:end])))
        for verdict, start, end, _, _ in matcher.get_opcodes()
        if end > start
    )
    return Markup(marked.replace(" </mark>", "</mark> "))
