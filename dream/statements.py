"""Cutting a note into whole statements, each with what it needs to stand alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.titles import LASTING, MAX_TOPIC_WORDS, Mood, Title, read_title
from nightkeep.markdown.blocks import Block
from nightkeep.markdown.document import Entry
from nightkeep.review.evidence import MAX_BLOCK_CHARS
from nightkeep.text.prose import is_balanced, plain, sentences, word_count
from nightkeep.text.similarity import coverage
from nightkeep.text.words import wording

_STAMP = re.compile(
    r"[\[(]?(?:\d{4}-\d\d-\d\d|\d\d?:\d\d)[\d: T-]*(?:[AP]M|UTC|Z)?(?:[\])]:? ?|: |：| [-—–] )"
)
_LABEL = re.compile(r"([^:：`\"“.。,，]{1,60}?)(?:: |：)\s*(?=\S)")
_OWN_LINE = re.compile(r"\*\*|[^\W\d][\w ]{0,30}(?:: |：)|\d+[.)、]|[•·→✅❌⚠]")
_BOLD_ONLY = re.compile(r"\W{0,4}\*\*[^*]+\*\*[:：]?")
_CLOSED = tuple(".!?。！？;；")
_MAX_LABEL_WORDS = 5
_MAX_CHILDREN = 50  # text past a limit is left unread, and an ellipsis marks the statement as cut off


@dataclass
class Item:
    """A list item or a paragraph, with the items under it."""

    raw: str
    line: int
    end: int
    children: list[Item] = field(default_factory=list)
    has_attachment: bool = False  # code or a table that one line cannot hold
    is_quoted: bool = False

    @property
    def last_line(self) -> int:
        return self.children[-1].last_line if self.children else self.end

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)


class Statement(NamedTuple):
    body: str  # the item, with its children
    claim: str  # the body after a label such as "Lesson:"
    label: Title | None
    topic: str  # from a heading or a parent, where the body needs it in front
    mood: Mood  # of the nearest title that has one
    item: Item
    titles: tuple[Title, ...]
    is_part: bool  # of a longer item

    @property
    def text(self) -> str:
        return f"{self.topic}: {self.body}" if self.topic else self.body


def outline(entries: list[Entry]) -> Iterator[tuple[Item, tuple[str, ...]]]:
    """Each top item with its headings. A paragraph that introduces a list is that list's parent."""
    tops: list[tuple[Item, tuple[str, ...]]] = []
    lead: Item | None = None
    for entry in entries:
        if tops and tops[-1][1] != entry.headings:
            lead = None
        if entry.kind != "text":
            if lead and entry.kind != "comment":
                lead.has_attachment = True
            continue
        first = entry.blocks[0]
        items = _tree(entry.blocks) if first.depth else _paragraph(first, entry)
        if lead and (first.depth or first.quoted) and entry.line - lead.last_line <= 2:
            lead.children += items
            continue
        tops += [(item, entry.headings) for item in items]
        last = items[-1].raw.rstrip("* ")
        introduces = last.endswith((":", "：")) or _BOLD_ONLY.fullmatch(items[-1].raw)
        lead = items[-1] if introduces and not first.depth else None
    return iter(tops)


def _paragraph(block: Block, entry: Entry) -> list[Item]:
    """Agents write `**Cause:** ...` and `**Fix:** ...` on adjacent lines; other line breaks are wrapping."""
    groups: list[tuple[int, list[str]]] = []
    for number, line in enumerate(block.text.split("\n"), block.line):
        if not groups or (
            _OWN_LINE.match(line) and not groups[-1][1][-1].endswith((":", "：", ":**", "：**", ","))
        ):
            groups.append((number, []))
        groups[-1][1].append(line.strip())
    is_quoted = any(part.quoted for part in entry.blocks)
    return [Item("\n".join(lines), at, at + len(lines) - 1, is_quoted=is_quoted) for at, lines in groups]


