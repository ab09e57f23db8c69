"""VideoLLMs: pictures and words to a reply."""

from functools import lru_cache

from svmem.common.progress import activity
from svmem.errors import InputError
from svmem.models.hub import loading
from svmem.models.vlm.base import DEFAULT_MAX_TOKENS, VideoLLM

__all__ = ["DEFAULT_MAX_TOKENS", "DEFAULT_MODEL", "DEFAULT_TIMEOUT", "VideoLLM", "load_model"]

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
DEFAULT_TIMEOUT = 300.0


def load_model(
    name: str | None = None,
    *,
    base_url: str | None = None,
    device: str = "auto",
    timeout: float = DEFAULT_TIMEOUT,
) -> VideoLLM:
    """A transformers model by Hub name or folder or, with `base_url`, one on an OpenAI-compatible server."""
    if base_url is None:
        return _load_local(name or DEFAULT_MODEL, device)
    if not timeout > 0:
        raise InputError(f"the timeout must be above 0 seconds, not {timeout}")

    from svmem.models.vlm.remote import RemoteModel

    return RemoteModel(base_url, name, timeout)


@lru_cache(maxsize=1)
def _load_local(name: str, device: str) -> VideoLLM:
    with activity(f"Loading {name}"), loading("model", name):
        from svmem.models.vlm.local import LocalModel

        return LocalModel(name, device)
