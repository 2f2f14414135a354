"""Texts as vectors, from a server or a local model: masked, cached by content, and zero where unreadable."""

from __future__ import annotations

import json
import os
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from hashlib import sha256
from http.client import HTTPException, HTTPResponse
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any
from urllib.request import HTTPErrorProcessor, ProxyHandler, Request, build_opener

import numpy as np
from numpy.typing import NDArray

from nightkeep.errors import NightkeepError
from nightkeep.git.local import with_database
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import remembered
from nightkeep.progress import with_progress
from nightkeep.secrets import mask_secrets
from nightkeep.text.strings import decode, digest, encode, shorten, valid_unicode
from nightkeep.workspace.approval import KEY_VARIABLE, Endpoint, require_approval
from nightkeep.workspace.config import EmbeddingSettings

if TYPE_CHECKING:
    from nightkeep.search.local_model import LocalModel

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

# For a server.
TIMEOUT_SECONDS = 120  # a server may have to load the model first
_REMEDY = "Check that the server is running, and `embeddings.url` and `embeddings.model` in the config."
LONGEST_WAIT_SECONDS = 90  # limits are mostly by the minute; a longer wait is a spent quota
_BATCH_SIZES = (32, 10, 1)  # the limits of Text Embeddings Inference, of DashScope, and of anything else
_MAY_MEAN_TOO_MUCH = (400, 413, 422, 500)
_SHORTEST_CUT = 60  # characters; no model's limit is below this
_BUSY = (429, 503)
_REMEDIES = {
    **dict.fromkeys(_BUSY, "Try again later. What is embedded so far is kept."),
    **dict.fromkeys(
        (401, 403), f"Put the server's key in {KEY_VARIABLE}. If it is there, a firewall may be in the way."
    ),
}
_PAUSES = (1, 4, 15, 45)  # between tries, where the server does not say how long

Vectors = NDArray[np.float32]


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
    """A model has `vectors`, and an `identity` that changes when they would."""

    def __init__(self, repo: Repo, model: RemoteModel | LocalModel) -> None:
        self._repo, self._model = repo, model

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit row for each text, or a zero row if it has no words or the model cannot read it."""
        rows = np.zeros((len(texts), self._samples.shape[1]), np.float32)
        if readable := [index for index, text in enumerate(texts) if self._can_read(text[:MAX_TEXT_CHARS])]:
            rows[readable] = self._cached([texts[index] for index in readable])
        return rows

    def likenesses(self, query: str, texts: Sequence[str]) -> dict[int, float]:
        """Return how like the query each text is that the model can read, from 0 to 1, by its index."""
        [asked] = self.embed([query])
        if not asked.any():
            return {}
        vectors = self.embed(texts)
        likenesses = ((vectors @ asked - self.chance_likeness) / (1 - self.chance_likeness)).clip(0).tolist()
        return {place: likenesses[place] for place in np.flatnonzero(vectors.any(axis=1)).tolist()}

    def word_likenesses(self, query: str, texts: Sequence[str]) -> list[dict[str, float]]:
        """Return, for each token of the query, how much better than most of the texts each one matches it.

        A text matches a token by the nearest of its own, each read in its sentence. This is ColBERT's "late
        interaction". A token that few of the texts spell weighs most. A server gives no token's vector, and
        so the list is then empty.
        """
        model, inputs = self._model, map(_as_input, (query, *texts))
        if isinstance(model, RemoteModel) or not (tokenised := model.tokens(inputs)):
            return []
        asked, *read = tokenised
        nearest = np.array([(text.vectors @ asked.vectors.T).max(axis=0) for text in read])
        counts = np.sum([np.isin(asked.ids, text.ids) for text in read], axis=0)
        rarity = np.log((len(texts) + 1) / (counts + 0.5))
        leads = (nearest - np.median(nearest, axis=0)).clip(0) / (1 - self.chance_likeness)
        return [dict(zip(texts, row, strict=True)) for row in (leads * rarity / rarity.sum()).T.tolist()]

    @cached_property
    def chance_likeness(self) -> float:
        """The cosine of two unrelated sentences: near 0 for some models, above 0.7 for others."""
        likeness = self._samples @ self._samples.T
        return min(float(likeness[np.triu_indices(len(likeness), 1)].mean()), 0.99)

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
        return f"vectors-1-{digest(mark, 16)}"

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
        rows = list(map(np.array, self._model.vectors(list(map(_as_input, texts)))))
        if not all(
            len(row) == (width or len(rows[0])) and np.isfinite(row).all() and row.any() for row in rows
        ):
            raise NightkeepError(
                "the embedding model gave empty, uneven or undefined vectors",
                "Check that `embeddings.model` names an embedding model.",
            )
        return [(row / np.linalg.norm(row)).astype(_STORED_AS).tobytes() for row in rows]


def _as_input(text: str) -> str:
    """Masking comes before the cut, which could leave half a secret that nothing recognises."""
    return valid_unicode(mask_secrets(text)[:MAX_TEXT_CHARS])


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


class _AnyStatus(HTTPErrorProcessor):
    """Hands back every response as it is. So no redirect is followed: notes and the key go to one address."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


