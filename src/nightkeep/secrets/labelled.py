"""Credentials with no mark of their own: a value's look and its label decide together.

A label can stand beside the value, on the line above, or over its column, list or section.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from nightkeep.errors import LimitError
from nightkeep.markdown.document import Document, Node
from nightkeep.secrets.labels import Label, Tie, cues_of, is_account, label_after, label_before, user_before
from nightkeep.secrets.shapes import PASSWORD_CUES
from nightkeep.secrets.values import Look, candidates
from nightkeep.text.cues import CueLines, Span, lines_with
from nightkeep.text.strings import lazy, mentions

PLAIN, WEAK, ID, WORDY, STRONG, KEY = Look
NEVER = KEY + 1

# The least look that a kind of label needs, for each tie: named, paired, stated, near.
_TO_REFUSE = {
    "password": (PLAIN, WORDY, WORDY, NEVER),
    "secret": (ID, STRONG, KEY, NEVER),
    "credentials": (STRONG, WORDY, STRONG, NEVER),
    "key": (KEY, NEVER, NEVER, NEVER),
    "pass": (STRONG, NEVER, NEVER, NEVER),
    "reset": (NEVER, NEVER, STRONG, NEVER),
    "wifi": (NEVER, STRONG, NEVER, NEVER),
    "login": (NEVER, WORDY, NEVER, NEVER),
    "user": (NEVER, STRONG, NEVER, NEVER),
}
# Each is at most its counterpart above, so that all that is refused is masked.
_TO_MASK = {
    "password": (PLAIN, PLAIN, PLAIN, WEAK),
    "secret": (ID, WORDY, WORDY, WORDY),
    "credentials": (WORDY, WEAK, WORDY, WORDY),
    "code": (PLAIN, PLAIN, PLAIN, PLAIN),
    "key": (ID, WORDY, WORDY, WORDY),
    "pass": (WORDY, WORDY, WORDY, NEVER),
    "reset": (WORDY, WORDY, WORDY, NEVER),
    "wifi": (WORDY, WEAK, WORDY, WORDY),
    "network": (WORDY, WORDY, WORDY, WORDY),
    "login": (WORDY, WEAK, WORDY, WORDY),
    "user": (NEVER, WORDY, STRONG, NEVER),
}
_CUES_TO_REFUSE = ("@", "root", *cues_of(*_TO_REFUSE))
# Near these, even a number or a weak word is masked.
WEAK_CUES = frozenset([*PASSWORD_CUES, *cues_of("code", "wifi", "credentials"), "login", "log in"])
# With no label at all, only a run of letters and digits, or of base64, is hidden.
_BARE_KEY = lazy(r"(?<![=#?&])(?=(?:[A-Za-z]*+\d++){3})[A-Za-z\d]{20,}|(?=.*[+=])[A-Za-z\d+/]{32,}=*")

REACH = 100  # characters between a value and its label
_LINES_ABOVE = 24
_LONGEST_ROW = 2000
_CLOSE_TITLES = 3
_TITLE_KINDS = ("password", "secret", "credentials", "key", "code", "wifi", "login")
_TITLE_CUES = cues_of(*_TITLE_KINDS)

_NO_WORDS = lazy(r"(?:<\w+>|\W|\d{1,2}[.)]|value)*+")
# A blank line, a fence, or another value of the same list.
_PASSED_OVER = lazy(r"\s*(?:```\w*\s*)?$|[\s*`\"'-]*(?=[a-zA-Z]*\d)[\w+/=-]{20,}(?![\w+/=-]|\W*:)")
_ENDS_ENTRY = lazy(r"[`*\"'”」】]*\s*(?:$|[,;.。，；|(（<#—✅]|- )")
_INTRODUCES = lazy(r".*[:：][*\s]*|\s*\*\*[^*]+\*\*\s*")
_FILLER = lazy(
    r"(?i)(?:\b(?:info\w*|details|list|summary|overview|config\w*|(?:&|and) \w+)"
    r"|信息|配置|列表|记录|一覧)\W*$"
)
_MAY_BE_TITLE = lazy(r"#.*|.*[:：*][*\s]*|\s*[-*+] [^:：]{1,40}")


def labelled_values(text: str, found: CueLines, *, only_sure: bool) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each credential."""
    if only_sure and not mentions(lowered(text), _CUES_TO_REFUSE):
        return
    surroundings = _Surroundings(text)
    blocks = _blocks_of(lines_with(PASSWORD_CUES if only_sure else WEAK_CUES, found), text)
    for first, end, look in sorted(set(candidates(text, blocks))):
        before = text[max(0, first - REACH) : first].rpartition("\n")[2]
        user = user_before(before)
        if before.endswith("/") and not user:
            continue  # part of a path
        labels = surroundings.labels(
            first, end, read_titles=look >= WORDY, only_entries=only_sure and not user
        )
        kind = _verdict(labels, look, user, only_sure)
        if kind is None and not only_sure:  # with no label either way, only the plainest cases are masked
            if look == STRONG and user and user[-1] != "/":
                kind = "login"
            elif look == KEY and _BARE_KEY().fullmatch(text, first, end):
                kind = "key"
        if kind:
            is_key = kind in ("secret", "key") or (look == KEY and kind != "password")
            yield "key or token" if is_key else "login" if user else "password", first, end


