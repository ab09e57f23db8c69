"""Where notifications arrive, on loopback: a webhook, and a real MQTT broker."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from paho.mqtt.client import CallbackAPIVersion, Client

from support.servers import free_port, on_loopback, wait_for_port


@contextmanager
def webhook(status=lambda path: 200):
    """Yields its address, and the (path, body, time) of each request that it took."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (code := status(self.path)) == 200:
                received.append((self.path, body, time.monotonic()))
            self.send_response(code)
            self.end_headers()

    with on_loopback(Handler) as address:
        yield address, received


@contextmanager
def broker(mosquitto):
    """Yields its address, and the (topic, payload, time) of each message."""
    port, received, subscribed = free_port(), [], threading.Event()
    with subprocess.Popen([mosquitto, "-p", str(port)], stderr=subprocess.DEVNULL) as process:
        client = Client(CallbackAPIVersion.VERSION2)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _, __, message: received.append((message.topic, message.payload, time.monotonic()))
        try:
            wait_for_port(port, process)
            client.connect("127.0.0.1", port)
            client.subscribe("#")
            client.loop_start()
            assert subscribed.wait(30)
            yield f"mqtt://127.0.0.1:{port}", received
        finally:
            client.loop_stop()
            process.kill()
