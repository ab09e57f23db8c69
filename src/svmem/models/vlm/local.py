"""A transformers image-text model on this machine."""

import hashlib
import threading
from collections.abc import Sequence

import torch
from PIL import Image
from transformers import AutoConfig, AutoModelForImageTextToText

from svmem.errors import ModelError
from svmem.models import graphs
from svmem.models.hardware import resolve_device, torch_precision
from svmem.models.hub import canonical_name, pretrained
from svmem.models.vlm.base import OnText, Part, Reply, VideoLLM, check_wanted
from svmem.models.vlm.generation import Generator
from svmem.models.vlm.processor import FrameProcessor
from svmem.models.vlm.tokens import FAMILIES, VisualTokens, frames_of, model_inputs, split_prompt, visual_tokens

_RECENT_FRAMES = 160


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
        self.can_decline = config.model_type != "smolvlm"
        self._lock = threading.RLock()
        self._generator = Generator(self.network, self.processor.tokenizer.eos_token_id)
        self._recent: dict[object, VisualTokens] = {}
        self.runtime = f"torch {torch.__version__} {self.device.partition(':')[0]} {self.precision}"
        self.runs_on_openvino = precision is None and config.model_type == "smolvlm" and graphs.suit(self.device)
        if self.runs_on_openvino:
            from svmem.models.vlm.smolvlm_cpu import VisionLayers

            tower = self.network.model.vision_model
            tower.encoder = VisionLayers(tower)
            self.runtime += f", {tower.encoder.runtime}"

    @property
    def takes_visual_tokens(self) -> bool:
        return self.network.config.model_type in FAMILIES

    def visual_tokens(self, image: Image.Image) -> VisualTokens:
        with self._lock:
            return visual_tokens(self.network, self.processor, image)

    def reply(
        self, parts: Sequence[Part], max_tokens: int, on_text: OnText | None = None, stop: threading.Event | None = None
    ) -> Reply:
        check_wanted(stop)
        if not self.takes_visual_tokens:
            reply = self.plain_reply(parts, max_tokens)
            if on_text:
                on_text(reply.text)
            return reply
        images = [part for part in parts if not isinstance(part, str)]
        if images:  # refuse too many before spending minutes on them
            self.check_length(len(images) * len(self._recall(images[0])["input_ids"]) + max_tokens, len(images))
        tokens: list[str | VisualTokens] = []
        for part in parts:
            check_wanted(stop)
            tokens.append(part if isinstance(part, str) else self._recall(part))
        return self._reply_to_tokens(tokens, max_tokens, on_text, stop)

    @torch.inference_mode()
    def log_odds_of_yes(self, parts: Sequence[Part]) -> float:
        tokens = [part if isinstance(part, str) else self._recall(part) for part in parts]
        with self._lock:
            ids, tail = split_prompt(self.processor, tokens)
            line = torch.tensor(ids + self.processor.tokenize(tail), device=self.device)
            self.check_length(len(line), len(frames_of(tokens)))
            hidden = self.network.model(**model_inputs(self.network, line, frames_of(tokens))).last_hidden_state[0, -1]
        words = [self.processor.tokenize(word)[0] for word in (" Yes", " No")]
        yes, no = self.network.get_output_embeddings().weight[words].float() @ hidden.float()
        return float(yes - no)

    def _reply_to_tokens(
        self, parts: Sequence[str | VisualTokens], max_tokens: int, on_text: OnText | None, stop: threading.Event | None
    ) -> Reply:
        """It looks one token further, to tell an answer that ends at the limit from one that is cut."""
        with self._lock:
            ids, tail = split_prompt(self.processor, parts)
            frames, tail_ids = frames_of(parts), self.processor.tokenize(tail)
            self.check_length(len(ids) + len(tail_ids) + max_tokens, len(frames))
            tokens, text, sent = [], "", 0
            for token in self._generator.generate(ids, frames, tail_ids, max_tokens + 1):
                check_wanted(stop)
                tokens.append(token)
                text = self.processor.tokenizer.decode(tokens[:max_tokens], skip_special_tokens=True)
                if on_text and not text.endswith("\ufffd"):  # or the next token completes a character
                    on_text(text[sent:])
                    sent = len(text)
            if on_text:
                on_text(text[sent:])
            return Reply(text, len(tokens) > max_tokens)

    @torch.inference_mode()
    def plain_reply(self, parts: Sequence[Part], max_tokens: int) -> Reply:
        """Through transformers' own `generate`, which suits any image-text model."""
        images = [part for part in parts if not isinstance(part, str)]
        with self._lock:
            inputs = self.processor(self.processor.render(parts), images).to(self.device, self.precision)
            length = inputs["input_ids"].shape[1]
            self.check_length(length + max_tokens, len(images))
            tokens = self.network.generate(**inputs, do_sample=False, max_new_tokens=max_tokens + 1)[0, length:]
            is_cut = len(tokens) > max_tokens and int(tokens[-1]) not in self._generator.ends
            return Reply(self.processor.tokenizer.decode(tokens[:max_tokens], skip_special_tokens=True), is_cut)

    def _recall(self, image: Image.Image) -> VisualTokens:
        """Between two questions most of a memory stays the same."""
        key = (image.size, hashlib.sha256(image.tobytes()).digest())
        with self._lock:
            self._recent[key] = self._recent.pop(key) if key in self._recent else self.visual_tokens(image)
            if len(self._recent) > _RECENT_FRAMES:
                del self._recent[next(iter(self._recent))]
            return self._recent[key]

    def check_length(self, tokens: int, images: int) -> None:
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", tokens)
        if tokens > limit:
            raise ModelError(
                f"{images} images, the question and the reply take {tokens:,} tokens or more, but {self.name} reads "
                f"at most {limit:,}; keep fewer frames, or tile them with --max-images"
            )
