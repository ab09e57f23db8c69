"""Log-probabilities of given answers, with nothing computed twice.

A frame goes through the vision tower once, and a set of frames through the language model once,
with all the questions on it packed behind the frames, each masked from the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import torch
from PIL import Image

from svmem.errors import ModelError
from svmem.vlm.local import LocalModel
from svmem.vlm.prompt import frame_captions, interleave

VisualTokens = dict[str, torch.Tensor]

_FAMILIES = ("smolvlm", "idefics3", "internvl", "qwen3_vl", "qwen3_vl_moe")
_MOST_PACKED_TOKENS = 2048


@dataclass(frozen=True)
class Query:
    question: str
    answers: tuple[str, ...]
    """Replies to score. Several may differ only in their last token, as letters do."""


class Scorer:
    def __init__(self, model: LocalModel) -> None:
        if model.network.config.model_type not in _FAMILIES:
            raise ModelError(f"scoring answers needs a SmolVLM2, Qwen3-VL or InternVL model, not {model.name}")
        self.model = model
        self._body = model.network.model
        self._processor = model.processor

    @torch.inference_mode()
    def visual_tokens(self, image: Image.Image) -> VisualTokens:
        """All that the language model needs of one frame."""
        inputs = self._processor(self._processor.image_token, [image]).to(self.model.device, self.model.precision)
        pixels = {key: value for key, value in inputs.items() if key.startswith(("pixel_", "image_"))}
        features = self._body.get_image_features(**pixels, return_dict=True)
        tokens = {"input_ids": inputs["input_ids"][0], "embeddings": features.pooler_output[0]}
        if "image_grid_thw" in inputs:  # Qwen3-VL also feeds its first layers, and has 3-D positions
            tokens["grid"] = inputs["image_grid_thw"][0]
            tokens["deepstack"] = torch.stack([layer[0] for layer in features.deepstack_features])
        return {key: value.cpu().contiguous() for key, value in tokens.items()}

    @torch.inference_mode()
    def log_probabilities(
        self, times: Sequence[float], frames: Sequence[VisualTokens], queries: Sequence[Query]
    ) -> list[list[float]]:
        """For each query, each answer's mean log-probability per token."""
        captions = frame_captions(times)
        prompts = [self._processor.render(interleave(captions, frames, query.question)) for query in queries]
        texts = [prompt.split(self._processor.image_token) for prompt in prompts]
        shared: list[int] = []
        for text, frame in zip(texts[0], frames, strict=False):
            shared += self._tokenize(text) + frame["input_ids"].tolist()
        answers = [self._answer_tokens(text[-1], query) for text, query in zip(texts, queries, strict=True)]
        branches = [self._tokenize(text[-1]) + tokens[0][:-1] for text, tokens in zip(texts, answers, strict=True)]
        longest = max(map(len, branches))
        self.model.check_length(len(shared) + longest, len(frames))

        hidden: list[torch.Tensor] = []
        per_pass = max(1, _MOST_PACKED_TOKENS // longest)
        for start in range(0, len(branches), per_pass):
            hidden += self._read(shared, frames, branches[start : start + per_pass])
        rows = [states[-len(tokens[0]) :] for states, tokens in zip(hidden, answers, strict=True)]
        predictions = (torch.cat(rows).float() @ self._head.T).log_softmax(-1).cpu()
        return [
            prediction.gather(1, torch.tensor(tokens).T).mean(0).tolist()
            for prediction, tokens in zip(predictions.split(list(map(len, rows))), answers, strict=True)
        ]

    @cached_property
    def _head(self) -> torch.Tensor:
        """In bfloat16, logits come in steps of 0.125, which would drown small differences."""
        return self.model.network.get_output_embeddings().weight.float()

    @cached_property
    def _cpu_layers(self) -> Any:
        from svmem.vlm.smolvlm_cpu import LanguageLayers

        return LanguageLayers(self._body.text_model)

    def _read(self, shared: list[int], frames: Sequence[VisualTokens], branches: list[list[int]]) -> list[torch.Tensor]:
        """The last hidden states of each branch, as if it alone followed the shared tokens."""
        device = self.model.device
        lengths = [len(shared), *map(len, branches)]
        ids = torch.tensor([token for part in (shared, *branches) for token in part], device=device)
        part = torch.repeat_interleave(torch.tensor(lengths, device=device))
        visible = ((part[:, None] == part) | (part == 0)).tril()
        positions = visible.sum(dim=1) - 1
        is_image = ids == self._body.config.image_token_id
        embeddings = torch.cat([frame["embeddings"] for frame in frames]).to(device) if frames else None

        if self.model.runs_on_openvino:
            inputs = self._body.get_input_embeddings()(ids)
            if embeddings is not None:
                inputs[is_image] = embeddings
            return list(self._cpu_layers(inputs, positions, visible).split(lengths)[1:])

        images = SimpleNamespace(pooler_output=embeddings) if frames else None
        positions = positions[None]
        if frames and "grid" in frames[0]:
            layers = torch.cat([frame["deepstack"] for frame in frames], dim=1).to(device)
            images = SimpleNamespace(pooler_output=[embeddings], deepstack_features=[[layer] for layer in layers])
            grids = torch.stack([frame["grid"] for frame in frames]).to(device)
            in_line, _ = self._body.get_rope_index(
                ids[None], image_grid_thw=grids, mm_token_type_ids=is_image[None].int()
            )
            positions = in_line[..., positions[0]]
        output = self._body(
            input_ids=ids[None],
            position_ids=positions,
            attention_mask=torch.where(visible, 0.0, -torch.inf).to(self.model.precision)[None, None],
            mm_encoder_outputs={"image": images},
            use_cache=False,
        )
        return list(output.last_hidden_state[0].split(lengths)[1:])

    def _answer_tokens(self, prompt: str, query: Query) -> list[list[int]]:
        space = "" if prompt[-1].isspace() else " "
        answers = [self._tokenize(space + self._processor.as_text(answer)) for answer in query.answers]
        if any(answer[:-1] != answers[0][:-1] for answer in answers):
            raise ModelError(f"{self.model.name} does not write each of {query.answers} as one token")
        return answers

    def _tokenize(self, text: str) -> list[int]:
        return self._processor.tokenizer.encode(text, add_special_tokens=False)
