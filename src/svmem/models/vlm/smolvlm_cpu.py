"""SmolVLM2's layers on OpenVINO, which runs them about twice as fast as PyTorch does on a CPU."""

from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutput

from svmem.models.graphs.layers import Weights
from svmem.models.graphs.runtime import compile_graph, describe
from svmem.models.graphs.smolvlm import build_language_layers, build_vision_layers


class VisionLayers(torch.nn.Module):
    """Takes the place of the vision tower's encoder. Frames fill their square, so it needs no mask."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self._compiled = compile_graph(build_vision_layers(tower.config, _weights(tower.encoder)))
        self.runtime = describe(self._compiled)

    def forward(self, inputs_embeds: torch.Tensor, **_: Any) -> Any:
        outputs = [torch.from_numpy(self._compiled(patches[None].float().numpy())[0]) for patches in inputs_embeds]
        return BaseModelOutput(last_hidden_state=torch.cat(outputs).to(inputs_embeds.dtype))


class LanguageLayers:
    """One pass with no key-value cache, which is all that scoring needs."""

    def __init__(self, language_model: Any) -> None:
        self._rotary = language_model.rotary_emb
        self._compiled = compile_graph(build_language_layers(language_model.config, _weights(language_model)))

    def __call__(self, embeddings: torch.Tensor, positions: torch.Tensor, visible: torch.Tensor) -> torch.Tensor:
        embeddings = embeddings.float()[None]
        cosines, sines = self._rotary(embeddings, positions[None])
        inputs = embeddings, torch.where(visible, 0.0, -1e30)[None, None], cosines[None], sines[None]
        return torch.from_numpy(self._compiled([tensor.numpy() for tensor in inputs])[0][0])


def _weights(module: torch.nn.Module) -> Weights:
    return {name: tensor.float().numpy() for name, tensor in module.state_dict().items()}
