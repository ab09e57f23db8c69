"""Letting the past fade, for streams that run for weeks.

A moment's weight falls as a power of its age. Selectors that share their slots out by weight
then give over half to the last hour, and still keep a little of the earliest days.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SCALE_SECONDS = 1200.0
_POWER = 1.5
_SEPARATION = 0.1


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


def separation(times: ArrayLike, start_time: float, now: float) -> NDArray[np.float64]:
    """What to add to the squared distance of each pair of frames, by how many even gaps lie between them.

    Without it a scene that recurs is one cluster with one frame, and either today or last week has none.
    """
    faded = faded_time(times, now)
    gaps = faded / (now - faded_time(start_time, now)) * (faded.shape[-1] - 1)
    return _SEPARATION * (gaps[..., :, None] - gaps[..., None, :]) ** 2
