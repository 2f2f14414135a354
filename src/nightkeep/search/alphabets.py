"""Which writing systems an embedding model can read.

An English-only model gives any two Chinese or Russian lines much the same vector, and a server does not
say what its model knows. So the model sits a short test: find each sentence's paraphrase among the rest.
"""

from __future__ import annotations

import unicodedata
from collections import Counter
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Script = Literal["han", "cyrillic", "other"]

_MAX_FOREIGN_SHARE = 0.2
_LETTERS_IN_A_WIDE_CHARACTER = 3

# Neighbours mean the same and share almost no words, so that spelling alone cannot pass.
PARAPHRASES: dict[Script, tuple[str, ...]] = {
    "han": (
        *("医生给病人开了药", "大夫为患者治疗感冒"),
        *("明天会下大雨", "预报说将有暴风和降水"),
        *("这辆汽车开得很快", "那台轿跑速度惊人"),
        *("我饿了想吃饭", "肚子空空，需要食物"),
    ),
    "cyrillic": (
        *("Врач выписал больному лекарство", "Доктор лечит пациента от простуды"),
        *("Завтра будет сильный дождь", "Прогноз обещает ливень и грозу"),
        *("Эта машина едет очень быстро", "Автомобиль мчится на большой скорости"),
        *("Я голоден и хочу поесть", "Пора обедать, нужна еда"),
    ),
}
UNRELATED = (
    "The invoice is due at the end of the month.",
    "Restart the router after a firmware update.",
    "Her cat sleeps on the windowsill.",
    "We agreed to meet at the station.",
)


def pairs_up(vectors: NDArray[np.float32]) -> bool:
    """Whether the vectors of one script's PARAPHRASES find their neighbours, allowing one miss."""
    likeness = vectors @ vectors.T
    np.fill_diagonal(likeness, -1)
    partners = np.arange(len(vectors)) ^ 1
    return int((likeness.argmax(axis=1) != partners).sum()) <= 1


def scripts_needed(text: str) -> set[Script]:
    """The scripts besides Latin that carry `text`. A foreign name in an English line does not count."""
    if text.isascii():
        return set()
    weights: Counter[Script | None] = Counter()
    for char, count in Counter(filter(str.isalpha, text)).items():
        is_wide = unicodedata.east_asian_width(char) == "W"
        weights[_script_of(char)] += count * (_LETTERS_IN_A_WIDE_CHARACTER if is_wide else 1)
    least = weights.total() * _MAX_FOREIGN_SHARE
    if weights.total() - weights[None] <= least:
        return set()
    return {script for script in weights if script}


def _script_of(char: str) -> Script | None:
    name = unicodedata.name(char, "")
    if "LATIN" in name:
        return None
    return "han" if name.startswith("CJK") else "cyrillic" if name.startswith("CYRILLIC") else "other"
