"""The archive's moments, with what it would cost to lose each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.memory.archive.look import WIDTH, Look
from svmem.memory.archive.moment import Moment
from svmem.models.senses.marks import missing

Places = NDArray[np.intp]

_LIKEST, _NEAREST_IN_TIME = 12, 4
_COST_OF_1000_MARKS, _NOISE_MARKS, _LEAST_COST, _MOST_COST = 1.0, 2, 0.002, 0.6
_UNSTEADY, _STEADY = 0.7, 0.9
# A second look is worth half as much as one on another occasion when it comes this much later.
_OCCASION_SECONDS = 10.0
_FADING_SECONDS, _FADING_POWER = 3600.0, 0.35


class Shelves:
    """Places are in no order, and nothing depends on it. A step reads each layout once, and few marks."""

    def __init__(self, size: int, moments: Sequence[Moment], costs: Sequence[float]) -> None:
        self.moments = list(moments)
        room = max(size, len(moments)) + 1
        self._layouts = np.zeros((room, WIDTH), np.float32)
        self._times, self._costs = np.zeros((2, room))
        for place, (moment, cost) in enumerate(zip(moments, costs, strict=True)):
            self._layouts[place], self._times[place], self._costs[place] = moment.look.layout, moment.time, cost

    @property
    def times(self) -> NDArray[np.float64]:
        return self._times[: len(self.moments)]

    @property
    def costs(self) -> NDArray[np.float64]:
        """As last worked out. They can only have risen since, by the loss of a twin."""
        return self._costs[: len(self.moments)]

    def likest(self, look: Look, since: float) -> Places:
        """Best first, of those whose frames are no older."""
        distances = np.where(self.times >= since, look.distances(self._layouts[: len(self.moments)]), np.inf)
        return self._least(distances, _LIKEST)

    def add(self, moment: Moment) -> None:
        place = len(self.moments)
        self.moments.append(moment)
        self._layouts[place], self._times[place] = moment.look.layout, moment.time
        self._weigh(place)

    def remove(self, place: int) -> None:
        """The last moves into its place."""
        last = len(self.moments) - 1
        self.moments[place] = self.moments[last]
        self.moments.pop()
        for array in (self._layouts, self._times, self._costs):
            array[place], array[last] = array[last], 0

    def most_redundant(self, now: float, fades: bool, but: int | None) -> int:
        worth = (1 + (now - self.times) / _FADING_SECONDS) ** -(_FADING_POWER * fades)
        if but is not None:
            worth[but] = np.inf
        weighed = set()
        while (place := int(self._least(self.costs * worth, 1)[0])) not in weighed:
            self._weigh(place)
            weighed.add(place)
        return place

    def _weigh(self, place: int) -> None:
        """A moment costs as much as it differs from its best stand-in. It may also be the stand-in of others."""
        look = self.moments[place].look
        distances, apart = look.distances(self._layouts[: len(self.moments)]), np.abs(self.times - self.times[place])
        distances[place] = apart[place] = np.inf
        others = np.union1d(self._least(distances, _LIKEST), self._least(apart, _NEAREST_IN_TIME))
        self._costs[place] = _MOST_COST
        if not len(others):
            return
        looks = [self.moments[other].look for other in others]
        marks, steadiness = np.stack([one.marks for one in looks]), np.array([one.steadiness for one in looks])
        scene, gaps = distances[others], apart[others]
        self._costs[place] = _cost(scene, missing(look.marks, marks), np.array(look.steadiness), gaps).min()
        self._costs[others] = np.minimum(
            self._costs[others], _cost(scene, missing(marks, look.marks), steadiness, gaps)
        )

    def _least(self, values: NDArray[np.float64], count: int) -> Places:
        """In order. Of equals the older comes first, and infinities are left out."""
        bar = np.partition(values, count - 1)[count - 1] if len(values) >= count else np.inf
        places = np.flatnonzero((values <= bar) & np.isfinite(values))
        return places[np.lexsort((self.times[places], values[places]))[:count]]


def _cost(
    distances: NDArray[np.float64],
    lost_marks: NDArray[np.float64],
    steadiness: NDArray[np.float64],
    gaps: NDArray[np.float64],
) -> NDArray[np.float64]:
    detail = _COST_OF_1000_MARKS * np.sqrt((lost_marks - _NOISE_MARKS).clip(min=0) / 1000)
    # When the camera moves, every mark is new and none means anything.
    detail *= ((steadiness - _UNSTEADY) / (_STEADY - _UNSTEADY)).clip(0, 1)
    return (_LEAST_COST + distances.clip(min=0) + detail).clip(max=_MOST_COST) * gaps / (gaps + _OCCASION_SECONDS)
