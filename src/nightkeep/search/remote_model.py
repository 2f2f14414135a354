"""An embedding model behind an OpenAI-compatible URL, such as Ollama's."""

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.request import HTTPErrorProcessor, ProxyHandler, Request, build_opener

from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, shorten
from nightkeep.workspace.approval import KEY_VARIABLE, Endpoint

TIMEOUT_SECONDS = 120  # a server may have to load the model first
_REMEDY = "Check that the server is running, and `embeddings.url` and `embeddings.model` in the config."
LONGEST_WAIT_SECONDS = 90  # limits are mostly by the minute; a longer wait is a spent quota
_BATCH_SIZES = (32, 10, 1)  # the limits of Text Embeddings Inference, of DashScope, and of anything else
_MAY_MEAN_TOO_MANY = (400, 413, 422)
_BUSY = (429, 503)
_REMEDIES = {
    **dict.fromkeys(_BUSY, "Try again later. What is embedded so far is kept."),
    **dict.fromkeys((401, 403), f"Put the server's key in {KEY_VARIABLE}."),
}
_PAUSES = (1, 4, 15, 45)  # between tries, where the server does not say how long


class _AnyStatus(HTTPErrorProcessor):
    """Hands back every response as it is. So no redirect is followed: notes and the key go to one address."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


class RemoteModel:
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
            if response.status < 300:
                vectors += self._vectors_in(body, len(batch))
            elif response.status in _MAY_MEAN_TOO_MANY and len(batch) > 1:
                # No two servers word their limit alike, so any refusal of a large batch is taken for one.
                self._batch_size = next(size for size in _BATCH_SIZES if size < len(batch))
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
        headers = {"Content-Type": "application/json"}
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
