"""Running jobs in this process or on a Ray cluster, through the same functions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from svmem.errors import needs_extra
from svmem.lab.workers.base import Failure, Workers

__all__ = ["IN_PROCESS", "Failure", "Workers", "open_workers"]

IN_PROCESS = Workers()


@contextmanager
def open_workers(address: str | None, device: str, shared: Path) -> Iterator[Workers]:
    """The cluster at `address`, whose nodes must all see the folder `shared`; with no address, this process."""
    if address is None:
        yield IN_PROCESS
        return
    with needs_extra("ray"):
        from svmem.lab.workers.cluster import connect
    with connect(address, device, shared) as workers:
        yield workers
