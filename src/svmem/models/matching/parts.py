"""Networks that are loaded once, a part at a time, and shared by every thread."""

import json
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from svmem.common.progress import activity
from svmem.models.encoder.patches import Floats, unit
from svmem.models.hub import loading, model_file, model_version
from svmem.models.weights import StoredWeights

# Part of the keys of the compiled graphs. Raise it whenever one changes.
_GRAPH_VERSION = 2
_ROBERTA_START, _ROBERTA_END, _ROBERTA_UNKNOWN = 0, 2, 3
_reading_pieces = threading.Lock()


def loaded_once[T](role: str, name: str) -> Callable[[Callable[[], T]], Callable[[], T]]:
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


class Embedder:
    """A graph from one input to a unit vector."""

    def __init__(self, model: str, part: str, build: Callable[[StoredWeights], Any]) -> None:
        from svmem.models.graphs.runtime import IN_FLOAT32, compile_once

        self.weights, self._lock = StoredWeights(model), threading.Lock()
        key = [model_version(model), part, _GRAPH_VERSION]
        self._compiled = compile_once(key, lambda: build(self.weights), options=IN_FLOAT32)

    def __call__(self, one: Any) -> Floats:
        with self._lock:
            return unit(self._compiled(one[None])[0].ravel())


class SentenceModel:
    """A BERT over XLM-RoBERTa's word pieces."""

    def __init__(self, model: str, most_tokens: int, takes_the_mean: bool) -> None:
        from svmem.models.graphs.bert import build_sentence_bert

        config = json.loads(model_file(model, "config.json").read_bytes())
        self._network = Embedder(model, "text", lambda weights: build_sentence_bert(config, weights, takes_the_mean))
        self._pieces, self._most_pieces = word_pieces(model, "sentencepiece.bpe.model"), most_tokens - 2

    def __call__(self, text: str) -> Floats:
        ids = [piece + 1 if piece else _ROBERTA_UNKNOWN for piece in self._pieces.encode(text)[: self._most_pieces]]
        table = "embeddings.word_embeddings.weight"
        return self._network(self._network.weights.rows(table, [_ROBERTA_START, *ids, _ROBERTA_END]))


def word_pieces(model: str, filename: str) -> Any:
    """The same vocabulary as tokenizer.json, which takes a second longer to read."""
    vocabulary = model_file(model, filename).read_bytes()
    with _reading_pieces:
        return _read_pieces(vocabulary)


@cache
def _read_pieces(vocabulary: bytes) -> Any:
    """Two models have the same."""
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=vocabulary)
