"""Letting the past fade, for streams that run for weeks.

A moment's weight falls as a power of its age. Selectors that share their slots out by weight
then give about half to the last hour, and still keep a little of the earliest days.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SCALE_SECONDS = 1200.0
_POWER = 1.45
_PREFERENCE_FOR_NEWER = 0.1


def weight(ages: ArrayLike) -> NDArray[np.float64]:
    """1 for the present."""
    return (1 + np.asarray(ages) / _SCALE_SECONDS) ** -_POWER


def faded_time(times: ArrayLike, now: float) -> NDArray[np.float64]:
    """Times on a clock that runs at the rate of `weight`, so that even gaps on it are even shares."""
    ages = now - np.asarray(times)
    return now - _SCALE_SECONDS / (_POWER - 1) * (1 - (1 + ages / _SCALE_SECONDS) ** (1 - _POWER))


def decay(times: ArrayLike, then: float, now: float) -> NDArray[np.float64]:
    """The factor by which the weight of frames at `times` has fallen since `then`."""
    return weight(now - np.asarray(times)) / weight(then - np.asarray(times))


def freshness(times: ArrayLike, now: float) -> NDArray[np.float64]:
    """A bonus in the choice between two frames of one scene, or an old one would stand for it for ever."""
    return _PREFERENCE_FOR_NEWER * np.log(weight(now - np.asarray(times)))
