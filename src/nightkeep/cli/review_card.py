"""One proposal, with all that it takes to decide on it."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nightkeep.cli.night_report import places
from nightkeep.cli.queue_report import age
from nightkeep.markdown.document import Document
from nightkeep.review.branch import Promotion
from nightkeep.review.draft import Draft
from nightkeep.review.obstacles import size_of
from nightkeep.review.promotion import entry_line, located
from nightkeep.review.proposal import Proposal, Source
from nightkeep.search.censor import masked_lines
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import printable, utf16_length

_SOURCES_SHOWN = 2
_CONTEXT_LINES = 2
_SOURCE_LINES = 8
_LINE_CHARS = 700
_ROUTES = {"stated": "stated as something that lasts", "recurring": "it keeps coming back"}


def card(draft: Draft, promotion: Promotion, place: str) -> Iterator[RenderableType]:
    queue, proposal = draft.queue, promotion.proposal
    where = "" if proposal.workspace == "." else f"  {proposal.workspace}"
    yield _text(f"\n{place}  {proposal.id}{where}  {age(queue, promotion)}", "bold cyan")
    yield Padding(_text(proposal.text, "bold green"), (1, 2), expand=False)
    for source in proposal.sources[:_SOURCES_SHOWN]:
        note = queue.head.document(source.path)
        found = located(source, proposal.text, note) if note else source
        yield _text(f"{found.path}:{found.line}", "cyan")
        yield _context(note, found)
    yield ""
    yield _facts(draft, proposal)


def _context(document: Document | None, source: Source) -> Table:
    lines = masked_lines(document) if document else []
    last = min(source.end, source.line + _SOURCE_LINES - 1)
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", min_width=6, no_wrap=True)
    grid.add_column(overflow="fold")
    for number in range(max(1, source.line - _CONTEXT_LINES), min(last + _CONTEXT_LINES, len(lines)) + 1):
        is_cited = source.line <= number <= source.end
        style = "" if is_cited else "dim"
        line = _text(lines[number - 1][:_LINE_CHARS], style)
        line.no_wrap, line.overflow = (False, "fold") if is_cited else (True, "ellipsis")
        grid.add_row(Text(f"{number} {'>' if is_cited else '|'}", style), line)
    return grid


def _facts(draft: Draft, proposal: Proposal) -> Table:
    memory, cap = draft.memory(proposal.workspace), draft.queue.load_cap(proposal.workspace)
    left, needed = cap - size_of(memory), utf16_length(entry_line(proposal)) + 1
    room = f"{left:,} of {cap:,} characters left" if left >= 0 else f"{-left:,} characters over {cap:,}"
    signals = ", ".join(f"{name} {value:.2f}" for name, value in proposal.signals.items())
    rows = [
        ("Also in", places(proposal.sources[_SOURCES_SHOWN:]), ""),
        ("Why", f"{_ROUTES[proposal.route]}; score {proposal.score:.2f}", ""),
        ("Signals", signals, "dim"),
        ("Contradicts", proposal.corrects or "", "yellow"),
        ("Budget", f"{room}; this takes {needed:,}", "" if needed <= left else "red"),
    ]
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value, style in rows:
        if value:
            grid.add_row(label, _text(value, style))
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text("\n".join(map(printable, mask_secrets(text).split("\n"))), style)
