"""The shipped agent, on features from the real encoder."""

import dataclasses

import numpy as np
import pytest
from PIL import Image
from skimage import data
from support.features import kept

from svmem import Memory
from svmem.frame import StillPicture, thumbnail
from svmem.lab.sample_video import gate_sign
from svmem.models.encoder import load_encoder
from svmem.selectors.agent.checkpoint import PACKAGED, load_agent
from svmem.selectors.catalog import create_selector


def observe(images):
    return load_encoder().observe(range(len(images)), [thumbnail(StillPicture(image)) for image in images])


@pytest.fixture(scope="module")
def fixed_camera():
    random = np.random.default_rng(0)
    return observe(
        [(data.coffee() + random.normal(0, 3, (400, 600, 3))).clip(0, 255).astype(np.uint8) for _ in range(12)]
    )


def play(selector, frames, seconds):
    choices = np.random.default_rng(selector.seen).integers(len(frames), size=seconds)
    return kept(selector, (dataclasses.replace(frames[choice], time=selector.seen) for choice in choices))


def test_it_is_the_default_unless_another_encoder_is_named():
    assert Memory().settings.selector == "agent"
    assert Memory(encoder="facebook/dinov2-base").settings.selector == "merge"


def test_it_has_the_size_that_the_docs_state():
    assert sum(array.size for array in load_agent(str(PACKAGED)).weights.values()) == 23_328
    assert sum(path.stat().st_size for path in PACKAGED.iterdir()) < 100_000


@pytest.mark.long
def test_after_100_000_frames_of_a_fixed_camera(fixed_camera):
    agent = create_selector("agent", 16)
    for _ in range(100):
        times = play(agent, fixed_camera, 1000)
        assert np.diff([0, *times, agent.seen]).max() < 2.5 * agent.seen / 17
    play(agent, observe([data.chelsea()]), 3)
    assert {100_000, 100_001, 100_002} & set(play(agent, fixed_camera, 500))


def test_a_caption_on_a_fixed_camera_is_kept(fixed_camera):
    captioned = Image.fromarray(data.coffee())
    captioned.paste(gate_sign("58", (180, 50)), (400, 330))
    agent = create_selector("agent", 16)
    play(agent, fixed_camera, 900)
    play(agent, observe([captioned]), 3)
    assert {900, 901, 902} & set(play(agent, fixed_camera, 900))


def test_the_probe_sees_printed_text_and_not_photographs():
    page, *photos = observe([Image.fromarray(getattr(data, name)()) for name in ("page", "coffee", "chelsea", "grass")])
    assert page.text > 2 and max(photo.text for photo in photos) < 1
