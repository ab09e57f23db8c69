"""Image-text scores from SigLIP or CLIP, for the selectors that see the question."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoImageProcessor, AutoModel

from svmem.asking.prompt import as_sent
from svmem.errors import ModelError
from svmem.frame import Frame
from svmem.lab.data.clip import Clip
from svmem.lab.data.scenario import Scenario
from svmem.models.hardware import resolve_device, torch_precision
from svmem.models.hub import canonical_name, loading, model_version, pretrained, pretrained_tokenizer


@lru_cache(maxsize=1)
def load_relevance(name: str, device: str) -> Relevance:
    with loading("image-text scorer", name):
        return Relevance(canonical_name(name), resolve_device(device))


class Relevance:
    def __init__(self, name: str, device: str) -> None:
        self._model = pretrained(AutoModel.from_pretrained, name, dtype=torch_precision(device), use_safetensors=True)
        if not hasattr(self._model, "get_text_features"):
            raise ModelError(f"the image-text scorer must be a SigLIP or CLIP model, and {name!r} is not")
        self._model.to(device).eval()
        self._images = pretrained(AutoImageProcessor.from_pretrained, name)
        self._tokenizer = pretrained_tokenizer(name)
        self._version = [model_version(name), type(self._images).__name__, device, str(self._model.dtype)]

    def of_frames(self, scenario: Scenario) -> NDArray[np.float32]:
        by_clip = {clip: self._of_clip(clip) for clip in set(scenario.clips)}
        return np.concatenate([by_clip[clip] for clip in scenario.clips])

    def of_text(self, scenario: Scenario, text: str) -> NDArray[np.float32]:
        stored = scenario.clips[0].cache.remember(
            "text-features", [self._version, text], lambda: self._embed_text(text)
        )
        return np.frombuffer(stored, np.float32)

    def _of_clip(self, clip: Clip) -> NDArray[np.float32]:
        def embed() -> bytes:
            return b"".join(map(self._embed_frame, clip.frames()))

        stored = clip.cache.remember("image-text-features", [self._version, clip.key], embed)
        return np.frombuffer(stored, np.float32).reshape(len(clip.seconds), -1)

    @torch.inference_mode()
    def _embed_frame(self, frame: Frame) -> bytes:
        inputs = self._images(as_sent(frame), return_tensors="pt").to(self._model.device, self._model.dtype)
        return _unit(self._model.get_image_features(**inputs).pooler_output)

    @torch.inference_mode()
    def _embed_text(self, text: str) -> bytes:
        # SigLIP was trained on text padded to full length, and scores poorly without.
        length = self._model.config.text_config.max_position_embeddings
        inputs = self._tokenizer(text, padding="max_length", truncation=True, max_length=length, return_tensors="pt")
        return _unit(self._model.get_text_features(inputs["input_ids"].to(self._model.device)).pooler_output)


def _unit(features: torch.Tensor) -> bytes:
    return torch.nn.functional.normalize(features.float()).cpu().numpy().tobytes()
