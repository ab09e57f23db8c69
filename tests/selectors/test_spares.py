"""What holds for `distinct` and for any agent of the sensing preset, whatever it has learned."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.features import kept, random_observations, sensed_observations

from svmem.models.senses.marks import WORDS, missing
from svmem.selectors.catalog import create_selector

pytestmark = pytest.mark.parametrize("name", ["agent", "distinct"])
streams = given(capacity=st.integers(1, 6), seed=st.integers(0, 999), fades=st.booleans())


def selector_of(name, capacity, fades):
    selector = create_selector(name, capacity)
    selector.fades = fades
    return selector


@streams
def test_blanks_and_repeats_never_displace_a_picture(name, capacity, seed, fades):
    selector, frames = selector_of(name, capacity, fades), sensed_observations(60, seed, 384)
    for frame in frames:
        offered = [frames[int(time)] for time in selector.times] + [frame]
        selector.step(frame)
        for lost in (one for one in offered if one.time not in selector.times):
            copies = [sum(np.array_equal(one.marks, other.marks) for other in offered) for one in offered]
            if any(one.blank for one in offered):
                assert lost.blank
            elif max(copies) > 1:
                assert any(not missing(lost.marks, other.marks) for other in offered if other is not lost)


@pytest.mark.parametrize("fades", [False, True])
def test_a_view_that_drifts_with_the_light_takes_one_slot(name, fades):
    """Shadows creep, too slowly to be a change, and leave more marks than a visitor brings."""
    (view, visitor), visits, frames = random_observations(2, width=384), [20, 30, 40], []
    for time in range(400):
        marks = np.zeros((2, WORDS), np.uint64)
        marks[:, :20] = marks[:, 50 + time // 50] = ~np.uint64(0)
        marks[:, time % 50] |= np.uint64(255 * (time in visits))
        change = 0.01 * (time in visits or time - 1 in visits) if time else 1
        held = time - max([0, *(visit + 1 for visit in visits if visit < time)]) if not change else 0
        senses = {"marks": marks, "change": change, "held": held, "steadiness": 1}
        layout = view.layout + 0.02 * visitor.layout * (time in visits)
        frames.append(dataclasses.replace(view, time=time, layout=layout / np.linalg.norm(layout), **senses))
    assert set(visits) < set(kept(selector_of(name, 4, fades), frames))


@streams
def test_the_table_of_missing_marks_follows_the_slots(name, capacity, seed, fades):
    selector, frames = selector_of(name, capacity, fades), sensed_observations(40, seed, 384)
    for frame in frames:
        selector.step(frame)
        if frame.time % 7 == 6:
            selector.vacate(seed % len(selector.times))
        marks, count = [frames[int(time)].marks for time in selector.times], len(selector.times)
        assert selector.slots.missing[0, :count, :count].tolist() == [[missing(a, b) for b in marks] for a in marks]


@streams
def test_it_goes_on_exactly_when_restored(name, capacity, seed, fades):
    frames = sensed_observations(50, seed, 384)
    whole, first, second = (selector_of(name, capacity, fades) for _ in range(3))
    kept(first, frames[: seed % 50])
    second.restore(first.state())
    assert kept(second, frames[seed % 50 :]) == kept(whole, frames)
    assert all(np.array_equal(value, whole.state()[key]) for key, value in second.state().items())
