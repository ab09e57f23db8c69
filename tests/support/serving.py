"""A real `svmem serve` process."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx2 as httpx

from support.cards import card
from svmem.frame import encode_jpeg

FIFO = ("--selector", "fifo", "-k", 3)


def environment(extra):
    """A PYTHONPATH among the extra variables goes before the present one."""
    paths = [variables["PYTHONPATH"] for variables in (extra or {}, os.environ) if "PYTHONPATH" in variables]
    return os.environ | (extra or {}) | ({"PYTHONPATH": os.pathsep.join(paths)} if paths else {})


@contextmanager
def serving(*arguments, env=None, verify=True, archive=False, port=0):
    """Yields a client. The server must end cleanly on SIGTERM; `client.log` then holds all that it printed."""
    command = [sys.executable, "-m", "svmem", "serve", "--port", str(port), *map(str, arguments)]
    command += [] if archive else ["--archive", "0"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": environment(env)}
    with subprocess.Popen(command, **options) as process:
        try:
            log = ""
            while not (found := re.search(r"Serving on (\S+\d)", log)):
                line = process.stdout.readline()
                assert line, log
                log += line
            with httpx.Client(base_url=found[1], timeout=180, verify=verify, trust_env=False) as client:
                client.pid = process.pid
                yield client
            process.terminate()
            client.log = log + process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == 0 and "Traceback" not in client.log, client.log


def push(client, name, second, size=(320, 180), **options):
    content = encode_jpeg(card(second, size))
    return client.post(f"/streams/{name}/frames", content=content, params={"time": second}, **options)
