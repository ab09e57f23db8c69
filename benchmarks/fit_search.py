"""Fit the constants of src/svmem/asking on the training split, and print them with the recall that they now give.

python -m benchmarks.fit_search TRACKS

Every track weighs the same, but for the doors, whose questions are all alike.
"""

from collections import Counter, defaultdict
from statistics import fmean

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.archive_holdings import replays
from benchmarks.common import parser
from svmem.asking.picking import separations
from svmem.asking.ranking import WEIGHTS, Matches

TRACK_WEIGHTS = {"single": 1, "playlist": 1, "lectures": 1, "real": 1, "doors": 0.4}
SHARE_OF_HOPELESS_QUESTIONS = 0.02


def fit_ranking(cases, weights):
    """So that the softmax of the scores puts the most on the evidence."""

    def loss(parameters):
        total = 0
        for track, terms, groups, _ in cases:
            chances = softmax(terms @ parameters)
            for group in groups:
                chance = np.average([chances[group].sum(), group.mean()], weights=[1, SHARE_OF_HOPELESS_QUESTIONS])
                total -= weights[track] / len(groups) * np.log(chance)
        return total

    return dict(zip(WEIGHTS, minimize(loss, list(WEIGHTS.values())).x.round(2).tolist(), strict=True))


def fit_same_evidence(cases, weights):
    rows, labels, row_weights = [], [], []
    for track, _, groups, pairs in cases:
        for group in groups:
            for place in (places := np.flatnonzero(group)[:: max(1, group.sum() // 4)]):
                rows.append(np.delete(pairs[place], place, axis=0))
                labels.append(np.delete(group, place))
                row_weights.append(np.full(len(group) - 1, weights[track] / len(places)))
    model = LogisticRegression(C=1000).fit(*map(np.concatenate, (rows, labels, row_weights)))
    return dict(
        zip(("bias", "distance", "gap"), np.append(model.intercept_, model.coef_).round(2).tolist(), strict=True)
    )


def main(tracks):
    cases, recalls = [], defaultdict(list)
    for scenario, replay in replays(tracks, "train", list(TRACK_WEIGHTS)):
        (state,) = replay.states.values()
        replay.describe(state.moments)
        pairs, times = np.stack(separations(state.moments), axis=-1), np.array([one.time for one in state.moments])
        for ask in scenario.asks:
            if ask.evidence and ask.question.kind != "slide":
                matches = Matches.of(ask.question.text, state.moments)
                groups = [
                    np.any([(first <= times) & (times <= last) for first, last in spans], axis=0)
                    for spans in ask.evidence
                ]
                terms = np.stack([getattr(matches, name) for name in WEIGHTS], axis=1)
                cases.append((scenario.track, terms, [group for group in groups if group.any()], pairs))
                shown = [replay.evidence(ask, times[:1], most).frames for most in (4, 16)]
                recalls[scenario.track].append(
                    [*(ask.is_held_by(one.time for one in some) for some in shown), len(shown[1])]
                )
    weights = {track: TRACK_WEIGHTS[track] / count for track, count in Counter(case[0] for case in cases).items()}
    print("WEIGHTS =", fit_ranking(cases, weights))
    print("SAME_EVIDENCE =", fit_same_evidence(cases, weights))
    for track, rows in recalls.items():
        print("{}: recall {:.1%} of 4 frames, and {:.1%} of {:.1f}".format(track, *map(fmean, zip(*rows, strict=True))))


if __name__ == "__main__":
    main(**vars(parser(__doc__, "tracks").parse_args()))
