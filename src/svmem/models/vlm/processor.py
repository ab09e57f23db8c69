"""A transformers processor that takes each frame as one still image."""

from collections.abc import Sequence
from typing import Any

import transformers
from PIL import Image
from transformers.utils import is_torchvision_available

from svmem.models.hub import pretrained
from svmem.models.vlm.base import BARE, Framing
from svmem.models.vlm.chat_format import ChatFormat


class FrameProcessor(ChatFormat):
    def __init__(self, name: str, config: Any) -> None:
        self._processor = load_processor(name, config)
        self.tokenizer = self._processor.tokenizer
        self.image_token = str(self._processor.image_token)
        super().__init__(map(str, self.tokenizer.added_tokens_decoder.values()))

        # By default several models cut a still image into a dozen tiles, at a dozen times the cost.
        images = self._processor.image_processor
        self._image_options: dict[str, Any] = {}
        if hasattr(images, "do_image_splitting"):
            self._image_options["do_image_splitting"] = False
        # SmolVLM2 ends at a square; going there in one step is quicker and keeps more detail.
        self._square = getattr(images, "max_image_size", {}).get("longest_edge")
        if self._square:
            self._image_options["do_resize"] = False
        if hasattr(images, "crop_to_patches"):
            self._image_options["crop_to_patches"] = False

    def render(self, parts: Sequence[object], framing: Framing = BARE) -> str:
        def content(part: object) -> dict[str, str]:
            return {"type": "text", "text": self.as_text(part)} if isinstance(part, str) else {"type": "image"}

        turns = [*((role, [text]) for role, text in framing.turns), ("user", parts)]
        return self.tokenizer.apply_chat_template(
            [{"role": role, "content": list(map(content, said))} for role, said in turns],
            chat_template=self._processor.chat_template,
            add_generation_prompt=True,
            tokenize=False,
        )

    def tokenize(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    def tokenizer_json(self) -> str:
        return self.tokenizer.backend_tokenizer.to_str()

    def __call__(self, text: str, images: Sequence[Image.Image]) -> Any:
        if self._square:
            images = [image.resize((self._square, self._square), Image.Resampling.LANCZOS) for image in images]
        return self._processor(
            text=[text],
            images=[list(images)] if images else None,
            return_tensors="pt",
            add_special_tokens=not text.startswith(self.tokenizer.bos_token or "\0"),
            images_kwargs=self._image_options,
        )


def load_processor(name: str, config: Any) -> Any:
    """Without torchvision, which svmem does not need, leave out the video part that does."""
    if is_torchvision_available():
        return pretrained(transformers.AutoProcessor.from_pretrained, name)

    class WithoutVideo(transformers.PROCESSOR_MAPPING[type(config)]):  # type: ignore[misc]
        @classmethod
        def get_attributes(cls) -> list[str]:
            return [attribute for attribute in super().get_attributes() if attribute != "video_processor"]

        @classmethod
        def from_dict(cls, processor_dict: dict[str, Any], **options: Any) -> Any:
            return super().from_dict(processor_dict | {"video_processor": None}, **options)

    return pretrained(WithoutVideo.from_pretrained, name)
