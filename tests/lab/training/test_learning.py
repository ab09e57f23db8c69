import dataclasses
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.features import kept, random_observations, sensed_observations

from svmem import Observation
from svmem.lab.data.scenario import Ask, Scenario
from svmem.lab.training.branching import train_round
from svmem.lab.training.episodes import Episode
from svmem.lab.training.evidence import Imagined, Labelled
from svmem.lab.training.grpo import train_group
from svmem.lab.training.policy import Policy
from svmem.lab.training.recipe import Grpo
from svmem.lab.training.rollout import roll_out
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.presets import SLOTS
from svmem.selectors.agent.selector import Agent

TINY = {"feature_width": 8, "width": 16, "heads": 2, "feed_forward": 16, "semantic_layers": 1, "temporal_layers": 1}


def untrained(preset="paper", seed=0):
    return Policy.untrained(AgentConfig(preset=preset, **TINY), seed)


def stream_with_prizes(random):
    """Four frames of 40 lean in one direction. Only they earn reward."""
    prizes = random.choice(40, 4, replace=False)
    features = random.normal(size=(40, 8)).astype(np.float32)
    features[:, 0] = np.where(np.isin(range(40), prizes), 3, 0)
    features /= np.linalg.norm(features, axis=1, keepdims=True)
    return list(map(Observation, range(40), features, strict=True)), prizes


def held(memories, prizes):
    return (memories[:, :, None] == prizes).any(axis=1).astype(float)


def greedy_recall(policy):
    scenarios = [stream_with_prizes(np.random.default_rng([999, number])) for number in range(40)]
    return np.mean([held(roll_out(policy, frames, 6).times, prizes) for frames, prizes in scenarios])


def train(policy, seed, groups, noise_questions):
    settings = Grpo(group_size=16, capacity=6, epochs=1)
    reference, optimiser = untrained(seed=seed), torch.optim.Adam(policy.weights.values(), 0.005)
    for number in range(groups):
        random = np.random.default_rng([seed, number])
        frames, prizes = stream_with_prizes(random)

        def reward(memories, prizes=prizes, random=random):
            return np.hstack([held(memories, prizes), random.normal(-2, 1e-4, (len(memories), noise_questions))])

        yield train_group(policy, reference, optimiser, frames, reward, settings, random, 40)


@pytest.mark.parametrize("seed", range(3))
def test_grpo_learns_and_daad_discounts_only_the_noise(seed):
    policy = untrained(seed=seed)
    assert greedy_recall(policy) < 0.3  # chance is 6 in 40
    groups = [group for group in train(policy, seed, 200, noise_questions=2) if group.ratios]
    assert greedy_recall(policy) > 0.9
    assert max(group.alpha[4:].max() for group in groups) < 0.01
    real = np.concatenate([group.alpha[:4][group.spread[:4] > 0] for group in groups])
    assert len(real) > 50 and real.min() > 0.99


@pytest.mark.parametrize("preset", SLOTS)
def test_batched_rollouts_equal_frame_by_frame_ones(preset):
    policy, frames = untrained(preset), random_observations(60)
    greedy = roll_out(policy, frames, 5, count=3)
    assert greedy.times.tolist() == [kept(Agent(policy.as_numpy(), 5), frames)] * 3

    sampled = roll_out(policy, frames, 5, 4, np.random.default_rng(0), recorded=range(60))
    assert len({tuple(times) for times in sampled.times}) > 1
    for row in range(4):
        alone, steps = SLOTS[preset](policy.config, 5), iter(sampled.steps)
        for frame in frames:
            if alone.seat(frame) == 5:
                alone.weigh()
                step, (semantic, temporal) = next(steps), alone.tokens()
                assert semantic[0] == pytest.approx(step.semantic[row], abs=1e-5)
                assert temporal[0] == pytest.approx(step.temporal[row], abs=1e-5)
                alone.drop(step.dropped[row : row + 1])
        assert sorted(alone.times[0, :5]) == sampled.times[row].tolist()


@pytest.mark.parametrize("preset", SLOTS)
def test_numpy_and_torch_agree_and_slot_order_is_nothing(preset):
    policy = untrained(preset)
    (step,) = roll_out(policy, random_observations(30), 5, recorded=[29]).steps
    on_numpy = policy(step.semantic, step.temporal)
    order = [4, 3, 2, 1, 0, 5, 6]
    on_torch = policy.network(torch.tensor(step.semantic[:, order]), torch.tensor(step.temporal[:, order[:-1]]))
    assert on_torch.discard.item() == pytest.approx(on_numpy.discard[0], abs=1e-5)
    assert on_torch.replace[0].tolist() == pytest.approx(on_numpy.replace[0, ::-1], abs=1e-5)


def test_memory_stays_bounded_on_an_hour_long_video():
    def peak(seconds):
        policy, frames = untrained(), random_observations(seconds)
        optimiser, random = torch.optim.Adam(policy.weights.values()), np.random.default_rng(0)
        tracemalloc.start()
        train_group(
            policy, untrained(), optimiser, frames, lambda memories: memories[:, :1], Grpo(group_size=8), random, 40
        )
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3600) < 1.2 * peak(300)


def test_what_the_rule_forces_is_done_in_rollouts_as_in_use():
    policy, frames = untrained("sensing"), sensed_observations(200)
    rollouts = roll_out(policy, frames, 4, count=2, recorded=range(200))
    assert rollouts.times.tolist() == [kept(Agent(policy.as_numpy(), 4), frames)] * 2
    assert 0 < len(rollouts.steps) < 100


def test_branching_learns_from_evidence_alone():
    def draw():
        frames, prizes = stream_with_prizes(random)
        asks = [Ask(40, None, None, (((prize, prize),),)) for prize in prizes]
        return Episode("single", None, 40, asks), frames

    policy, random = untrained(), np.random.default_rng(0)
    settings = Grpo(reward="recall", branching=True, capacity=6, trained_steps=32, learning_rate=0.01, epochs=4)
    optimiser = torch.optim.Adam(policy.weights.values())
    for _ in range(4):
        train_round(policy, untrained(), optimiser, draw, settings, 0, random)
    assert greedy_recall(untrained()) < 0.3 and greedy_recall(policy) > 0.9


spans = st.tuples(st.integers(0, 20), st.integers(0, 5)).map(lambda span: (span[0], sum(span)))
evidence = st.lists(st.lists(spans, min_size=1, max_size=3), min_size=1, max_size=2)


@given(st.lists(evidence, min_size=8, max_size=10), st.lists(st.integers(0, 25), min_size=2, max_size=6, unique=True))
def test_a_branch_earns_what_evaluation_would_count(questions, times):
    asks, times = [Ask(26, None, None, groups) for groups in questions], [*times, 26]
    expected = [np.mean([ask.is_held_by(set(times) - {time}) for ask in asks]) for time in times]
    assert Labelled(asks).recall_without_each(np.array(times)) == pytest.approx(expected)


def test_imagined_questions_value_a_new_scene_over_a_copy_and_the_background():
    class Video:
        length = 20

    clips, scenes = [Video(), Video(), Video()], random_observations(3, width=384)
    frames = [dataclasses.replace(scenes[time // 20], time=time) for time in range(60)]
    episode = Episode("idle", Scenario("", "", clips), 60, [Ask(60, None, clip, ()) for clip in clips[1:]])
    left = Imagined(episode, frames, np.random.default_rng(0)).recall_without_each(np.array([5, 25, 30, 40]))
    background, copy, _, new = left
    assert background == left.max() and new < 0.6 * copy < copy < background
