"""What holds for `distinct` and for any agent of the sensing preset, whatever it has learned."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.features import kept, sensed_observations

from svmem.models.senses.marks import missing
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
