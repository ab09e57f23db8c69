"""The tokens that a language model's graph has read. What a new prompt shares with them is not read again."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.models.graphs.layers import Array
from svmem.models.graphs.runtime import openvino
from svmem.models.vlm.base import check_wanted

# Attending to an earlier run is slow, so a usual prompt is one. Longer runs would keep a withdrawn question going.
_TOKENS_IN_A_RUN = 768


class Context:
    def __init__(self, compiled: Any, head_width: int, rope_theta: float) -> None:
        self._request = compiled.create_infer_request()
        self._frequencies = np.tile(rope_theta ** (-np.arange(0, head_width, 2) / head_width), 2)
        self._read: list[Array] = []
        self.logits: Array = np.zeros(0, np.float32)
        """Of the token after the last that was added."""

    def read(self, embeddings: Array, stop: threading.Event | None = None) -> None:
        """From the start of a prompt."""
        pairs = enumerate(zip(self._read, embeddings[:-1], strict=False))
        most = min(len(self._read), len(embeddings) - 1)
        self._keep(next((place for place, (old, new) in pairs if not np.array_equal(old, new)), most))
        self.add(embeddings[len(self._read) :], stop)

    def add(self, embeddings: Array, stop: threading.Event | None = None) -> None:
        for run in np.array_split(embeddings, -(-len(embeddings) // _TOKENS_IN_A_RUN)):
            check_wanted(stop)
            read, self._read = [*self._read, *run], []  # what is interrupted leaves nothing to go on from
            _, self.logits = self._run(run, np.tri(len(run), len(read), len(read) - len(run), bool))
            self._read = read

    def states_of(self, embeddings: Array, visible: NDArray[np.bool_]) -> Array:
        """In one run from a fresh start, for only then are the last digits the same with any number of threads."""
        self._keep(0)
        return self._run(embeddings, visible)[0]

    def _keep(self, count: int) -> None:
        """Forget all after the first so many."""
        read, self._read = self._read, []
        if not count:
            self._request.reset_state()
        elif count < len(read):
            for past in self._request.query_state():
                past.state = openvino.Tensor(np.ascontiguousarray(past.state.data[:, :, :count]))
        self._read = read[:count]

    def _run(self, embeddings: Array, visible: NDArray[np.bool_]) -> tuple[Array, Array]:
        """A token's place is the number of others that it sees."""
        angles = (visible.sum(axis=1, keepdims=True) - 1) * self._frequencies
        tables = np.where(visible, 0, -np.inf), np.cos(angles), np.sin(angles)
        inputs = [embeddings[None], *(table.astype(np.float32)[None, None] for table in tables), np.zeros(1, np.int32)]
        states, logits = self._request.infer(inputs).to_tuple()
        return states[0], logits.ravel()
