"""A model on an OpenAI-compatible server."""

import base64
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import openai

from svmem.errors import InputError, ModelError
from svmem.frame import encode_jpeg
from svmem.vlm.base import VideoLLM
from svmem.vlm.prompt import Part

_RETRIES = 2


class RemoteModel(VideoLLM):
    def __init__(self, base_url: str, name: str | None, timeout: float, key_variable: str = "SVMEM_API_KEY") -> None:
        self.base_url = _checked_url(base_url, key_variable)
        self._timeout = timeout
        self._key_variable = key_variable
        self._key = os.environ.get(key_variable, "").strip()
        if not self._key and urlsplit(base_url)[:2] == ("https", "api.openai.com"):
            self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{key_variable} holds characters that cannot be part of a key")
        self._client = openai.OpenAI(
            base_url=self.base_url,
            api_key=self._key or "none",
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=_RETRIES,
        )
        # The client adds headers from OPENAI_* variables, which are no other host's business.
        self._headers: dict[str, Any] = dict.fromkeys(self._client.default_headers, openai.omit) | {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "svmem",
            "Authorization": f"Bearer {self._key}" if self._key else openai.omit,
        }
        self.name = name or self._only_model()

    def reply(self, parts: Sequence[Part], max_tokens: int) -> str:
        with self._reporting():
            response = self._complete(parts, max_tokens)
            # Ollama cuts the start of a long message without a word. It then counts no more
            # tokens in the whole message than in one without the first frame.
            if response.system_fingerprint == "fp_ollama" and len(parts) > 3:
                shorter = self._complete(parts[2:], 1)
                if shorter.usage.prompt_tokens >= response.usage.prompt_tokens:
                    raise ModelError(
                        f"{self.base_url} dropped frames to fit its context; raise num_ctx there, or use --max-images"
                    )
            return self._redacted(response.choices[0].message.content or "")

    def _complete(self, parts: Sequence[Part], max_tokens: int) -> Any:
        content: Any = [_as_content(part) for part in parts]
        return self._client.chat.completions.create(
            model=self.name,
            messages=[{"role": "user", "content": content}],
            max_tokens=max_tokens,
            temperature=0,
            extra_headers=self._headers,
        )

    def _only_model(self) -> str:
        with self._reporting():
            names = [model.id for model in self._client.models.list(extra_headers=self._headers).data]
        if len(names) != 1:
            offered = ", ".join(names[:8]) or "none"
            raise ModelError(f"choose a model with --model; {self.base_url} lists: {offered}")
        return names[0]

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """The original errors are left out of the chain, as a server may repeat the key in them."""
        try:
            yield
        except openai.APITimeoutError:
            problem = f"did not answer within {self._timeout:g} s, in {_RETRIES + 1} tries"
        except openai.APIConnectionError as error:
            problem = f"cannot be reached ({error.__cause__ or error})"
        except openai.APIStatusError as error:
            body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            said = " ".join(self._redacted(str(body or "")).split())[:300]
            problem = f"answered {error.status_code}: {said}"
            if error.status_code in (401, 403):
                problem += f" (check {self._key_variable})"
            elif error.status_code == 413 or "image" in said.lower():
                problem += " (if it limits images, try --max-images)"
        except (openai.APIError, json.JSONDecodeError, AttributeError, IndexError, TypeError):
            problem = "did not answer as an OpenAI-compatible server; the URL usually ends in /v1"
        else:
            return
        raise ModelError(self._redacted(f"{self.base_url} {problem}")) from None

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text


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


def _as_content(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = base64.b64encode(encode_jpeg(part)).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}
