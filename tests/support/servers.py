"""OpenAI-compatible servers on loopback: a scripted one, and `transformers serve`."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def completion(text, finish="stop", **extra):
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}], **extra}


@contextmanager
def scripted_server(respond, models=("only",)):
    """Yields its URL and the (headers, body) of each chat request.

    `respond` gives a status and a body. An iterator as the body is sent as events.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200, {"data": [{"id": name} for name in models]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append((self.headers, body))
            self.answer(*respond(body))

        def answer(self, status, body):
            self.send_response(status)
            is_stream = isinstance(body, Iterator)
            kind = "text/event-stream" if is_stream else "text/html" if isinstance(body, str) else "application/json"
            self.send_header("Content-Type", kind)
            self.send_header("Retry-After", "0")
            self.end_headers()
            with suppress(ConnectionError):
                for part in body if is_stream else [body]:
                    if not isinstance(part, bytes):
                        text = part if isinstance(part, str) else json.dumps(part)
                        part = (f"data: {text}\n\n" if is_stream else text).encode()
                    self.wfile.write(part)

    with on_loopback(Handler) as address:
        yield f"{address}/v1", requests


class GatedModel:
    """For `scripted_server`. It begins each answer at once, and ends it when the gate is open."""

    def __init__(self):
        self.gate = threading.Event()
        self.reset()

    def reset(self):
        self.words, self.finish, self.status = ["A red ", "van."], "stop", 200
        self.gate.set()

    def __call__(self, body):
        if self.status != 200:
            return self.status, {"error": {"message": "The model is ill."}}
        return 200, self._pieces()

    def _pieces(self):
        first, *rest = self.words
        yield {"choices": [{"delta": {"content": first}}]}
        while not self.gate.wait(0.05):
            yield b":\n\n"
        yield {"choices": [{"delta": {"content": "".join(rest)}, "finish_reason": self.finish}]}
        yield "[DONE]"


@contextmanager
def on_loopback(handler):
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port, process, seconds=180):
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise AssertionError(f"nothing came up on port {port}")


@contextmanager
def transformers_server(model):
    port = free_port()
    arguments = ["serve", model, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    # -P, or the script's neighbours would hide installed modules of the same names.
    command = [sys.executable, "-P", Path(__file__).with_name("transformers_serve.py"), *arguments]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
