"""The questions about memory: which entries are untrue, expired, repeated or mere logs."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from hashlib import sha256
from itertools import groupby
from typing import Any, NamedTuple

from nightkeep.dream.night import Sleep
from nightkeep.dream.reader.pages import Page, pages_of
from nightkeep.dream.reader.prompt import Prompt, Question
from nightkeep.dream.reader.reply import Claim, numbers_in, text_in
from nightkeep.dream.reader.retrieval import NoteIndex
from nightkeep.dream.screening import days_of_notes, made_inert
from nightkeep.dream.tidy import tidied_files
from nightkeep.git.history import LineDay, days_of_lines
from nightkeep.secrets.scan import may_hold_secret
from nightkeep.text.strings import shorten
from nightkeep.workspace.discovery import Layout

UNTRUE = ("outdated", "conflict")
REASONS = (*UNTRUE, "expired", "repeated", "log")
_JUDGED_SHARE = 0.55  # of a prompt
_BESIDE_SHARE = 0.15
_EVIDENCE_SHARE = 0.4
_EVIDENCE_CHARS = 500
_MAX_EVIDENCE = 3
_REMARK_BYTES = 40
_COMMIT_LAG = timedelta(1)  # a line may be committed on the day after it was written


class _Line(NamedTuple):
    page: Page
    number: int
    text: str
    written: LineDay

    @property
    def since(self) -> date:
        """The first day whose notes may be later than it."""
        is_unknown = self.written.or_earlier or self.written.day == date.min
        return date.min if is_unknown else self.written.day - _COMMIT_LAG


def memory_pages(layout: Layout, sleep: Sleep) -> list[Page]:
    """Return the files that are tidied: MEMORY.md, those that are loaded, and then those linked to."""
    files = sorted(tidied_files(layout, sleep.workspace), key=lambda file: file.role == "linked")
    days = {file.path: sleep.day for file in files if not layout.snapshot.is_link(file.path)}
    return list(pages_of(layout.snapshot, sleep.workspace, sleep.rater.cues, days))


def memory_questions(layout: Layout, sleep: Sleep, replies: dict[str, Any], size: int) -> list[Question]:
    """Return a call for each part of memory that changed or has new evidence, the longest unread first."""
    snapshot, workspace = layout.snapshot, sleep.workspace
    lines = [line for page in memory_pages(layout, sleep) for line in _lines_of(page, layout)]
    days = days_of_notes(layout, workspace, date.min, sleep.day)
    newest_first = dict(sorted(days.items(), key=lambda item: (item[1], item[0]), reverse=True))
    index = NoteIndex(pages_of(snapshot, workspace, sleep.rater.cues, newest_first))
    # The clock would make each night's prompt a new one.
    today = min(sleep.day, max([date.min, *days.values(), *(line.written.day for line in lines)]))
    # What a linked file or a later part may disagree with.
    beside = [line for line in lines if _role(layout, line.page) != "linked"]
    beside.sort(key=lambda line: line.page.path.rpartition("/")[2] != "USER.md")

    parts, due = replies.setdefault("parts", {}), []
    cut = list(_parts(lines, Prompt("memory", size)))
    for name in parts.keys() - set(map(str, range(len(cut)))):
        del parts[name]
    for number, part in enumerate(cut):
        prompt = _prompt(part, beside, index, today, size)
        # Without its first line, which is the day.
        state = sha256(prompt.data.partition("\n")[2].encode()).hexdigest()
        known = parts.get(str(number), {})
        if known.get("state") != state:
            judged = {(line.page, line.number): line for line in part}
            check, keep = partial(_checked, prompt, judged, days), partial(_keep, str(number), state)
            turn = known.get("turn", 0) if number else -1  # MEMORY.md does not queue behind linked files
            due.append((turn, Question(prompt, "problems", check, keep)))
    return [question for _, question in sorted(due, key=lambda item: item[0])]


def _role(layout: Layout, page: Page) -> str:
    return file.role if (file := layout.locate(page.path)) else ""


def _lines_of(page: Page, layout: Layout) -> Iterator[_Line]:
    if not page.document.entries:
        return
    days = days_of_lines(layout.snapshot.repo, page.path)
    for number in page.lines:
        if text := page.shown(number):
            yield _Line(page, number, text, days.get(number, LineDay(date.min, True)))


def _parts(lines: Sequence[_Line], empty: Prompt) -> Iterator[list[_Line]]:
    """Yield runs of lines that fit one prompt. A cut is made before a heading, if one is near."""
    part: list[_Line] = []
    used, most = 0, empty.room * _JUDGED_SHARE
    for line in lines:
        is_new_file = not part or part[-1].page is not line.page
        cost = empty.cost(line.text) + (len(line.page.path.encode()) + _REMARK_BYTES) * is_new_file
        cost += _REMARK_BYTES * (is_new_file or part[-1].written != line.written)
        is_break = is_new_file or line.text.startswith("#")
        if part and used + cost > most * (0.85 if is_break else 1):
            yield part
            part, used = [], 0
        part.append(line)
        used += cost
    if part:
        yield part


def _prompt(part: list[_Line], beside: list[_Line], index: NoteIndex, today: date, size: int) -> Prompt:
    prompt = Prompt("memory", size)
    whole = prompt.room
    prompt.add_remark(f"Take today to be {today}.")
    _add(prompt, "TO JUDGE", part, 0)
    floor = max(prompt.room - whole * _BESIDE_SHARE, prompt.room * 0.6)
    judged = set(part)
    _add(prompt, "ONLY AS EVIDENCE", [line for line in beside if line not in judged], floor)

    entries = [
        (
            f"{' '.join(line.page.lines.get(n, '') for n in line.page.above(line.number)[-1:])} {line.text}",
            line.since,
        )
        for line in part
        if not line.text.startswith("#")
    ]
    room, found = min(prompt.room, whole * _EVIDENCE_SHARE), dict[Page, dict[int, str]]()
    for page, number in index.evidence(entries):
        if room < _REMARK_BYTES:
            break
        known = found.get(page, {})
        wanted = [*page.above(number)[-1:], number]
        new = {n: text for n in wanted if n not in known and (text := _excerpt(page.shown(n)))}
        cost = sum(map(prompt.cost, new.values())) + _REMARK_BYTES * (not known)
        if number in new and cost <= room:
            found[page], room = known | new, room - cost
    for page in sorted(found, key=lambda page: (page.note.day, page.path)):
        prompt.add_title(f"FROM THE NOTE of {page.note.day}")
        for number, text in sorted(found[page].items()):
            prompt.add_line(page, number, text)
    return prompt


def _excerpt(text: str) -> str:
    return text if len(text) <= _EVIDENCE_CHARS else f"{text[:_EVIDENCE_CHARS]}…"


def _add(prompt: Prompt, title: str, lines: Sequence[_Line], floor: float) -> None:
    """Add lines under their files' names and their days, while the prompt has more room than `floor`."""
    for page, group in groupby(lines, key=lambda line: line.page):
        written = None
        for line in group:
            if prompt.room - prompt.cost(line.text) - 2 * _REMARK_BYTES < floor:
                return
            if written is None:
                prompt.add_title(f"{title}: {page.path}")
                for number in page.above(line.number)[-2:]:
                    prompt.add_context(page.shown(number)[:100])
            if line.written != written:
                written = line.written
                prompt.add_remark(f"(written {written.day}{' or earlier' * written.or_earlier})")
            prompt.add_line(page, line.number, line.text)


