"""Any DINOv2 or DINOv3 model through transformers, on any device."""

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel

from svmem.encoder.base import PIXEL_MEAN, PIXEL_STD, Encoder
from svmem.frame import Pixels
from svmem.hardware import torch_precision
from svmem.hub import pretrained


class TorchEncoder(Encoder):
    batch_size = 32

    def __init__(self, name: str, device: str) -> None:
        precision = torch_precision(device)
        # DINOv3's activations overflow float16.
        self._precision = torch.float32 if precision == torch.float16 else precision
        self._device = device
        model = pretrained(AutoModel.from_pretrained, name, dtype=self._precision, use_safetensors=True)
        self._model = model.to(device).eval()
        self._mean, self._std = (torch.from_numpy(values).to(device) for values in (PIXEL_MEAN, PIXEL_STD))
        self.name = name
        self.runtime = f"torch {torch.__version__} {device.partition(':')[0]} {self._precision}"

    @torch.inference_mode()
    def tokens(self, thumbnails: Pixels) -> NDArray[np.float32]:
        pixels = (torch.from_numpy(thumbnails).to(self._device) - self._mean) / self._std
        pixels = pixels.permute(0, 3, 1, 2).to(self._precision)
        # On a CPU, rounding depends on the size of the batch, and a resumed memory would drift.
        batches = pixels.split(1) if self._device == "cpu" else [pixels]
        tokens = [self._model(pixel_values=batch).last_hidden_state for batch in batches]
        return torch.cat(tokens).float().cpu().numpy()
