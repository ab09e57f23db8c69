"""A model's tensors, read from its safetensors file only as they are needed."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from svmem.models.hub import WEIGHTS, model_file


class StoredWeights(Mapping[str, NDArray[np.float32]]):
    def __init__(self, model: str, prefix: str = "") -> None:
        import ml_dtypes  # noqa: F401 (NumPy learns bfloat16 from it)

        self._file = safe_open(model_file(model, WEIGHTS), "numpy")
        self._names = {name.removeprefix(prefix): name for name in list(self._file.keys())}

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self._file.get_tensor(self._names[name]).astype(np.float32, copy=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def rows(self, name: str, places: Sequence[int]) -> NDArray[np.float32]:
        """A table of words is much of a model, so it stays on disk."""
        table = self._file.get_slice(self._names[name])
        return np.concatenate([table[place : place + 1] for place in places]).astype(np.float32)
