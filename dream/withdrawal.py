"""Whether a later statement withdraws or replaces an earlier one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby

from nightkeep.dream.cues import BREAKS, Cues, Hit, join_tokens
from nightkeep.text.similarity import clash, contradicts, coverage, size_in_words
from nightkeep.text.words import language_of, names_in, telling_stems, tokens, wording

CHANGE_KINDS = frozenset({"withdrawal", "allowing", "ceasing", "switching"})
_SENTENCE_BREAKS = frozenset(".;!?。；！？")
_IDENTIFIER = re.compile(r"[A-Za-z]\w*(?:[-_./]\w+)+", re.ASCII)
_MOSTLY = 0.6


def withdraws(later: str, earlier: str, cues: Cues) -> bool:
    """Return whether `later` takes `earlier` back, ends what it asks for, or gives it another value."""
    ours, theirs = wording(later, cues.negations), wording(earlier, cues.negations)
    kinds = cues.kinds_in(later)
    if not cues.kinds_in(earlier).isdisjoint(("withdrawal", "ceasing")) and ours.negated == theirs.negated:
        return False  # both say that it is over
    if contradicts(ours, theirs, replaces="switching" in kinds):
        return True
    if kinds.isdisjoint(CHANGE_KINDS) or later.endswith(("?", "？")):
        return False
    change = _Change(later, earlier, cues)
    return any(map(change.undoes_rule, change.reading.of(*CHANGE_KINDS)))


class _Change:
    """A statement that reports a change, set against an earlier rule. Both are stemmed as one language."""

    def __init__(self, later: str, earlier: str, cues: Cues) -> None:
        self.reading, self._cues = cues.read(later), cues
        self._language = language_of(tokens(f"{later} {earlier}"))
        rule = cues.read(earlier)
        runs = groupby(rule.tokens[: rule.story_start], BREAKS.__contains__)
        clauses = [join_tokens(run) for is_break, run in runs if not is_break]
        self._forbidden = self._stems(*(text for text in clauses if wording(text, cues.negations).negated))
        self._rule = self._stems(*clauses)
        self._asked = self._rule - self._forbidden
        self._values = self._stems(
            *(name for text in (later, earlier) for name in (*names_in(text), *_IDENTIFIER.findall(text)))
        )
        self._is_about_someone = not rule.kinds.isdisjoint(("preference", "personal"))
        self._earlier = earlier

    def undoes_rule(self, cue: Hit) -> bool:
        span = self.reading.clause(
            cue, _SENTENCE_BREAKS if cue.kind in ("withdrawal", "switching") else BREAKS
        )
        before, after = (
            self._at(range(span.start, cue.start)),
            self._at([*cue.gap, *range(cue.stop, span.stop)]),
        )
        if cue.kind == "switching":
            return self._is_replaced(cue, span)
        rest = join_tokens(
            self.reading.tokens[index]
            for index in span
            if index in cue.gap or not cue.start <= index < cue.stop
        )
        if self._is_about_someone and clash(wording(rest), wording(self._earlier)) == "subject":
            return False
        if cue.kind == "withdrawal":
            return self._names(after or before, self._rule, least=1) or self._names(
                before | after, self._rule
            )
        # To stop doing what a rule forbids is to follow it.
        target = self._forbidden if cue.kind == "allowing" or wording(rest).negated else self._asked
        return self._names(after or before, target) or self._names(before | after, target)

    def _names(self, said: frozenset[str], target: frozenset[str], least: int = 2) -> bool:
        """Whether these words are about that part of the rule, and not about a like thing of another name."""
        shared = said & target
        if (said - self._rule) & self._values and (target - said) & self._values:
            return False
        is_enough = size_in_words(shared) >= (least if said <= target else 2) or bool(shared & self._values)
        return is_enough and max(coverage(said, target), coverage(target, said)) >= _MOSTLY

    def _is_replaced(self, cue: Hit, span: range) -> bool:
        said = self._at(span)
        if not said - self._rule or not said & self._asked:
            return False  # it is the rule again, or about something else
        for former in self.reading.of("former"):
            stop = min(
                former.stop + 3,
                *(hit.stop for hit in self.reading.of("switching") if hit.stop > former.stop),
                span.stop,
            )
            old = self._at(range(former.stop, stop)) if former.start in span else frozenset()
            if old & self._asked & self._values or (
                old and old <= self._asked and size_in_words(said & self._asked) >= 2
            ):
                return True
        own_values, new_values = self._asked & self._values, (said - self._rule) & self._values
        if own_values and own_values <= said:
            return False  # it is the change that brought the rule about
        subject = self._at(range(span.start, cue.stop)) - new_values
        if not subject or not self._at(range(cue.stop, span.stop)):  # the cue opens or closes the sentence
            subject = said - new_values
        is_telling = size_in_words(subject) >= 2 or bool(own_values and new_values)
        is_swap = bool(new_values and own_values) or cue.start > span.start or bool(cue.gap)
        return (
            is_telling and is_swap and coverage(subject, self._asked) >= _MOSTLY and bool(self._asked - said)
        )

    def _at(self, indexes: Iterable[int]) -> frozenset[str]:
        """The stems there, without the words of the cues themselves."""
        cues = self.reading.of(*CHANGE_KINDS, "former", "vague", "period")
        spent = {index for hit in cues for index in range(hit.start, hit.stop) if index not in hit.gap}
        return self._stems(*(self.reading.tokens[index] for index in indexes if index not in spent))

    def _stems(self, *texts: str) -> frozenset[str]:
        return frozenset(telling_stems(tokens(" ".join(texts)), self._language))
