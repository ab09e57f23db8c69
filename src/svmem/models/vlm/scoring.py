"""Log-probabilities of given answers, with nothing computed twice.

A frame goes through the vision tower once, and a set of frames through the language model once,
with all the questions on it packed behind the frames, each masked from the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from svmem.errors import ModelError
from svmem.models.vlm.local import LocalModel
from svmem.models.vlm.tokens import VisualTokens, frames_of, model_inputs, split_prompt

_MOST_PACKED_TOKENS = 2048


@dataclass(frozen=True)
class Query:
    question: str
    answers: tuple[str, ...]
    """Replies to score. Several may differ only in their last token, as letters do."""


class Scorer:
    def __init__(self, model: LocalModel) -> None:
        if not model.takes_visual_tokens:
            raise ModelError(f"scoring answers needs a SmolVLM2, Qwen3-VL or InternVL model, not {model.name}")
        self.model = model
        self._body = model.network.model
        self._processor = model.processor

    @torch.inference_mode()
    def log_probabilities(
        self, message: Callable[[str], Sequence[str | VisualTokens]], queries: Sequence[Query]
    ) -> list[list[float]]:
        """For each query, each answer's mean log-probability per token. `message` puts a question behind the frames."""
        frames = frames_of(message(""))
        prompts = [split_prompt(self._processor, message(query.question)) for query in queries]
        shared, tails = prompts[0][0], [tail for _, tail in prompts]
        answers = [self._answer_tokens(tail, query) for tail, query in zip(tails, queries, strict=True)]
        branches = [
            self._processor.tokenize(tail) + tokens[0][:-1] for tail, tokens in zip(tails, answers, strict=True)
        ]
        longest = max(map(len, branches))
        self.model.check_length(len(shared) + longest, len(frames))

        hidden: list[torch.Tensor] = []
        per_pass = max(1, _MOST_PACKED_TOKENS // longest)
        for start in range(0, len(branches), per_pass):
            hidden += self._read(shared, frames, branches[start : start + per_pass])
        rows = [states[-len(tokens[0]) :] for states, tokens in zip(hidden, answers, strict=True)]
        predictions = (torch.cat(rows).to(self._head) @ self._head.T).log_softmax(-1).float().cpu()
        return [
            prediction.gather(1, torch.tensor(tokens).T).mean(0).tolist()
            for prediction, tokens in zip(predictions.split(list(map(len, rows))), answers, strict=True)
        ]

    @cached_property
    def _head(self) -> torch.Tensor:
        """In bfloat16, logits come in steps of 0.125, which would drown small differences.

        On a CPU, float32's last digits depend on the number of threads, so a Ray worker's would differ.
        """
        weight = self.model.network.get_output_embeddings().weight
        return weight.double() if self.model.device == "cpu" else weight.float()

    @cached_property
    def _cpu_layers(self) -> Any:
        from svmem.models.vlm.smolvlm_cpu import LanguageLayers

        return LanguageLayers(self._body.text_model)

    def _read(self, shared: list[int], frames: Sequence[VisualTokens], branches: list[list[int]]) -> list[torch.Tensor]:
        """The last hidden states of each branch, as if it alone followed the shared tokens."""
        device = self.model.device
        lengths = [len(shared), *map(len, branches)]
        ids = torch.tensor([token for part in (shared, *branches) for token in part], device=device)
        part = torch.repeat_interleave(torch.tensor(lengths, device=device))
        visible = ((part[:, None] == part) | (part == 0)).tril()
        positions = visible.sum(dim=1) - 1
        inputs = model_inputs(self.model.network, ids, frames)

        if self.model.runs_on_openvino:
            embeddings = self._body.get_input_embeddings()(ids)
            if frames:
                is_image = ids == self._body.config.image_token_id
                embeddings[is_image] = inputs["mm_encoder_outputs"]["image"].pooler_output
            hidden = self._cpu_layers(embeddings, positions, visible)
        else:
            inputs["position_ids"] = inputs["position_ids"][..., positions]
            mask = torch.where(visible, 0.0, -torch.inf).to(self.model.precision)[None, None]
            hidden = self._body(**inputs, attention_mask=mask, use_cache=False).last_hidden_state[0]
        return list(hidden.split(lengths)[1:])

    def _answer_tokens(self, prompt: str, query: Query) -> list[list[int]]:
        space = "" if prompt[-1].isspace() else " "
        answers = [self._processor.tokenize(space + self._processor.as_text(answer)) for answer in query.answers]
        if any(answer[:-1] != answers[0][:-1] for answer in answers):
            raise ModelError(f"{self.model.name} does not write each of {query.answers} as one token")
        return answers
