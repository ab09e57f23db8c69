"""Prompts built from each frame's visual tokens, so that a frame meets the vision tower only once."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
from PIL import Image

from svmem.models.vlm.processor import FrameProcessor

VisualTokens = dict[str, torch.Tensor]

FAMILIES = ("smolvlm", "idefics3", "internvl", "qwen3_vl", "qwen3_vl_moe")


@torch.inference_mode()
def visual_tokens(network: Any, processor: FrameProcessor, image: Image.Image) -> VisualTokens:
    """All that the language model needs of one frame."""
    inputs = processor(processor.image_token, [image]).to(network.device, network.dtype)
    pixels = {key: value for key, value in inputs.items() if key.startswith(("pixel_", "image_"))}
    features = network.model.get_image_features(**pixels, return_dict=True)
    tokens = {"input_ids": inputs["input_ids"][0], "embeddings": features.pooler_output[0]}
    if "image_grid_thw" in inputs:  # Qwen3-VL also feeds its first layers, and has 3-D positions
        tokens["grid"] = inputs["image_grid_thw"][0]
        tokens["deepstack"] = torch.stack([layer[0] for layer in features.deepstack_features])
    return {key: value.cpu().contiguous() for key, value in tokens.items()}


def split_prompt(processor: FrameProcessor, parts: Sequence[str | VisualTokens]) -> tuple[list[int], str]:
    """The token ids up to the end of the last frame, and the text after it."""
    *texts, tail = processor.render(parts).split(processor.image_token)
    ids: list[int] = []
    for text, frame in zip(texts, frames_of(parts), strict=True):
        ids += processor.tokenize(text) + frame["input_ids"].tolist()
    return ids, tail


def frames_of(parts: Sequence[str | VisualTokens]) -> list[VisualTokens]:
    return [part for part in parts if not isinstance(part, str)]


def model_inputs(network: Any, ids: torch.Tensor, frames: Sequence[VisualTokens]) -> dict[str, Any]:
    """What `network.model` takes for one line of tokens that holds these frames."""
    inputs = {"input_ids": ids[None], "position_ids": torch.arange(len(ids), device=ids.device)[None]}
    if not frames:
        return inputs
    embeddings = torch.cat([frame["embeddings"] for frame in frames]).to(ids.device)
    images = SimpleNamespace(pooler_output=embeddings)
    if "grid" in frames[0]:
        layers = torch.cat([frame["deepstack"] for frame in frames], dim=1).to(ids.device)
        images = SimpleNamespace(pooler_output=[embeddings], deepstack_features=[[layer] for layer in layers])
        inputs["position_ids"], _ = network.model.get_rope_index(
            ids[None],
            image_grid_thw=torch.stack([frame["grid"] for frame in frames]).to(ids.device),
            mm_token_type_ids=(ids == network.config.image_token_id)[None].int(),
        )
    return inputs | {"mm_encoder_outputs": {"image": images}}
