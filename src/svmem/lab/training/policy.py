"""The network with weights that PyTorch can train, and the probabilities of its actions."""

from collections.abc import Mapping

import torch
from torch.nn import functional

from svmem.errors import SvmemError
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.kernels import Array, Kernels
from svmem.selectors.agent.network import Network, Scores, weight_shapes
from svmem.selectors.agent.slots import Tokens


class TorchKernels(Kernels):
    def linear(self, inputs: Array, weight: Array, bias: Array) -> Array:
        return functional.linear(inputs, weight, bias)

    def normalise(self, inputs: Array, weight: Array, bias: Array) -> Array:
        return functional.layer_norm(inputs, weight.shape, weight, bias)

    def attend(self, query: Array, key: Array, value: Array) -> Array:
        return functional.scaled_dot_product_attention(query, key, value)

    def relu(self, inputs: Array) -> Array:
        return inputs.relu()

    def tanh(self, inputs: Array) -> Array:
        return inputs.tanh()


class Policy:
    """Always float32: in bfloat16, (t - 1) / t is 1 from t = 512."""

    def __init__(self, config: AgentConfig, weights: Mapping[str, Array], device: str = "cpu") -> None:
        self.device = device
        self.weights = {
            name: torch.as_tensor(weights[name]).detach().to(device, copy=True).requires_grad_()
            for name in sorted(weights)
        }
        self.configure(config)

    @classmethod
    def untrained(cls, config: AgentConfig, seed: int, device: str = "cpu") -> Policy:
        generator = torch.Generator().manual_seed(seed)

        def initial(name: str, shape: tuple[int, ...]) -> torch.Tensor:
            if name.endswith("norm.weight"):
                return torch.ones(shape)
            if name.endswith("bias") or ".direct." in name:
                return torch.zeros(shape)
            gain = 0.1 if name.endswith("output.weight") else 1
            return torch.randn(shape, generator=generator) * gain / shape[-1] ** 0.5

        return cls(config, {name: initial(name, shape) for name, shape in weight_shapes(config).items()}, device)

    def configure(self, config: AgentConfig) -> None:
        self.config = config
        self.network = Network(config, self.weights, TorchKernels())
        # On a CPU these arrays are views of the tensors, and NumPy has less overhead for each small step.
        self._on_numpy = self.as_numpy() if self.device == "cpu" else None

    def as_numpy(self) -> Network:
        return Network(self.config, {name: weight.detach().cpu().numpy() for name, weight in self.weights.items()})

    def tensor(self, array: Array) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    def __call__(self, semantic: Tokens, temporal: Tokens) -> Scores:
        """NumPy in and out, for rollouts."""
        if self._on_numpy:
            return self._on_numpy(semantic, temporal)
        with torch.no_grad():
            return Scores(
                *(score.cpu().numpy() for score in self.network(self.tensor(semantic), self.tensor(temporal)))
            )

    def update(self, optimiser: torch.optim.Optimizer) -> None:
        if not torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0).isfinite():
            raise SvmemError("training diverged: the gradient is not finite; lower the learning rate")
        optimiser.step()
        optimiser.zero_grad()


def log_probabilities(scores: Scores) -> torch.Tensor:
    """(rows, K + 1), by the column that goes: a step's discard term, plus its slot term when kept."""
    kept = functional.logsigmoid(-scores.discard)[:, None] + scores.replace.log_softmax(dim=1)
    return torch.cat([kept, functional.logsigmoid(scores.discard)[:, None]], dim=1)
