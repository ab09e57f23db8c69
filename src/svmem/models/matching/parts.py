"""Networks that are loaded once, a part at a time, and shared by every thread."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, TypeVar

import numpy as np
from safetensors import safe_open

from svmem.common.progress import activity
from svmem.models.encoder.patches import Floats, unit
from svmem.models.hub import loading, model_file

T = TypeVar("T")

_WEIGHTS = "model.safetensors"


def loaded_once(role: str, name: str) -> Callable[[Callable[[], T]], Callable[[], T]]:
    def decorate(load: Callable[[], T]) -> Callable[[], T]:
        lock = threading.Lock()

        @cache
        def announced() -> T:
            with activity(f"Loading {name}"), loading(role, name):
                return load()

        @wraps(load)
        def shared() -> T:
            with lock:
                return announced()

        return shared

    return decorate


def weights_of(model: str, prefix: str = "", but: str = "") -> dict[str, Floats]:
    with safe_open(model_file(model, _WEIGHTS), "numpy") as file:
        names = [name for name in list(file.keys()) if name.startswith(prefix) and name != but]
        return {name.removeprefix(prefix): file.get_tensor(name).astype(np.float32, copy=False) for name in names}


class Embedder:
    """A graph from one input to a unit vector."""

    def __init__(self, graph: Any) -> None:
        from svmem.models.graphs.runtime import compile_graph

        self._compiled, self._lock = compile_graph(graph), threading.Lock()

    def __call__(self, one: Any) -> Floats:
        with self._lock:
            return unit(self._compiled(one[None])[0].ravel())


class Vocabulary:
    """A text to its tokens' embeddings. Their table is most of a multilingual model, so it stays on disk."""

    def __init__(self, model: str, table: str, most_tokens: int) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
        self._tokenizer.enable_truncation(most_tokens)
        self._tokenizer.encode_special_tokens = True  # so that "<eos>" on a slide is only text
        self._table = safe_open(model_file(model, _WEIGHTS), "numpy").get_slice(table)

    def __call__(self, text: str) -> Floats:
        ids: Sequence[int] = self._tokenizer.encode(text).ids
        return np.concatenate([self._table[token : token + 1] for token in ids]).astype(np.float32)
