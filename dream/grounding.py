"""Whether a rewording says only what its source says.

Both are cut into clauses of telling words. A wording must be whole clauses of its source, in their order,
though one phrase may move and a subject may be put in front. What it leaves out must set no limit on them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise, zip_longest

from nightkeep.dream.cues import TITLE_KINDS, Reading, shipped_cues
from nightkeep.text.dates import CLOCK_TIME, ISO_DATE
from nightkeep.text.prose import plain, sentences, without_list_marker, word_count
from nightkeep.text.words import (
    FRAMING,
    FUNCTION_WORDS,
    NEGATIONS,
    SURNAMES,
    UNSPACED,
    is_unspaced,
    language_of,
    split_words,
    stem,
    tokens,
    value_of,
    word_set,
)

_LONGEST_RIDER = 4  # words
_LONGEST_SUBJECT = 2
_PAUSE = re.compile(
    rf"`[^`]+`|(?P<pause>[,;:.!](?!\S)|[,;:!](?<=[{UNSPACED}].)|[,;:!](?=[{UNSPACED}])"
    r"|[。、|()]| [-–—] (?!\d)|—(?!\d))"
)
_TOKEN = re.compile(
    rf"`[^`]+`|(?:(?<!\w)-)?\d+(?:[.,:]\d+)*|'s\b|周[一二三四五六日天]|喜欢|[^\W\d_{UNSPACED}]+(?:'t\b)?|\S"
)
# Not a range of times, which would be a limit.
_STAMP = re.compile(
    rf"^[\[(]?(?:{ISO_DATE}(?: {CLOCK_TIME})?|{CLOCK_TIME})(?: UTC)?[\])]?:? (?:[-–—] )?+"
    rf"(?!\S* ?(?:{CLOCK_TIME}|{ISO_DATE}))"
)
_SAME_PHRASES = {
    r"(?i)\b(do|does|is|are|must|should)n'ts?\b": r"\1 not",
    r"(?i),? \b(?:instead of|rather than|but not)\b": ", not",
    r"(?i)\b(?:aber|pero|mas|но) (?=nicht |no |não |не )|\bникогда (?=не )": "",
    r"(?i)\bgo(?:es)? through\b": "use",
    r"(?<=\d),(?=\d{3}\b)|\b0(?=\d:\d\d)": "",
    "星期|礼拜": "周",
    "偏好": "喜欢",
}
_PASSIVE = re.compile(
    r"(?P<object>.+?) (?:is|are|must|should) (?P<how>(?:not |never |always )?)(?:be )?"
    r"(?P<verb>\w{2,}ed|kept|sent)\b(?: by (?P<subject>(?:the )?[^\W\d]+$|[A-Z]\w+))?"
)
_SAID = re.compile(
    r"(?i)(?:(?:today|heute|hoy|hoje|сегодня) |今天)?(?:[oa] |the )?"
    rf"(?P<who>[^\W\d{UNSPACED}]{{2,40}}|[{SURNAMES}][{UNSPACED}]|[他她]) ?"
    r"(?:\b(?:said|says|mentioned|told me|sagte|hat gesagt|dijo|disse|сказала?),? |说,?)"
    r"(?:(?P<link>that|to|dass|que|что) )?"
)
# The shared lists are too wide for these: they also hold "or", "from", "before" and "send", which tell.
_SILENT = word_set("""
    a an the is are be do does that " der die das den dem ein eine einen ist sind wird werden
    el la los las un una es son o os um uma é são 的 是
