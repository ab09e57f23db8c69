"""Choosing a device and a precision from the machine."""

import platform
import re
import shutil
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from svmem.errors import InputError, needs_extra

if TYPE_CHECKING:
    import torch


def check_device_name(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device):
        raise InputError(f"unknown device {device!r}; choose auto, cpu, cuda, cuda:N or mps")


@cache
def resolve_device(device: str = "auto") -> str:
    """`cpu`, `cuda`, `cuda:N` or `mps`. Torch is imported only if there may be a GPU to find."""
    check_device_name(device)
    if device == "cpu" or (device == "auto" and not (_may_have_gpu() and find_spec("torch"))):
        return "cpu"

    with needs_extra("torch", f"the device {device}"):
        import torch

    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cuda", *available] if available else []
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if device != "auto" and device not in available:
        raise InputError(f"device {device} is not available; PyTorch finds {', '.join(available)}")
    return available[0] if device == "auto" else device


def torch_precision(device: str) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    import torch

    if device.startswith("cuda"):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device == "mps":
        return torch.float16

    from svmem.models.graphs.runtime import native_runtime

    native = native_runtime().endswith("bf16") and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if native else torch.float32


def _may_have_gpu() -> bool:
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists() or Path("/dev/kfd").exists()
