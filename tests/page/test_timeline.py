"""The server runs in this process, with stand-ins for the models of its index."""

import io
import re
import threading
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support.browsing import MARKUP, drag_along_timeline, picture_in, press
from support.matching import Parrot, colour_of, scene, stand_in
from support.scenes import visits_to_the_porch

from svmem.memory import Settings
from svmem.server.listener import Listener
from svmem.service.answering import Answerer
from svmem.service.config import StreamConfig
from svmem.service.registry import Registry

MIDNIGHT = datetime(2025, 3, 3, tzinfo=ZoneInfo("Asia/Kolkata")).timestamp()


@pytest.fixture
def served():
    listener, stop = Listener("127.0.0.1", 0, None, None), threading.Event()
    config = StreamConfig(selector="fifo", capacity=4, archive=5000, fade=False)
    with closing(Registry(None, config, "cpu", Answerer(Parrot))) as registry:
        (thread := threading.Thread(target=listener.serve, args=(registry, stop))).start()
        yield SimpleNamespace(base_url=listener.url, memory=registry.get_or_create("door").memory)
        stop.set()
        thread.join()


def test_5000_frames_zoom_from_weeks_to_seconds_at_a_bounded_cost(served, tabs):
    random = np.random.default_rng(0)
    for second in range(0, 5000 * 240, 240):
        mosaic = Image.fromarray(random.integers(0, 256, (9, 16, 3), np.uint8)).resize((96, 54))
        served.memory.add(mosaic, second, clock=MIDNIGHT + second)
    page, pictures = tabs(served), []
    page.on("request", lambda request: "/frames/" in request.url and pictures.append(request.url))
    expect(page.locator(".count")).to_contain_text("16 of 5,000 frames")
    expect(page.locator(".facts")).to_contain_text("5,000 still to index")
    expect(page.locator(".ticks span").nth(2)).to_have_text(re.compile(r"^\w{3},? \d+ Mar$"))

    drag_along_timeline(page, 0.5, 0.52)
    press(page, "Zoom in")
    expect(page.locator(".count")).to_contain_text("16 of 12")
    expect(page.locator(".ticks span", has_text="Mon")).to_have_text(re.compile("10 Mar"))
    expect(page.locator(".ticks span", has_text="01:00")).to_have_count(1)
    page.locator(".timeline").click(position={"x": 600, "y": 30})
    expect(page.locator(".viewer-title")).to_contain_text("10 Mar 01:")
    press(page, "Show on the timeline")
    expect(page.locator(".count")).to_contain_text("1 frame.")
    page.hover(".timeline")
    for _ in range(30):
        page.mouse.wheel(0, -100)
    expect(page.locator(".ticks span").nth(1)).to_have_text(re.compile(r"^01:\d\d:\d\d$"))
    assert page.locator(".ticks span").count() == 5

    press(page, "All")
    expect(page.locator(".count")).to_contain_text("16 of 5,000 frames")
    assert len(pictures) < 80 and page.locator("*").count() < 300


def test_events_are_marked_and_can_be_gone_through_alone(served, tabs):
    for second, picture in enumerate(visits_to_the_porch("astronaut", "cat")):
        served.memory.add(picture, second)
    page = tabs(served)
    page.get_by_role("button", name="2 events").click()
    labels = [f"00:{event.frame.time:02.0f}" for event in served.memory.events]
    expect(page.locator(".frames time")).to_have_text(labels)
    marks = np.asarray(Image.open(io.BytesIO(page.locator(".marks").screenshot())).convert("RGB"))
    seconds = np.flatnonzero((marks == (255, 209, 102)).all(axis=2).any(axis=0)) / marks.shape[1] * 22
    assert set(seconds.round()) == {6, 7, 8, 16, 17, 18}
    page.locator(".frames button").first.click()
    press(page, "Next")
    expect(page.locator(".viewer-title")).to_have_text(f"door, {labels[1]}")


def test_a_search_shows_pictures_and_words_and_keeps_to_the_range_and_the_horizon(served, tabs, monkeypatch):
    stand_in(monkeypatch, {"blue": ["Far too many other words. " * 4, f"blue {MARKUP[:30]}", "And more of them. " * 5]})
    for number, colour in enumerate(["grey", "blue", "grey", "red", "grey"]):
        for second in (0, 9):
            served.memory.add(scene(colour, number), 10 * number + second)
    page = tabs(served)
    page.get_by_label("Search").fill("blue")
    page.keyboard.press("Enter")
    best = page.locator(".hits .tile").first
    expect(best.locator(".words")).to_contain_text(f"blue {MARKUP[:30]}")
    assert colour_of(picture_in(best.locator("img"))) == "blue"

    drag_along_timeline(page, 0.65, 0.78)
    press(page, "Search")
    expect(page.locator(".search-status")).to_contain_text("in 00:31 to 00:39")
    assert [colour_of(picture_in(image)) for image in page.locator(".hits img").all()] == ["red"]

    best.click()
    picture_in(page.locator(".full"))
    served.memory.contents.change(Settings(horizon=5))
    expect(page.locator(".viewer-status")).to_have_text("This frame has passed the horizon.")
    assert page.locator(".full").is_hidden() and not page.locator(".hits .tile").count()
    press(page, "Close")
    press(page, "Clear the search")
    expect(page.get_by_label("Search")).to_be_empty()
