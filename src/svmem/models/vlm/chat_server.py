"""HTTP to an OpenAI-compatible server: the key, retries, and its errors put into words."""

import html
import json
import os
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2 as httpx

from svmem.common.unicode import well_formed
from svmem.errors import InputError, ModelError

_BUSY = (408, 409, 429, 500, 502, 503, 504, 529)
_RETRY_SECONDS = (0.5, 1.0)
_LONGEST_RETRY_SECONDS = 30.0
_LARGEST_RESPONSE_BYTES = 32 << 20
_NOT_COMPATIBLE = "did not answer as an OpenAI-compatible server; the URL usually ends in /v1"

Events = Generator[dict[str, Any]]
DONE = {"done": True}


class Rejection(ModelError):
    """The server has said why it will not answer."""

    status = 0
    reason = ""


class ChatServer:
    def __init__(self, base_url: str, timeout: float, key_variable: str) -> None:
        self.url = _checked_url(base_url, key_variable)
        self._timeout, self._key_variable = timeout, key_variable
        key = os.environ.get(key_variable, "").strip()
        if not key and urlsplit(base_url)[:2] == ("https", "api.openai.com"):
            key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{key_variable} holds characters that cannot be part of a key")
        self.secret = key if len(key) >= 8 else ""
        """What must never be shown. A shorter key is a stand-in such as "none", and may well be in an answer."""
        self._client = httpx.Client(
            headers={"User-Agent": "svmem"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            follow_redirects=True,
        )

    def model_names(self) -> list[str]:
        with self._reporting(), closing(self._send("GET", "/models")) as response:
            listed = self._document(response)
            models = listed.get("data") if isinstance(listed, dict) else listed
        if not isinstance(models, list) or not all(isinstance(model, dict) and "id" in model for model in models):
            raise self.error(_NOT_COMPATIBLE)
        return [str(model["id"]) for model in models]

    def complete(self, request: dict[str, Any]) -> Events:
        """The chunks of a streamed completion. A server that does not stream gives one."""
        with self._reporting(), closing(self._send("POST", "/chat/completions", request)) as response:
            is_stream = "event-stream" in response.headers.get("Content-Type", "")
            for event in self._events(response) if is_stream else [self._document(response), DONE]:
                self._check(event)
                if not isinstance(event, dict):
                    raise self.error(_NOT_COMPATIBLE)
                yield event

    def error(self, problem: str = _NOT_COMPATIBLE) -> ModelError:
        return ModelError(self.redacted(f"{self.url} {problem}"))

    def redacted(self, text: str) -> str:
        return well_formed(text.replace(self.secret, "[key]") if self.secret else text)

    def quoted(self, text: str) -> str:
        return " ".join(self.redacted(text).split())[:400]

    def _send(self, method: str, path: str, body: object = None) -> httpx.Response:
        """A busy server is tried again, but not a silent one, which would hold up every other question."""
        for delay in (*_RETRY_SECONDS, None):
            try:
                response = self._client.send(
                    self._client.build_request(method, self.url + path, json=body), stream=True
                )
            except httpx.NetworkError, httpx.RemoteProtocolError:
                if delay is None:
                    raise
                time.sleep(delay)
                continue
            if response.is_success:
                break
            with closing(response):
                if delay is None or response.status_code not in _BUSY:
                    raise self._rejection(response.status_code, self._text(response))
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(float(asked), _LONGEST_RETRY_SECONDS) if asked.isdecimal() else delay)
        return response

    def _chunks(self, response: httpx.Response) -> Iterator[bytes]:
        """Blank lines and comments keep a connection open, but are no sign that an answer is coming."""
        received, last = 0, time.monotonic()
        for chunk in response.iter_bytes():
            if (received := received + len(chunk)) > _LARGEST_RESPONSE_BYTES:
                raise self.error(f"sent a response of over {_LARGEST_RESPONSE_BYTES >> 20} MB")
            if re.search(rb"(?m)^[^:\s]", chunk):
                last = time.monotonic()
            elif time.monotonic() - last > self._timeout:
                raise httpx.ReadTimeout("")
            yield chunk

    def _text(self, response: httpx.Response) -> str:
        return b"".join(self._chunks(response)).decode(errors="replace")

    def _document(self, response: httpx.Response) -> Any:
        text = self._text(response)
        if (document := _parsed(text)) is None:
            raise self.error(f"{_NOT_COMPATIBLE} (it sent {self.quoted(_page(text) or 'no JSON')})")
        self._check(document)
        return document

    def _events(self, response: httpx.Response) -> Iterator[Any]:
        headers = {"Content-Type": "text/event-stream"}
        watched = httpx.Response(200, headers=headers, content=self._chunks(response), request=response.request)
        for event in httpx.EventSource(watched):
            if event.data.strip() == "[DONE]":
                yield DONE
                return
            if event.data.strip():
                yield {"error": event.data} if event.event == "error" else _parsed(event.data)

    def _check(self, document: object) -> None:
        """Gateways send 200 before they know, and then an error."""
        document = document[0] if isinstance(document, list) and document else document
        if isinstance(document, dict):
            choices = document.get("choices")
            for part in (document, *(choices if isinstance(choices, list) else ())):
                if isinstance(part, dict) and (part.get("error") or part.get("object") == "error"):
                    code = part["error"].get("code") if isinstance(part.get("error"), dict) else None
                    raise self._rejection(code if isinstance(code, int) else 200, json.dumps(part))

    def _rejection(self, status: int, body: str) -> Rejection:
        page = _page(body)
        reason = "" if page else _reason(body)
        problem = f"answered {status}" if status != 200 else "reported an error"
        problem += (
            f" with {self.quoted(page)}, probably a proxy's" if page else f": {self.quoted(reason)}" * bool(reason)
        )
        if status == 401 or (status == 403 and re.search(r"(?i)key|token|auth|^$", reason) and not page):
            problem += f" (check {self._key_variable})"
        elif status == 413 or re.search(r"(?i)(at most|too many|maximum|limit|exceed|up to|only).{0,60}image", reason):
            problem += " (try --max-images)"
        elif status in (404, 405) and "model" not in reason.lower():
            problem += " (the URL usually ends in /v1)"
        rejection = Rejection(str(self.error(problem)))
        rejection.status, rejection.reason = status, self.redacted(reason)
        return rejection

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except httpx.ConnectTimeout:
            problem = "cannot be reached (timed out)"
        except httpx.TimeoutException:
            problem = f"did not answer within {self._timeout:g} s"
        except httpx.ReadError, httpx.RemoteProtocolError:
            problem = "broke off its answer"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = f"cannot be reached ({error})"
        else:
            return
        raise self.error(problem) from None


