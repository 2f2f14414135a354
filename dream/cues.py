"""Cue phrases: reading their files, and finding them all in one pass over a text."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from importlib.resources import files
from itertools import compress, starmap
from typing import Any, NamedTuple

import yaml

from nightkeep.errors import NightkeepError
from nightkeep.git.snapshot import Snapshot
from nightkeep.text.strings import decode, digest
from nightkeep.text.words import is_unspaced, word_set
from nightkeep.workspace.plain_yaml import YamlError, load_plain_yaml

TITLE_KINDS = word_set("""
    personal_title lasting_title decision_title weighty_title
    passing_title log_title outside_title empty_title
""")
_WORDING_KINDS = word_set("""
    standing preference personal decision obligation limit fact instruction
    state condition consequence description
    passing unsettled event dangling pronoun pointer cut_off musing
""")
MODEL_KINDS = (
    TITLE_KINDS
    | _WORDING_KINDS
    | word_set("""
    owner wish default universal future contrast consent manner life profile work
    temporary period recurring reason ceasing switching
""")
)
KINDS = MODEL_KINDS | word_set("""
    scope void retraction withdrawal allowing replaced supposing former vague replacing nowadays
    until through before deadline range since moment month spell duration count
    routine takes_time same_day
    outside injection credential login speaker negation neutral
""")
CHANGE_KINDS = word_set("withdrawal allowing ceasing switching replaced nowadays")
MAX_CUE_FILE_BYTES = 256 * 1024

_LETTERS = r"[^\W_\u0e00-\u0eff\u3040-\u9fff]+(?:'[a-z]{1,2}\b)?"
# A path, an address or a code span is one token, so that no word inside it is taken for a cue.
_PATH = r"(?a:[A-Za-z0-9~]*+(?:[./\\_@]++\w[\w-]*+)++)"
TOKEN = re.compile(rf"`[^`]+`|{_PATH}|{_LETTERS}|[^\W_]|[.,;:!?|()→—，。；：！？（）]| -(?= )")
_PHRASE_TOKEN = re.compile(rf"{_PATH}|\*?{_LETTERS}\*?|[^\W_]|[…|]")
BREAKS = frozenset([*".,;:!?|()→—，。；：！？（）", " -"])
_GAP, _END = "…", ""
_MAX_GAP, _NO_GAP = 9, range(0)
_QUICK_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # a build may lack libyaml

_Node = dict[str, Any]


class Hit(NamedTuple):
    """One cue phrase, found in a text."""

    kind: str
    start: int  # in tokens
    stop: int
    gap: range = _NO_GAP  # the tokens that its "…" stands for


class Reading(NamedTuple):
    """A text's tokens, and the cues among them."""

    tokens: list[str]
    hits: list[Hit]
    kinds: frozenset[str]

    @property
    def story_start(self) -> int:
        """Where a word such as "because" opens the story behind a rule, which is no part of the rule."""
        return min((hit.start for hit in self.of("reason") if hit.start), default=len(self.tokens))

    def of(self, *kinds: str) -> list[Hit]:
        return [] if self.kinds.isdisjoint(kinds) else [hit for hit in self.hits if hit.kind in kinds]

    def has(self, *kinds: str) -> bool:
        return not self.kinds.isdisjoint(kinds)

    def opens_with(self, *kinds: str) -> bool:
        return any(hit.start == 0 for hit in self.of(*kinds))

    def words(self, start: int, stop: int) -> str:
        return join_tokens(self.tokens[start:stop])

    def clause(self, hit: Hit, breaks: frozenset[str] = BREAKS) -> range:
        """Return the tokens around a cue, up to the nearest punctuation."""
        marks = [index for index, token in enumerate(self.tokens) if token in breaks]
        start = max((index + 1 for index in marks if index < hit.start), default=0)
        return range(start, min((index for index in marks if index >= hit.stop), default=len(self.tokens)))


def join_tokens(tokens: Iterable[str]) -> str:
    spaced = "".join(token if is_unspaced(token) else f" {token} " for token in tokens)
    return spaced.replace("  ", " ").strip()


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'").lower()


