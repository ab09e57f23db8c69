"""Log-probabilities of given answers, with nothing computed twice.

A frame goes through the vision tower once, and a set of frames through the language model once.
All questions on the set then follow in a single pass, each masked from the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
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
    """Replies to score. Several must each be one token, as letters are."""


class Scorer:
    def __init__(self, model: LocalModel) -> None:
        if model.network.config.model_type not in _FAMILIES:
            raise ModelError(
                f"scoring answers needs a SmolVLM2, Qwen3-VL or InternVL model, not {model.name}"
            )
        self.model = model
        self._body = model.network.model
        self._processor = model.processor
        # In bfloat16, logits come in steps of 0.125, which would drown small differences.
        self._head = model.network.get_output_embeddings().weight.float()

    @torch.inference_mode()
    def visual_tokens(self, image: Image.Image) -> VisualTokens:
        """All that the language model needs of one frame."""
        inputs = self._processor(self._processor.image_token, [image]).to(
            self.model.device, self.model.precision
        )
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
        branches = [self._branch(text[-1], query) for text, query in zip(texts, queries, strict=True)]
        pieces = []
        for text, frame in zip(texts[0], frames, strict=False):
            pieces += [torch.tensor(self._tokenize(text), dtype=torch.long), frame["input_ids"]]
        length = sum(map(len, pieces))
        self.model.check_length(length + max(len(ids) for ids, _ in branches), len(frames))

        cache, next_position = self._read_frames(torch.cat(pieces), frames) if frames else (None, 0)
        scores = []
        per_pass = max(1, _MOST_PACKED_TOKENS // max(len(ids) for ids, _ in branches))
        for start in range(0, len(branches), per_pass):
            scores += self._score_packed(branches[start : start + per_pass], cache, next_position)
        return scores

    def _branch(self, tail: str, query: Query) -> tuple[list[int], list[list[int]]]:
        """The tokens that follow the frames for one query, and the tokens of each of its answers."""
        space = "" if tail[-1].isspace() else " "
        answers = [self._tokenize(space + self._processor.as_text(answer)) for answer in query.answers]
        if any(answer[:-1] != answers[0][:-1] for answer in answers):
            raise ModelError(f"{self.model.name} does not write each of {query.answers} as one token")
        return self._tokenize(tail) + answers[0][:-1], answers

    def _read_frames(self, ids: torch.Tensor, frames: Sequence[VisualTokens]) -> tuple[Any, int]:
        """The key-value cache of the frames, and the position that text goes on from."""
        device = self.model.device
        ids = ids[None].to(device)
        embeddings = torch.cat([frame["embeddings"] for frame in frames]).to(device)
        images = SimpleNamespace(pooler_output=embeddings)
        positions = torch.arange(ids.shape[1], device=device)[None]
        if "grid" in frames[0]:
            layers = torch.cat([frame["deepstack"] for frame in frames], dim=1).to(device)
            images = SimpleNamespace(
                pooler_output=[embeddings], deepstack_features=[[layer] for layer in layers]
            )
            positions, _ = self._body.get_rope_index(
                ids,
                image_grid_thw=torch.stack([frame["grid"] for frame in frames]).to(device),
                mm_token_type_ids=(ids == self._body.config.image_token_id).int(),
            )
        output = self._body(
            input_ids=ids, position_ids=positions, mm_encoder_outputs={"image": images}, use_cache=True
        )
        return output.cache, int(positions.max()) + 1

    def _score_packed(
        self, branches: list[tuple[list[int], list[list[int]]]], cache: Any, next_position: int
    ) -> list[list[float]]:
        device = self.model.device
        lengths = torch.tensor([len(ids) for ids, _ in branches], device=device)
        owner = torch.repeat_interleave(lengths)
        ends = lengths.cumsum(0)
        index = torch.arange(len(owner), device=device)
        own_past = (owner[:, None] == owner) & (index[:, None] >= index)
        shared = cache.get_seq_length() if cache else 0
        visible = torch.cat([own_past.new_ones(len(owner), shared), own_past], dim=1)
        hidden = self._body(
            input_ids=torch.tensor([[token for ids, _ in branches for token in ids]], device=device),
            attention_mask=torch.where(visible, 0.0, -torch.inf).to(self.model.precision)[None, None],
            position_ids=(next_position + index - (ends - lengths)[owner])[None],
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state[0]
        if cache:
            cache.crop(-len(owner))

        steps = [len(answers[0]) for _, answers in branches]
        rows = torch.cat([hidden[end - count : end] for end, count in zip(ends.tolist(), steps, strict=True)])
        predictions = (rows.float() @ self._head.T).log_softmax(-1).cpu()
        return [
            prediction.gather(1, torch.tensor(answers).T).mean(0).tolist()
            for prediction, (_, answers) in zip(predictions.split(steps), branches, strict=True)
        ]

    def _tokenize(self, text: str) -> list[int]:
        return self._processor.tokenizer.encode(text, add_special_tokens=False)