""")
_IS = word_set("is are")
_AND = word_set("and und y e и")
_MAY_GO = word_set("always must should come comes go goes immer siempre sempre всегда")
_NOT = word_set("not no never nicht nie niemals nunca jamás não не нельзя")
_PERSONS = word_set("he she his her er sie él ella ele ela он она 他 她")
_PREPOSITIONS = word_set("to from by with as per via mit als con com por с")
_KINDS = {
    # Small words that tie the next word in. None may turn into another.
    "in": "in on at during im am en em na às в по",
    "for": "for für para для 给",
    "of": "of de del da",
    "'s": "'s",
    # Verbs that frame a fact. One may be added, but not dropped or turned into another.
    "prefer": "prefer prefers like likes want wants bevorzugt möchte prefiere quiere prefere quer "
    "предпочитает хочет 喜欢",
    "use": "use uses 用",
    "keep": "keep keeps kept",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_FRAMES = ("prefer", "use", "keep")
# With these cues, a clause or a heading may limit or end what stands near it.
_BINDING = ("condition", "consent", "contrast", "scope", "ceasing", "temporary", "void", "supposing")
_RELATIONS = ("condition", "supposing", "until", "before", "since")
_REFERS_BACK = re.compile(
    r"(?i)\b(?:it|this|that|them|there|so|first|until|exception|zuerst|vorher|dort"
    r"|primero|primeiro|antes|это\w*|сначала|там)\b|先"
)


@dataclass(eq=False)
class _Clause:
    text: str
    sentence: int
    pause: str = ""  # the punctuation after it
    is_title: bool = False
    is_lead: bool = False  # "Rule:" or "Odile said that"
    words: list["_Word"] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)

    @property
    def is_negated(self) -> bool:
        return any(word.is_negation for word in self.words)


@dataclass(eq=False)
class _Word:
    key: str  # the same for each spelling and inflection
    spelt: str
    clause: _Clause
    small: tuple[str, ...]  # the words before it that tell nothing
    tie: str  # a key of `_KINDS`, or nothing

    def has(self, *kinds: str) -> bool:
        return _cues_in(self.spelt).has(*kinds)

    @property
    def is_pronoun(self) -> bool:
        return self.has("pronoun")

    @property
    def is_negation(self) -> bool:
        return self.spelt.lower() in NEGATIONS

    @property
    def is_value(self) -> bool:
        return self.key[-1].isdigit() or bool(value_of(self.spelt.lower()))

    @property
    def is_time(self) -> bool:
        return self.is_value and not self.key[-1].isdigit()

    @property
    def opens_phrase(self) -> bool:
        return (
            self.tie not in ("", "'s") or self.is_time or self.key in _PREPOSITIONS or self.has(*_RELATIONS)
        )


def ungrounded(text: str, source: str, titles: tuple[str, ...] = (), nearby: str = "") -> str | None:
    """Return why `text` cannot be shown to say what `source` does, or None if it can.

    `titles` are what the source stands under, outermost first. `nearby` is more of the workspace's text:
    a word that it has in lower case is no name.
    """
    language = language_of([word for word in tokens(f"{source} {text}") if word != "will"])  # also German
    clauses = [_read(_Clause(_spelt(_bare(title)), -1, is_title=True), language) for title in titles]
    clauses = [clause for clause in (*clauses, *_clauses(source, language)) if clause.words or clause.frames]
    wording = _clauses(text, language)
    ours = [word for clause in wording for word in clause.words]
    known = {"user", *(word.key for clause in clauses for word in clause.words)}
    if new := next((word for word in ours if word.key not in known), None):
        kind = "number or date" if new.is_value else "name" if new.spelt[0].isupper() else "word"
        return f'the {"negation" if new.is_negation else kind} "{new.spelt}" is not in those lines'

    kept, theirs = _carried(ours, clauses)
    keys = set(_keys(theirs))
    added = [word for word in ours if word.key not in keys]
    common = {word for word in split_words(nearby) if word.islower()}
    if all(clause.is_title or clause.is_lead for clause in kept) or not _is_subject(
        added, theirs, clauses, common
    ):
        return _missing(ours, added, [clause for clause in clauses if clause not in kept] or clauses)
    if not (added or kept[0].is_title) and (lost := _lost_pronoun(kept, theirs, clauses)):
        return f'it does not say who or what "{lost.spelt}" is'
    return (
        _other_frame(wording, kept)
        or _other_roles([word for word in ours if word.key in keys], theirs)
        or next(_lost_limits(clauses, kept, keys), None)
    )


def _cues_in(text: str) -> Reading:
    return shipped_cues().read(text)


def _keys(words: list[_Word]) -> list[str]:
    return [word.key for word in words]


def _bare(text: str) -> str:
    """Return a line without its markup and its time stamp."""
    text = without_list_marker(text.strip()).strip("#| ") if "[ ]" not in text else text
    text = plain(re.sub("[❌🚫⛔]", " not ", text)).replace("’", "'").replace("−", "-")
    return _STAMP.sub("", f"{text} ").strip()


def _spelt(text: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub("(?=[²³])", "^", text)).rstrip(": ")
    for pattern, replacement in _SAME_PHRASES.items():
        text = re.sub(pattern, replacement, text)
    return text


def _clauses(text: str, language: str) -> list[_Clause]:
    found = []
    # `sentences` takes the stop after a time for that of an ordinal.
    lines = (piece for line in text.splitlines() for piece in re.split(r"(?<=:\d\d\.) ", _bare(line)))
    parts = (_spelt(part) for line in lines for part in sentences(line))
    for number, part in enumerate(parts):
        start = 0
        for pause in _PAUSE.finditer(f"{part} |"):
            if not pause["pause"] or pause.start() < start:
                continue
            if (said := _SAID.match(part, start)) and said["who"].lower() not in NEGATIONS:
                found.append(_Clause(said[0], number, is_lead=True))
                start = said.end()
            if pause.start() >= start:
                words = part[start : pause.start()].strip()
                is_label = pause[0] == ":" and _is_mere_label(words)
                found.append(_Clause(words, number, pause[0], is_lead=is_label))
                start = pause.end() + part.startswith(" ", pause.end())
    return [_read(clause, language) for clause in found if clause.text]


def _read(clause: _Clause, language: str) -> _Clause:
    """Fill in its words and frames. An English passive is read as the active."""
    text, verb = clause.text, ""
    if (passive := _PASSIVE.match(text)) and not _cues_in(passive["object"]).has(*_RELATIONS):
        verb = passive["verb"]
        text = f"{passive['subject'] or ''} {passive['how']}{verb} {passive['object']}{text[passive.end() :]}"
    small: list[str] = []
    tie = ""
    spellings = _TOKEN.findall(text)
    for index, (before, spelt) in enumerate(pairwise([" ", *spellings])):
        word = spelt.lower()
        special = {("will", "german"): "prefer", ("no", "portuguese"): "in"}
        kind = special.get((word, language), _KIND_OF.get(word))
        # The case of a unit, an option, a path or a piece of code is a part of its meaning.
        is_exact = spelt[0] == "`" or before in "-/_" or (before[-1].isdigit() and len(word) < 4)
        is_letter = index and len(spelt) == 1 and spelt.isupper()  # "plan A"
        if kind in _FRAMES:
            clause.frames.append(kind)
        elif not is_letter and (kind or word in _SILENT or word in _AND) and before not in "-/_":
            small.append(word)
            tie = kind or tie
        else:
            key = _key(word, language, is_passive=spelt == verb)
            is_exact = is_exact and not is_unspaced(word) and word not in FUNCTION_WORDS | NEGATIONS
            clause.words.append(_Word(spelt if is_exact else key, spelt, clause, tuple(small), tie))
            small, tie = [], ""
    if tie:  # "leave the light on"
        clause.words.append(_Word(small[-1], small[-1], clause, (), ""))
    return clause


def _key(word: str, language: str, *, is_passive: bool) -> str:
    if word in _NOT:
        return "not"
    if value := value_of(word):
        return f"x{value}" if word.endswith(("ce", "mal", "жды")) and value.isdigit() else value
    # What happened once is no rule, so the past is not just another inflection.
    is_past = word.endswith(("ed", "л", "ла", "ли", "ó", "ou")) and not is_passive
    return word if is_past or word in FUNCTION_WORDS or word in NEGATIONS else stem(word, language)


def _is_mere_label(label: str) -> bool:
    """Return whether it only says that a rule or the like follows. "Staging rule" and "Pitfall" say more."""
    is_framing = all(word in FRAMING or word.removesuffix("s") in FRAMING for word in tokens(label))
    is_title = _cues_in(label).has("lasting_title", "decision_title", "personal_title")
    return (is_framing and is_title) or label.lower() in ("note", "learned the hard way")


def _needed(clause: _Clause) -> list[_Word]:
    """Return the words that a wording must have. Next to a negation, "always" and "must" tell."""
    spare = {"should"} if clause.is_negated else _MAY_GO
    return [word for word in clause.words if not word.is_pronoun and word.spelt.lower() not in spare]


def _carried(ours: list[_Word], clauses: list[_Clause]) -> tuple[list[_Clause], list[_Word]]:
    """Return the clauses that the wording has whole, and those of their words that it has."""
    left = Counter(_keys(ours))
    words: set[_Word] = set()
    for clause in sorted(clauses, key=lambda clause: (clause.is_title, -len(_needed(clause)))):
        if (needed := Counter(_keys(_needed(clause)))) <= left:
            left -= needed
            words.update(_needed(clause))
    kept = [clause for clause in clauses if not words.isdisjoint(clause.words)]
    for word in (word for clause in kept for word in clause.words):
        if word not in words and left[word.key]:
            left[word.key] -= 1
            words.add(word)
    return kept, [word for clause in kept for word in clause.words if word in words]


def _missing(ours: list[_Word], added: list[_Word], clauses: list[_Clause]) -> str:
    """Return what the wording lacks of the clause that its `added` words come from."""
    keys, loose = set(_keys(ours)), set(_keys(added))
    drawn_on = [clause for clause in clauses if any(word.key in loose for word in clause.words)]
    if not drawn_on:
        return "too little of it is in those lines"
    nearest = max(drawn_on, key=lambda clause: sum(word.key in loose for word in clause.words))
    lacking = [word for clause in drawn_on for word in _needed(clause) if word.key not in keys]
    if negation := next((word for word in lacking if word.is_negation), None):
        return f'it leaves out the negation "{negation.spelt}"'
    spellings = {word.spelt.lower() for clause in clauses for word in clause.words}
    if new := next(
        (word for word in added if word.is_negation and word.spelt.lower() not in spellings), None
    ):
        return f'the negation "{new.spelt}" is not in those lines'
    if missing := [word.spelt for word in lacking if word.clause is nearest]:
        return f'it leaves out a part of a sentence: "{" ".join(missing)}"'
    return f'those lines do not say it of "{added[0].spelt}"'


def _is_subject(added: list[_Word], theirs: list[_Word], clauses: list[_Clause], common: set[str]) -> bool:
    """Return whether the `added` words only say who or what the kept clauses are about."""
    if not added:
        return True
    if any(word.clause.words.index(word) > index and word.tie != "for" for index, word in enumerate(added)):
        return False
    first = next(word.clause for word in theirs if not word.clause.is_title and not word.clause.is_lead)
    earlier = clauses[: clauses.index(first)]
    pronoun = next((word.spelt.lower() for word in first.words if word.is_pronoun), "")
    recent = [clause for clause in earlier if clause.is_title or clause.sentence >= first.sentence - 1]
    # After "Marta wants invoices as PDF", a bare "Limit is 50" goes on about her invoices.
    is_bare = not pronoun and not first.words[0].small
    wishes = [clause for clause in recent if is_bare and "prefer" in clause.frames]
    names = _names([clause.text for clause in earlier], common)
    # After "Marta's brother", it is somebody who has no name.
    person = names[0] if len(names) == 1 and not names[0].endswith(("'s", "的")) else ""
    fits = pronoun in _PERSONS or bool(wishes)
    if earlier and earlier[-1].is_lead and (said := _SAID.match(earlier[-1].text)):
        person = person if said["who"].lower() in _PERSONS else said["who"]
        # Spanish and Portuguese leave the pronoun out.
        fits = fits or said["link"] == "que" or added[0].tie == "for" or "prefer" in added[0].clause.frames
    allowed = set() if names else {"user"}
    if fits and person:
        allowed |= {word.key for clause in earlier for word in clause.words if word.spelt in person}
    thing = [word.key for word in added if word.key not in allowed]
    for clause in recent[-1:] if pronoun and pronoun not in _PERSONS else wishes:
        plain_keys = [
            "" if word.is_negation or word.is_value or word.spelt in names else word.key
            for word in clause.words
        ]
        if any(
            plain_keys[at : at + _LONGEST_SUBJECT][: len(thing)] == thing for at in range(len(plain_keys))
        ):
            return True
    return not thing


def _names(texts: Sequence[str], common: set[str]) -> list[str]:
    """Return each word that can be the name of a person."""
    names = set()
    for text in texts:
        names.update(re.findall(f"[{SURNAMES}][{UNSPACED}]的?", text))
        for word in split_words(text):
            folded = word.lower()
            is_plain = folded in FUNCTION_WORDS or folded in FRAMING or folded in common or value_of(folded)
            is_verb = text.startswith(word) and re.fullmatch(r"\w{4,}ed|met|spoke", folded)
            is_topic = _cues_in(word).has(*TITLE_KINDS) or folded in NEGATIONS
            if word[0].isupper() and not word.isupper() and not (is_plain or is_verb or is_topic):
                names.add(word)
    return sorted(names)


def _lost_pronoun(kept: list[_Clause], theirs: list[_Word], clauses: list[_Clause]) -> _Word | None:
    """Return a pronoun that is dropped, or that now follows another clause than it did."""
    for before, clause in zip([None, *clauses], clauses, strict=False):
        for word in clause.words if clause in kept else ():
            is_cut_off = word is clause.words[0] and before and before not in kept and not before.is_lead
            if word.is_pronoun and (is_cut_off or (word not in theirs and before not in kept)):
                return word
    return None


def _other_frame(wording: list[_Clause], kept: list[_Clause]) -> str | None:
    """Return which framing verb is dropped or put in the place of another, or None."""
    ours, theirs = ([frame for clause in side for frame in clause.frames] for side in (wording, kept))
    for mine, yours in zip_longest(ours, theirs) if theirs else ():
        if not yours:
            return f'the word "{mine}" is not in those lines'
        if mine != yours:
            return f'it leaves out the sense of "{yours}"'
    return None


def _other_roles(ours: list[_Word], theirs: list[_Word]) -> str | None:
    """Return which word has another part to play in the wording, or None."""
    if len(ours) != len(theirs):
        extra = Counter(_keys(ours)) - Counter(_keys(theirs))
        return f'it says "{next(word.spelt for word in ours if extra[word.key])}" more often than those lines'
    same = [mine.key == yours.key for mine, yours in zip(ours, theirs, strict=True)]
    if not all(same):
        start, stop = same.index(False), len(same) - same[::-1].index(False)
        moved = _with_phrase_moved(ours, theirs, start, stop)
        if not moved:
            return f'"{ours[start].spelt}" is not in the order of those lines'
        theirs = moved
    pairs = list(zip(ours, theirs, strict=True))
    for mine, yours in pairs:
        if mine.tie and yours.tie and mine.tie != yours.tie and not (mine.is_value and mine.tie == "of"):
            return f'the word "{mine.small[-1]}" before "{mine.spelt}" is not in those lines'
        tied, bare = (mine, yours) if mine.tie else (yours, mine)
        # "Pays for Ines" is not "pays Ines". A subject or a time needs no such word.
        if tied.tie in ("for", "in") and not (bare.tie or bare.is_value or bare is bare.clause.words[0]):
            return f'"{tied.small[-1]} {tied.spelt}" is not the same as "{bare.spelt}"'
    for (mine, yours), (my_next, your_next) in pairwise(pairs):
        is_cut = yours.clause is your_next.clause and mine.clause.sentence != my_next.clause.sentence
        is_apart = yours.clause.sentence != your_next.clause.sentence or yours.is_negation
        is_joined = mine.clause is my_next.clause and _AND.isdisjoint(my_next.small)
        is_linked = {not _IS.isdisjoint(word.small) for word in (my_next, your_next)}
        if len(is_linked) > 1 and mine.clause is my_next.clause and yours.clause is your_next.clause:
            return f'"{mine.spelt}" and "{my_next.spelt}" change roles'  # "Ravi is paid" and "Ravi paid"
        is_title = yours.clause.is_title or your_next.clause.is_title
        if is_cut or (is_apart and is_joined and yours.clause is not your_next.clause and not is_title):
            return f'"{my_next.spelt}" belongs to another clause in those lines'
    # German and Russian show who does what by articles and endings.
    forms = [((mine.small, mine.spelt[-1]), (yours.small, yours.spelt[-1]), mine) for mine, yours in pairs]
    for (new, old, word), (other_new, other_old, other) in combinations(forms, 2):
        is_traded = [other_old[at] == new[at] != old[at] == other_new[at] for at in (0, 1)]
        if (is_traded[0] and new[0] and old[0]) or (is_traded[1] and not word.spelt.isascii()):
            return f'"{word.spelt}" and "{other.spelt}" change roles'
    return None


def _with_phrase_moved(ours: list[_Word], theirs: list[_Word], start: int, stop: int) -> list[_Word] | None:
    """Return `theirs` in the order of `ours`, if moving one phrase within its clause is all that it takes."""
    if len({word.clause.sentence for word in theirs[start:stop] if not word.clause.is_title}) > 1:
        return None
    if start and (theirs[start - 1].is_negation or theirs[start - 1].has("scope")):
        return None  # it would come to bear on something else
    for cut in range(start + 1, stop):
        left, right = theirs[start:cut], theirs[cut:stop]
        if _keys(right + left) != _keys(ours[start:stop]):
            continue
        middle = start + len(right)
        for phrase, mine, rest in ((left, ours[middle:stop], right), (right, ours[start:middle], left)):
            is_plain = len({word.clause for word in rest}) == 1 and not (
                any(word.has("condition", "supposing", "until") for word in rest)
                or any(_AND.intersection(word.small) for word in (*rest[1:], right[0]))
                or rest[-1].is_negation
                or rest[-1].has("scope")
            )
            is_denial = phrase[0].is_negation and all(side == side[0].clause.words for side in (phrase, rest))
            opens = phrase[0].opens_phrase or mine[0].opens_phrase or is_denial
            if is_plain and opens and (_ends_phrase(phrase[-1]) or _ends_phrase(mine[-1])):
                return theirs[:start] + right + left + theirs[stop:]
    return None


def _ends_phrase(word: _Word) -> bool:
    after = word.clause.words[word.clause.words.index(word) + 1 :]
    return not after or after[0].opens_phrase or word.is_time


def _lost_limits(clauses: list[_Clause], kept: list[_Clause], keys: set[str]) -> Iterator[str]:
    """Yield each heading and clause that is left out, though it may bear on what is kept."""
    body = [clause for clause in kept if not clause.is_title]
    for index, clause in enumerate(clauses):
        if clause in kept or clause.is_lead:
            continue
        if clause.is_title:
            # Under "Marta" and "Sister", it is not about Marta.
            is_skipped = any(above in kept for above in clauses[:index]) and not _is_mere_label(clause.text)
            if is_skipped or clause.is_negated or _cues_in(clause.text).has(*_BINDING):
                yield f'it leaves out the "{clause.text}" that those lines stand under'
            continue
        # Names and single Chinese characters are shared by clauses that have nothing to do with each other.
        is_related = any(
            word.key in keys - FUNCTION_WORDS and word.spelt.islower() and not word.is_negation
            for word in clause.words
        )
        before = next((other for other in reversed(clauses[:index]) if other in body), None)
        after = next((other for other in clauses[index:] if other in body), None)
        if (
            (is_related and all(other.sentence != clause.sentence for other in body))
            or (before and _limits_earlier(clause, before, is_next=clauses[index - 1] is before))
            or (after and _limits_later(clause, after, is_next=clauses[index + 1] is after))
        ):
            yield f'it leaves out "{clause.text}", which may bear on it'


def _limits_earlier(clause: _Clause, kept: _Clause, *, is_next: bool) -> bool:
    """Return whether a clause may limit the `kept` one before it."""
    reading, words = _cues_in(clause.text), clause.words
    is_same = clause.sentence == kept.sentence and kept.pause != ";"
    if not words or (is_next and kept.is_lead):
        return True
    is_joined = not _AND.isdisjoint(words[0].small)
    if is_same and reading.opens_with("reason") and reading.tokens[0] != "otherwise":
        return False
    # "Not as links" names what the kept clause rules out anyway, unlike "not on Fridays".
    is_other_way = is_same and words[0].is_negation and not any(word.is_value for word in words)
    is_other_way = is_other_way and (
        bool(clause.frames) or (len(words) > 2 and words[1].key in _PREPOSITIONS)
    )
    # In "Her shop opens only on Fridays", the "only" has its own subject.
    own = {"scope"} if words[0].key in ("his", "her") else {"contrast"} if is_other_way else set()
    if reading.has("retraction", *{*_BINDING} - own) or _REFERS_BACK.search(clause.text):
        return True
    if is_other_way or (reading.opens_with("dangling") and not is_joined):
        return not is_other_way
    # "Never on Fridays" and "Ask Odile" are too short to be rules of their own.
    is_rider = word_count(clause.text) <= _LONGEST_RIDER and (
        reading.has("instruction", "limit")
        or any(word.is_value for word in words[1:])
        or words[0].opens_phrase
        or clause.is_negated
    )
    return is_next and (is_rider or (is_same and not is_joined))


def _limits_later(clause: _Clause, kept: _Clause, *, is_next: bool) -> bool:
    """Return whether a clause may limit the `kept` one after it."""
    reading, is_joined = _cues_in(clause.text), not _AND.isdisjoint(kept.words[0].small)
    # Earlier on, "PDF, not links" contrasts two things of its own.
    if reading.has(*{*_BINDING} - {"contrast"}) or clause.pause == ":":
        return True
    if is_next and not is_joined and _cues_in(kept.text).opens_with("dangling"):
        return True
    if clause.sentence != kept.sentence or clause.pause == ";":
        return False
    # Within a sentence, only a statement of its own can go: "Met Marta", but not "On weekdays".
    is_statement = reading.has("event") or bool(clause.frames) or is_joined or kept.words[0].is_pronoun
    return not is_statement or any(word.is_negation or word.opens_phrase for word in clause.words[:1])