class Cues:
    """Every language at once, in a trie of tokens. Phrases are never patterns, so none can be slow."""

    def __init__(self, lists: list[dict[str, list[str]]]) -> None:
        self._root: _Node = {}
        self._keys: set[str] = set()
        for phrases_by_kind in lists:
            for kind, phrases in phrases_by_kind.items():
                for phrase in phrases:
                    self._add(kind, fold(phrase))
        self.negations = frozenset(fold(word) for each in lists for word in each.get("negation", ()))
        self.stamp = digest(ascii(lists))  # tells one set of cues from another
        self._spellings = lru_cache(maxsize=1 << 16)(self._find_spellings)
        self.read = lru_cache(maxsize=1 << 11)(self._read)

    def _add(self, kind: str, phrase: str) -> None:
        node, keys = self._root, _PHRASE_TOKEN.findall(phrase)
        self._keys.update(keys)
        for key in keys:
            node = node.setdefault(key, {})
        node.setdefault(_END, []).append((kind, phrase.startswith("^"), phrase.endswith("$")))

    def _find_spellings(self, token: str) -> tuple[str, ...]:
        """The keys that stand for a token. An ending is a guess, so it yields to a cue that has the word."""
        if not token.replace("'", "").isalpha() or len(token) > 40:
            return (token,) if token in self._keys else ()
        keys = [token, *(token[:length] + "*" for length in range(2, len(token) + 1))]
        kinds = {ending[0] for key in keys for ending in self._root.get(key, {}).get(_END, ())}
        if kinds.isdisjoint(_WORDING_KINDS):
            keys += ["*" + token[start:] for start in range(3, len(token))]
        return tuple(key for key in keys if key in self._keys)

    def find(self, tokens: list[str]) -> list[Hit]:
        """Return every cue among folded tokens, by walking the trie from each token in turn."""
        spellings = [*map(self._spellings, tokens), ()]
        hits: list[Hit] = []
        resume = 0  # a neutral phrase hides the cues that lie within it
        for start in compress(range(len(tokens)), spellings):
            if start < resume:
                continue
            first, paths = len(hits), []
            for key in spellings[start]:
                if key in self._root:
                    paths.append((self._root[key], start + 1, _NO_GAP))
            for node, stop, gap in paths:  # which grows while it is walked
                for kind, must_open, must_close in node.get(_END, ()):
                    if must_open and start and tokens[start - 1] not in BREAKS:
                        continue
                    if not must_close or stop == len(tokens) or tokens[stop] in BREAKS:
                        hits.append(Hit(kind, start, stop, gap))
                        resume = max(resume, stop) if kind == "neutral" else resume
                for key in spellings[stop]:
                    if key in node:
                        paths.append((node[key], stop + 1, gap))
                if after_gap := node.get(_GAP):
                    for end, keys in enumerate(spellings[stop : stop + _MAX_GAP], stop):
                        for key in keys:
                            if key in after_gap:
                                paths.append((after_gap[key], end + 1, range(stop, end)))
            if resume > start:
                hits[first:] = [hit for hit in hits[first:] if hit.stop >= resume]
        return hits

    def _read(self, text: str) -> Reading:
        tokens = TOKEN.findall(fold(text))
        hits = self.find(tokens)
        return Reading(tokens, hits, frozenset([hit.kind for hit in hits]))

    def kinds_in(self, text: str) -> frozenset[str]:
        return self.read(text).kinds


def load_cues(snapshot: Snapshot, own_paths: tuple[str, ...]) -> Cues:
    """Return the shipped cues together with those of the user's own files."""
    return _with_own(*((path, snapshot.read(path)) for path in own_paths))


def shipped_cues() -> Cues:
    return _with_own()


@lru_cache(maxsize=8)  # each file that is tidied asks again
def _with_own(*own: tuple[str, bytes | None]) -> Cues:
    paths = sorted((files("nightkeep.dream") / "data" / "cues").iterdir(), key=str)
    shipped = (_checked(yaml.load(path.read_text("utf-8"), _QUICK_LOADER)) for path in paths)
    return Cues([*shipped, *starmap(_own_list, own)])


def _own_list(path: str, data: bytes | None) -> dict[str, list[str]]:
    if data is None:
        raise NightkeepError(
            f"the cue file {path} is not committed", "Commit it, or take it out of `dream.cues`."
        )
    try:
        if len(data) > MAX_CUE_FILE_BYTES:
            raise YamlError(f"is over the limit of {MAX_CUE_FILE_BYTES // 1024} KiB")
        return _checked(load_plain_yaml(decode(data)) or {})
    except YamlError as error:
        raise NightkeepError(f"{path}: {error}", "docs/dreaming.md shows a cue file.") from None


def _checked(content: object) -> dict[str, list[str]]:
    if not isinstance(content, dict):
        raise YamlError("must be a set of `kind: phrase, phrase` lines")
    lists = {}
    for kind, value in content.items():
        if kind not in KINDS:
            nearest = get_close_matches(str(kind), KINDS, n=1, cutoff=0)[0]
            raise YamlError(f"unknown kind of cue '{kind}'; did you mean '{nearest}'?")
        items = value if isinstance(value, list) else [] if value is None else [value]
        if not all(isinstance(item, str) for item in items):
            raise YamlError(f"{kind} must hold text; put words such as no, on and 12 in quotes")
        lists[kind] = [
            phrase.strip() for item in items for phrase in re.split("[,，、]", item) if phrase.strip()
        ]
        for phrase in lists[kind]:
            keys = _PHRASE_TOKEN.findall(phrase)
            if not 0 < len(keys) <= 20 or keys.count(_GAP) > 1 or _GAP in (keys[0], keys[-1]):
                raise YamlError(f"'{phrase[:40]}' must be 1 to 20 words, with at most one … between them")
    return lists
