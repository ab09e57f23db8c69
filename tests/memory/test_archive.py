import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.features import random_observations, sensed_observations
from support.matching import scene
from support.scenes import SIZE, door, slide

from svmem import Memory
from svmem.memory.archive import Archive
from svmem.models.encoder import load_encoder
from svmem.models.encoder.reuse import find_encodings
from svmem.models.senses.marks import WORDS


def played(archive, observations):
    for observation in observations:
        archive.step(observation, None, lambda: None)
    return archive


def outline(archive):
    return [(moment.time, moment.spans) for moment in archive.state().moments]


def watched(pictures, **options):
    memory = Memory(4, **options)
    for second, picture in enumerate(pictures):
        memory.add(picture, second)
    return memory


@given(st.integers(1, 12), st.integers(0, 99), st.integers(0, 80), st.booleans())
def test_it_is_bounded_and_goes_on_from_its_state_as_if_it_had_never_stopped(size, seed, stop, fades):
    observations = sensed_observations(80, seed)
    unbroken = played(Archive(size, fades=fades), observations)
    resumed = Archive(size, played(Archive(size, fades=fades), observations[:stop]).state(), fades)
    assert outline(played(resumed, observations[stop:])) == outline(unbroken)

    moments = unbroken.state().moments
    spans = sorted(span for moment in moments for span in moment.spans)
    assert 0 < len(moments) <= size and not any(observations[moment.time].blank for moment in moments)
    assert all(moment.span[0] <= moment.time <= moment.span[1] for moment in moments)
    assert all(earlier[1] < later[0] for earlier, later in itertools.pairwise(spans))


def test_when_full_it_gives_up_repeats_and_keeps_what_was_seen_once():
    rare, (common,) = random_observations(6, seed=1, width=64), random_observations(1, width=64)
    stream = [*rare[:3], *[common] * 20, *rare[3:], *[common] * 20]
    hours_apart = [dataclasses.replace(one, time=10_000 * number) for number, one in enumerate(stream)]
    blanks = [dataclasses.replace(one, time=one.time + 1, blank=True) for one in hours_apart]
    archive = played(Archive(8), itertools.chain(*zip(hours_apart, blanks, strict=True)))
    assert {time // 10_000 for time, _ in outline(archive)} > {0, 1, 2, 23, 24, 25}


def test_fading_keeps_more_of_the_last_day():
    days = [dataclasses.replace(one, time=3600 * one.time) for one in random_observations(240, width=64)]
    recent = [sum(time >= 216 * 3600 for time, _ in outline(played(Archive(30, fades=f), days))) for f in (False, True)]
    assert recent[1] >= 15 and recent[1] >= recent[0]


def test_one_busy_hour_gets_three_quarters_of_a_fading_archive():
    pictures = random_observations(200, width=64)
    times = [*range(0, 40 * 7200, 7200), *range(400_000, 403_200, 20)]
    stream = [dataclasses.replace(one, time=time) for one, time in zip(pictures, times, strict=True)]
    assert sum(time >= 400_000 for time, _ in outline(played(Archive(20, fades=True), stream))) == 15


def test_a_lecture_fills_a_place_for_each_slide_and_a_slide_may_return():
    # The third is built faster than anyone reads, the fourth at leisure, and then the first comes back.
    steps = [(1, 3)] * 20 + [(2, 3)] * 6 + [(3, 1), (3, 2)] + [(3, 3)] * 6 + [(4, 1)] * 6 + [(4, 2)] * 6 + [(1, 3)] * 5
    archive = watched(slide(*step, second) for second, step in enumerate(steps)).archive
    after_the_inset_is_learned = [moment for moment in archive if moment.time >= 20]
    assert [steps[int(moment.time)] for moment in after_the_inset_is_learned] == [(2, 3), (3, 3), (4, 1), (4, 2)]
    assert [moment.span for moment in after_the_inset_is_learned] == [(20, 25), (26, 33), (34, 39), (40, 45)]
    assert (46, 50) in [span for moment in archive if moment.time < 20 for span in moment.spans[1:]]


def test_a_small_archive_of_a_door_holds_every_visit_of_a_week():
    visits, encoder, last, observations = range(30, 170, 14), load_encoder(), None, []
    for second, picture in enumerate(door(visits, 180)):
        (last,) = find_encodings(encoder, [second], [np.asarray(picture.resize((224, 224)))], last)
        observations.append(last.at(second))
    assert len(played(Archive(512), observations[:30])) <= 6

    def stretched(second):
        return second + 60_000 * sum(second >= visit - 3 for visit in visits)

    week = [dataclasses.replace(one, time=stretched(one.time)) for one in observations]
    times = [time for time, _ in outline(played(Archive(len(visits) + 3, fades=True), week))]
    assert all(any(0 <= time - stretched(visit) < 4 for time in times) for visit in visits)

    overfull = [time for time, _ in outline(played(Archive(5, fades=True), week))]
    assert all(any(0 <= time - stretched(visit) < 4 for time in overfull) for visit in visits[-3:])

    # The first visitor is 11 x 22 pixels, at (20, 60).
    box = next(one.look.visitor for one in played(Archive(9), observations[:40]).state().moments if one.time == 30)
    assert np.multiply(box, SIZE * 2) == pytest.approx([20, 60, 31, 82], abs=7)


def test_a_scene_that_never_rests_is_looked_at_again_ever_more_seldom():
    (street,), random = random_observations(1, width=64), np.random.default_rng(0)
    marks = random.integers(0, 1 << 64, (3600, 1, WORDS), np.uint64).repeat(2, axis=1)
    stream = [dataclasses.replace(street, time=second, change=0.1, marks=marks[second]) for second in range(3600)]
    times = [time for time, _ in outline(played(Archive(512), stream))]
    assert sum(time < 60 for time in times) >= 10 and len(times) < 60 and np.diff([*times, 3600]).max() <= 300


def test_a_selector_that_needs_no_model_loads_none_for_the_archive(monkeypatch):
    monkeypatch.setattr("svmem.memory.memory.load_encoder", None)
    pictures = [scene("red", number // 3) for number in range(9)] + [Image.new("RGB", (160, 96))]
    memory = watched(pictures, selector="fifo")
    assert [moment.span for moment in memory.archive] == [(0, 2), (3, 5), (6, 8)]
    assert np.abs(np.asarray(memory.archive[1].image, int) - pictures[3]).mean() < 3


@pytest.mark.parametrize("selector", ["agent", "reservoir"])
def test_the_archive_does_not_change_the_k_frames(selector):
    pictures = [scene("red", number // 2) for number in range(14)]
    with_one, without = (watched(pictures, selector=selector, archive=size) for size in (512, 0))
    assert [frame.time for frame in with_one.frames] == [frame.time for frame in without.frames]
    assert with_one.archive and not without.archive
