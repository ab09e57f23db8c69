"""Any DINOv2 or DINOv3 model through transformers, on any device."""

import warnings

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from svmem.frame import Pixels
from svmem.models.encoder.base import LARGEST_BATCH, PIXEL_MEAN, PIXEL_STD, Encoder, as_input, input_side
from svmem.models.encoder.cuda_graphs import Forward, Replayer
from svmem.models.hardware import torch_precision
from svmem.models.hub import pretrained


class TorchEncoder(Encoder):
    def __init__(self, name: str, kind: str, device: str) -> None:
        precision = torch_precision(device)
        # DINOv3's activations overflow float16.
        self._precision = torch.float32 if precision == torch.float16 and "dinov3" in kind else precision
        self._device = device
        model = pretrained(AutoModel.from_pretrained, name, dtype=self._precision, use_safetensors=True)
        self._model = model.to(device).eval()
        self._mean, self._std = (torch.from_numpy(values).to(device) for values in (PIXEL_MEAN, PIXEL_STD))
        self.name = name
        self.runtime = f"torch {torch.__version__} {device.partition(':')[0]} {self._precision}"
        self._run = self._recorded() if device.startswith("cuda") else self._run_eagerly

    @torch.inference_mode()
    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        pixels = torch.from_numpy(np.stack([as_input(thumbnail, self.name) for thumbnail in thumbnails]))
        # On a CPU, rounding depends on the size of the batch, and a resumed memory would drift.
        batches = pixels.split(1) if self._device == "cpu" else [pixels]
        return torch.cat([self._run(batch) for batch in batches]).float().numpy()

    def _forward(self, thumbnails: torch.Tensor) -> torch.Tensor:
        pixels = ((thumbnails - self._mean) / self._std).permute(0, 3, 1, 2).to(self._precision)
        return self._model(pixel_values=pixels).last_hidden_state

    def _run_eagerly(self, thumbnails: torch.Tensor) -> torch.Tensor:
        return self._forward(thumbnails.to(self._device)).cpu()

    @torch.inference_mode()
    def _recorded(self) -> Forward:
        side = input_side(self.name)
        row = torch.zeros(side, side, 3, dtype=torch.uint8, device=self._device)
        try:
            return Replayer(self._forward, row, LARGEST_BATCH)
        except RuntimeError as error:  # a model that reads a value back from the GPU cannot be recorded
            warnings.warn(f"{self.name} runs without CUDA graphs ({str(error).splitlines()[0]})", stacklevel=1)
            return self._run_eagerly
