"""Whether a rewording says only what its source says.

Counting words cannot tell which changes keep a meaning. So a wording is verified only if it is whole
sentences of its source, word for word and in order, apart from the few changes that `_pattern` allows.
Much that is fair is refused, which costs little: the source's own words can always be proposed.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from nightkeep.dream.cues import TITLE_KINDS, shipped_cues
from nightkeep.text.dates import CLOCK_TIME, ISO_DATE
from nightkeep.text.prose import plain, sentences, word_count
from nightkeep.text.templates import without_list_marker
from nightkeep.text.words import (
    FRAMING,
    FUNCTION_WORDS,
    NEGATIONS,
    SURNAMES,
    UNSPACED,
    is_unspaced,
    split_words,
    terms_of,
    tokens,
    value_of,
    values_in,
    word_set,
)

_MOST_DROPPED = 200  # characters; this only spares compiling a pattern for a paste
_LONGEST_RIDER = 4  # words
_PAUSE = ","  # stands for any punctuation that only separates
_TOKEN = re.compile(
    rf"(?P<pause>[,;:.!](?!\S)|[,;:!](?<=[{UNSPACED}].)|[,;:!](?=[{UNSPACED}])"
    r"|[。、|()]| [-–—] (?!\d)|—(?!\d))"
    rf"|`[^`]+`|(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|'s\b|[^\W\d_{UNSPACED}]+(?:'t\b)?|\S"
)
# Not a range of times, which would be a limit.
_STAMP = re.compile(
    rf"^[\[(]?(?:{ISO_DATE}(?: {CLOCK_TIME})?|{CLOCK_TIME})(?: UTC)?[\])]?:? (?:[-–—] )?+"
    rf"(?!\S* ?(?:{CLOCK_TIME}|{ISO_DATE}))"
)
_SAME_WORDS = {
    r"(?i)\b(do|does|is|are)n't\b": r"\1 not",
    r"(?i)^do not\b": "never",
    r"(?i)\b(?:instead of|rather than)\b": "not",
    r"(?i)^([^,.;:]+) (?:must|should) (never|always) be (\w+)ed\b": r"\2 \3 \1",
    r"(?<=\d),(?=\d{3}\b)|\b0(?=\d:\d\d)": "",
    r"\b[Tt]he |^An? (?=[a-z])": "",
    "星期|礼拜": "周",
    "偏好": "喜欢",
}
_SAID = re.compile(
    rf"(?:(?:today|heute|hoy|hoje|сегодня|今 天) )?(?P<who>[^\W\d]{{2,}} |[{SURNAMES}] [{UNSPACED}] )"
    r"(?:said|says|sagte|dijo|disse|сказала?|说) (?:, )?(?:(?:that|to|que|что) )?"
)
_PERSONS = word_set("he she er sie él ella ele ela он она 他 她")
_OWNERS = word_set("his her its")
_IS = "(?:is|are|ist|sind|es|son|é|são|是) "
_AND = "(?:and|und|y|e|и) "
# With these cues, a sentence or a heading may limit or end what stands near it.
_BINDING = ("condition", "consent", "contrast", "scope", "ceasing", "temporary", "void", "supposing")
_REFERS_BACK = re.compile(
    r"(?i)\b(?:it|this|that|them|there|so|first|until|exception|zuerst|vorher|dort"
    r"|primero|primeiro|antes|это\w*|сначала|там)\b|先"
)


def ungrounded(text: str, source: str, titles: tuple[str, ...] = (), nearby: str = "") -> str | None:
    """Return why `text` cannot be shown to say what `source` does, or None if it can.

    `titles` are what the source stands under, outermost first. `nearby` is more of the workspace's text:
    a word that it has in lower case is no name.
    """
    titles = tuple(filter(None, map(_bare, titles)))
    parts = [part for line in source.splitlines() for part in _sentences(line)]
    wording = _PAUSE.join(f" {_spelt(part)}" for part in _sentences(text)).lstrip() + f"{_PAUSE} "
    common = {word for word in split_words(nearby) if word.islower()}
    kept, position = [], 0
    for index, part in enumerate(parts):
        if len(part) > len(text) + _MOST_DROPPED:
            continue
        pattern = _pattern(part, parts[:index], titles, common, follows=not index or index - 1 in kept)
        if match := re.compile(pattern).match(wording, position):
            kept.append(index)
            position = match.end()
    if position < len(wording):
        return _difference(text, wording[position:], parts, titles)
    return next(_lost_limits(wording, parts, kept, titles), None)


def _bare(text: str) -> str:
    """Return a line without its markup and its time stamp."""
    text = without_list_marker(text.strip()).strip("#| ") if "[ ]" not in text else text
    text = plain(re.sub("[❌🚫⛔]", " not ", text)).replace("’", "'").replace("−", "-")
    return _STAMP.sub("", f"{text} ").strip()


def _sentences(line: str) -> list[str]:
    parts = (part for sentence in sentences(_bare(line)) for part in re.split(r"(?<=; )|(?<=；)", sentence))
    return [part.strip() for part in parts if _spelt(part)]


def _spelt(text: str) -> str:
    """Return its words and signs in one spelling, with a space after each."""
    text = unicodedata.normalize("NFKC", re.sub("(?=[²³])", "^", text.strip()))
    for pattern, replacement in _SAME_WORDS.items():
        text = re.sub(pattern, replacement, text)
    words = [_PAUSE]
    for found in _TOKEN.finditer(text):
        word, before = _PAUSE if found["pause"] else found[0], words[-1]
        # The case of a unit, an option, a path or a piece of code is a part of its meaning.
        if word[0] != "`" and not before[-1].isdigit() and before not in "-/_":
            word = word.lower()
        if (value := value_of(word)) and value.isdigit() and not word.endswith(("ce", "mal", "жды")):
            word = value
        if word != _PAUSE or before != _PAUSE:
            words.append(word)
    return "".join(f"{word} " for word in words[1:]).removesuffix(f"{_PAUSE} ")


def _pattern(
    sentence: str, earlier: Sequence[str], titles: Sequence[str], common: set[str], *, follows: bool
) -> str:
    """Return a pattern for each fair wording of one sentence. `follows`: the one before it was kept."""
    front = ""
    for title in titles:  # whole, and with those below it, since "Marta's sister" is not "Marta"
        own = f"(?:(?:for|für|para|для|o|a) )?{re.escape(_spelt(title))}(?:, |'s |的 |{_IS})?"
        front = f"{front}(?:{own})?" if _is_mere_label(title) else f"(?:{front}{own})?"
    label, colon, rest = sentence.replace("：", ": ").partition(": ")
    words, lead, speaker = _spelt(sentence), "", ""
    if colon and _is_mere_label(label):
        words, lead = _spelt(rest), f"(?:{re.escape(_spelt(label))}, )?"
    if (said := _SAID.match(words)) and NEGATIONS.isdisjoint(said["who"].split()):
        words, speaker = words[said.end() :], said["who"]
        subject = speaker if said[0].endswith("que ") else ""  # these languages leave the pronoun out
        lead += f"(?:{re.escape(said[0])}|{re.escape(subject)})?"

    body, split = "", words.split()
    for index, word in enumerate(split):
        before, options = split[index - 1] if index else "", [re.escape(f"{word} ")]
        if word == _PAUSE and before not in NEGATIONS:  # "No, sell" is not "no sell"
            options += ["", _IS] if colon and split.index(_PAUSE) == index else [""]
        elif word == "not":
            options.append(", not ")
        elif not index and word in (*_PERSONS, *_OWNERS, "it", "它"):
            is_thing = word in ("it", "its", "它")
            name = _thing(earlier, titles) if is_thing else speaker or _person([*titles, *earlier], common)
            options = options if follows or speaker else ["(?!)"]
            if name:
                options.append(re.escape(f"{name}'s " if word in _OWNERS else name))
        body += f"(?:{'|'.join(options)})"
    return f"(?:{_AND})?{front}(?:o |a )?{lead}{body}(?:, |(?={_AND}))"


def _is_mere_label(label: str) -> bool:
    """Return whether it only says that a rule or the like follows. "Staging rule" and "Pitfall" say more."""
    is_framing = all(word in FRAMING or word.removesuffix("s") in FRAMING for word in tokens(label))
    is_title = shipped_cues().read(label).has("lasting_title", "decision_title", "personal_title")
    return (is_framing and is_title) or label.lower() in ("note", "learned the hard way")


def _person(texts: Sequence[str], common: set[str]) -> str:
    """Return who "he" or "she" is, if only one word before it can be a name."""
    names = set()
    for text in texts:
        names.update(re.findall(f"[{SURNAMES}][{UNSPACED}]的?", text))
        for word in split_words(text):
            folded = word.lower()
            is_plain = folded in FUNCTION_WORDS or folded in FRAMING or folded in common or value_of(folded)
            is_verb = text.startswith(word) and re.fullmatch(r"\w{4,}ed|met|spoke", folded)
            is_topic = shipped_cues().read(word).has(*TITLE_KINDS)
            if word[0].isupper() and not word.isupper() and not (is_plain or is_verb or is_topic):
                names.add(word)
    # After "Marta's brother", it is somebody who has no name.
    return _spelt(name) if len(names) == 1 and not (name := names.pop()).endswith(("'s", "的")) else ""


def _thing(earlier: Sequence[str], titles: Sequence[str]) -> str:
    """Return what "it" is: the heading, or the subject of a sentence such as "The mixer is new"."""
    if not earlier:
        return _spelt(titles[-1]) if titles else ""
    subject = re.fullmatch(r"((?:\w+ ){1,3})(?:is|was) \w+ ", _spelt(earlier[-1]))
    return subject[1] if subject else ""


def _lost_limits(wording: str, parts: list[str], kept: list[int], titles: Sequence[str]) -> Iterator[str]:
    """Yield each heading and sentence that is left out, though it may bear on what is kept."""
    cues = shipped_cues()
    for title in titles:
        is_denial = not NEGATIONS.isdisjoint(tokens(title)) or title.lower().startswith("don'ts")
        is_limit = is_denial or cues.read(title).has(*_BINDING)
        is_said = _spelt(title) in wording or (is_denial and word_count(title) < 2 and "never " in wording)
        if is_limit and not is_said:
            yield f'it leaves out the "{title}" that those lines stand under'
    terms = terms_of(" ".join(parts[index] for index in kept))
    for index, part in enumerate(parts):
        if index in kept:
            continue
        reading = cues.read(part)
        # Names and single Chinese characters are shared by sentences that have nothing to do with each other.
        plain_words = re.sub(r"\b[A-ZА-Я]\w+", "", part)
        shared = [term for term in terms & terms_of(plain_words) if len(term) > 1 or not is_unspaced(term)]
        is_needed = index + 1 in kept and (
            part.endswith((":", "：")) or cues.read(parts[index + 1]).opens_with("dangling")
        )
        goes_on = index > kept[0] and (
            reading.opens_with("dangling") or reading.has("retraction") or _REFERS_BACK.search(part)
        )
        # "Never on Fridays" and "Ask Odile" are too short to be rules of their own.
        is_rider = (
            index - 1 in kept
            and word_count(part) <= _LONGEST_RIDER
            and (reading.has("instruction", "limit") or any(values_in(part)) or NEGATIONS & {*reading.tokens})
        )
        # In an earlier sentence, "PDF, not links" contrasts two things of its own.
        own = {"contrast"} if index < kept[0] and not reading.opens_with("contrast") else set()
        if shared or is_needed or goes_on or is_rider or reading.has(*{*_BINDING} - own):
            yield f'it leaves out "{part}", which may bear on it'


def _difference(text: str, rest: str, parts: Sequence[str], titles: Sequence[str]) -> str:
    """Return in words how `rest`, the part of `text` that fits no sentence, differs from the nearest."""
    ours = [word for word in rest.split() if word != _PAUSE]
    known = {word for part in (*titles, *parts) for word in _spelt(part).split()}
    if new := next((word for word in ours if word not in known), None):
        spelt = next((word for word in split_words(text) if _spelt(word) == f"{new} "), new)
        kind = "number or date" if new[0].isdigit() else "name" if spelt[0].isupper() else "word"
        return f'the {"negation" if new in NEGATIONS else kind} "{spelt}" is not in those lines'
    nearest = max(
        (_spelt(part).split() for part in parts), key=lambda words: len({*words} & {*ours}), default=[]
    )
    missing = [word for word in nearest if word not in (*ours, _PAUSE)]
    if negation := next((word for word in missing if word in NEGATIONS), None):
        return f'it leaves out the negation "{negation}"'
    if missing:
        return f'it leaves out a part of a sentence: "{" ".join(missing)}"'
    return "its words are not in the order of those lines"
