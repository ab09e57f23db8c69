"""A real Ray cluster of two nodes on loopback, with one CPU each."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HOME

# Ray reads these on import. The second setting keeps it on 127.0.0.1, whatever its name suggests.
ENV = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
ENV["RAY_AUTH_TOKEN"] = secrets.token_hex(32)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def processes_of(node):
    return [node, *node.children(recursive=True)]


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in processes_of(node):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)


@contextmanager
def two_nodes():
    """Yields the address and the nodes' processes."""
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:  # a short path, for Ray's sockets
        # Without this file, the head asks the clouds' metadata addresses where it runs, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env = os.environ | ENV | {"HOME": home, "HF_HOME": HF_HOME, "PYTHONPATH": str(Path(__file__).parents[1])}
        port, nodes = free_port(), []
        head = ["--head", f"--port={port}", "--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={home}"]
        for role in (head, [f"--address=127.0.0.1:{port}"]):
            log = Path(home, f"{len(nodes)}.log")
            command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *role, "--num-cpus=1"]
            command += ["--num-gpus=0", "--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
            output = stack.enter_context(log.open("w"))
            node = psutil.Popen(command, env=env | {"PYTHONUNBUFFERED": "1"}, stdout=output, stderr=subprocess.STDOUT)
            stack.callback(node.wait)
            stack.callback(kill, node)
            nodes.append(node)
            deadline = time.monotonic() + 120
            while "Ray runtime started" not in log.read_text():
                assert node.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
        yield f"127.0.0.1:{port}", nodes
