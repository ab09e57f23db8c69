"""Push the demo video to `svmem serve`, ask about it, and take the README's picture of the page.

python -m scripts.screenshot_page docs/page.jpg [PHONE.jpg]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import server
from svmem import Memory
from svmem.lab import sample_video

SIZES = [{"width": 1280, "height": 800}, {"width": 390, "height": 800}]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    sample_video.write_sample_video(video := Path(folder, "demo.mp4"))
    with server() as (_, client):

        def push(frame):
            client.post("/streams/demo/frames", content=frame.compress().data, params={"time": frame.time})

        Memory(1, "fifo").watch(video, until=130, on_frame=push)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(str(client.base_url))
        page.fill("#question", sample_video.SIGNS[5].question)
        page.press("#question", "Enter")
        page.wait_for_selector(".evidence", timeout=600_000)
        for path, size in zip(sys.argv[1:], SIZES, strict=False):
            page.set_viewport_size(size)
            page.wait_for_timeout(1000)
            page.screenshot(path=path, full_page=True, quality=85, animations="disabled")
