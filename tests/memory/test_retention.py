import dataclasses
import multiprocessing
import random
import signal
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cameras import wait_until
from support.cards import card, read_second
from support.features import kept, random_observations
from support.writer import write_for_ever

from examples.sharpest import Sharpest
from svmem import InputError, Memory, Recorder
from svmem.memory import Settings
from svmem.selectors.catalog import ONLINE_NAMES, create_selector


def test_a_hundred_kills_leave_the_folder_whole(tmp_path):
    Memory(4, "fifo").save(tmp_path)
    draws, seen = random.Random(0), 0
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["svmem", "pytest"])
    for _ in range(100):
        writer = processes.Process(target=write_for_ever, args=(tmp_path, started := processes.Event()))
        writer.start()
        assert started.wait(60)
        time.sleep(draws.uniform(0, 0.1))
        writer.kill()
        writer.join()
        assert writer.exitcode == -signal.SIGKILL
        memory = Memory.load(tmp_path)
        assert [read_second(frame.image) for frame in memory.frames] == [n % 256 for n in range(memory.seen)][-4:]
        assert memory.seen >= seen
        seen = memory.seen
    assert seen > 50
    memory.save(tmp_path)
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 4 + 3


@pytest.mark.parametrize("name", ["agent", "merge", "coverage"])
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


@pytest.mark.parametrize("name", ONLINE_NAMES)
@given(gaps=st.lists(st.sampled_from([1, 1, 1, 2, 9, 40]), min_size=1, max_size=50), fade=st.booleans())
def test_nothing_older_than_the_horizon_is_held(name, gaps, fade):
    memory, observations = Memory(4, name, horizon=12, fade=fade), iter(random_observations(len(gaps), width=384))
    memory._observe = lambda frames, _: [dataclasses.replace(next(observations), time=frames[0].time)]
    memory._thumbnail = lambda frame: None
    for now in np.cumsum(gaps).tolist():
        memory.add(np.zeros((2, 2, 3), np.uint8), now)
        times = [frame.time for frame in memory.frames]
        assert times == sorted(memory.contents.selector.times) and min(times) >= now - 12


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
