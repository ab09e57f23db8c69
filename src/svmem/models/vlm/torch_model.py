"""Any image-text model of transformers, on any device, through its documented calls."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from svmem.errors import ModelError
from svmem.models.hardware import torch_precision
from svmem.models.hub import pretrained
from svmem.models.vlm.base import BARE, Framing, OnText, Part, Reply, Usage, check_wanted
from svmem.models.vlm.chat_format import VisualTokens
from svmem.models.vlm.local import Chooser, LocalModel
from svmem.models.vlm.processor import FrameProcessor

_TAKING_VISUAL_TOKENS = ("smolvlm", "idefics3", "internvl", "qwen3_vl", "qwen3_vl_moe")


class TorchModel(LocalModel):
    arrays = safetensors.torch
    chat: FrameProcessor

    def __init__(self, name: str, device: str, precision: torch.dtype | None = None) -> None:
        self.device, self.precision = device, precision or torch_precision(device)
        config = pretrained(transformers.AutoConfig.from_pretrained, name)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise ModelError(f"{name!r} is a {config.model_type} model, which cannot answer about images")
        most_tokens = getattr(config.get_text_config(), "max_position_embeddings", None)
        super().__init__(name, FrameProcessor(name, config), most_tokens)
        load = transformers.AutoModelForImageTextToText.from_pretrained
        self.network = pretrained(load, name, dtype=self.precision, use_safetensors=True)
        self.network.to(device).eval().requires_grad_(False)
        self.can_decline = config.model_type != "smolvlm"
        self.takes_visual_tokens = config.model_type in _TAKING_VISUAL_TOKENS
        self.runtime = f"torch {torch.__version__} {device.partition(':')[0]} {self.precision}"
        ends = self.network.generation_config.eos_token_id
        self._ends = {self.chat.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._end = self.chat.tokenizer.eos_token_id
        self._read: tuple[list[int], Sequence[VisualTokens], Any] | None = None

    @torch.inference_mode()
    def visual_tokens(self, image: Image.Image) -> VisualTokens:
        inputs = self.chat(self.chat.image_token, [image]).to(self.device, self.precision)
        pixels = {key: value for key, value in inputs.items() if key.startswith(("pixel_", "image_"))}
        with self._lock:
            features = self.network.get_image_features(**pixels, return_dict=True)
        tokens = {"input_ids": inputs["input_ids"][0], "embeddings": features.pooler_output[0]}
        if "image_grid_thw" in inputs:  # Qwen3-VL also feeds its first layers, and has 3-D positions
            tokens["grid"] = inputs["image_grid_thw"][0]
            tokens["deepstack"] = torch.stack([layer[0] for layer in features.deepstack_features])
        return {key: value.cpu().contiguous() for key, value in tokens.items()}

    @torch.inference_mode()
    def predictions(
        self, shared: list[int], frames: Sequence[VisualTokens], branches: Sequence[list[int]], counts: Sequence[int]
    ) -> list[NDArray[np.float32]]:
        with self._lock:
            rows = []
            for branch, count in zip(branches, counts, strict=True):
                states = self._pass(branch, self._after(shared, frames), output_hidden_states=True).hidden_states[-1]
                rows.append((states[0, -count:].to(self._head) @ self._head.T).log_softmax(-1).float().cpu().numpy())
            return rows

    def reply(
        self,
        parts: Sequence[Part],
        max_tokens: int,
        on_text: OnText | None = None,
        stop: threading.Event | None = None,
        framing: Framing = BARE,
    ) -> Reply:
        if self.takes_visual_tokens:
            return super().reply(parts, max_tokens, on_text, stop, framing)
        check_wanted(stop)
        reply = self.plain_reply(parts, max_tokens, framing)
        if on_text:
            on_text(reply.text)
        return reply

    @torch.inference_mode()
    def plain_reply(self, parts: Sequence[Part], max_tokens: int, framing: Framing = BARE) -> Reply:
        """Through transformers' own `generate`, which suits any image-text model."""
        images = [part for part in parts if not isinstance(part, str)]
        with self._lock:
            inputs = self.chat(self.chat.render(parts, framing), images).to(self.device, self.precision)
            length = inputs["input_ids"].shape[1]
            self.check_length(length + max_tokens, len(images))
            self._read = None
            greedily = {"do_sample": False, "use_cache": True, "max_new_tokens": max_tokens + 1}
            tokens = self.network.generate(**inputs, **greedily)[0, length:]
            is_cut = len(tokens) > max_tokens and int(tokens[-1]) not in self._ends
            written = tokens[:max_tokens].tolist()
            return Reply(self.chat.decode(written), is_cut, Usage(length, len(written)))

    @torch.inference_mode()
    def _generate(
        self,
        ids: list[int],
        frames: Sequence[VisualTokens],
        tail: list[int],
        choose: Chooser,
        stop: threading.Event | None,
    ) -> Iterator[int]:
        cache = self._after(ids, frames)
        while (token := choose(self._pass(tail, cache).logits[0, -1].float().cpu().numpy())) not in self._ends:
            yield token
            tail = [token]

    def _after(self, ids: list[int], frames: Sequence[VisualTokens]) -> Any:
        """The keys and values of these. Those of the latest are kept, for a further question."""
        if self._read and self._read[0] == ids and all(map(_are_alike, frames, self._read[1], strict=True)):
            if surplus := (cache := self._read[2]).get_seq_length() - len(ids):
                cache.crop(-surplus)
            return cache
        self._read, cache = None, transformers.DynamicCache(config=self.network.config)
        if ids:
            self._pass(ids, cache, **self._image_inputs(ids, frames))
            self._read = ids, frames, cache
        return cache

    def _pass(self, ids: list[int], cache: Any, **inputs: Any) -> Any:
        read, self._read = self._read, None  # an interrupted pass leaves the cache unusable
        line = torch.tensor([ids], device=self.device)
        if not (read or "mm_encoder_outputs" in inputs):  # or Qwen3-VL would go by the last frames that it saw
            inputs["position_ids"] = torch.arange(len(ids), device=self.device)[None] + cache.get_seq_length()
        outputs = self.network(input_ids=line, cache=cache, use_cache=True, logits_to_keep=1, **inputs)
        self._read = read
        return outputs

    def _image_inputs(self, ids: list[int], frames: Sequence[VisualTokens]) -> dict[str, Any]:
        images = transformers.modeling_outputs.BaseModelOutputWithPooling()
        images["pooler_output"] = torch.cat([frame["embeddings"] for frame in frames]).to(self.device)
        if "grid" not in frames[0]:
            return {"mm_encoder_outputs": {"image": images}}
        layers = torch.cat([frame["deepstack"] for frame in frames], dim=1).to(self.device)
        images["pooler_output"], images["deepstack_features"] = [images.pooler_output], [[layer] for layer in layers]
        return {
            "mm_encoder_outputs": {"image": images},
            "image_grid_thw": torch.stack([frame["grid"] for frame in frames]).to(self.device),
            "mm_token_type_ids": (torch.tensor([ids], device=self.device) == self.network.config.image_token_id).int(),
        }

    @cached_property
    def _head(self) -> torch.Tensor:
        """In bfloat16, logits come in steps of 0.125, which would drown small differences.

        On a CPU, float32's last digits depend on the number of threads, so a Ray worker's would differ.
        """
        weight = self.network.get_output_embeddings().weight
        return weight.double() if self.device == "cpu" else weight.float()


def _are_alike(one: VisualTokens, other: VisualTokens) -> bool:
    return torch.equal(one["embeddings"], other["embeddings"])