def lowered(text: str) -> str:
    """Return it in lower case, with every character in its place."""
    return text.replace("İ", "i").lower()  # the one letter whose lower case is longer


def _blocks_of(lines: list[Span], text: str) -> list[Span]:
    """Return the spans that these lines may label: each with its table or list, or else the next line."""
    blocks, stop = [], 0
    for start, end in lines:
        if end >= stop:
            is_head = "|" in text[start:end] or text[start:end].rstrip("* \r").endswith((":", "："))
            found = text.find("\n\n" if is_head else "\n", end + 2)
            stop = len(text) if found < 0 else found
            blocks.append((start, stop))
    return blocks


def _verdict(labels: Iterator[Label | None], look: Look, user: str, only_sure: bool) -> str | None:
    """Return the kind of label that makes a value a credential: "" if one denies it, None if none decides."""
    if is_account(user) and look in (WORDY, STRONG):
        return "login"
    is_paired = user and look != ID and (look < KEY or " " in user or is_account(user))
    least_looks, verdict = _TO_REFUSE if only_sure else _TO_MASK, None
    for place, label in enumerate(labels):
        if label is None:
            continue
        kind, tie = label.kind, Tie.PAIRED if is_paired and label.tie != Tie.NAMED else label.tie
        if kind in least_looks and look >= least_looks[kind][tie]:
            return kind
        # A nearer, harmless label overrules those farther off. Only "id" is trusted enough to unmask.
        if tie == Tie.NAMED and (kind == "id" or (only_sure and kind in ("thing", "user"))):
            return ""
        if (kind == "id" and place == 0) or (kind == "thing" and tie == Tie.NAMED):
            verdict = ""
    return verdict


