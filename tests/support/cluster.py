"""A real Ray cluster of two nodes on loopback, with one CPU each. Run as a program, it is that cluster."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from huggingface_hub.constants import HF_HOME

# Ray reads these on import. The second keeps it on 127.0.0.1, whatever its name suggests.
ENV = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


def family(pid):
    return [process := psutil.Process(pid), *process.children(recursive=True)]


def kill(pid):
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def two_nodes():
    """Yields the `address`, and the process ids of the `whole` and of the `second` node."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # a short path, for Ray's sockets
        # Without this file, the head asks the clouds' metadata addresses where it runs, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        env = os.environ | ENV | {"HOME": home, "RAY_TMPDIR": home, "HF_HOME": HF_HOME}
        env["PYTHONPATH"] = str(Path(__file__).parents[1])
        # Results must not depend on the number of threads, so the workers get another than the tests have.
        env |= {
            "OMP_NUM_THREADS": "2" if os.environ.get("OMP_NUM_THREADS") == "1" else "1",
            "OMP_WAIT_POLICY": "passive",
        }
        command = [sys.executable, "-m", "support.cluster"]
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield json.loads(next(line for line in process.stdout if line.startswith('{"address"')))
            finally:
                kill(process.pid)


def main():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
    cluster = Cluster(True, head_node_args=node | {"include_dashboard": False})
    (raylet,) = cluster.add_node(**node).all_processes["raylet"]
    print(json.dumps({"address": cluster.address, "whole": os.getpid(), "second": raylet.process.pid}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
