"""Joining a Ray cluster that is already running."""

import logging
import os
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from urllib.parse import urlsplit

import ray

from svmem.errors import InputError, SvmemError
from svmem.lab.workers.pool import Pool
from svmem.models.hardware import check_device_name

_CONNECT_SECONDS = 5
# Ray speaks gRPC, whose servers open with a frame of settings.
_HTTP2_GREETING, _HTTP2_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\x04"


@contextmanager
def connect(address: str, device: str, shared: Path) -> Iterator[Pool]:
    check_device_name(device)
    if device.startswith("cuda:"):
        raise InputError(f"on a cluster Ray gives each worker its GPU, so use --device cuda, not {device}")
    if address != "auto":
        _check_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise SvmemError(f"cannot join the Ray cluster at {address}: {' '.join(str(error).split())}") from None
    try:
        has_gpus = bool(ray.cluster_resources().get("GPU"))
        resource = "GPU" if device == "cuda" or (device == "auto" and has_gpus) else "CPU"
        if not ray.cluster_resources().get(resource):
            raise SvmemError(f"the Ray cluster at {address} has no {resource} to work on")
        shared.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.NamedTemporaryFile(dir=shared.absolute(), prefix=".svmem-shared-") as marker,
            redirect_stdout(sys.stderr),  # Ray prints its notice of a dead worker, which would spoil the results
        ):
            yield Pool(resource, Path(marker.name))
    finally:
        ray.shutdown()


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
