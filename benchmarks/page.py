"""The page in Chromium, on an archive of 5,000 frames against one of 50: opening it, and zooming its timeline.

python -m benchmarks.page
"""

import shutil
import tempfile
from pathlib import Path
from statistics import median, quantiles

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.archive_costs import mosaic
from benchmarks.common import report, server, timed
from svmem import Memory
from svmem.models.matching.description import Description

SIZES, WEEKS, ROUNDS = (5000, 50), 2, 5
# A notch of the wheel on each of the browser's frames, in and out again, with rests in which the pictures load.
ZOOMING = """async () => {
  const timeline = document.querySelector(".timeline"), gaps = [], work = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < 240; frame++) {
    const began = performance.now();
    if (frame % 40 < 20) {
      timeline.dispatchEvent(new WheelEvent("wheel", { deltaY: frame < 120 ? -40 : 40, clientX: 500 }));
      await null;
      timeline.offsetHeight;
      work.push(performance.now() - began);
    }
    gaps.push(-last + (last = await new Promise(requestAnimationFrame)));
  }
  return [work, gaps].map((times) => times.map((time) => time / 1000));
}"""


def save_memory(size, folder):
    """Indexed already, or the server would be doing that meanwhile."""
    memory, description = Memory(16, "fifo", archive=size, fade=False), None
    for number, second in enumerate(np.linspace(0, WEEKS * 7 * 86400, size).round().tolist()):
        memory.add(mosaic(number), second, clock=1.7e9 + second)
    for moment in memory.archive:
        moment.picture.description = description = description or Description.of(moment, None)
    assert len(memory.archive) == size
    memory.save(folder / str(size))


def visit(browser, url):
    def load():
        page.goto(url)
        page.wait_for_selector(".frames img")
        page.evaluate("Promise.all([...document.querySelectorAll('.frames img')].map((image) => image.decode()))")

    with browser.new_page(viewport={"width": 1280, "height": 900}) as page:
        opening = timed(load)
        work, gaps = page.evaluate(ZOOMING)
    return {
        "opening, to the last picture": opening,
        "a step of zooming": median(work),
        "between frames, 95th percentile": quantiles(gaps, n=20)[-1],
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for size in SIZES:
            save_memory(size, Path(folder))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with server("-o", folder) as (_, client):
            turns = [[visit(browser, f"{client.base_url}/#{size}") for size in SIZES] for _ in range(ROUNDS)]
    for name in turns[0][0]:
        report(f"{name}, {SIZES[0]} / {SIZES[1]} frames", *([turn[which][name] for turn in turns] for which in (0, 1)))
