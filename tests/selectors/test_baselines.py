"""Each of the paper's baselines against a worked example."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.features import kept, random_observations, timed, unit_vectors

from svmem import Observation
from svmem.selectors import RULES
from svmem.selectors.offline import OFFLINE_RULES, QuerySelector
from svmem.selectors.offline.aks import split_and_pick
from svmem.selectors.offline.streamchat import recall_chances

SCORES = np.array([0.1, 0.9, 0.8, 0.7, 0.2, 0.3, 0.1, 0.4])


def on_a_line(values):
    return [Observation(time, np.array([value], np.float32)) for time, value in enumerate(values)]


def in_time_order(selector, rows):
    return rows[np.argsort(selector.times)]


def select(name, capacity, frames, relevance=None, seed=0):
    selector = OFFLINE_RULES[name](capacity, seed)
    return (
        selector.select(frames, "Why?", relevance) if isinstance(selector, QuerySelector) else selector.select(frames)
    )


def test_uniform():
    assert select("uniform", 4, timed(range(10))) == [1, 3, 6, 8]
    assert select("uniform", 4, timed(range(100))) == [12, 37, 62, 87]


def test_random():
    assert select("random", 4, timed(range(10))) == [0, 2, 6, 9]


@pytest.mark.parametrize("seed", range(3))
def test_clustering(seed):
    assert select("clustering", 2, on_a_line([0, 1, 2, 10, 11, 15]), seed=seed) == [1, 4]


def test_clustering_fills_up_evenly_on_still_video():
    assert select("clustering", 3, on_a_line([1] * 21)) == [0, 6, 16]


def test_streamchat_forgetting_curve():
    assert recall_chances(4) == pytest.approx([0.3292, 0.2695, 0.2207, 0.1807], abs=1e-4)
    assert recall_chances(20)[[0, -1]] == pytest.approx([0.1847, 0.0041], abs=1e-4)


def test_streamchat_retrieves_from_its_summaries():
    frames = unit_vectors([90 if time == 133 else time % 4 * 3 for time in range(450)])
    chosen = select("streamchat", 4, frames, (np.arange(450) == 133).astype(float))
    assert 133 in chosen and max(chosen) >= 430


def test_aks():
    assert split_and_pick(SCORES, 2, 1) == [1, 7]
    assert split_and_pick(SCORES, 4, 2) == [1, 2, 5, 7]
    assert split_and_pick(SCORES, 2, 5) == []
    assert select("aks", 2, timed(range(8)), SCORES) == [1, 7]
    assert select("aks", 2, timed(range(16)), np.isin(range(16), [3, 4]).astype(float)) == [3, 4]
    assert select("aks", 4, timed(range(10)), np.ones(10)) == [1, 3, 6, 8]


def test_mllm_selector():
    assert select("mllm-selector", 2, timed(range(8)), SCORES) == [1, 3]


def test_timechat_online():
    frames = unit_vectors([0, 25, 50, 75, 100, 170, 175, 260])
    assert kept(RULES["timechat-online"](3), frames) == [3, 5, 7]
    assert kept(RULES["timechat-online"](8), frames) == [0, 3, 5, 7]


def test_flash_vstream():
    selector = RULES["flash-vstream"](3)
    assert kept(selector, on_a_line([0, 1, 10, 20, 2, 23])) == [0, 2, 3]
    assert in_time_order(selector, selector.centroids).ravel() == pytest.approx([1, 10, 21.5])
    assert in_time_order(selector, selector.masses).tolist() == [3, 1, 2]


def test_ma_lmm():
    selector = RULES["ma-lmm"](3)
    assert kept(selector, unit_vectors([0, 10, 90, 120, 125, 200])) == [0, 3, 5]
    expected = np.array([[0.9924, 0.0868], [-0.3579, 0.8951], [-0.9397, -0.3420]])
    assert in_time_order(selector, selector.centroids) == pytest.approx(expected, abs=1e-4)
    assert in_time_order(selector, selector.masses).tolist() == [2, 3, 1]


@pytest.mark.parametrize("name", OFFLINE_RULES)
@given(capacity=st.integers(1, 20), extra=st.integers(1, 150))
def test_offline_selectors_give_k_distinct_frames(name, capacity, extra):
    frames = random_observations(capacity + extra)
    chosen = select(name, capacity, frames, np.array([frame.sharpness for frame in frames]))
    assert chosen == sorted(set(chosen)) and len(chosen) == capacity and chosen[-1] < len(frames)
