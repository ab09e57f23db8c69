import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data
from support.scenes import door, slide

from benchmarks import small_changes
from svmem import Memory, Selector
from svmem.common.cache import Cache
from svmem.frame import StillPicture, thumbnail
from svmem.lab.data.clip import Clip
from svmem.models.encoder import Encoder, load_encoder
from svmem.models.encoder.reuse import find_encodings
from svmem.models.observation import from_columns, to_columns

ROOM = Image.fromarray(data.rocket())
STILL = np.asarray(ROOM.resize((224, 224)))


class Means(Encoder):
    name = "means"

    def tokens(self, thumbnails):
        return np.ones((len(thumbnails), 5, 3), np.float32) + thumbnails.mean(axis=(1, 2))[:, None]


class Noting(Selector):
    noted = ()

    def step(self, frame):
        Noting.noted = (*(Noting.noted if self.seen else ()), frame)
        return super().step(frame)

    def choose(self, frame):
        return None


def encoded_times(thumbnails, batch=1000):
    encodings = []
    for start in range(0, len(thumbnails), batch):
        part = thumbnails[start : start + batch]
        encodings += find_encodings(Means(), range(start, start + len(part)), part, (encodings or [None])[-1])
    return sorted({reference.encoded.time for reference in encodings})


def lit(levels, pixels=STILL):
    return (pixels + np.asarray(levels, float)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    return small_changes.film(tmp_path_factory.mktemp("camera") / "a.mp4", ROOM, small_changes.caption, 0.03)


def test_noise_is_encoded_twice_a_minute():
    noise = np.random.default_rng(0).normal(0, 2, (70, *STILL.shape))
    assert encoded_times([lit(levels) for levels in noise]) == [0, 31, 62]


def test_slow_change_adds_up():
    dawn = np.indices(STILL.shape)[0] < 40
    assert len(encoded_times([lit(dawn * (second // 2)) for second in range(30)])) >= 3


def test_clouds_are_no_change_but_a_lamp_is():
    assert encoded_times([(STILL * gain).astype(np.uint8) for gain in (0.9, 0.85, 0.8, 0.95, 0.4)]) == [0, 4]


def test_a_clock_and_leaves_are_learned_and_a_visitor_is_still_seen():
    times = encoded_times([thumbnail(StillPicture(picture)) for picture in door([100], 200)])
    assert {100, 104} <= set(times) and len([time for time in times if time > 30]) < 20


def test_what_the_senses_say_of_a_slide():
    steps = [(1, 1)] * 20 + [(1, 2)] * 3 + [(2, 2)] * 40
    thumbnails = [thumbnail(StillPicture(slide(*step, second))) for second, step in enumerate(steps)]
    seen = [one.at(time) for time, one in enumerate(find_encodings(Means(), range(len(steps)), thumbnails, None))]
    assert [one.time for one in seen[16:] if one.change] == [20, 23]
    assert seen[20].adds > 0.95 and 0.3 < seen[23].adds < 0.7
    assert seen[-1].held == 39 and seen[-1].steadiness > 0.99 and not seen[-1].blank


def test_a_moving_camera_is_unsteady_and_never_reused():
    thumbnails = [np.roll(np.asarray(Image.fromarray(data.coffee()).resize((224, 224))), 9 * n, 1) for n in range(40)]
    encodings = find_encodings(Means(), range(40), thumbnails, None)
    assert encoded_times(thumbnails) == list(range(40)) and encodings[-1].at(39).steadiness < 0.3


@given(st.lists(st.integers(0, 3), min_size=1, max_size=9))
def test_observations_come_back_from_their_columns(levels):
    encodings = find_encodings(Means(), range(len(levels)), [np.roll(STILL, 9 * level, 0) for level in levels], None)
    seen = [encoding.at(time) for time, encoding in enumerate(encodings)]
    for before, after in zip(seen, from_columns(to_columns(seen)), strict=True):
        assert all(np.array_equal(value, vars(after)[name]) for name, value in vars(before).items())
        after.feature[:] = after.marks[:] = 1  # a selector may, and no later frame shows it


def test_a_faint_figure_in_the_dark_and_a_change_of_colour_alone_are_seen():
    dark, grey = STILL // 16, np.full_like(STILL, 128)
    figure, lamp = dark.copy(), grey.copy()
    figure[100:110, 50:54] += 7
    lamp[20:24, 20:24] = (200, 92, 128)
    assert encoded_times([dark, dark, figure, grey, grey, lamp]) == [0, 2, 3, 5]


@given(st.lists(st.integers(0, 12), min_size=1, max_size=12), st.integers(1, 5))
def test_batching_changes_nothing(levels, batch):
    thumbnails = [lit(level) for level in levels]
    assert encoded_times(thumbnails, batch) == encoded_times(thumbnails)


def test_a_small_caption_is_seen_and_kept_alike_live_and_in_replay(camera):
    Memory(4, Noting).watch(camera)
    live = np.array([frame.layout for frame in Noting.noted])
    changed = np.flatnonzero(np.diff(live, axis=0).any(axis=1)) + 1
    assert {37, 40} <= set(changed) and len(changed) < 9
    assert np.array_equal(live, [frame.layout for frame in Clip(camera, Cache()).observations(load_encoder())])
    assert any(frame.time in small_changes.EVENT for frame in Memory(4).watch(camera).frames)


def test_a_distant_person_is_seen_and_kept(tmp_path):
    camera = small_changes.film(tmp_path / "a.mp4", ROOM, small_changes.person, 0.06)
    assert any(frame.time in small_changes.EVENT for frame in Memory(4).watch(camera).frames)


def test_a_resumed_memory_reuses_the_same_features(camera, tmp_path):
    Memory(4).watch(camera).save(tmp_path / "whole")
    Memory(4).watch(camera, until=20).save(tmp_path / "half")
    Memory.load(tmp_path / "half").watch(camera, resume=True).save(tmp_path / "resumed")
    assert (tmp_path / "resumed/memory.json").read_text() == (tmp_path / "whole/memory.json").read_text()


@pytest.mark.parametrize(("age", "is_stored"), [(30, True), (61, False)])
def test_the_outline_goes_at_the_horizon(tmp_path, age, is_stored):
    memory = Memory(2, horizon=60)
    memory.add(STILL, 0, clock=time.time() - age)
    memory.save(tmp_path)
    for name in ("memory.json", ".memory.json.spare"):
        assert bool(json.loads((tmp_path / name).read_text())["reference"]) == is_stored


def test_marks_go_at_the_horizon_too():
    memory = Memory(2, horizon=60)
    for second in range(6):
        memory.add(STILL, second)
    slots = memory.contents.selector.slots
    assert slots.marks.any() and slots.rested.any()
    memory.add(np.zeros_like(STILL), 100)
    assert not slots.marks.any() and not slots.rested.any()
