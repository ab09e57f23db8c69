import dataclasses
import random
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cameras import wait_until
from support.cards import card
from support.features import kept, random_observations

from benchmarks.kills import kill_repeatedly
from examples.sharpest import Sharpest
from svmem import Frame, InputError, Memory, Recorder
from svmem.frame import StillPicture
from svmem.memory import Settings
from svmem.memory.contents import Contents
from svmem.memory.ingest import ingest
from svmem.models.encoder import Encoder
from svmem.selectors.catalog import ONLINE_NAMES, create_selector


def test_a_hundred_kills_lose_nothing(tmp_path):
    seen, within_a_save = kill_repeatedly(tmp_path, 100, "reservoir")
    assert seen > 50 and within_a_save > 5
    (memory := Memory.load(tmp_path)).save(tmp_path)
    assert len(list(tmp_path.glob("frames/*"))) == len({*memory.frames, memory.newest})
    assert not list(tmp_path.glob(".svmem-partial-*"))


@pytest.mark.parametrize("name", ["agent", "distinct", "merge", "coverage"])
def test_fading_holds_the_last_hour_finely_and_earlier_days_coarsely(name):
    times = range(0, 5 * 86400, 90)
    scenes, draws = random_observations(12, width=384), random.Random(0)
    frames = [dataclasses.replace(draws.choice(scenes), time=time) for time in times]
    ages = {}
    for fades in (False, True):
        selector = create_selector(name, 16)
        selector.fades = fades
        ages[fades] = times[-1] - np.array(kept(selector, frames))
    assert (ages[False] < 3600).sum() <= 2
    assert (ages[True] < 3600).sum() >= 5 and (ages[True] > 6 * 3600).sum() >= 1


def test_only_live_frames_turn_fading_on():
    for options, clock, fade in (({}, None, None), ({}, 1e9, True), ({"fade": False}, 1e9, False)):
        memory = Memory(2, "coverage", **options)
        memory.add(card(0), 0, clock=clock)
        assert memory.settings.fade is fade


class Scattering(Encoder):
    """Each picture's features are drawn at random, so that no two are alike."""

    name = "scattering"

    def tokens(self, thumbnails):
        return np.stack([np.random.default_rng(pixels[0, 0]).normal(size=(5, 384)) for pixels in thumbnails]).astype(
            "f"
        )


@pytest.mark.parametrize("name", ONLINE_NAMES)
@given(gaps=st.lists(st.sampled_from([1, 1, 1, 2, 9, 40]), min_size=1, max_size=30), fade=st.booleans())
def test_nothing_older_than_the_horizon_is_held(name, gaps, fade):
    contents, encoder, steps = (
        Contents.empty(Settings(capacity=4, selector=name, horizon=12, fade=fade)),
        Scattering(),
        [],
    )
    for number, now in enumerate(np.cumsum(gaps).tolist()):
        frame, before = (
            Frame(now, StillPicture(np.full((2, 2, 3), (8 * number, 255 * (number % 2), 0), np.uint8))),
            contents.frames,
        )
        ingest([[contents.position.then(frame)]], contents, lambda: encoder, [steps.append])
        times = [frame.time for frame in contents.frames]
        assert times == sorted(contents.selector.times) and min(times) >= now - 12
        assert set(contents.frames) == set(before) - set(steps[-1].removed) | ({frame} if steps[-1].kept else set())

        # The features that the selector holds must still be those of the frames in its slots.
        state, by_time = contents.selector.state(), {step.observation.time: step.observation for step in steps}
        for slot, held in enumerate(contents.selector.times):
            if "features" in state:
                assert np.array_equal(state["features"][slot], by_time[held].feature)
            if "slots.features" in state:
                assert np.array_equal(state["slots.features"][0, slot], by_time[held].layout)
    assert len({step.observation.feature.tobytes() for step in steps}) == len(gaps)


def test_the_horizon_deletes_from_disk_even_while_no_frames_come(tmp_path):
    memory = Memory(4, "coverage", horizon=3.5)
    with Recorder(memory, tmp_path, every=0):
        memory.add(card(1), 0, clock=time.time())
        wait_until(lambda: list(tmp_path.glob("frames/*.jpg")))
        wait_until(lambda: not list(tmp_path.glob("frames/*.jpg")))
    with pytest.raises(InputError, match="passed the horizon"):
        Memory.load(tmp_path).ask("What?")


def test_frames_that_expire_without_their_selector_leave_a_whole_memory(tmp_path):
    memory = Memory(3, Sharpest)
    for second in range(3):
        memory.add(card(second), second)
    memory.save(tmp_path)
    without_selector = Memory.open(tmp_path, Settings(horizon=1.5))
    without_selector.save(tmp_path)
    resumed = Memory.load(tmp_path, selector=Sharpest)
    assert [frame.time for frame in resumed.frames] == [1, 2]
    assert resumed.add(card(3), 3) and [frame.time for frame in resumed.frames] == [2, 3]
    assert len(resumed.contents.selector.sharpness) == 2
