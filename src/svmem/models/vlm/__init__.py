"""VideoLLMs: pictures and words to a reply."""

from functools import lru_cache
from typing import TYPE_CHECKING

from svmem.common.progress import activity
from svmem.errors import InputError, needs_extra
from svmem.models.hardware import resolve_device
from svmem.models.hub import canonical_name, loading
from svmem.models.vlm.base import DEFAULT_MAX_TOKENS, VideoLLM

if TYPE_CHECKING:
    from svmem.models.vlm.local import LocalModel

__all__ = ["DEFAULT_MAX_TOKENS", "DEFAULT_MODEL", "DEFAULT_TIMEOUT", "VideoLLM", "load_local", "load_model"]

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
DEFAULT_TIMEOUT = 300.0
_BUILT_IN = (DEFAULT_MODEL, "HuggingFaceTB/SmolVLM2-256M-Video-Instruct")


def load_model(
    name: str | None = None,
    *,
    base_url: str | None = None,
    device: str = "auto",
    timeout: float = DEFAULT_TIMEOUT,
) -> VideoLLM:
    """A model by Hub name or folder or, with `base_url`, one on an OpenAI-compatible server."""
    if base_url is None:
        return load_local(name or DEFAULT_MODEL, device)
    if not timeout > 0:
        raise InputError(f"the timeout must be above 0 seconds, not {timeout}")

    from svmem.models.vlm.remote import RemoteModel

    return RemoteModel(base_url, name, timeout)


def load_local(name: str, device: str, in_floats: bool = False) -> LocalModel:
    """`in_floats` is for telling small differences, which the built-in models' integers would blur."""
    return _load_local(name, resolve_device(device), in_floats)


@lru_cache(maxsize=1)
def _load_local(name: str, device: str, in_floats: bool) -> LocalModel:
    with activity(f"Loading {name}"), loading("model", name):
        if name in _BUILT_IN and device == "cpu":
            from svmem.models.vlm.built_in import BuiltInModel

            return BuiltInModel(name, in_floats)
        with needs_extra("torch", f"the model {name}"):
            from svmem.models.vlm.torch_model import TorchModel

        return TorchModel(canonical_name(name), device)
