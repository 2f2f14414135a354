"""What kind of note a file is, how long it is, and which of its lines a timer wrote."""

from collections.abc import Sequence

from nightkeep.agents.profile import Profile
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.lint.rule import Subject
from nightkeep.markdown.document import Document, is_example
from nightkeep.text.prose import find_templates, rough_lines, without_list_marker
from nightkeep.text.strings import lazy, with_line_feeds
from nightkeep.workspace.config import Settings

MIN_REPEATS = 4
_SHORTEST = 16  # letters, of which a Chinese character is worth three
_SHORTEST_TIMED = 8
_LONGEST_QUIET_LINE = 40
_NOT_PROSE = ("#", "|", "<", '"')
_NAMES = lazy(r"https?://\S+|\(?\b(?:africa|america|asia|australia|europe)/\w+|session (?:key|id)\W.*")
_TIMED = lazy(r"(?i)\d:\d\d|heartbeat|status|check|心跳|状态|检查")
_NOTHING_NEW = lazy(
    r"\b(?:no (?:changes?|updates?|news)|nothing (?:new|changed|to report)|unchanged|heartbeat.ok\W*$"
    r"|keine änderung|sin cambios)"
    r"|[无没沒][有]?(?:新)?(?:变化|變化|变更|更新|变动)|без изменений"
)


def line_count(document: Document) -> int:
    """Return the number of lines as `wc -l` counts them, once each bare CR is a line end."""
    return with_line_feeds(document.data).count(b"\n")


def line_limit(note: Document, settings: Settings) -> int | None:
    return settings.max_transcript_lines if settings.profile.is_transcript(note) else settings.max_note_lines


def is_staged(subject: Subject) -> bool:
    """Return whether this version is about to be committed, rather than on disk or in a commit."""
    return isinstance(subject.snapshot, GitSnapshot) and bool(subject.snapshot.edits)


def fix_command(subject: Subject) -> str:
    """Return the command that strips and shortens this version of a note."""
    return "nightkeep check --fix" if is_staged(subject) else "nightkeep lint --fix"


def repeated_templates(document: Document, profile: Profile) -> dict[str, list[int]]:
    """Return each template that the note restates, with its lines."""
    rough = rough_lines(document.data)
    if len(rough) - len(set(rough)) < MIN_REPEATS - 1:  # most notes repeat nothing, and `lint` reads them all
        return {}
    found = status_templates([document], profile)
    numbers = {template: [number for _, number in places] for template, places in found.items()}
    return {template: lines for template, lines in numbers.items() if _is_log(document, lines)}


def status_templates(notes: Sequence[Document], profile: Profile) -> dict[str, list[tuple[Document, int]]]:
    """Return each template that fills four lines of these notes' prose, with the note and number of each."""
    places = [(note, number) for note in notes for number in range(1, len(note.lines) + 1)]
    lines = [note.lines[number - 1] for note, number in places]
    found = {
        template: [places[index] for index in indexes if _is_prose(*places[index], profile)]
        for template, indexes in find_templates(lines, MIN_REPEATS).items()
        if _is_status(template)
    }
    return {template: prose for template, prose in found.items() if len(prose) >= MIN_REPEATS}


def _is_prose(note: Document, number: int, profile: Profile) -> bool:
    if note.lines[number - 1].lstrip().startswith(_NOT_PROSE) or profile.is_transcript(note):
        return False
    return number not in profile.residue_lines(note) and not (note.has_fences and is_example(note, number))


def _is_status(template: str) -> bool:
    """Return whether a template says enough to be worth a warning. "No changes" and bare labels do not."""
    letters = sum(3 if char >= "\u2e80" else 1 for char in _NAMES().sub("", template[:300]) if char.isalpha())
    is_quiet = letters <= _LONGEST_QUIET_LINE and _NOTHING_NEW().search(template)
    is_label = template.rstrip("*").endswith((":", "：")) or (
        template.startswith("**") and template.endswith("**")
    )
    shortest = _SHORTEST_TIMED if template.lstrip("[*").startswith("#") else _SHORTEST
    return letters >= shortest and not is_quiet and not is_label


def _is_log(document: Document, lines: list[int]) -> bool:
    """Return whether these lines, which share a template, are a log.

    The turns of a pasted chat are not, nor is a list of facts that differ in a number.
    """
    texts = [document.lines[number - 1].strip() for number in lines]
    if _TIMED().search(texts[0]):
        return True
    is_series = lines[-1] - lines[0] < 2 * len(lines) and len(set(texts)) == len(texts)
    return not is_series and without_list_marker(texts[0]) != texts[0]
