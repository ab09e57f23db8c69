"""A few frames out of many: the best and varied for a detail, or the most distinct for an overview."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from svmem.asking.ranking import Scores
from svmem.memory.archive import Archive, ArchiveState, Moment
from svmem.selectors.offline.uniform import evenly_spaced

T = TypeVar("T")

# docs/archive.md says how these were chosen.
_CAUTION, _SAME_EVIDENCE, _SAME_DISTANCE, _SAME_SECONDS = 1.5, 0.9, 0.3, 10.0
_CHANCE_LEFT, _FEWEST = 0.02, 2
_MOST_COMPARED = 512


def best_and_varied(moments: Sequence[Moment], scores: Scores, most: int) -> list[int]:
    """Their places, best first. Each is the likeliest to hold the answer if those before it do not.

    It stops once little chance is left, so a question that is plainly about one frame costs few.
    """
    chances = np.exp((scores - scores.max()) / _CAUTION)
    chances /= chances.sum()
    layouts = np.stack([moment.look.layout for moment in moments], dtype=np.float32)
    lengths = np.array([moment.look.length for moment in moments])
    times, picked = np.array([moment.time for moment in moments]), list[int]()
    while len(picked) < min(most, len(moments)) and (len(picked) < _FEWEST or chances.sum() > _CHANCE_LEFT):
        picked.append(place := int(np.where(np.isin(np.arange(len(times)), picked), -1, chances).argmax()))
        unlike = moments[place].look.distances(layouts, lengths) / _SAME_DISTANCE
        chances *= 1 - _SAME_EVIDENCE * np.exp(-np.minimum(unlike, np.abs(times - times[place]) / _SAME_SECONDS))
        chances[place] = 0
    return picked


def most_distinct(moments: Sequence[Moment], most: int) -> Sequence[Moment]:
    """What an archive with only so many places would keep of them."""
    moments = spread(moments, _MOST_COMPARED)
    return Archive(most, ArchiveState(moments, [0.0] * len(moments))).state().moments


def spread(frames: Sequence[T], most: int) -> list[T]:
    return list(frames) if len(frames) <= most else [frames[place] for place in evenly_spaced(len(frames), most)]
