"""A transformers image-text model on this machine."""

import threading
from collections.abc import Sequence

import torch
from transformers import AutoConfig, AutoModelForImageTextToText

from svmem import graphs
from svmem.errors import ModelError
from svmem.hardware import resolve_device, torch_precision
from svmem.hub import canonical_name, pretrained
from svmem.vlm.base import VideoLLM
from svmem.vlm.processor import FrameProcessor
from svmem.vlm.prompt import Part


class LocalModel(VideoLLM):
    def __init__(self, name: str, device: str = "auto", precision: torch.dtype | None = None) -> None:
        """Naming a `precision` gives plain PyTorch in it, in place of the path tuned for the device."""
        self.name = canonical_name(name)
        self.device = resolve_device(device)
        self.precision = precision or torch_precision(self.device)
        config = pretrained(AutoConfig.from_pretrained, self.name)
        if type(config) not in AutoModelForImageTextToText._model_mapping:
            raise ModelError(f"{name!r} is a {config.model_type} model, which cannot answer about images")
        self.processor = FrameProcessor(self.name, config)
        network = pretrained(
            AutoModelForImageTextToText.from_pretrained, self.name, dtype=self.precision, use_safetensors=True
        )
        self.network = network.to(self.device).eval().requires_grad_(False)
        self.lock = threading.Lock()
        self.runtime = f"torch {torch.__version__} {self.device.partition(':')[0]} {self.precision}"
        self.runs_on_openvino = precision is None and config.model_type == "smolvlm" and graphs.suit(self.device)
        if self.runs_on_openvino:
            from svmem.vlm.smolvlm_cpu import VisionLayers

            tower = self.network.model.vision_model
            tower.encoder = VisionLayers(tower)
            self.runtime += f", {tower.encoder.runtime}"

    @torch.inference_mode()
    def reply(self, parts: Sequence[Part], max_tokens: int) -> str:
        images = [part for part in parts if not isinstance(part, str)]
        with self.lock:
            inputs = self.processor(self.processor.render(parts), images).to(self.device, self.precision)
            length = inputs["input_ids"].shape[1]
            self.check_length(length + max_tokens, len(images))
            output = self.network.generate(**inputs, do_sample=False, max_new_tokens=max_tokens)
            return self.processor.tokenizer.decode(output[0, length:], skip_special_tokens=True)

    def check_length(self, tokens: int, images: int) -> None:
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", tokens)
        if tokens > limit:
            raise ModelError(
                f"{images} images, the question and the reply take {tokens:,} tokens, but {self.name} reads "
                f"at most {limit:,}; keep fewer frames, or tile them with --max-images"
            )
