"""A network as CUDA graphs. At this size, launching its kernels one by one takes longer than running them."""

import threading
from collections.abc import Callable

import torch

Forward = Callable[[torch.Tensor], torch.Tensor]

_WARM_UP_PASSES = 3


class Replayer:
    """A graph has one shape, so a batch is padded to the next power of two. Rows must be independent."""

    def __init__(self, forward: Forward, row: torch.Tensor, largest_batch: int) -> None:
        """All the graphs are recorded now, before other threads have work on the GPU."""
        self._lock = threading.Lock()  # streams share the graphs' buffers
        self._graphs = {}
        for power in range((largest_batch - 1).bit_length() + 1):
            inputs = row.new_zeros(2**power, *row.shape)
            self._graphs[len(inputs)] = inputs, *record(forward, inputs)
        self._largest = max(self._graphs)

    def __call__(self, batch: torch.Tensor) -> torch.Tensor:
        """In and out on the CPU."""
        results = []
        with self._lock:
            for rows in batch.split(self._largest):
                inputs, replay, outputs = self._graphs[1 << (len(rows) - 1).bit_length()]
                inputs[: len(rows)] = rows
                replay()
                results.append(outputs[: len(rows)].to("cpu", copy=True))
        return torch.cat(results)


def record(forward: Forward, inputs: torch.Tensor) -> tuple[Callable[[], None], torch.Tensor]:
    """A function that runs `forward` on what `inputs` then holds, and the tensor that it fills."""
    with torch.cuda.device(inputs.device):
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(_WARM_UP_PASSES):
                forward(inputs)
        torch.cuda.current_stream().wait_stream(side)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            outputs = forward(inputs)

    def replay() -> None:
        with torch.cuda.device(inputs.device):
            graph.replay()

    return replay, outputs
