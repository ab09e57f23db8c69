"""Results on disk, under a key that names all that they depend on."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from svmem.common.files import PRIVATE, make_private_folder, write_atomically


class Cache:
    """One file per entry, written atomically, so that several processes may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.folder = (folder or Path(os.environ.get("SVMEM_CACHE") or home / "svmem")).absolute()

    def has(self, kind: str, key: object) -> bool:
        return self.path(kind, key).is_file()

    def read(self, kind: str, key: object) -> bytes:
        return self.path(kind, key).read_bytes()

    def remember(self, kind: str, key: object, compute: Callable[[], bytes]) -> bytes:
        if not self.has(kind, key):
            self.put(kind, key, compute())
        return self.read(kind, key)

    def remember_json[T](self, kind: str, key: object, compute: Callable[[], T]) -> T:
        return json.loads(self.remember(kind, key, lambda: json.dumps(compute()).encode()))

    def put(self, kind: str, key: object, data: bytes) -> None:
        path = self.path(kind, key)
        make_private_folder(path.parent)
        write_atomically(path, data, PRIVATE)

    def path(self, kind: str, key: object) -> Path:
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self.folder / kind / name[:2] / name[2:32]
