"""Values stripped: a line keeps every word and sign, and lacks its code, prices, links or numbers."""

import re

from nightkeep.damage.changed_lines import MANY, ChangedLines, Pair, is_subsequence, without_redactions
from nightkeep.text.dates import ISO_DATE
from nightkeep.text.strings import lazy
from nightkeep.text.words import UNSPACED

# A date is matched so as to be kept: agents do take the dates off their entries on purpose.
_VALUE = lazy(rf"({ISO_DATE})|`[^`]*`|\$(?:\{{[^{{}}]*\}}|\([^()]*\)|\w+)?|https?://[^\s)]+|\d+")
_HOLE = lazy(r"[^\s|]  +[^\s|]|\w [,.;](?: |$)|\(\s*\)")
_COUNTED = lazy(rf"\d[{UNSPACED}]")
_MARKER = lazy(r"^\s*(?:\d{1,9}[.)]\s)?")


def stripped_values(lines: ChangedLines) -> list[Pair]:
    same_words = (pair for pair in lines.paired_by(_without_values) if _without_values(pair.old.text))
    pairs = without_redactions([pair for pair in same_words if _has_only_remains(pair)])
    return pairs if len(pairs) >= MANY or any(map(_shows_a_hole, pairs)) else []


def _without_values(line: str) -> str:
    """A value that stood in emphasis leaves the marks behind, so those are left out."""
    return re.sub(r"[\s*_]", "", _VALUE().sub(r"\1", _MARKER().sub("", line)))


def _values(line: str) -> list[str]:
    matches = _VALUE().finditer(_MARKER().sub("", line))
    return [value for match in matches if not match[1] and (value := match[0].strip("`"))]


def _has_only_remains(pair: Pair) -> bool:
    """Return whether a value went and none came. Of $1450, a shell leaves 450."""
    old, new = _values(pair.old.text), _values(pair.new.text)
    old_text, new_text = "".join(old), "".join(new)
    is_fewer = len(new) < len(old) or new_text.count("$") < old_text.count("$")
    return is_fewer and len(new_text) < len(old_text.replace("$", "")) and is_subsequence(new_text, old_text)


def _shows_a_hole(pair: Pair) -> bool:
    old, new = pair.old.text, pair.new.text
    # Chinese and Japanese have no spaces to show a hole, but a number there always belongs to its unit.
    has_lost_a_number = len(_COUNTED().findall(new)) < len(_COUNTED().findall(old))
    return (
        has_lost_a_number
        or new.count("$") < old.count("$")
        or len(_HOLE().findall(new)) > len(_HOLE().findall(old))
    )
