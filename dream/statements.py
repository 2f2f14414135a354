"""Cutting a note into statements, each with what it needs to stand alone."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from nightkeep.dream.cues import Cues
from nightkeep.dream.titles import LASTING, MAX_TOPIC_WORDS, Mood, Title, read_title
from nightkeep.markdown.document import Document, Node
from nightkeep.review.evidence import MAX_BLOCK_CHARS, without_stamp
from nightkeep.text.prose import is_balanced, plain, sentences, token_count, word_count
from nightkeep.text.similarity import coverage
from nightkeep.text.words import terms_of, wording

MAX_TOKENS = 160

_LABEL = re.compile(r"([^:：`\"“.。,，]{1,60}?)(?:: |：)\s*(?=\S)")
_OWN_LINE = re.compile(r"\*\*|[^\W\d][\w ]{0,30}(?:: |：)|\d+[.)、]|[•·→✅❌⚠]")
_BOLD_ONLY = re.compile(r"\W{0,4}\*\*[^*]+\*\*[:：]?")
_CLOSED = tuple(".!?。！？;；")
_MAX_LABEL_WORDS = 6
_MAX_CHILDREN = 50  # text past a limit is left unread, and an ellipsis marks the statement as cut off
_MAX_SENTENCES = 30


class NotePassage(NamedTuple):
    """A list item or a paragraph, with the items under it or the list that it introduces."""

    raw: str
    line: int
    end: int
    children: tuple[NotePassage, ...] = ()
    has_attachment: bool = False  # code or a table that one line cannot hold
    is_quoted: bool = False

    @property
    def last_line(self) -> int:
        return self.children[-1].last_line if self.children else self.end

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)


class NoteStatement(NamedTuple):
    body: str  # the passage, with its children
    claim: str  # the body after a label such as "Lesson:"
    label: Title | None
    topic: str  # from a heading or a parent, where the body needs it in front
    mood: Mood  # of the nearest title that has one
    passage: NotePassage
    titles: tuple[Title, ...]
    is_child: bool  # of an item that says something itself

    @property
    def text(self) -> str:
        return f"{self.topic}: {self.body}" if self.topic else self.body

    @property
    def titles_and_label(self) -> tuple[Title, ...]:
        return (*self.titles, self.label) if self.label else self.titles


def sections_of(document: Document, cues: Cues, barred: Collection[int] = ()) -> list[list[NoteStatement]]:
    """Return the statements under each heading. A heading on a `barred` line is nobody's topic."""
    sections: dict[Node | None, list[Node]] = {}
    for node in document.nodes:
        if node.block.kind != "heading" and (node.parent is None or node.parent.block.kind == "heading"):
            sections.setdefault(node.parent, []).append(node)
    statements = []
    for nodes in sections.values():
        headings = [node.block for node in nodes[0].ancestors if node.block.line not in barred]
        titles = tuple(read_title(heading.text, cues) for heading in headings)
        statements.append([statement_of(passage, titles, cues) for passage in _passages(nodes)])
    return statements


def _passages(nodes: list[Node]) -> list[NotePassage]:
    """A paragraph that introduces a list is that list's parent."""
    passages: list[NotePassage] = []
    has_lead = False
    for node in nodes:
        block = node.block
        if block.kind != "text":
            if has_lead and block.kind != "comment":
                passages[-1] = passages[-1]._replace(has_attachment=True)
            continue
        own = [_list_item(node)] if block.depth else _paragraph(node)
        follows = has_lead and (block.depth or block.quoted) and block.line - passages[-1].last_line <= 2
        if follows and len(passages[-1].children) <= _MAX_CHILDREN:
            passages[-1] = passages[-1]._replace(children=(*passages[-1].children, *own))
            continue
        passages += own
        last = own[-1].raw
        has_lead = not block.depth and bool(
            last.rstrip("* ").endswith((":", "：")) or _BOLD_ONLY.fullmatch(last)
        )
    return passages


def _list_item(node: Node) -> NotePassage:
    block = node.block
    if not node.children:
        return NotePassage(block.text, block.line, block.end, is_quoted=block.quoted)
    children = tuple(_list_item(child) for child in node.children if child.block.kind == "text")
    has_attachment = any(child.block.kind not in ("text", "comment") for child in node.children)
    is_quoted = block.quoted or any(child.is_quoted for child in children)
    return NotePassage(block.text, block.line, block.end, children, has_attachment, is_quoted)


def _paragraph(node: Node) -> list[NotePassage]:
    """Agents write `**Cause:** ...` and `**Fix:** ...` on adjacent lines; other line breaks are wrapping."""
    groups: list[tuple[int, list[str]]] = []
    for number, line in enumerate(node.block.text.split("\n"), node.block.line):
        is_continued = groups and groups[-1][1][-1].endswith((":", "：", ":**", "：**", ","))
        if not groups or (_OWN_LINE.match(line) and not is_continued):
            groups.append((number, []))
        groups[-1][1].append(line.strip())
    is_quoted = node.block.quoted
    return [
        NotePassage("\n".join(lines), at, at + len(lines) - 1, is_quoted=is_quoted) for at, lines in groups
    ]


