"""An embedding model behind an OpenAI-compatible URL, such as Ollama's."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from nightkeep.errors import NightkeepError
from nightkeep.text.strings import decode, shorten

KEY_VARIABLE = "NIGHTKEEP_EMBEDDINGS_KEY"
TIMEOUT_SECONDS = 120  # a server may have to load the model first
_REMEDY = "Check that the server is running, and `embeddings.url` and `embeddings.model` in the config."


class _NoRedirects(HTTPRedirectHandler):
    """Notes and the key go to the address that the user set, and to no other."""

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


class RemoteModel:
    def __init__(self, url: str, name: str | None) -> None:
        if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d+)?(?:/[!-~]*)?", url.strip()):
            raise NightkeepError(
                "`embeddings.url` is not a plain http or https address",
                f"Write it like http://localhost:11434/v1/embeddings. A key goes in {KEY_VARIABLE}.",
            )
        if not name:
            raise NightkeepError(
                "`embeddings.url` is set, but `embeddings.model` is not", "Name one of that server's models."
            )
        parts = urlsplit(url.strip())
        path = (parts.path.rstrip("/") or "/v1").removesuffix("/embeddings") + "/embeddings"
        self._url = parts._replace(path=path).geturl()
        self._shown = f"{parts.scheme}://{parts.netloc}{path}"
        self._name = name
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        # Notes meant for this machine must not travel through a proxy from the environment.
        is_local = re.fullmatch(r"localhost|127\.[\d.]+|::1", parts.hostname or "")
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_local else None))
        self.identity = f"{self._url} {name}"

    def vectors(self, texts: Sequence[str]) -> list[list[float]]:
        answer = self._post({"model": self._name, "input": list(texts)})
        try:
            rows = {row["index"]: row["embedding"] for row in json.loads(answer)["data"]}
            return [[float(number) for number in rows[index]] for index in range(len(texts))]
        except (ValueError, KeyError, TypeError):
            raise self._failure("did not answer with one vector for each text", _REMEDY) from None

    def _post(self, body: object) -> bytes:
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
            remedy = f"Put the server's key in {KEY_VARIABLE}." if error.code in (401, 403) else _REMEDY
            raise self._failure(f"answered {error.code} {error.reason} {detail}", remedy) from None
        except (OSError, HTTPException) as error:
            raise self._failure(f"cannot be reached: {getattr(error, 'reason', error)}", _REMEDY) from None
        except ValueError:  # its message would quote the header
            raise NightkeepError(f"{KEY_VARIABLE} holds characters that no key has") from None

    def _failure(self, what: str, remedy: str) -> NightkeepError:
        said = what.replace(self._key, "[secret]") if self._key else what
        return NightkeepError(f"the embedding server at {self._shown} {shorten(said, 240)}", remedy)
