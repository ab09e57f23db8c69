"""The `paper` preset in eager float32, with DINOv2-base standing in for DINOv3. Untrained weights cost the same."""

import torch
from transformers import AutoModel

from svmem.lab.training.policy import Policy, TorchKernels
from svmem.models.encoder.base import PIXEL_MEAN, PIXEL_STD, Encoder
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.network import Network
from svmem.selectors.agent.selector import Agent


class EagerEncoder(Encoder):
    name = "facebook/dinov2-base"

    def __init__(self):
        self.model = AutoModel.from_pretrained(self.name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def tokens(self, thumbnails):
        pixels = torch.from_numpy((thumbnails - PIXEL_MEAN) / PIXEL_STD).permute(0, 3, 1, 2)
        return self.model(pixel_values=pixels).last_hidden_state.numpy()


class EagerNetwork(Network):
    @torch.inference_mode()
    def branch(self, name, tokens, capacity):
        scores = super().branch(name, torch.from_numpy(tokens), capacity)
        return type(scores)(*(score.numpy() for score in scores))


def paper_agent(capacity):
    config = AgentConfig(preset="paper", encoder=EagerEncoder.name)
    return Agent(EagerNetwork(config, Policy.untrained(config, 0).weights, TorchKernels()), capacity)
