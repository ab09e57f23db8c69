"""An answer in the shapes of the two APIs, whole or as events."""

import itertools
import json
import secrets
import time
from collections.abc import Iterator
from typing import Any, Protocol

from svmem.asking import Answer
from svmem.server.refusal import Refusal

Document = dict[str, Any]


class Writer(Protocol):
    def whole(self, answer: Answer) -> Document: ...
    def opening(self) -> Iterator[str]: ...
    def piece(self, text: str) -> str: ...
    def closing(self, answer: Answer) -> Iterator[str]: ...
    def failure(self, refusal: Refusal) -> Iterator[str]: ...


class ChatWriter:
    def __init__(self, model: str, streams_usage: bool) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._streams_usage = streams_usage

    def whole(self, answer: Answer) -> Document:
        message = {"role": "assistant", "content": answer.text, "refusal": None}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(answer), "logprobs": None}
        completion = {"object": "chat.completion", "choices": [choice], "usage": _chat_usage(answer)}
        return self._head | completion | _evidence(answer)

    def opening(self) -> Iterator[str]:
        yield self._delta({"role": "assistant", "content": ""})

    def piece(self, text: str) -> str:
        return self._delta({"content": text})

    def closing(self, answer: Answer) -> Iterator[str]:
        yield self._delta({}, _finish_reason(answer), **_evidence(answer))
        if self._streams_usage:
            yield self._chunk(choices=[], usage=_chat_usage(answer))
        yield "data: [DONE]\n\n"

    def failure(self, refusal: Refusal) -> Iterator[str]:
        yield f"data: {refusal.to_json()}\n\ndata: [DONE]\n\n"

    def _delta(self, delta: Document, finish_reason: str | None = None, **more: Any) -> str:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}], **more)

    def _chunk(self, **fields: Any) -> str:
        return f"data: {json.dumps(self._head | {'object': 'chat.completion.chunk'} | fields)}\n\n"


class ResponsesWriter:
    def __init__(self, model: str) -> None:
        key, self._numbers = secrets.token_hex(12), itertools.count()
        head = {"id": f"resp_{key}", "object": "response", "created_at": int(time.time()), "model": model}
        unused = {"tools": [], "tool_choice": "none", "parallel_tool_calls": False, "store": False, "error": None}
        self._begun: Document = head | unused | {"status": "in_progress", "output": [], "incomplete_details": None}
        self._item: Document = {"id": f"msg_{key}", "type": "message", "role": "assistant"}
        self._place = {"item_id": self._item["id"], "output_index": 0, "content_index": 0}

    def whole(self, answer: Answer) -> Document:
        status, (read, written) = "incomplete" if answer.cut else "completed", answer.usage
        usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
        details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        ended = {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if answer.cut else None,
            "output": [self._item | {"status": status, "content": [_output_text(answer.text)]}],
            "usage": usage | details,
        }
        return self._begun | ended | _evidence(answer)

    def opening(self) -> Iterator[str]:
        yield self._event("created", response=self._begun)
        yield self._event("in_progress", response=self._begun)
        yield self._event(
            "output_item.added", output_index=0, item=self._item | {"status": "in_progress", "content": []}
        )
        yield self._event("content_part.added", **self._place, part=_output_text(""))

    def piece(self, text: str) -> str:
        return self._event("output_text.delta", **self._place, delta=text, logprobs=[])

    def closing(self, answer: Answer) -> Iterator[str]:
        response = self.whole(answer)
        yield self._event("output_text.done", **self._place, text=answer.text, logprobs=[])
        yield self._event("content_part.done", **self._place, part=_output_text(answer.text))
        yield self._event("output_item.done", output_index=0, item=response["output"][0])
        yield self._event(response["status"], response=response)

    def failure(self, refusal: Refusal) -> Iterator[str]:
        error = {"code": "server_error", "message": str(refusal)}
        yield self._event("failed", response=self._begun | {"status": "failed", "error": error})

    def _event(self, name: str, **fields: Any) -> str:
        event = {"type": f"response.{name}", "sequence_number": next(self._numbers)} | fields
        return f"event: response.{name}\ndata: {json.dumps(event)}\n\n"


def _finish_reason(answer: Answer) -> str:
    return "length" if answer.cut else "stop"


def _chat_usage(answer: Answer) -> Document:
    read, written = answer.usage
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _output_text(text: str) -> Document:
    return {"type": "output_text", "text": text, "annotations": []}


def _evidence(answer: Answer) -> Document:
    return {"found": answer.found, "frames": [{"time": frame.time, "clock": frame.clock} for frame in answer.frames]}
