import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.features import kept, random_observations, timed, unit_vectors

from svmem import InputError, Observation, Selector
from svmem.selectors import RULES
from svmem.selectors.coverage import Coverage
from svmem.selectors.fifo import Fifo
from svmem.selectors.merge import Merge
from svmem.selectors.reservoir import Reservoir


def test_merge_example():
    selector = Merge(3)
    frames = unit_vectors([0, 4, 90, 6, 180, 96, 170, 10], sharpness=[5, 5, 5, 9, 5, 5, 8, 5])
    assert kept(selector, frames) == [2, 3, 6]
    assert [mass for _, mass in sorted(zip(selector.times, selector.masses, strict=False))] == [2, 4, 2]


def test_merge_leaves_still_video_to_coverage():
    feature = random_observations(1)[0].feature
    frames = [Observation(time, feature, 3.0) for time in range(700)]
    assert kept(Merge(8), frames) == kept(Coverage(8), frames)


def test_merge_takes_a_new_scene_after_a_long_stillness():
    angles = [0] * 5000 + [90] * 3 + [0] * 200
    assert {5000, 5001, 5002} & set(kept(Merge(8), unit_vectors(angles)))


def test_coverage_example():
    assert kept(Coverage(4), timed(range(20))) == [1, 5, 10, 14]


def test_coverage_counts_from_the_first_frame():
    start = 1_700_000_000
    assert kept(Coverage(4), timed(range(start, start + 20))) == [start + time for time in (1, 5, 10, 14)]


def test_coverage_never_freezes():
    selector = Coverage(16)
    for frame in timed(range(20_000)):
        selector.step(frame)
        if frame.time >= 1000 and frame.time % 50 == 0:
            assert np.diff([0, *sorted(selector.times), frame.time]).max() < 1.71 * frame.time / 17


@given(st.lists(st.integers(1, 9), min_size=8, max_size=40), st.integers(1, 6))
def test_coverage_takes_the_cheapest_action(gaps, capacity):
    def cost(times, now):
        gaps = np.diff([0, *sorted(times), now])
        return (gaps**2).sum() + gaps[0] ** 2 + gaps[-1] ** 2

    selector = Coverage(capacity)
    for now in itertools.accumulate(gaps, initial=0):
        options = list(itertools.combinations([*selector.times, now], capacity))
        selector.step(Observation(now))
        if options:
            assert cost(selector.times, now) == min(cost(option, now) for option in options)


def test_fifo_example():
    assert kept(Fifo(3), timed(range(10))) == [7, 8, 9]


def reservoir_with(draws, capacity):
    selector = Reservoir(capacity)
    selector.draw = iter(draws).__next__
    return kept(selector, timed(range(capacity + len(draws))))


def test_reservoir_example():
    assert reservoir_with([1, 4, 0, 6, 1], 3) == [2, 5, 7]


def test_reservoir_holds_every_subset_equally_often():
    every_draw = itertools.product(range(3), range(4), range(5))
    assert list(Counter(tuple(reservoir_with(draws, 2)) for draws in every_draw).values()) == [6] * 10
    held = Counter(time for seed in range(2000) for time in kept(Reservoir(2, seed), timed(range(5))))
    assert [held[time] for time in range(5)] == pytest.approx([800] * 5, abs=80)


@pytest.mark.parametrize("name", RULES)
@given(capacity=st.integers(1, 8), length=st.integers(1, 60), cut=st.integers(0, 60), seed=st.integers(0, 99))
def test_a_restored_selector_goes_on_exactly(name, capacity, length, cut, seed):
    frames = random_observations(length, seed)
    whole, first, second = RULES[name](capacity, seed), RULES[name](capacity, seed), RULES[name](capacity)
    kept(first, frames[:cut])
    second.restore(first.state())

    assert kept(second, frames[cut:]) == kept(whole, frames)
    assert all(np.array_equal(value, whole.state()[key]) for key, value in second.state().items())
    assert len(set(whole.times)) == len(whole.times) <= capacity


@pytest.mark.parametrize("name", ["merge", "coverage", "fifo", "reservoir"])
def test_the_first_frames_fill_the_memory(name):
    assert kept(RULES[name](5), unit_vectors([0] * 3)) == [0, 1, 2]
    assert len(kept(RULES[name](5), unit_vectors([0] * 50))) == 5


def test_a_slot_out_of_range_is_reported():
    class Wayward(Selector):
        def choose(self, frame):
            return -1

    with pytest.raises(InputError, match=r"Wayward\.choose returned -1"):
        kept(Wayward(2), timed(range(3)))
