"""Cut off: a line is now only the start of what it was, and stops in mid-sentence."""

from bisect import bisect_left
from collections.abc import Callable
from math import inf

from nightkeep.damage.changed_lines import MANY, ChangedLines, Pair, without_redactions
from nightkeep.text.similarity import size_in_words
from nightkeep.text.strings import lazy
from nightkeep.text.words import FUNCTION_WORDS, is_unspaced, tokens

# What a tool puts where it cut: dots, a note in brackets, or the remains of half a character.
_TRAILER = lazy(
    r" ?(?:\.\.\.|…)(?: ?[\[(][^\[\]()]{0,60}[\])])?$| ?\[[^\[\]]{0,60}\]$|[\ufffd\udc80-\udcff]{1,3}$"
)
_ENDS_A_SENTENCE = tuple(".!?。！？")
_ENDS_A_CLAUSE = (*_ENDS_A_SENTENCE, *";；)]）】」”|")
_STARTS_A_CLAUSE = tuple(".!?;:,。！？；：，、([（【—–-|→·#<")
_BRACKETS = (("(", ")"), ("（", "）"), ("[", "]"))
_LINES_WITH_ONE_START = 200  # more than this are not searched, which keeps the time linear


def cut_off(lines: ChangedLines, is_stated: Callable[[str], bool]) -> list[Pair]:
    """Return the lines that were cut. One whose rest is stated elsewhere was split or shortened, not cut."""
    shortened = [pair for pair in _shortened(lines) if not _is_wrapped_anew(pair)]
    at_the_end = [pair for pair in shortened if _ends_the_file(lines, pair)]
    is_rewrite = len(lines.came) > 4 * len(shortened)
    unfinished = [pair for pair in shortened if _is_unfinished(pair, is_rewrite=is_rewrite)]
    inside = [pair for pair in shortened if not _stops_at_a_clause(pair)]
    widths = sorted(len(new.text) for _, new in inside)
    has_one_width = any(last - first <= 1 for first, last in zip(widths, widths[MANY:], strict=False))
    suspects = inside if has_one_width else list(dict.fromkeys(unfinished + at_the_end))
    cut = [pair for pair in without_redactions(suspects) if pair in at_the_end or not is_stated(_rest(pair))]
    if len(cut) >= MANY:  # then the others were cut by the same hand
        return shortened
    cut_widths = {len(new.text) for _, new in cut}
    cut += (
        pair for pair in without_redactions(inside) if len(pair.new.text) in cut_widths and pair not in cut
    )
    return cut or _cut_between_lines(lines, is_stated)


def _shortened(lines: ChangedLines) -> list[Pair]:
    """Return each new line that is the start of an old one, with the first such old line."""
    by_words = sorted((line.plain, line.number) for line in lines.went)
    unpaired, pairs = {line.number: line for line in lines.went}, []
    for new in lines.came:
        for start in dict.fromkeys(filter(None, (new.plain, _TRAILER().sub("", new.plain)))):
            place = bisect_left(by_words, (start, inf))
            following = by_words[place : place + _LINES_WITH_ONE_START]
            if numbers := [n for words, n in following if n in unpaired and words.startswith(start)]:
                pairs.append(Pair(unpaired.pop(min(numbers)), new))
                break
    return pairs


def _start(pair: Pair) -> str:
    words = pair.new.plain
    return words if pair.old.plain.startswith(words) else _TRAILER().sub("", words)


def _rest(pair: Pair) -> str:
    return pair.old.plain.removeprefix(_start(pair))


def _is_wrapped_anew(pair: Pair) -> bool:
    item = pair.new.statement
    if item is None or pair.new.number >= item.block.end:
        return False
    across_the_cut = tokens(_start(pair))[-2:] + tokens(_rest(pair))[:1]
    return " ".join(across_the_cut) in " ".join(tokens(item.words[:5000]))


def _stops_at_a_clause(pair: Pair) -> bool:
    return _start(pair).endswith(_ENDS_A_CLAUSE) or _rest(pair).lstrip().startswith(_STARTS_A_CLAUSE)


def _is_unfinished(pair: Pair, *, is_rewrite: bool) -> bool:
    """Dropping a line's last words is an edit, unless it leaves half a word, or a phrase or bracket open.

    Among many other new lines, only half a word or a bracket proves it.
    """
    old, new, start, rest = pair.old.text, pair.new.text, _start(pair), _rest(pair)
    if any(new.count(a) - new.count(b) > max(0, old.count(a) - old.count(b)) for a, b in _BRACKETS):
        return True
    if any(new.count(mark) % 2 > old.count(mark) % 2 for mark in ("`", "**")):
        return True
    if _stops_at_a_clause(pair) or size_in_words(tokens(rest)) < 2:
        return False
    is_half_a_word = all(each.isalnum() and not is_unspaced(each) for each in (start[-1], rest[0]))
    trails_off = start != pair.new.plain and not pair.new.plain.endswith("]")
    is_open = start.endswith((",", "，", "、")) or (
        start[-1].isalpha() and tokens(start)[-1] in FUNCTION_WORDS
    )
    lacks_its_stop = pair.old.plain.endswith(_ENDS_A_SENTENCE)
    return is_half_a_word or (not is_rewrite and (trails_off or is_open or lacks_its_stop))


def _ends_the_file(lines: ChangedLines, pair: Pair) -> bool:
    """Return whether the file now ends with this line, and lacks what came after it, if only the line end."""
    went, came, _ = lines.gaps[-1]
    if pair.new != lines.new[-1] or _start(pair).endswith(_ENDS_A_SENTENCE):
        return False
    if pair.old == lines.old[-1]:  # a write that stops short also leaves no line end
        return lines.has_lost_its_line_end and len(_rest(pair)) > 1
    return pair.old in went[: len(came)] and len(came) <= MANY


def _cut_between_lines(lines: ChangedLines, is_stated: Callable[[str], bool]) -> list[Pair]:
    """Return the last line, if the file now ends inside a fence or a wrapped sentence."""
    went, came, _ = lines.gaps[-1] if lines.gaps and lines.new else ([], [], 0)
    item = went[0].statement if went and not came else None
    if item is None or item.block.line == went[0].number:
        return []
    above = next(line for line in reversed(lines.old) if line.number < went[0].number)
    goes_on = went[0].plain[:1].islower() or item.words.endswith(_ENDS_A_SENTENCE)
    is_wrapped = goes_on and not above.plain.endswith(_ENDS_A_CLAUSE)
    is_inside = item.block.fenced or (item.block.kind == "text" and is_wrapped)
    if (
        above.text != lines.new[-1].text
        or above.statement != item
        or not is_inside
        or is_stated(went[0].plain)
    ):
        return []
    return [Pair(above, lines.new[-1])]
