"""Cutting a note into statements, each with the headings and labels that it needs to stand alone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache, partial
from itertools import takewhile
from typing import Literal, NamedTuple

from nightkeep.dream.cues import CHANGE_KINDS, TITLE_KINDS, TOKEN, Cues, Reading, fold
from nightkeep.markdown.document import Block, Document, Node
from nightkeep.review.evidence import MAX_BLOCK_CHARS, without_stamp
from nightkeep.review.proposal import Source
from nightkeep.text.dates import CLOCK_TIME
from nightkeep.text.prose import is_balanced, plain, sentences, token_count, without_pictures, word_count
from nightkeep.text.similarity import coverage, size_in_words
from nightkeep.text.words import terms_of, wording

Mood = Literal["personal", "lasting", "decision", "weighty", "passing", "log", "outside", "plain"]

LASTING = ("personal", "lasting")
_MAX_TOPIC_WORDS = 7
_MAX_TITLE_CHARS = 300
ASIDE = re.compile(r"[(（\[【]([^()（）\[\]【】]*)[)）\]】]")
_SEPARATOR = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?"
    rf"|~?{CLOCK_TIME}(?::\d\d)?(?: ?[AaPp][Mm]\b)?"
    r"|^(?:\d+(?:\.\d+)*[.)、]|[一二三四五六七八九十]+、)|[—–|→：·]|: |:$| -+ "
)
MAX_TOKENS = 160
_LABEL = re.compile(r"^([^:：`\"“.。,，]{1,60}?)(?:: |：)\s*(?=\S)")
_OWN_LINE = re.compile(r"\*\*|[^\W\d][\w ]{0,30}(?:: |：)|\d+[.)、]|[•·→✅❌⚠]")
_BOLD_ONLY = re.compile(r"\W{0,4}\*\*[^*]+\*\*[:：]?")
_CLOSED = tuple(".!?。！？;；:：")
_MAX_LABEL_WORDS = 6
_MAX_CHILDREN = 50  # text past a limit is left unread, and an ellipsis marks the statement as cut off
_MAX_SENTENCES = 30
_NOWHERE = Source("", 0, 0)


class Gate(NamedTuple):
    """The outcome of one test that a statement must pass to be proposed."""

    name: str
    is_open: bool
    detail: str


class Title(NamedTuple):
    """A heading, a parent item or a leading label."""

    words: str  # all of it, without decoration
    mood: Mood
    topic: str  # its own words, fit to stand in front of a statement; empty if it names no subject
    is_bare: bool  # made only of words such as "Notes" or "Lessons learned"
    kinds: frozenset[str]  # of its cues


@lru_cache(maxsize=1 << 12)
def read_title(text: str, cues: Cues) -> Title:
    """Return what a heading, a parent item or a leading label says about the text under it."""
    words = spelt = without_pictures(plain(text[:_MAX_TITLE_CHARS]))
    kinds = cues.kinds_in(words)
    words = ASIDE.sub(lambda aside: aside[0] if "scope" in cues.kinds_in(aside[1]) else "|", words)
    parts = _SEPARATOR.split(words)
    subjects = [subject for part in parts if (subject := _subject(part, cues))]
    # "Preferences" names no subject, yet it is what makes sense of "Language: French" under it.
    captions = [part.strip() for part in parts if "personal_title" in cues.kinds_in(part)]
    topic = next(iter(subjects or captions), "")
    if word_count(topic) > _MAX_TOPIC_WORDS or not is_balanced(topic) or "passing" in cues.kinds_in(topic):
        topic = ""
    mood = _mood(kinds, sum(word_count(ASIDE.sub("", subject)) for subject in subjects))
    return Title(spelt, mood, topic, not subjects, kinds)


def _mood(kinds: frozenset[str], subject_words: float) -> Mood:
    # "News preferences" are the owner's own.
    if kinds & {"outside", "injection"} or ("outside_title" in kinds and "personal_title" not in kinds):
        return "outside"
    if kinds & {"personal_title", "lasting_title"}:
        # "What the outage taught us about DNS" heads a story, of which only a part is the lesson.
        if "passing_title" in kinds or subject_words > 3:
            return "weighty"
        return "personal" if "personal_title" in kinds else "lasting"
    if "passing_title" in kinds:
        return "passing"
    if "decision_title" in kinds and subject_words <= 3:
        return "decision"
    if kinds & {"weighty_title", "decision_title"}:
        return "weighty"
    return "log" if kinds & {"log_title", "event"} else "plain"


def _subject(part: str, cues: Cues) -> str:
    """The part without a closing "fixed" or "status", or nothing if it has only the words of any heading."""
    part = part.strip(" -,.!/&")
    if ASIDE.search(part):  # only a qualifier is still in brackets
        return part
    tokens = list(TOKEN.finditer(part))
    hits = cues.find([fold(token[0]) for token in tokens])
    stock = {index for hit in hits if hit.kind in TITLE_KINDS for index in range(hit.start, hit.stop)}
    own = [i for i, token in enumerate(tokens) if i not in stock and any(map(str.isalpha, token[0]))]
    if not own or sum(len(tokens[index][0]) for index in own) < 2:
        return ""
    stop = len(tokens)
    for hit in reversed(hits):
        is_filler = hit.kind == "empty_title" and stop < len(tokens)
        if (
            hit.stop == stop
            and hit.start > own[-1]
            and (is_filler or hit.kind in ("log_title", "passing_title"))
        ):
            stop = hit.start
    return part if stop == len(tokens) else part[: tokens[stop].start()].strip(" -,+/&")


@dataclass(eq=False)
class Statement:
    """A list item or a paragraph, with the items under it or the list that it introduces."""

    raw: str  # its own text, without the items
    cues: Cues
    place: Source  # of its own text
    day: date
    titles: tuple[Title, ...] = ()  # the outermost first
    is_quoted: bool = False
    is_child: bool = False  # of an item that says something itself
    has_attachment: bool = False  # code or a table, which one line cannot hold
    items: list[Statement] = field(default_factory=list)

    # Light sleep fills these in.
    log_odds: float = -99
    surroundings: Sequence[float] = ()  # what its neighbours and its note add to those
    is_screened: bool = False  # only if it has a chance, or is to be explained
    noise: str | None = None
    objection: Gate | None = None

    @property
    def stopped_by(self) -> Gate | None:
        """The gate that it fails by itself, whatever else the notes and MEMORY.md say."""
        return Gate("noise", False, f"dropped as noise: {self.noise}") if self.noise else self.objection

    @property
    def is_candidate(self) -> bool:
        return self.is_screened and not self.noise and not self.objection

    @property
    def has_a_say(self) -> bool:
        """Whether it could be proposed, or could withdraw one that is."""
        return self.is_candidate or (not self.noise and self.reports_change)

    @property
    def source(self) -> Source:
        """Its lines, with those of its items."""
        return self.place._replace(end=self.items[-1].source.end) if self.items else self.place

    @property
    def size(self) -> int:
        return 1 + sum(item.size for item in self.items)

    @cached_property
    def own_text(self) -> str:
        ellipsis = "…" if len(self.raw) > MAX_BLOCK_CHARS else ""
        return without_stamp(plain(self.raw[:MAX_BLOCK_CHARS]).lstrip("→•· ") + ellipsis)

    @cached_property
    def body(self) -> str:
        """Its own text and its items, on one line."""
        parts = [self.own_text]
        for index, item in enumerate(self.items[:_MAX_CHILDREN]):
            parts += [" " if parts[-1].endswith(_CLOSED) else "; " if index else ": ", item.body]
        return "".join(parts) + ("…" if len(self.items) > _MAX_CHILDREN else "")

    @cached_property
    def label(self) -> Title | None:
        """The few words before a colon at its start."""
        match = _LABEL.match(self.body)
        if match and word_count(match[1]) <= _MAX_LABEL_WORDS and is_balanced(match[1]):
            return read_title(match[1], self.cues)
        return None

    @cached_property
    def claim(self) -> str:
        """The body without a label such as "Lesson:". Restatements are compared by this."""
        if not self.label or not self.label.is_bare:
            return self.body
        rest = _LABEL.sub("", self.body)
        is_field = self.label.mood == "personal" and word_count(rest) < 3  # "Birthday: 3 May"
        return self.body if is_field else rest

    @property
    def reading(self) -> Reading:
        return self.cues.read(self.claim)

    @cached_property
    def reports_change(self) -> bool:
        """Whether it has a cue by which it could withdraw an earlier statement."""
        return self.cues.read(self.body).has(*CHANGE_KINDS)

    @cached_property
    def mood(self) -> Mood:
        """That of the nearest title that has one."""
        mood: Mood = next((title.mood for title in reversed(self.titles) if title.mood != "plain"), "plain")
        # A heading further out may have been meant only for the section that it opens.
        return "weighty" if mood in LASTING and self.titles[-1].mood != mood else mood

    @cached_property
    def topic(self) -> str:
        """The words of a heading or a parent, if the body needs them in front."""
        for title in reversed(self.titles):
            if ASIDE.search(title.topic):  # a qualifier, such as "(staging only)", must stay
                return title.topic
        nearest = next((title for title in reversed(self.titles) if not title.is_bare), None)
        if nearest is None:
            return self.titles[-1].topic if self.titles and word_count(self.body) < 5 else ""
        if not nearest.topic or coverage(terms_of(nearest.topic), terms_of(self.body)) >= 0.5:
            return ""
        # A short heading, such as "Staging", narrows what follows. A long one tells what the day's work was,
        # and a preference or a whole lesson holds beyond that work.
        is_preference = self.label and self.label.mood == "personal"
        is_lesson = nearest is not self.titles[-1] and self.titles[-1].mood in LASTING
        stands_alone = is_preference or (
            is_lesson and word_count(self.body) >= 8 and wording(self.body).names
        )
        return "" if stands_alone and word_count(nearest.topic) > 2 else nearest.topic

    @property
    def subject(self) -> str:
        """The topic, if the claim is too short to say by itself what it is about."""
        said = wording(self.claim)
        is_named = said.names and word_count(self.topic) > 2
        return "" if is_named or size_in_words(said.words) > 6 else self.topic

    @property
    def text(self) -> str:
        """As it would be proposed."""
        return f"{self.topic}: {self.body}" if self.topic else self.body

    @property
    def titles_and_label(self) -> tuple[Title, ...]:
        return (*self.titles, self.label) if self.label else self.titles

    @property
    def is_caption(self) -> bool:
        """Whether it is only a word such as "Lessons:" over unrelated statements."""
        return bool(self.items) and read_title(self.own_text, self.cues).is_bare

    def children(self) -> list[Statement]:
        """Return its items as statements of their own, each with this one's words as one more title."""
        if not self.items:
            return []
        own = self.own_text
        title = read_title(own, self.cues)
        # A long lead-in, such as a condition, belongs to each child whole.
        is_lead_in = own.endswith((":", "：")) and word_count(own) <= 2 * _MAX_TOPIC_WORDS
        if is_lead_in and not title.is_bare and title.mood == "plain":
            title = title._replace(topic=own.rstrip(":： "))
        is_child = self.is_child or not title.is_bare
        return [replace(item, titles=(*self.titles, title), is_child=is_child) for item in self.items]

    def sentences(self, *, to_the_end: bool) -> list[Statement]:
        """Return each of its own sentences, together with those after it that lean on it or qualify it.

        With `to_the_end`, together with all that follow, so that only a story in front is left out.
        """
        said = sentences(self.own_text)[:_MAX_SENTENCES]
        if len(said) == 1 and token_count(said[0]) > MAX_TOKENS:
            said = [*filter(None, re.split(r"(?<=;) |(?<=；)", said[0]))][:_MAX_SENTENCES]

        def belongs(sentence: str) -> bool:
            return to_the_end or self.cues.read(sentence).opens_with("dangling", "pronoun", "contrast")

        parts = []
        for start in range(1 if to_the_end else 0, len(said) if len(said) > 1 else 0):
            run = " ".join([said[start], *takewhile(belongs, said[start + 1 :])])
            raw = re.sub("(?<=[。！？；]) ", "", run).rstrip(" ;；")
            parts.append(
                Statement(raw, self.cues, self.place, self.day, self.titles, self.is_quoted, self.is_child)
            )
        return parts


