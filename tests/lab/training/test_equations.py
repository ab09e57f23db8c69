"""The paper's equations against numbers worked out on paper. Equation 3 is in tests/models/test_local.py."""

import math

import numpy as np
import pytest
import torch
from support.features import unit_vectors

from svmem.lab.data.question import LabelledQuestion
from svmem.lab.data.scores import letter_query
from svmem.lab.training import daad, teachers
from svmem.lab.training.cold_start import imitation_loss
from svmem.lab.training.grpo import clipped_objective
from svmem.lab.training.policy import log_probabilities
from svmem.lab.training.reward import _query
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.network import Scores, act, mix, weight_shapes
from svmem.selectors.agent.paper_slots import PaperSlots


def scores(discard, replace, array=np.array):
    return Scores(array([discard]), array([replace]))


def test_equations_1_and_2():
    mixed = mix(scores(2.0, [1.0, -1.0]), scores(-4.0, [0.0, 3.0]), discard_weight=0.25, replace_weight=0.6)
    assert mixed.discard == pytest.approx([-2.5])
    assert mixed.replace[0] == pytest.approx([0.6, 0.6])


def test_the_greedy_action_discards_only_above_one_half():
    assert [act(scores(discard, [0.0, 2.0, 1.0]))[0] for discard in (0.1, 0.0, -0.1)] == [3, 1, 1]


def test_sampled_actions_follow_their_probabilities():
    discard, replace = math.log(1 / 3), [0.0, math.log(2)]
    expected = [0.25, 0.5, 0.25]
    assert log_probabilities(scores(discard, replace, torch.tensor)).exp()[0].tolist() == pytest.approx(expected)
    sampled = act(Scores(np.full(20_000, discard), np.tile(replace, (20_000, 1))), np.random.default_rng(0))
    assert np.bincount(sampled) / 20_000 == pytest.approx(expected, abs=0.01)


def test_equation_4():
    assert daad.jaccard_diversity([[1, 2, 3], [2, 3, 4], [7, 8, 9]]) == pytest.approx((0.5 + 1 + 1) / 3)


@pytest.mark.parametrize(
    ("diversity", "spread", "alpha"),
    [(0.9, 0.000003, 0), (0.8, 0.02, 0.5), (0.76, 0.02, 0.880797), (0.9, 0.3, 1), (0.9, 0, 0)],
)
def test_equation_5(diversity, spread, alpha):
    assert daad.discount(diversity, np.array([spread]), 40) == pytest.approx([alpha], abs=1e-6)


@pytest.mark.parametrize("ratios", [np.linspace(0.5, 4, 40), np.geomspace(1, 1000, 40)])
def test_a_fitted_lambda_discounts_a_quarter_on_any_scale(ratios):
    alpha = daad.discount(1, 1 / ratios, daad.fitting_threshold(ratios.tolist()))
    assert (alpha < 0.5).sum() == 10
    assert daad.discount(1, np.array([1e-6, 0]), daad.fitting_threshold([1, 2])).tolist() == [1, 0]


def test_the_letter_reward_scores_what_evaluation_scores():
    question = LabelledQuestion("1", "", (), "Which?", "b", ("a", "b"), 1)
    assert _query(question, "letter").answers == (letter_query(question).answers[1],) == ("Answer: B",)


def test_equation_6_is_per_question_and_then_averaged():
    rewards = np.array([[-1.0, -30.0, 0.1], [-2.0, -10.0, 0.1], [-3.0, -20.0, 0.1]])
    # Standardised, the columns are (1, 0, -1) and (-1, 1, 0) times the root of 1.5, and nothing.
    expected = np.array([1 - 0.5, 0.5, -1]) * 1.224745 / 3
    assert daad.advantages(rewards, np.array([1, 0.5, 1])) == pytest.approx(expected)


def test_clipping_removes_only_the_gain_from_a_large_step():
    ratio, advantage = torch.tensor([1.5, 1.5, 0.5, 0.5]), torch.tensor([1, -1, 1, -1])
    assert clipped_objective(ratio, advantage, 0.2).tolist() == pytest.approx([1.2, -1.5, 0.5, -0.8])


def test_the_slot_loss_counts_kept_steps_only():
    batch = Scores(torch.zeros(2), torch.tensor([[0.0, math.log(3)], [9.0, -9.0]]))
    labels = torch.tensor([[0.0, 1, 0], [0, 0, 1]])
    assert imitation_loss(batch, labels).item() == pytest.approx(math.log(2) - math.log(0.75))


def test_the_papers_teachers():
    frames = unit_vectors([0, 90, 60])
    slots = PaperSlots(AgentConfig(preset="paper", feature_width=2), 2)
    for frame in frames:
        slots.seat(frame)
    # Relevance is cos 15 and novelty 1 - cos 30, which sum to 1.0999; the nearest slot is the second.
    assert teachers.RelevanceAndNovelty(frames, 1.09)(slots).tolist() == [[0, 1, 0]]
    assert teachers.RelevanceAndNovelty(frames, 1.11)(slots).tolist() == [[0, 0, 1]]
    assert teachers.coverage_labels(slots).tolist() == [[0, 0, 1]]
    assert teachers.cheapest(np.array([[1.0, 3, 1, 2]])).tolist() == [[0.5, 0, 0.5, 0]]


def test_the_threshold_is_calibrated_to_keep_a_fifth():
    frames = unit_vectors(np.random.default_rng(0).normal(0, 25, 600))
    threshold = teachers.calibrated_threshold([frames], 4, 0.2)
    assert teachers.RelevanceAndNovelty(frames, threshold).keep_share(4) == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize(("branch", "parameters"), [("semantic", 86.8e6), ("temporal", 23.1e6)])
def test_the_paper_preset_has_the_papers_size(branch, parameters):
    shapes = weight_shapes(AgentConfig(preset="paper"))
    size = sum(math.prod(shape) for name, shape in shapes.items() if name.startswith(branch))
    assert size == pytest.approx(parameters, rel=0.01)
