"""Push the demo video to `svmem serve` as a camera would, ask about it, and take the README's picture of the page.

python -m scripts.screenshot_page docs/page.jpg
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.common import server
from svmem import Memory
from svmem.lab import sample_video

SECONDS = 100
QUESTIONS = ["What colour was the coffee cup?", sample_video.SIGNS[5].question]

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    sample_video.write_sample_video(video := Path(folder, "departures.mp4"))
    with server() as (_, client):
        began, frames = time.time() - SECONDS, []

        def push(frame):
            when = {"time": frame.time, "clock": began + frame.time}
            client.post("/streams/lobby/frames", content=frame.compress().data, params=when)

        Memory(1, "fifo", archive=0).watch(video, until=SECONDS + 1, on_frame=frames.append)
        for frame in frames[:-1]:
            push(frame)
        client.post("/videos", params={"name": video.name}, content=video.read_bytes())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1500, "height": 1000}, locale="en-GB")
        page.goto(str(client.base_url))
        for number, question in enumerate(QUESTIONS):
            page.fill(".question", question)
            page.press(".question", "Enter")
            page.locator(".retry").nth(number).wait_for(timeout=600_000)
        push(frames[-1])
        page.locator(".question").blur()
        page.wait_for_timeout(3000)
        page.screenshot(path=sys.argv[1], full_page=True, quality=85)
