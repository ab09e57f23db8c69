"""The archive's moments, with what it would cost to lose each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.memory.archive.look import WIDTH, Look
from svmem.memory.archive.moment import Moment, Span
from svmem.models.senses.marks import missing

Places = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_LIKEST, _NEAREST_IN_TIME = 12, 4
_NOISE_MARKS, _LEAST_COST, _MOST_COST = 2, 0.002, 1.5
_COST_OF_ANOTHER_DAY, _TEXT_PREMIUM, _MOST_TEXT = 0.6, 0.15, 5.0
_UNSTEADY, _STEADY = 0.7, 0.9
# A second look is worth half as much as one on another occasion when it comes this much later.
_OCCASION_SECONDS, _BETWEEN_VISITS_SECONDS, _DAY_SECONDS = 10.0, 25.0, 86400.0
_FADING_SECONDS, _FADING_POWER = 3600.0, 0.35
_FAVOUR, _MOST_RECENT_SHARE = 4.0, 0.75


class Shelves:
    """Places are in no order, and nothing depends on it. A step reads each layout once, and few marks."""

    def __init__(self, size: int, moments: Sequence[Moment], costs: Sequence[float]) -> None:
        self.moments = list(moments)
        room = max(size, len(moments)) + 1
        self._layouts = np.zeros((room, WIDTH), np.float32)
        self._times, self._costs, self._lengths, self._worths = np.zeros((4, room))
        for place, (moment, cost) in enumerate(zip(moments, costs, strict=True)):
            self._seat(place, moment, cost)

    @property
    def times(self) -> Floats:
        return self._times[: len(self.moments)]

    @property
    def costs(self) -> Floats:
        """As last worked out. They can only have risen since, by the loss of a twin."""
        return self._costs[: len(self.moments)]

    def likest(self, look: Look, since: float) -> Places:
        """Best first, of those whose frames are no older."""
        distances = np.where(self.times >= since, self._distances(look), np.inf)
        return self._least(distances, _LIKEST)

    def count_within(self, look: Look, distance: float, since: float) -> int:
        return int(((self.times >= since) & (self._distances(look) <= distance)).sum())

    def stand_ins(self, look: Look, time: float) -> list[int]:
        """The likest, and the nearest in time."""
        likest = self._least(self._distances(look), _LIKEST)
        return list(dict.fromkeys([*likest.tolist(), *self._least(np.abs(self.times - time), _LIKEST).tolist()]))

    def add(self, moment: Moment) -> None:
        place = len(self.moments)
        self.moments.append(moment)
        self._seat(place, moment, 0)
        self._weigh(place)

    def prolong(self, place: int, spans: tuple[Span, ...]) -> None:
        before, after = self.moments[place], self.moments[place].with_spans(*spans)
        self.moments[place] = after
        if before.is_visit and not after.is_visit:
            self._costs[place] = 0

    def remove(self, place: int) -> None:
        """The last moves into its place."""
        last = len(self.moments) - 1
        self.moments[place] = self.moments[last]
        self.moments.pop()
        for array in (self._layouts, self._lengths, self._times, self._costs, self._worths):
            array[place], array[last] = array[last], 0

    def most_redundant(self, now: float, fades: bool, but: Sequence[float | None]) -> int:
        """Its place. The moments of the times in `but` are spared."""
        worth = self._worths[: len(self.moments)] * (_faded(now - self.times) if fades else 1)
        is_spared = (self.times[:, None] == np.array(but, float)).any(axis=1)
        weighed = set()
        while (place := int(self._least(np.where(is_spared, np.inf, self.costs * worth), 1)[0])) not in weighed:
            self._weigh(place)
            weighed.add(place)
        return place

    def _seat(self, place: int, moment: Moment, cost: float) -> None:
        self._layouts[place], self._lengths[place] = moment.look.layout, moment.look.length
        self._times[place], self._costs[place] = moment.time, cost
        self._worths[place] = np.exp(_TEXT_PREMIUM * min(moment.look.text, _MOST_TEXT))

    def _distances(self, look: Look) -> Floats:
        return look.distances(self._layouts[: len(self.moments)], self._lengths[: len(self.moments)])

    def _weigh(self, place: int) -> None:
        """A moment costs as much as it differs from its best stand-in. It may also be the stand-in of others."""
        look = (moment := self.moments[place]).look
        distances, apart = self._distances(look), np.abs(self.times - self.times[place])
        distances[place] = apart[place] = np.inf
        others = np.union1d(self._least(distances, _LIKEST), self._least(apart, _NEAREST_IN_TIME))
        self._costs[place] = _MOST_COST
        if not len(others):
            return
        theirs = [self.moments[other] for other in others]
        marks, steadiness = (
            np.array([one.look.marks for one in theirs]),
            np.array([one.look.steadiness for one in theirs]),
        )
        are_visits, is_visit = np.array([one.is_visit for one in theirs]), np.array(moment.is_visit)
        scene, gaps = distances[others], apart[others]
        own = _cost(
            _difference(scene, missing(look.marks, marks), np.array(look.steadiness)), gaps, is_visit, are_visits
        )
        beside_it = _cost(_difference(scene, missing(marks, look.marks), steadiness), gaps, are_visits, is_visit)
        self._costs[place], self._costs[others] = own.min(), np.minimum(self._costs[others], beside_it)

    def _least(self, values: Floats, count: int) -> Places:
        """In order. Of equals the older comes first, and infinities are left out."""
        bar = np.partition(values, count - 1)[count - 1] if len(values) >= count else np.inf
        places = np.flatnonzero((values <= bar) & np.isfinite(values))
        return places[np.lexsort((self.times[places], values[places]))[:count]]


def _faded(ages: Floats) -> Floats:
    """Old visits must not crowd out the last hour, nor one busy hour the whole past."""
    is_recent = ages < _FADING_SECONDS
    favour = _FAVOUR if is_recent.mean() <= _MOST_RECENT_SHARE else 1 / _FAVOUR**2
    return (1 + ages / _FADING_SECONDS) ** -_FADING_POWER * np.where(is_recent, favour, 1)


def _difference(distances: Floats, lost_marks: Floats, steadiness: Floats) -> Floats:
    detail = np.sqrt(np.maximum(lost_marks - _NOISE_MARKS, 0) / 1000)
    # When the camera moves, every mark is new and none means anything.
    return np.maximum(distances, 0) + detail * ((steadiness - _UNSTEADY) / (_STEADY - _UNSTEADY)).clip(0, 1)


def _cost(difference: Floats, gaps: Floats, is_visit: Mask, by_a_visit: Mask) -> Floats:
    """Of losing a moment, with another to stand in. Only the same visit stands in for a visit, however alike."""
    another_day = _COST_OF_ANOTHER_DAY * gaps / (gaps + _DAY_SECONDS)
    usual = np.minimum(_LEAST_COST + difference + another_day, _MOST_COST) * gaps / (gaps + _OCCASION_SECONDS)
    another_visit = np.where(by_a_visit, gaps**2 / (gaps**2 + _BETWEEN_VISITS_SECONDS**2), 1)
    return np.where(is_visit, np.minimum(_MOST_COST / 2 + difference, _MOST_COST) * another_visit, usual)