def statement_of(
    passage: NotePassage, titles: tuple[Title, ...], cues: Cues, *, is_child: bool = False
) -> NoteStatement:
    """Return a passage as a statement, with its label, and the topic that it needs in front."""
    body = _flatten(passage)
    label, claim = None, body
    if (match := _LABEL.match(body)) and word_count(match[1]) <= _MAX_LABEL_WORDS and is_balanced(match[1]):
        label = read_title(match[1], cues)
        is_field = label.mood == "personal" and word_count(body[match.end() :]) < 3  # "Birthday: 3 May"
        claim = body[match.end() :] if label.is_bare and not is_field else body
    mood: Mood = next((title.mood for title in reversed(titles) if title.mood != "plain"), "plain")
    if mood in LASTING and titles[-1].mood != mood:
        mood = "weighty"  # a heading further out may have been meant only for the section that it opens
    topic = _topic(body, titles)
    if scope := next((title.topic for title in reversed(titles) if title.is_scoped), None):
        topic = scope
    elif label and label.mood == "personal" and word_count(topic) > 2:
        topic = ""  # a preference holds beyond the work during which it came up
    return NoteStatement(body, claim, label, topic, mood, passage, titles, is_child)


def children_of(whole: NoteStatement, cues: Cues) -> list[NoteStatement]:
    """Return the items under it, each with its parent's words as one more title."""
    if not whole.passage.children:
        return []
    own = _own_text(whole.passage)
    title = read_title(own, cues)
    # A long lead-in, such as a condition, belongs to each child whole.
    is_lead_in = own.endswith((":", "：")) and word_count(own) <= 2 * MAX_TOPIC_WORDS
    if is_lead_in and not title.is_bare and title.mood == "plain":
        title = title._replace(topic=own.rstrip(":： "))
    titles = (*whole.titles, title)
    return [
        statement_of(child, titles, cues, is_child=whole.is_child or not title.is_bare)
        for child in whole.passage.children
    ]


def sentences_of(whole: NoteStatement, cues: Cues, *, to_the_end: bool = False) -> list[NoteStatement]:
    """Return each of its own sentences, together with those after it that lean on it or qualify it.

    With `to_the_end`, together with all that follow, so that only a story in front is left out.
    """
    passage = whole.passage
    said = sentences(_own_text(passage))[:_MAX_SENTENCES]
    if len(said) == 1 and token_count(said[0]) > MAX_TOKENS:
        said = [*filter(None, re.split(r"(?<=;) |(?<=；)", said[0]))][:_MAX_SENTENCES]
    runs = []
    for start in range(len(said) if len(said) > 1 else 0):
        following = takewhile(lambda text: to_the_end or _leans(text, cues), said[start + 1 :])
        run = "".join(
            text if text.endswith(tuple("。！？；")) else f"{text} " for text in (said[start], *following)
        )
        runs.append(NotePassage(run.rstrip(" ;；"), passage.line, passage.end, is_quoted=passage.is_quoted))
    return [
        statement_of(run, whole.titles, cues, is_child=whole.is_child)
        for run in runs[1 if to_the_end else 0 :]
    ]


def _leans(sentence: str, cues: Cues) -> bool:
    return any(hit.start == 0 for hit in cues.read(sentence).of("dangling", "pronoun", "contrast"))


def is_caption(whole: NoteStatement, cues: Cues) -> bool:
    """Return whether it is only a word such as "Lessons:" over unrelated statements."""
    return bool(whole.passage.children) and read_title(_own_text(whole.passage), cues).is_bare


def _own_text(passage: NotePassage) -> str:
    text = plain(passage.raw[:MAX_BLOCK_CHARS]).lstrip("→•· ") + (
        "…" if len(passage.raw) > MAX_BLOCK_CHARS else ""
    )
    return without_stamp(text)


def _flatten(passage: NotePassage) -> str:
    parts = [_own_text(passage)]
    for index, child in enumerate(passage.children[:_MAX_CHILDREN]):
        is_closed = parts[-1].endswith((*_CLOSED, ":", "："))
        parts += [" " if is_closed else "; " if index else ": ", _flatten(child)]
    return "".join(parts) + ("…" if len(passage.children) > _MAX_CHILDREN else "")


def _topic(body: str, titles: tuple[Title, ...]) -> str:
    nearest = next((title for title in reversed(titles) if not title.is_bare), None)
    if nearest is None:
        return titles[-1].topic if titles and word_count(body) < 5 else ""
    if not nearest.topic or coverage(wording(nearest.topic).terms, terms_of(body)) >= 0.5:
        return ""
    # A short heading, such as "Staging", narrows what follows. A long one tells what the day's work was.
    if word_count(nearest.topic) > 2 and nearest is not titles[-1] and titles[-1].mood in LASTING:
        return "" if word_count(body) >= 8 and wording(body).names else nearest.topic
    return nearest.topic
