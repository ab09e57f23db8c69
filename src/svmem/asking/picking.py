"""A few frames out of many: the best and varied for a detail, or the most distinct for an overview."""

from collections.abc import Sequence

import numpy as np

from svmem.asking.ranking import Scores
from svmem.memory.archive import Archive, ArchiveState, Moment
from svmem.selectors.offline.uniform import evenly_spaced

# From `python -m benchmarks.fit_search`: the log odds that two frames hold the same evidence.
SAME_EVIDENCE = {"bias": 3.26, "distance": -3.17, "gap": -0.86}
# The fit is too sure of both, and these gave the best recall on the same split.
_DOUBT, _CHANCE_LEFT, _FEWEST = 1.0, 0.01, 2
_CANDIDATES, _MOST_COMPARED = 256, 512


def best_and_varied(moments: Sequence[Moment], scores: Sequence[Scores], most: int) -> list[int]:
    """Their places, best first. Each adds the most to the chance that one of them holds the answer.

    `scores` has a row for each thing that is looked for. It stops once little chance is left, so a question that is
    plainly about one frame costs few.
    """
    chances = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    places = (-chances.sum(axis=0)).argsort(kind="stable")[:_CANDIDATES]
    distance, gap = separations([moments[place] for place in places])
    log_odds = SAME_EVIDENCE["bias"] + SAME_EVIDENCE["distance"] * distance + SAME_EVIDENCE["gap"] * gap
    same = 1 / (1 + np.exp(_DOUBT - log_odds))
    np.fill_diagonal(same, 1)

    chances, picked = chances[:, places].sum(axis=0), list[int]()
    while len(picked) < min(most, len(places)) and (len(picked) < _FEWEST or chances.sum() > _CHANCE_LEFT):
        gains = same @ chances
        gains[picked] = -1
        picked.append(int(gains.argmax()))
        chances *= 1 - same[picked[-1]]
    return places[picked].tolist()


def separations(moments: Sequence[Moment]) -> tuple[Scores, Scores]:
    """For each pair, the distance of their looks, and the logarithm of the seconds between them."""
    layouts = np.array([moment.look.layout / moment.look.length for moment in moments])
    times = np.array([moment.time for moment in moments])
    return np.sqrt((2 - 2 * layouts @ layouts.T).clip(min=0)), np.log1p(np.abs(times[:, None] - times))


def most_distinct(moments: Sequence[Moment], most: int) -> Sequence[Moment]:
    """What an archive with only so many places would keep of them."""
    moments = spread(moments, _MOST_COMPARED)
    return Archive(most, ArchiveState(moments, [0.0] * len(moments))).state().moments


def spread[T](frames: Sequence[T], most: int) -> list[T]:
    return list(frames) if len(frames) <= most else [frames[place] for place in evenly_spaced(len(frames), most)]