class _Surroundings:
    """The places in one text where a value's labels can stand."""

    def __init__(self, text: str) -> None:
        self._text = text

    def labels(
        self, start: int, end: int, *, read_titles: bool, only_entries: bool
    ) -> Iterator[Label | None]:
        """Yield what each place says of a value, the nearest place first.

        With `only_entries`, titles are read only for a value that is a whole entry, as in "- Till: VALUE".
        """
        row = bisect_right(self._starts, start) - 1
        left = self._text[max(self._starts[row], start - REACH) : start]
        after = self._text[end : min(self._starts[row + 1] - 1, end + REACH)]
        header = self._headers.get(row)
        before = left.rpartition("|")[2] if header else left
        is_alone, ends_entry = _NO_WORDS().fullmatch(before), _ENDS_ENTRY().match(after)
        is_entry = ends_entry and (is_alone or before.rstrip("`*\"' ").endswith(tuple(":：=/→—–-")))

        yield label_before(before)
        yield label_after(after.partition("|")[0])
        if header:
            tie = Tie.NAMED if is_alone and ends_entry else Tie.STATED if is_entry else Tie.NEAR
            column = self._text.count("|", self._starts[row], start)
            yield label_before("".join(header[column : column + 1])[-REACH:] + ":", tie)
            yield label_before(left.rpartition("|")[0] + ":", tie)
        elif is_alone:
            above = self._line_above(row)
            is_new_item = before.lstrip().startswith(("- ", "* ")) and not _INTRODUCES().fullmatch(above)
            yield label_before(
                f"{above} {before.lstrip(' -*')}", Tie.NEAR if is_new_item or not ends_entry else Tie.NAMED
            )
        if read_titles and (is_entry or not only_entries) and self._first_title < row:
            for distance, title in enumerate(self._titles(row)):
                if label := _title_label(title):
                    is_close = is_entry and distance < _CLOSE_TITLES and label.tie == Tie.NAMED
                    yield Label(label.kind, Tie.STATED if is_close else Tie.NEAR)

    def _line_above(self, row: int) -> str:
        above = reversed(self._lines[max(0, row - _LINES_ABOVE) : row])
        return next((line[-REACH:] for line in above if not _PASSED_OVER().match(line[:REACH])), "")

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _document(self) -> Document:
        return Document(self._text.encode(errors="replace"))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    @cached_property
    def _headers(self) -> dict[int, list[str]]:
        """The cells above each row. The parser would miss a table in code, or one with no rule."""
        headers, cells = {}, None
        for row, line in enumerate(self._lines):
            if "|" not in line or len(line) > _LONGEST_ROW:
                cells = None
            elif cells:
                headers[row] = cells
            elif line.lstrip(" >").startswith("|") or "--" in "".join(self._lines[row + 1 : row + 2])[:6]:
                cells = line.split("|")
        return headers

    @cached_property
    def _first_title(self) -> int:
        """The first line that could head credentials. Most texts have none, and are never parsed."""
        for row, line in enumerate(self._lines):
            if len(line) <= REACH and _MAY_BE_TITLE().fullmatch(line) and mentions(line.lower(), _TITLE_CUES):
                label = _title_label(line)
                if label and label.tie == Tie.NAMED and label.kind in _TITLE_KINDS:
                    return row
        return len(self._lines)

    def _titles(self, row: int) -> Iterator[str]:
        """The parent items, the lines that introduce their lists, and the headings, innermost first."""
        node = self._document.node_at(row + 1) if self._introductions else None
        if node is None:
            return
        indent = _indent(self._lines[row]) + (node.block.kind == "text")
        above = reversed(self._lines[max(node.block.line - 1, row - _LINES_ABOVE) : row])
        yield from [
            line for line in above if _indent(line) < indent and _INTRODUCES().fullmatch(line[-REACH:])
        ][:1]
        while node:
            yield from filter(None, [self._introductions[node]])
            if node := node.parent:
                yield node.block.text

    @cached_property
    def _introductions(self) -> dict[Node, str]:
        """For each node, the line such as "**Passwords:**" that stands before its list, table or code."""
        try:
            nodes = self._document.nodes
        except LimitError:
            return {}
        introductions: dict[Node, str] = {}
        latest: dict[Node | None, str] = {}
        for node in nodes:
            block = node.block
            introductions[node] = "" if block.kind == "heading" else latest.get(node.parent, "")
            if block.kind in ("text", "heading") and not block.opens_item:
                line = block.text.rpartition("\n")[2][-REACH:]
                latest[node.parent] = line if block.kind == "text" and _INTRODUCES().fullmatch(line) else ""
        return introductions


def _title_label(title: str) -> Label | None:
    return label_before(_FILLER().sub("", title[-REACH:]) + ":")


def _indent(line: str) -> int:
    return len(line[:REACH]) - len(line[:REACH].lstrip())
