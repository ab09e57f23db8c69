"""What users bring most, through the real encoder and senses."""

import dataclasses
from functools import cache

import pytest
from PIL import Image
from skimage import data
from support.cards import INPUTS
from support.features import kept
from support.scenes import SIZE, door, slide

from svmem import Memory
from svmem.frame import StillPicture, thumbnail
from svmem.models.encoder import load_encoder
from svmem.models.encoder.reuse import find_encodings
from svmem.selectors.catalog import create_selector

VISITS, SECONDS = [30, 45, 70, 82, 110, 135], 400

pytestmark = [pytest.mark.parametrize("name", ["agent", "distinct"]), pytest.mark.long]


def observed(pictures):
    thumbnails = [thumbnail(StillPicture(picture)) for picture in pictures]
    encodings = find_encodings(load_encoder(), range(len(thumbnails)), thumbnails, None)
    return [encoding.at(time) for time, encoding in enumerate(encodings)]


@cache
def camera(background):
    return observed(door(VISITS, SECONDS, background))


@cache
def lecture():
    """Each slide is built in three steps. The presenter goes back to the first between the others."""
    shown = [step for number in range(1, 7) for step in [(number, 1), (number, 2), (number, 3), (0, 4)]]
    shown = [(0, 4)] * 15 + [step for step in shown for _ in range(6)]
    return shown, observed(slide(*step, second) for second, step in enumerate(shown))


@pytest.mark.long
@pytest.mark.parametrize(("fades", "stretch"), [(False, 1), (True, 1), (True, 216)])
@pytest.mark.parametrize("background", ["coffee", "wall"])
def test_no_empty_frame_displaces_a_visit(name, background, fades, stretch):
    selector = create_selector(name, len(VISITS) + 2)
    selector.fades = fades
    frames = [dataclasses.replace(o, time=o.time * stretch, held=o.held * stretch) for o in camera(background)]
    seconds = {time // stretch for time in kept(selector, frames)}
    assert [start for start in VISITS if not seconds & set(range(start, start + 4))] == []


def test_each_slide_is_kept_once_and_finished(name):
    shown, frames = lecture()
    steps = [shown[time] for time in kept(create_selector(name, 7), frames)]
    assert sorted(steps) == [(0, 4), *((number, 3) for number in range(1, 7))]


def test_cuts_through_black_take_no_slot(name):
    times = [round(frame.time) for frame in Memory(16, name).watch(INPUTS / "sources/cuts_through_black.mp4").frames]
    assert len(times) == 16 and not {16, 33, 50, 67, 84} & set(times)


def test_a_blank_gives_way_even_to_a_repeat(name):
    memory, photo = Memory(4, name), Image.fromarray(data.coffee())
    blanks = [Image.new("RGB", SIZE, colour) for colour in ("black", "blue", "white")]
    for time, picture in enumerate([*blanks, photo, photo, photo, photo, *blanks * 5]):
        memory.add(picture, time)
    assert [frame.time for frame in memory.frames] == [3, 4, 5, 6]