def _tree(blocks: tuple[Block, ...]) -> list[Item]:
    root = Item(blocks[0].text, blocks[0].line, blocks[0].end, is_quoted=blocks[0].quoted)
    path = [(blocks[0].depth, root)]
    for block in blocks[1:]:
        while len(path) > 1 and path[-1][0] >= block.depth + (not block.opens_item):
            path.pop()
        if block.kind == "text":
            child = Item(block.text, block.line, block.end, is_quoted=block.quoted)
            path[-1][1].children.append(child)
            if block.opens_item:
                path.append((block.depth, child))
        elif block.kind != "comment":
            path[-1][1].has_attachment = True
    return [root]


def statement_of(item: Item, titles: tuple[Title, ...], cues: Cues, *, is_part: bool = False) -> Statement:
    body = _flatten(item)
    label, claim = None, body
    if (match := _LABEL.match(body)) and word_count(match[1]) <= _MAX_LABEL_WORDS and is_balanced(match[1]):
        label = read_title(match[1], cues)
        is_field = label.mood == "personal" and word_count(body[match.end() :]) < 3  # "Birthday: 3 May"
        claim = body[match.end() :] if label.is_bare and not is_field else body
    mood: Mood = next((title.mood for title in reversed(titles) if title.mood != "plain"), "plain")
    if mood in LASTING and titles[-1].mood != mood:
        mood = "weighty"  # a heading further out may have been meant only for the section that it opens
    topic = _topic(body, titles, cues)
    if scope := next((title.topic for title in reversed(titles) if title.is_scoped), None):
        topic = scope
    elif word_count(topic) > 2 and label and label.mood == "personal":
        topic = ""  # a preference holds beyond the work during which it came up
    return Statement(body, claim, label, topic, mood, item, titles, is_part)


def parts_of(whole: Statement, cues: Cues) -> Iterator[Statement]:
    """What may stand alone where the whole does not: its children, or its closing sentences."""
    item, own = whole.item, _own_text(whole.item)
    if item.children:
        title = read_title(own, cues)
        # A long lead-in, such as a condition, belongs to each child whole.
        if own.endswith((":", "：")) and not title.is_bare and word_count(own) <= 2 * MAX_TOPIC_WORDS:
            title = title._replace(topic=own.rstrip(":： ") if title.mood == "plain" else title.topic)
        for child in item.children:
            yield statement_of(child, (*whole.titles, title), cues, is_part=not title.is_bare)
        return
    said = sentences(own)
    for index in range(1, min(len(said), 6)):
        tail = Item(" ".join(said[index:]), item.line, item.end)
        yield statement_of(tail, whole.titles, cues, is_part=True)


def is_group(whole: Statement, cues: Cues) -> bool:
    """Whether it is only a caption, such as "Lessons:", over statements that have nothing else in common."""
    return bool(whole.item.children) and read_title(_own_text(whole.item), cues).is_bare


def _own_text(item: Item) -> str:
    text = plain(item.raw[:MAX_BLOCK_CHARS]).lstrip("→•· ") + "…" * (len(item.raw) > MAX_BLOCK_CHARS)
    return plain(text[stamp.end() :]) if (stamp := _STAMP.match(text)) else text


def _flatten(item: Item) -> str:
    parts = [_own_text(item)]
    for index, child in enumerate(item.children[:_MAX_CHILDREN]):
        is_closed = parts[-1].endswith((*_CLOSED, ":", "："))
        parts += [" " if is_closed else "; " if index else ": ", _flatten(child)]
    return "".join(parts) + "…" * (len(item.children) > _MAX_CHILDREN)


def _topic(body: str, titles: tuple[Title, ...], cues: Cues) -> str:
    nearest = next((title for title in reversed(titles) if not title.is_bare), None)
    if nearest is None:
        return titles[-1].topic if titles and word_count(body) < 5 else ""
    if not nearest.topic:
        return ""
    about, said = wording(nearest.topic), wording(body, cues.negations)
    if coverage(about.terms, said.terms) >= 0.5:
        return ""
    # A short heading, such as "Staging", narrows what follows. A long one tells what the day's work was.
    if word_count(nearest.topic) > 2 and nearest is not titles[-1] and titles[-1].mood in LASTING:
        return "" if word_count(body) >= 8 and said.names else nearest.topic
    return nearest.topic
