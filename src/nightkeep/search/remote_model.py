"""An embedding model behind an OpenAI-compatible URL, such as Ollama's."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, shorten
from nightkeep.workspace.approval import KEY_VARIABLE, Endpoint

TIMEOUT_SECONDS = 120  # a server may have to load the model first
_REMEDY = "Check that the server is running, and `embeddings.url` and `embeddings.model` in the config."
LONGEST_WAIT_SECONDS = 90  # limits are mostly by the minute; a longer wait is a spent quota
_BATCH_SIZES = (32, 10, 1)  # the limits of Text Embeddings Inference, of DashScope, and of anything else
_MAY_MEAN_TOO_MANY = (400, 413, 422)
_BUSY = (429, 503)
_PAUSES = (1, 4, 15, 45)  # between tries, where the server does not say how long


class _Refused(NightkeepError):
    def __init__(self, cause: str, answer: HTTPError) -> None:
        remedy = "Try again later. What is embedded so far is kept." if answer.code in _BUSY else _REMEDY
        super().__init__(
            cause, f"Put the server's key in {KEY_VARIABLE}." if answer.code in (401, 403) else remedy
        )
        self.code = answer.code
        self.retry_after = _seconds_until(answer.headers.get("Retry-After", ""))


def _seconds_until(retry_after: str) -> float | None:
    """The header gives seconds or a date."""
    if re.fullmatch(r"\d{1,9}(?:\.\d+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None


class _NoRedirects(HTTPRedirectHandler):
    """Notes and the key go to the address that the user set, and to no other."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class RemoteModel:
    def __init__(self, endpoint: Endpoint, name: str | None) -> None:
        if not name:
            raise NightkeepError(
                "`embeddings.url` is set, but `embeddings.model` is not", "Name one of that server's models."
            )
        self._url, self._shown = endpoint.url, endpoint.address
        self._name = name
        self._batch_size = _BATCH_SIZES[0]
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        # Notes meant for this machine must not travel through a proxy from the environment.
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if endpoint.is_loopback else None))
        self.identity = f"{self._url} {name}"

    def vectors(self, texts: Sequence[str]) -> list[list[float]]:
        vectors: list[list[float]] = []
        while batch := texts[len(vectors) : len(vectors) + self._batch_size]:
            try:
                vectors += self._vectors_of(batch)
            except _Refused as refused:
                # No two servers word their limit alike, so any refusal of a large batch is taken for one.
                smaller = [size for size in _BATCH_SIZES if size < len(batch)]
                if refused.code not in _MAY_MEAN_TOO_MANY or not smaller:
                    raise
                self._batch_size = smaller[0]
        return vectors

    def _vectors_of(self, texts: Sequence[str]) -> list[list[float]]:
        answer = self._post({"model": self._name, "input": list(texts)})
        try:
            # Gemini leaves out an index of 0.
            rows = {row.get("index", 0): row["embedding"] for row in json.loads(answer)["data"]}
            return [[float(number) for number in rows[index]] for index in range(len(texts))]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise NightkeepError(
                self._cause("did not answer with one vector for each text"), _REMEDY
            ) from None

    def _post(self, body: object) -> bytes:
        for pause in _PAUSES:
            try:
                return self._post_once(body)
            except _Refused as refused:
                wait = pause if refused.retry_after is None else refused.retry_after
                if refused.code not in _BUSY or wait > LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        return self._post_once(body)

    def _post_once(self, body: object) -> bytes:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            request = Request(self._url, json.dumps(body).encode(), headers)
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except HTTPError as error:
            with error:
                detail = decode(error.read(2000))
            cause = self._cause(f"answered {error.code} {error.reason} {detail}")
            raise _Refused(cause, error) from None
        except (OSError, HTTPException) as error:
            cause = self._cause(f"cannot be reached: {getattr(error, 'reason', error)}")
            raise NightkeepError(cause, _REMEDY) from None
        except ValueError:  # its message would quote the header
            raise NightkeepError(f"{KEY_VARIABLE} holds characters that no key has") from None

    def _cause(self, what: str) -> str:
        said = what.replace(self._key, "[secret]") if self._key else what
        return f"the embedding server at {self._shown} {shorten(said, 240)}"