def _checked_url(base_url: str, key_variable: str) -> str:
    try:
        url = urlsplit(base_url)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if "@" in base_url or "?" in base_url:
        raise InputError(f"the base URL must hold no password or query; put the key in {key_variable}")
    if not valid:
        raise InputError(f"{base_url!r} is not a base URL such as http://localhost:8000/v1")
    return base_url.rstrip("/").removesuffix("/chat/completions")


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _page(text: str) -> str | None:
    if not text.lstrip().startswith("<"):
        return None
    title = re.search(r"(?is)<(?:title|h1)[^>]*>([^<]{1,200})", text)
    return "a web page" + (f' titled "{html.unescape(title[1]).strip()}"' if title else "")


def _reason(said: object) -> str:
    """The message in an error of any provider's shape. A gateway's holds the provider's own, often as JSON in text."""
    if isinstance(said, str):
        inner = _parsed(said)
        return _reason(inner) if isinstance(inner, dict | list) else _page(said) or said
    if isinstance(said, list):
        return "; ".join(filter(None, map(_reason, said)))
    if not isinstance(said, dict):
        return ""
    parts = [".".join(map(str, said["loc"]))] if isinstance(said.get("loc"), list) else []
    parts += [_reason(said.get(key)) for key in ("error", "message", "msg", "detail", "metadata", "raw", "reasons")]
    if not any(parts):
        parts = [str(said.get("code") or said.get("type") or "")]
    reason = ": ".join(dict.fromkeys(filter(None, parts)))
    parameter = said.get("param")
    return f"{reason} ({parameter})" if isinstance(parameter, str) and parameter not in reason else reason