def _checked(
    prompt: Prompt, judged: dict[tuple[Page, int], _Line], notes: dict[str, date], claim: Claim
) -> dict[str, Any] | None:
    kind = text_in(claim, "kind").lower()
    reason, span = "repeated" if kind == "repeat" else kind, prompt.span(numbers_in(claim, "lines"))
    if reason not in REASONS or not span or span[:2] not in judged:
        return None
    page, first, last = span
    cited = [prompt.places[n] for n in dict.fromkeys(numbers_in(claim, "evidence")) if n in prompt.places]
    evidence = [
        [other.path, other.marks_of(number, number)]
        for other, number in cited
        if not (other is page and first <= number <= last)
        if notes.get(other.path, date.max) >= judged[page, first].since  # an older note proves nothing
    ]
    text = text_in(claim, "text")
    return {
        "place": [page.path, page.marks_of(first, last)],
        "reason": reason,
        "evidence": evidence[:_MAX_EVIDENCE],
        "text": "" if may_hold_secret(text) else text,
        "why": shorten(made_inert(text_in(claim, "why")), 160),
    }


def _keep(name: str, state: str, replies: dict[str, Any], problems: list[dict[str, Any]]) -> None:
    parts = replies.setdefault("parts", {})
    turn = 1 + max((part["turn"] for part in parts.values()), default=0)
    parts[name] = {"state": state, "turn": turn, "problems": problems}
