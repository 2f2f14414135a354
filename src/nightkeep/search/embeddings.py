"""Texts as vectors, whichever model makes them: masked, cached by content, and zero where unreadable."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from functools import cached_property, partial
from hashlib import sha256
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from nightkeep.errors import NightkeepError
from nightkeep.git.local import with_database
from nightkeep.git.repository import Repo
from nightkeep.search.alphabets import PARAPHRASES, UNRELATED, Script, pairs_up, scripts_needed
from nightkeep.search.progress import with_progress
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import encode, valid_unicode
from nightkeep.workspace.approval import Endpoint, require_approval
from nightkeep.workspace.config import EmbeddingSettings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TEXT_CHARS = 1000  # about the 256 tokens that small models are trained on
_BATCH = 64
_STORED_AS = np.dtype("<f2")
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)"

Vectors = NDArray[np.float32]


class EmbeddingModel(Protocol):
    identity: str  # changes when its vectors would

    def vectors(self, texts: Sequence[str]) -> list[list[float]]: ...


def load_embedder(repo: Repo, settings: EmbeddingSettings) -> Embedder:
    """Return the model that the settings name. No text reaches it with a secret in it."""
    if settings.url:
        from nightkeep.search.remote_model import RemoteModel

        endpoint = Endpoint.parse(settings.url)
        require_approval(repo, endpoint)
        return Embedder(repo, RemoteModel(endpoint, settings.model))
    try:
        from nightkeep.search.local_model import LocalModel
    except ImportError as error:
        raise NightkeepError(
            f"embeddings need the extra nightkeep[embeddings]: {error}",
            "Install nightkeep again with that extra (with pipx: `pipx inject nightkeep fastembed`).",
        ) from None
    return Embedder(repo, LocalModel(settings.model or DEFAULT_MODEL, repo.root))


class Embedder:
    def __init__(self, repo: Repo, model: EmbeddingModel) -> None:
        self._repo = repo
        self._model = model
        self._verdicts: dict[Script, bool] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit row for each text, or a zero row for one that has no words or that the model cannot read."""
        rows = np.zeros((len(texts), self._landmarks.shape[1]), np.float32)
        readable = [index for index, text in enumerate(texts) if self._can_read(text[:MAX_TEXT_CHARS])]
        if readable:
            rows[readable] = self._cached([texts[index] for index in readable])
        return rows

    @cached_property
    def chance_likeness(self) -> float:
        """The cosine of two unrelated sentences: near 0 for some models, above 0.7 for others."""
        likeness = self._landmarks @ self._landmarks.T
        return float(likeness[np.triu_indices(len(likeness), 1)].mean())

    @cached_property
    def _landmarks(self) -> Vectors:
        """Never cached, so a model that does not work is an error on every run."""
        return self._unit_rows(self._computed(UNRELATED))

    @cached_property
    def _store(self) -> str:
        # A server can put another model behind the same name; the size and signs of a vector give it away.
        signs = self._landmarks[0] > 0
        strongest = np.sort(np.argsort(-np.abs(self._landmarks[0]), kind="stable")[:3])
        mark = f"{self._model.identity} {len(signs)} {strongest} {signs[strongest]}"
        return f"vectors-1-{sha256(encode(mark)).hexdigest()[:16]}"

    def _can_read(self, text: str) -> bool:
        return any(map(str.isalpha, text)) and all(map(self._knows, scripts_needed(text)))

    def _knows(self, script: Script) -> bool:
        if script == "other":  # a model that passes in unrelated scripts is a multilingual one
            return all(map(self._knows, PARAPHRASES))
        if script not in self._verdicts:
            self._verdicts[script] = pairs_up(self._cached(PARAPHRASES[script]))
        return self._verdicts[script]

    def _cached(self, texts: Sequence[str]) -> Vectors:
        keys = {text: sha256(encode(text)).digest()[:16] for text in texts}
        size = self._landmarks.shape[1] * _STORED_AS.itemsize
        known = with_database(self._repo, self._store, partial(_load, list(keys.values()), size))
        # Texts of like length pad each other least.
        missing = sorted((text for text, key in keys.items() if key not in known), key=len)
        for start in with_progress(range(0, len(missing), _BATCH), f"Embedding {len(missing):,} texts"):
            batch = missing[start : start + _BATCH]
            computed = dict(zip(map(keys.__getitem__, batch), self._computed(batch, size), strict=True))
            with_database(self._repo, self._store, partial(_save, computed))  # so that Ctrl-C loses no work
            known |= computed
        return self._unit_rows([known[keys[text]] for text in texts])

    def _computed(self, texts: Sequence[str], size: int = 0) -> list[bytes]:
        # Masking comes before the cut, which could leave half a secret that nothing recognises.
        safe = [valid_unicode(mask_secrets(text)[:MAX_TEXT_CHARS]) for text in texts]
        rows = [np.array(row) for row in self._model.vectors(safe)]
        width = size // _STORED_AS.itemsize or len(rows[0])
        if not all(len(row) == width and np.isfinite(row).all() and row.any() for row in rows):
            raise NightkeepError(
                "the embedding model gave empty, uneven or undefined vectors",
                "Check that `embeddings.model` names an embedding model.",
            )
        return [(row / np.linalg.norm(row)).astype(_STORED_AS).tobytes() for row in rows]

    @staticmethod
    def _unit_rows(stored: Sequence[bytes]) -> Vectors:
        rows = np.frombuffer(b"".join(stored), _STORED_AS).astype(np.float32).reshape(len(stored), -1)
        rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        return rows


def _load(keys: Sequence[bytes], size: int, store: sqlite3.Connection) -> dict[bytes, bytes]:
    store.execute(_TABLE)
    query = "SELECT key, vector FROM vectors WHERE key = ? AND length(vector) = ?"
    return dict(row for key in keys for row in store.execute(query, (key, size)))


def _save(vectors: dict[bytes, bytes], store: sqlite3.Connection) -> None:
    store.execute(_TABLE)
    store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
