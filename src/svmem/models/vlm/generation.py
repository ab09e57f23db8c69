"""Greedy replies that read an unchanged set of frames only once."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from svmem.models.vlm.tokens import VisualTokens, model_inputs


class Generator:
    """Keeps the key-value cache of the latest frames, which a further question goes on from."""

    def __init__(self, network: Any, end_of_text: int | None) -> None:
        self._network = network
        ends = network.generation_config.eos_token_id
        self.ends = {end_of_text, *(ends if isinstance(ends, list) else [ends])}
        self._ids: list[int] | None = None
        self._frames: Sequence[VisualTokens] = ()
        self._cache: Any = None
        self._next_position = 0

    @torch.inference_mode()
    def generate(
        self, ids: list[int], frames: Sequence[VisualTokens], tail: list[int], max_tokens: int
    ) -> Iterator[int]:
        """The reply to `ids`, which hold the frames, followed by `tail`."""
        same_frames = ids == self._ids and all(
            torch.equal(new["embeddings"], old["embeddings"]) for new, old in zip(frames, self._frames, strict=True)
        )
        self._ids = None  # an interrupted pass leaves the cache unusable
        if not same_frames:
            self._read(ids, frames)

        device, position = self._network.device, self._next_position
        reply: list[int] = []
        while len(reply) < max_tokens:
            step = reply[-1:] or tail
            hidden = self._network.model(
                input_ids=torch.tensor([step], device=device),
                position_ids=torch.arange(position, position + len(step), device=device)[None],
                cache=self._cache,
                use_cache=True,
            ).last_hidden_state
            position += len(step)
            token = int(self._network.get_output_embeddings()(hidden[0, -1]).argmax())
            if token in self.ends:
                break
            reply.append(token)
            yield token
        self._cache.crop(self._next_position - position)
        self._ids, self._frames = ids, frames

    def _read(self, ids: list[int], frames: Sequence[VisualTokens]) -> None:
        self._cache, self._next_position = DynamicCache(config=self._network.config), 0
        if ids:
            inputs = model_inputs(self._network, torch.tensor(ids, device=self._network.device), frames)
            self._network.model(**inputs, cache=self._cache, use_cache=True)
            self._next_position = int(inputs["position_ids"].max()) + 1