def statement_of(
    text: str, cues: Cues, day: date, titles: Iterable[str] = (), place: Source = _NOWHERE
) -> Statement:
    """Return any text as one statement, under those headings or parent items."""
    return Statement(text, cues, place, day, tuple(read_title(title, cues) for title in titles))


def blocks_above(document: Document, line: int) -> list[Block]:
    """Return what a line needs to be understood: its headings, its parent items and a table's header."""
    if not (node := document.node_at(line)):
        return []
    blocks = document.blocks if node.block.kind == "row" else []
    headers = [block for block in blocks if block.kind == "header-row" and block.line < line]
    return [above.block for above in node.ancestors] + headers[-1:]


def sections_of(
    document: Document, day: date, cues: Cues, barred: Collection[int] = ()
) -> list[list[Statement]]:
    """Return the statements under each heading. A heading on a `barred` line is nobody's topic."""
    sections: dict[Node | None, list[Node]] = defaultdict(list)
    for node in document.nodes:
        if node.block.kind != "heading" and (node.parent is None or node.parent.block.kind == "heading"):
            sections[node.parent].append(node)
    statements = []
    for nodes in sections.values():
        headings = [node.block for node in nodes[0].ancestors if node.block.line not in barred]
        titles = tuple(read_title(heading.text, cues) for heading in headings)
        statements.append(
            _section(nodes, document.path, partial(Statement, cues=cues, day=day, titles=titles))
        )
    return statements


