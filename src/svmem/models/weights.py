"""A model's tensors, read from its safetensors file only as they are needed.

The library reads bfloat16 into NumPy only with ml_dtypes, which takes longer to import than a search takes.
"""

import json
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.models.hub import WEIGHTS, model_file

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class StoredWeights(Mapping[str, NDArray[np.float32]]):
    def __init__(self, model: str, prefix: str = "") -> None:
        file = np.memmap(model_file(model, WEIGHTS), np.uint8, "r").view(np.ndarray)
        start = 8 + int(file[:8].view("<u8")[0])
        header, self._data = json.loads(file[8:start].tobytes()), file[start:]
        self._entries = {name.removeprefix(prefix): one for name, one in header.items() if name != "__metadata__"}

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.rows(name, slice(None))

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def rows(self, name: str, places: Sequence[int] | slice) -> NDArray[np.float32]:
        """A table of words is much of a model, so it stays on disk. A slice may be read-only."""
        entry = self._entries[name]
        stored = self._data[slice(*entry["data_offsets"])].view(_STORED_AS[entry["dtype"]])
        rows = stored.reshape(entry["shape"])[places]
        if entry["dtype"] == "BF16":
            return (rows.astype(np.uint32) << 16).view(np.float32)
        return rows.astype(np.float32, copy=False)
