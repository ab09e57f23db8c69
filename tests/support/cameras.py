"""Cameras on loopback: most protocols from a real mediamtx, and MJPEG from a small server."""

import base64
import hashlib
import itertools
import json
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av

from support.cards import card
from support.servers import free_port, wait_for_port
from svmem.frame import encode_jpeg

USER, PASSWORD = "admin", "p@ss/word#?&% +\u00e9"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class RtspCamera:
    """Its cards show the seconds since it was made, whether or not it was running."""

    def __init__(self, mediamtx, folder, open_to_all=False, **settings):
        self.port, self.hls_port, self.made = free_port(), free_port(), time.time()
        hashed = "sha256:" + base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
        users = [{"user": "any", "permissions": [{"action": "publish"}, *[{"action": "read"}] * open_to_all]}]
        users += [{"user": USER, "pass": hashed, "permissions": [{"action": "read"}]}]
        config = {"logLevel": "error", "rtmp": False, "webrtc": False, "srt": False, "authInternalUsers": users}
        config |= {"rtspAddress": f"127.0.0.1:{self.port}", "rtspTransports": ["tcp"], "paths": {"cam": {}}}
        config |= {"hlsAddress": f"127.0.0.1:{self.hls_port}", "hlsVariant": "mpegts", "hlsAlwaysRemux": True}
        (folder / "mediamtx.yml").write_text(json.dumps(config | settings))
        self._command = [mediamtx, folder / "mediamtx.yml"]

    def start(self):
        self.process = subprocess.Popen(self._command)
        wait_for_port(self.port, self.process)
        publishing = threading.Event()
        threading.Thread(target=self._publish, args=(publishing,), daemon=True).start()
        assert publishing.wait(30)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _publish(self, publishing):
        url, began = f"rtsp://127.0.0.1:{self.port}/cam", time.time()
        with suppress(av.FFmpegError), av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as output:
            stream = output.add_stream("libx264", rate=10, options={"g": "10", "tune": "zerolatency"})
            stream.codec_context.width, stream.codec_context.height = 320, 180
            for number in itertools.count():
                time.sleep(max(0, began + number / 10 - time.time()))
                frame = av.VideoFrame.from_image(card(int(time.time() - self.made), moment=number))
                frame.pts = number
                output.mux(stream.encode(frame))
                publishing.set()


@contextmanager
def mjpeg_camera(frames_before_hanging=None):
    """Five frames a second with no timestamps, behind the same login. Yields its port."""
    began, closing = time.time(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            login = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
            self.send_response(401 if self.headers["Authorization"] != login else 404 if "gone" in self.path else 200)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for _ in itertools.islice(itertools.count(), frames_before_hanging):
                    jpeg = encode_jpeg(card(int(time.time() - began)))
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    if closing.wait(0.2):
                        return
                closing.wait()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            closing.set()
            server.shutdown()