def _section(nodes: list[Node], path: str, make: Callable[..., Statement]) -> list[Statement]:
    """Return a section's statements. A lead-in becomes its list's parent."""
    statements: list[Statement] = []
    lead_in = None
    for node in nodes:
        block = node.block
        if block.kind != "text":
            if lead_in and block.kind != "comment":
                lead_in.has_attachment = True
            continue
        own = [_list_item(node, path, make)] if block.depth else _paragraph(block, path, make)
        is_below = lead_in and (block.depth or block.quoted) and block.line - lead_in.source.end <= 2
        if lead_in and is_below and len(lead_in.items) <= _MAX_CHILDREN:
            lead_in.items += own
            continue
        statements += own
        introduces = own[-1].raw.rstrip("* ").endswith((":", "：")) or _BOLD_ONLY.fullmatch(own[-1].raw)
        lead_in = own[-1] if introduces and not block.depth else None
    return statements


def _list_item(node: Node, path: str, make: Callable[..., Statement]) -> Statement:
    block = node.block
    statement = make(block.text, place=Source(path, block.line, block.end), is_quoted=block.quoted)
    for child in node.children:
        if child.block.kind == "text":
            statement.items.append(_list_item(child, path, make))
            statement.is_quoted |= statement.items[-1].is_quoted
        elif child.block.kind != "comment":
            statement.has_attachment = True
    return statement


def _paragraph(block: Block, path: str, make: Callable[..., Statement]) -> list[Statement]:
    """Agents write `**Cause:** ...` and `**Fix:** ...` on adjacent lines; other line breaks are wrapping."""
    parts: list[Statement] = []
    for number, line in enumerate(block.text.split("\n"), block.line):
        if parts and (parts[-1].raw.endswith((":", "：", ":**", "：**", ",")) or not _OWN_LINE.match(line)):
            parts[-1].raw += f"\n{line.strip()}"
            parts[-1].place = parts[-1].place._replace(end=number)
        else:
            parts.append(make(line.strip(), place=Source(path, number, number), is_quoted=block.quoted))
    return parts
