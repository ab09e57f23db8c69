"""Jobs as tasks on a Ray cluster that is already running."""

import itertools
import logging
import os
import socket
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError

from svmem.common.files import make_private_folder
from svmem.errors import InputError, SvmemError
from svmem.lab.workers.base import Failure, Workers, attempt
from svmem.models.hardware import check_device_name

_MOST_TRIES = 3
_CONNECT_SECONDS = _LOOK_FOR_NODES_SECONDS = 5
# Ray speaks gRPC, whose servers open with a frame of settings.
_HTTP2_GREETING, _HTTP2_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\x04"


class Cluster(Workers):
    """Ray runs a job again if its worker or node dies. A worker takes job after job, and so loads a model once."""

    def __init__(self, resource: str, marker: Path) -> None:
        self._resource, self._marker = resource, marker
        options = {"num_cpus": 1, "num_gpus": int(resource == "GPU"), "max_retries": _MOST_TRIES - 1}
        self._task = ray.remote(**options, max_calls=0)(_run)  # or a GPU's worker would end with each job

    @property
    def count(self) -> int:
        return max(1, int(ray.cluster_resources().get(self._resource, 0)))

    def attempts[Job, Result](
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        waiting, running = enumerate(jobs), dict[Any, int]()
        try:
            while True:
                for index, job in itertools.islice(waiting, max(0, 2 * self.count - len(running))):
                    running[self._task.remote(function, job, Path.cwd(), self._marker)] = index
                if not running:
                    return
                for reply in ray.wait(list(running), timeout=_LOOK_FOR_NODES_SECONDS)[0]:
                    index = running.pop(reply)
                    yield index, _outcome(reply, jobs[index])
        finally:
            for reply in running if ray.is_initialized() else ():
                ray.cancel(reply)


@contextmanager
def connect(address: str, device: str, shared: Path) -> Iterator[Cluster]:
    check_device_name(device)
    if device.startswith("cuda:"):
        raise InputError(f"on a cluster Ray gives each worker its GPU, so use --device cuda, not {device}")
    if address != "auto":
        _check_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_task_oom_retries", str(_MOST_TRIES - 1))  # by default those have no end
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, RayError) as error:
        raise SvmemError(f"cannot join the Ray cluster at {address}: {' '.join(str(error).split())}") from None
    try:
        has_gpus = bool(ray.cluster_resources().get("GPU"))
        resource = "GPU" if device == "cuda" or (device == "auto" and has_gpus) else "CPU"
        if not ray.cluster_resources().get(resource):
            raise SvmemError(f"the Ray cluster at {address} has no {resource} to work on")
        make_private_folder(shared)
        with (
            tempfile.NamedTemporaryFile(dir=shared.absolute(), prefix=".svmem-shared-") as marker,
            redirect_stdout(sys.stderr),  # Ray prints its notice of a dead worker, which would spoil the results
        ):
            yield Cluster(resource, Path(marker.name))
    finally:
        ray.shutdown()


def _run(function: Callable[[Any], Any], job: Any, working_folder: Path, marker: Path) -> tuple[Any, list[Any]]:
    """On a worker."""
    if not marker.exists():  # results would be left on that node's own disk
        node = socket.gethostname()
        raise SvmemError(f"the node {node} does not share {marker.parent}; all must have it at that path")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with suppress(OSError):  # for models, checkpoints and plugins that were named from there
        os.chdir(working_folder)
    with warnings.catch_warnings(record=True) as caught:
        outcome = attempt(function, job)
    return outcome, [(str(warning.message), warning.category) for warning in caught]


def _outcome(reply: Any, job: object) -> Any:
    """The job's warnings and error are raised here, as if it had run here."""
    try:
        outcome, caught = ray.get(reply)
    except RayTaskError as error:
        if isinstance(error.cause, SvmemError | OSError):
            raise error.cause from None
        reason = str(error.cause).strip().rpartition("\n")[2]
        hint = "; is svmem installed on every node?" * ("ModuleNotFoundError" in str(error))
        raise SvmemError(f"a Ray worker failed with {type(error.cause).__name__}: {reason}{hint}") from error
    except RayError:  # killed, out of memory, or its node is gone
        return Failure(f"{_MOST_TRIES} workers died on {job}; is there enough memory?")
    for message, category in caught:
        warnings.warn(message, category, stacklevel=1)
    return outcome


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port or "@" in address or "/" in address:
        raise InputError("--ray takes `auto`, or the HOST:PORT that `ray start --head` printed")
    try:
        with socket.create_connection((host, port), _CONNECT_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() not in ("1", "true"):
                connection.sendall(_HTTP2_GREETING)
                if connection.recv(9)[3:4] != _HTTP2_SETTINGS:
                    raise OSError("something else does; Ray's port is usually 6379")
    except (OSError, UnicodeError) as error:
        raise SvmemError(f"no Ray cluster answers at {address} ({getattr(error, 'strerror', None) or error})") from None