class RemoteModel:
    """A model behind an OpenAI-compatible URL, such as Ollama's."""

    def __init__(self, endpoint: Endpoint, name: str | None) -> None:
        if not name:
            raise NightkeepError(
                "`embeddings.url` is set, but `embeddings.model` is not", "Name one of that server's models."
            )
        self._endpoint, self._name = endpoint, name
        self._batch_size = _BATCH_SIZES[0]
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        # Notes meant for this machine must not travel through a proxy from the environment.
        self._opener = build_opener(_AnyStatus, ProxyHandler({} if endpoint.is_loopback else None))
        self.identity = f"{endpoint.url} {name}"

    def vectors(self, texts: Sequence[str]) -> list[list[float]]:
        vectors: list[list[float]] = []
        while batch := texts[len(vectors) : len(vectors) + self._batch_size]:
            response, body = self._post(batch)
            # No two servers word their limits alike, so a refusal is taken for too many texts or a long one.
            if response.status in _MAY_MEAN_TOO_MUCH and len(batch) > 1:
                self._batch_size = next(size for size in _BATCH_SIZES if size < len(batch))
            elif response.status in _MAY_MEAN_TOO_MUCH and len(batch[0]) >= 2 * _SHORTEST_CUT:
                vectors += self.vectors([batch[0][: len(batch[0]) // 2]])
                self._batch_size = _BATCH_SIZES[0]  # this text may be why the larger batches were refused
            elif response.status < 300:
                vectors += self._vectors_in(body, len(batch))
            else:
                answer = f"answered {response.status} {response.reason} {decode(body[:2000])}"
                raise self._error(answer, _REMEDIES.get(response.status, _REMEDY))
        return vectors

    def _vectors_in(self, body: bytes, count: int) -> list[list[float]]:
        try:
            # Gemini leaves out an index of 0.
            rows = {row.get("index", 0): row["embedding"] for row in json.loads(body)["data"]}
            return [list(map(float, rows[index])) for index in range(count)]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self._error("did not answer with one vector for each text") from None

    def _post(self, texts: Sequence[str]) -> tuple[HTTPResponse, bytes]:
        """Return the server's answer and its body. While it is busy, wait and ask again a few times."""
        # Some firewalls turn away urllib's own User-Agent.
        headers = {"Content-Type": "application/json", "User-Agent": "nightkeep"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request = Request(
            self._endpoint.url, json.dumps({"model": self._name, "input": texts}).encode(), headers
        )
        for pause in (*_PAUSES, None):
            try:
                with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                    body = response.read()
            except (OSError, HTTPException) as error:
                raise self._error(f"cannot be reached: {getattr(error, 'reason', error)}") from None
            except ValueError:  # its message would quote the header
                raise NightkeepError(f"{KEY_VARIABLE} holds characters that no key has") from None
            if response.status not in _BUSY or pause is None:
                break
            wait = _seconds_until(response.headers.get("Retry-After", ""), default=pause)
            if wait > LONGEST_WAIT_SECONDS:
                break
            time.sleep(wait)
        return response, body

    def _error(self, what: str, remedy: str = _REMEDY) -> NightkeepError:
        said = what.replace(self._key, "[secret]") if self._key else what
        return NightkeepError(
            f"the embedding server at {self._endpoint.address} {shorten(said, 240)}", remedy
        )


def _seconds_until(retry_after: str, default: float) -> float:
    """Read a Retry-After header, which gives seconds or a date."""
    if re.fullmatch(r"\d{1,9}(?:\.\d+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return default
