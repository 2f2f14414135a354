"""Texts as vectors, whichever model makes them: masked, cached by content, and zero where unreadable."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from hashlib import sha256
from sqlite3 import Connection
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nightkeep.errors import NightkeepError
from nightkeep.git.local import with_database
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import remembered
from nightkeep.progress import with_progress
from nightkeep.search.remote_model import RemoteModel
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import encode, valid_unicode
from nightkeep.workspace.approval import Endpoint, require_approval
from nightkeep.workspace.config import EmbeddingSettings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TEXT_CHARS = 1000  # about the 256 tokens that small models are trained on
_BATCH = 64
_STORED_AS = np.dtype("<f2")
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"
_MAX_FOREIGN_SHARE = 0.2
_LETTERS_IN_A_WIDE_CHARACTER = 3
_SCRIPTS = {"CJK": "han", "CYRILLIC": "cyrillic"}  # by the first word of a letter's Unicode name

# The two sentences of each pair mean the same and share almost no words, so that spelling alone cannot pass.
PARAPHRASES = {
    "han": (
        "医生给病人开了药",
        "大夫为患者治疗感冒",
        "明天会下大雨",
        "预报说将有暴风和降水",
        "这辆汽车开得很快",
        "那台轿跑速度惊人",
        "我饿了想吃饭",
        "肚子空空，需要食物",
    ),
    "cyrillic": (
        "Врач выписал больному лекарство",
        "Доктор лечит пациента от простуды",
        "Завтра будет сильный дождь",
        "Прогноз обещает ливень и грозу",
        "Эта машина едет очень быстро",
        "Автомобиль мчится на большой скорости",
        "Я голоден и хочу поесть",
        "Пора обедать, нужна еда",
    ),
}
UNRELATED = (
    "The invoice is due at the end of the month.",
    "Restart the router after a firmware update.",
    "Her cat sleeps on the windowsill.",
    "We agreed to meet at the station.",
)

Vectors = NDArray[np.float32]


class EmbeddingModel(Protocol):
    identity: str  # changes when its vectors would

    def vectors(self, texts: Sequence[str]) -> list[list[float]]: ...


def load_embedder(repo: Repo, settings: EmbeddingSettings) -> Embedder:
    """Return the model that the settings name. No text reaches it with a secret in it."""
    if settings.url:
        endpoint = Endpoint.parse(settings.url)
        require_approval(repo, endpoint)
        return Embedder(repo, RemoteModel(endpoint, settings.model))
    try:
        from nightkeep.search.local_model import LocalModel  # needs the optional fastembed
    except ImportError as error:
        raise NightkeepError(
            f"embeddings need the extra nightkeep[embeddings]: {error}",
            "Install nightkeep again with that extra (with pipx: `pipx inject nightkeep fastembed`).",
        ) from None
    return Embedder(repo, LocalModel(settings.model or DEFAULT_MODEL, repo.root))


class Embedder:
    def __init__(self, repo: Repo, model: EmbeddingModel) -> None:
        self._repo, self._model = repo, model

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit row for each text, or a zero row if it has no words or the model cannot read it."""
        rows = np.zeros((len(texts), self._samples.shape[1]), np.float32)
        if readable := [index for index, text in enumerate(texts) if self._can_read(text[:MAX_TEXT_CHARS])]:
            rows[readable] = self._cached([texts[index] for index in readable])
        return rows

    @cached_property
    def chance_likeness(self) -> float:
        """The cosine of two unrelated sentences: near 0 for some models, above 0.7 for others."""
        likeness = self._samples @ self._samples.T
        return float(likeness[np.triu_indices(len(likeness), 1)].mean())

    @cached_property
    def _samples(self) -> Vectors:
        """The vectors of UNRELATED. They are never stored, so a broken model is an error on every run."""
        return _unit_rows(self._computed(UNRELATED))

    @cached_property
    def _database(self) -> str:
        # A server can put another model behind the same name; the size and signs of a vector give it away.
        sample = self._samples[0]
        strongest = np.sort(np.argsort(-abs(sample), kind="stable")[:3])
        mark = f"{self._model.identity} {len(sample)} {strongest} {sample[strongest] > 0}"
        return f"vectors-1-{sha256(encode(mark)).hexdigest()[:16]}"

    def _can_read(self, text: str) -> bool:
        return any(map(str.isalpha, text)) and all(map(self._knows, _scripts_needed(text)))

    @remembered
    def _knows(self, script: str) -> bool:
        """Return whether the model can read a writing system, which a server does not say.

        An English-only model gives any two Chinese or Russian lines much the same vector. So the model must
        find each sentence's paraphrase among the others, with one miss at most.
        """
        if script not in PARAPHRASES:  # a model that passes in two unrelated scripts is a multilingual one
            return all(map(self._knows, PARAPHRASES))
        vectors = self._cached(PARAPHRASES[script])
        likeness = vectors @ vectors.T
        np.fill_diagonal(likeness, -1)
        partners = np.arange(len(vectors)) ^ 1  # 0 with 1, 2 with 3, and so on
        return int((likeness.argmax(axis=1) != partners).sum()) <= 1

    def _cached(self, texts: Sequence[str]) -> Vectors:
        size = self._samples.shape[1] * _STORED_AS.itemsize
        known = with_database(self._repo, self._database, partial(_load, texts, size))
        # Texts of like length pad each other least.
        missing = sorted((text for text in dict.fromkeys(texts) if text not in known), key=len)
        for start in with_progress(range(0, len(missing), _BATCH), f"Embedding {len(missing):,} texts"):
            batch = missing[start : start + _BATCH]
            computed = dict(zip(batch, self._computed(batch, self._samples.shape[1]), strict=True))
            with_database(self._repo, self._database, partial(_save, computed))  # so Ctrl-C loses no work
            known |= computed
        return _unit_rows([known[text] for text in texts])

    def _computed(self, texts: Sequence[str], width: int = 0) -> list[bytes]:
        # Masking comes before the cut, which could leave half a secret that nothing recognises.
        safe = [valid_unicode(mask_secrets(text)[:MAX_TEXT_CHARS]) for text in texts]
        rows = list(map(np.array, self._model.vectors(safe)))
        if not all(
            len(row) == (width or len(rows[0])) and np.isfinite(row).all() and row.any() for row in rows
        ):
            raise NightkeepError(
                "the embedding model gave empty, uneven or undefined vectors",
                "Check that `embeddings.model` names an embedding model.",
            )
        return [(row / np.linalg.norm(row)).astype(_STORED_AS).tobytes() for row in rows]


