"""The tokens that a language model's graph has read. What a new prompt shares with them is not read again."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.graphs.runtime import openvino
from svmem.models.vlm.base import check_wanted

Floats = NDArray[np.float32]

# Longer runs spend more on attention that is masked, and keep a withdrawn question going.
_TOKENS_IN_A_RUN = 256


class Context:
    def __init__(self, compiled: Any, head_width: int, rope_theta: float) -> None:
        self._request = compiled.create_infer_request()
        self._frequencies = np.tile(rope_theta ** (-np.arange(0, head_width, 2) / head_width), 2)
        self._read: list[Floats] = []
        self.logits: Floats = np.zeros(0, np.float32)
        """Of the token after the last that was added."""

    def read(self, embeddings: Floats, stop: threading.Event | None = None) -> None:
        """From the start of a prompt."""
        pairs = enumerate(zip(self._read, embeddings[:-1], strict=False))
        most = min(len(self._read), len(embeddings) - 1)
        self.keep(next((place for place, (old, new) in pairs if not np.array_equal(old, new)), most))
        self.add(embeddings[len(self._read) :], stop)

    def keep(self, count: int) -> None:
        """Forget all after the first so many."""
        read, self._read = self._read, []  # what is interrupted leaves nothing to go on from
        if not count:
            self._request.reset_state()
        elif count < len(read):
            for past in self._request.query_state():
                past.state = openvino.Tensor(np.ascontiguousarray(past.state.data[:, :, :count]))
        self._read = read[:count]

    def add(self, embeddings: Floats, stop: threading.Event | None = None) -> Floats:
        """Returns their last hidden states."""
        states = [embeddings[:0]]
        for run in np.array_split(embeddings, -(-len(embeddings) // _TOKENS_IN_A_RUN)) if len(embeddings) else ():
            check_wanted(stop)
            read, self._read = [*self._read, *run], []
            places = np.arange(len(read) - len(run), len(read))[:, None]
            mask, angles = np.where(np.arange(len(read)) <= places, 0, -np.inf), places * self._frequencies
            tables = [table.astype(np.float32)[None, None] for table in (mask, np.cos(angles), np.sin(angles))]
            hidden, logits = self._request.infer([run[None], *tables, np.zeros(1, np.int32)]).to_tuple()
            self._read, self.logits = read, logits.ravel()
            states.append(hidden[0])
        return np.concatenate(states)
