"""A conversation as the providers' APIs take it."""

import base64
from collections.abc import Sequence
from typing import Any

from svmem.frame import encode_jpeg
from svmem.models.vlm.base import Framing, Part

FORMATS = ("openai", "anthropic")


def as_messages(parts: Sequence[Part], framing: Framing, format: str = "openai") -> list[dict[str, Any]]:
    before = [{"role": role, "content": text} for role, text in framing.turns]
    return [*before, {"role": "user", "content": [_as_content(part, format) for part in parts]}]


def _as_content(part: Part, format: str) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = base64.b64encode(encode_jpeg(part)).decode()
    if format == "anthropic":
        return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}