def _unit_rows(stored: Sequence[bytes]) -> Vectors:
    rows = np.array([np.frombuffer(vector, _STORED_AS) for vector in stored], np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


def _key(text: str) -> bytes:
    return sha256(encode(text)).digest()[:16]


def _load(texts: Sequence[str], size: int, database: Connection) -> dict[str, bytes]:
    database.execute(_TABLE)
    query = "SELECT vector FROM vectors WHERE key = ? AND length(vector) = ?"
    return {text: vector for text in texts for (vector,) in database.execute(query, (_key(text), size))}


def _save(vectors: dict[str, bytes], database: Connection) -> None:
    database.execute(_TABLE)
    rows = [(_key(text), vector) for text, vector in vectors.items()]
    database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


def _scripts_needed(text: str) -> set[str]:
    """Return the scripts besides Latin that carry a text. A foreign name in English does not count."""
    if text.isascii():
        return set()
    weights: Counter[str] = Counter()
    for char in filter(str.isalpha, text):
        name = unicodedata.name(char, "")
        script = "latin" if "LATIN" in name else _SCRIPTS.get(name.partition(" ")[0], "other")
        weights[script] += _LETTERS_IN_A_WIDE_CHARACTER if unicodedata.east_asian_width(char) == "W" else 1
    latin = weights.pop("latin", 0)
    return set(weights) if weights.total() > (weights.total() + latin) * _MAX_FOREIGN_SHARE else set()
