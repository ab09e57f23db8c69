import tracemalloc

import numpy as np
import pytest
import torch
from support.features import kept, random_observations

from svmem import Observation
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
    return list(map(Observation, range(40), features)), prizes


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

        yield train_group(policy, reference, optimiser, frames, reward, settings, random)


@pytest.mark.parametrize("seed", range(3))
def test_grpo_learns_and_daad_discounts_only_the_noise(seed):
    policy = untrained(seed=seed)
    assert greedy_recall(policy) < 0.3  # chance is 6 in 40
    groups = [group for group in train(policy, seed, 200, noise_questions=2) if group.ratio is not None]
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
            policy, untrained(), optimiser, frames, lambda memories: memories[:, :1], Grpo(group_size=8), random
        )
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3600) < 1.2 * peak(300)
