"""SmolVLM2 on a CPU, with no PyTorch."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import safetensors.numpy
from PIL import Image
from tokenizers import Tokenizer

from svmem.common.progress import activity
from svmem.models import graphs
from svmem.models.graphs.arithmetic import InFloats, InIntegers
from svmem.models.graphs.layers import Array
from svmem.models.graphs.runtime import (
    FLOAT32_RUNTIME,
    IN_FLOAT32,
    INTEGER_RUNTIME,
    compile_graph,
    compile_once,
    native_runtime,
)
from svmem.models.graphs.smolvlm import build_language_model, build_vision
from svmem.models.hub import loading, model_file, model_version
from svmem.models.vlm.base import BARE, Framing, Part
from svmem.models.vlm.chat_format import ChatFormat, VisualTokens
from svmem.models.vlm.context import Context
from svmem.models.vlm.local import Chooser, LocalModel
from svmem.models.weights import StoredWeights

# Part of the keys of compiled graphs and cached scores. Raise it whenever they would come out differently.
_VERSION = 2
_FRAMES_AT_EASE, _MOST_PACKED_TOKENS = 4, 2048
# transformers reads the same download on a GPU, and would go on without some of these, such as the token to stop at.
_SETTINGS = ("generation_config", "tokenizer_config", "preprocessor_config", "processor_config", "chat_template")


class SmolChat(ChatFormat):
    image_token = "<image>"

    def __init__(self, name: str) -> None:
        self._tokenizer = Tokenizer.from_file(str(model_file(name, "tokenizer.json")))
        super().__init__(token.content for token in self._tokenizer.get_added_tokens_decoder().values())

    def render(self, parts: Sequence[object], framing: Framing = BARE) -> str:
        before = "".join(
            f"{role.capitalize()}: {self.as_text(text)}<end_of_utterance>\n" for role, text in framing.turns
        )
        message = "".join(self.as_text(part) if isinstance(part, str) else self.image_token for part in parts)
        return f"<|im_start|>{before}User:{' ' * isinstance(parts[0], str)}{message}<end_of_utterance>\nAssistant:"

    def tokenize(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens)

    def tokenizer_json(self) -> str:
        return self._tokenizer.to_str()

    def frame(self, length: int) -> list[int]:
        border = "<fake_token_around_image>"
        return self.tokenize(f"{border}<global-img>{self.image_token * length}{border}")


class BuiltInModel(LocalModel):
    arrays, can_decline, frames_at_ease = safetensors.numpy, False, _FRAMES_AT_EASE
    chat: SmolChat

    def __init__(self, name: str, in_floats: bool = False, in_float32: bool = False) -> None:
        """Floats are bfloat16 on a processor that has it, unless `in_float32`."""
        self._config = json.loads(model_file(name, "config.json").read_bytes())
        for settings in _SETTINGS:
            model_file(name, f"{settings}.json")
        super().__init__(name, SmolChat(name), self._config["text_config"]["max_position_embeddings"])
        (self._end,) = self.chat.tokenize("<end_of_utterance>")
        self._weights, self._in_floats = StoredWeights(name), in_floats or not graphs.suit_integers()
        self._precision, floats = (IN_FLOAT32, FLOAT32_RUNTIME) if in_float32 else ({}, native_runtime())
        self.runtime = f"{floats if self._in_floats else INTEGER_RUNTIME}, graphs {_VERSION}"

    def warm_up(self) -> None:
        with self._lock:
            _ = self._vision, self._of_checks, self._of_replies

    def visual_tokens(self, image: Image.Image) -> VisualTokens:
        side = self._config["vision_config"]["image_size"]
        pixels = np.asarray(image.convert("RGB").resize((side, side), Image.Resampling.LANCZOS))
        with self._lock:
            embeddings = self._vision(pixels[None])[0][0]
        return {"input_ids": np.array(self.chat.frame(len(embeddings))), "embeddings": embeddings}

    def read_ahead(self, parts: Sequence[Part], stop: threading.Event, framing: Framing = BARE) -> None:
        with self._lock:
            ids, frames, _ = self._prompt(parts, 1, stop, framing)
            if ids:
                self._of_replies.read(self._embedded(ids, frames), stop)

    def predictions(
        self, shared: list[int], frames: Sequence[VisualTokens], branches: Sequence[list[int]], counts: Sequence[int]
    ) -> list[Array]:
        """The branches are packed behind the frames, each masked from the others."""
        states, per_run = [], max(1, _MOST_PACKED_TOKENS // max(map(len, branches)))
        for first in range(0, len(branches), per_run):
            parts = [shared, *branches[first : first + per_run]]
            lengths = list(map(len, parts))
            part = np.repeat(np.arange(len(parts)), lengths)
            embeddings = self._embedded([token for one in parts for token in one], frames)
            with self._lock:
                packed = self._of_checks.states_of(embeddings, np.tril((part[:, None] == part) | (part == 0)))
            states += np.split(packed, np.cumsum(lengths))[1:-1]
        rows = [branch[-count:] for branch, count in zip(states, counts, strict=True)]
        logits = np.concatenate(rows, dtype=np.float64) @ self._head.T
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return np.split(logits.astype(np.float32), np.cumsum(counts)[:-1])

    def _generate(
        self,
        ids: list[int],
        frames: Sequence[VisualTokens],
        tail: list[int],
        choose: Chooser,
        stop: threading.Event | None,
    ) -> Iterator[int]:
        context = self._of_replies
        context.read(self._embedded(ids + tail, frames), stop)
        while (token := choose(context.logits)) != self._end:
            yield token
            context.add(self._embedded([token]))

    def _next_logits(self, ids: list[int], frames: Sequence[VisualTokens], tail: list[int]) -> Array:
        self._of_checks.read(self._embedded(ids + tail, frames))
        return self._of_checks.logits

    def _embedded(self, ids: list[int], frames: Sequence[VisualTokens] = ()) -> Array:
        embeddings = self._weights.rows("model.text_model.embed_tokens.weight", ids)
        if frames:
            is_image = np.array(ids) == self._config["image_token_id"]
            embeddings[is_image] = np.concatenate([frame["embeddings"] for frame in frames])
        return embeddings

    @cached_property
    def _vision(self) -> Any:
        return self._compiled("vision", partial(build_vision, self._config, self._weights), {})

    @cached_property
    def _language(self) -> Any:
        # OpenVINO would keep kernels for thousands of lengths, at some megabytes each.
        options = {"KV_CACHE_PRECISION": "f32" if self._in_floats else "f16", "CPU_RUNTIME_CACHE_CAPACITY": "64"}
        build = partial(build_language_model, self._config["text_config"], self._weights)
        return self._compiled("words", build, options)

    @cached_property
    def _of_replies(self) -> Context:
        return self._new_context()

    @cached_property
    def _of_checks(self) -> Context:
        """Apart, so that a check does not cost a further question its frames."""
        return self._new_context()

    @cached_property
    def _head(self) -> Any:
        """In float32 the last digits would depend on the number of threads, so a Ray worker's would differ."""
        return self._weights["lm_head.weight"].astype(np.float64)

    def _new_context(self) -> Context:
        return Context(self._language, *(self._config["text_config"][name] for name in ("head_dim", "rope_theta")))

    def _compiled(self, part: str, build: Callable[[InFloats], Any], options: dict[str, str]) -> Any:
        with activity(f"Loading {self.name}"), loading("model", self.name):
            if self._in_floats:
                return compile_graph(build(InFloats()), options=options | self._precision)
            key = [model_version(self.name), _VERSION, part]
            return compile_once(key, lambda: build(InIntegers()), options=options | IN_FLOAT32)
