"""Up to N distinct moments, chosen as frames arrive."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svmem.frame import Box
from svmem.memory.archive.look import Look
from svmem.memory.archive.moment import VISIT_SECONDS, ArchivedPicture, Moment
from svmem.memory.archive.novelty import SAME_SCENE, adds_to, is_a_page, is_same_picture, is_same_scene, is_same_view
from svmem.memory.archive.shelves import Shelves
from svmem.models.observation import Observation
from svmem.models.senses.marks import place_of_missing

MOST_SPANS = 32

_STANDS_SECONDS, _RESTS_SECONDS, _SETTLED_SECONDS = 1.0, 2.0, 4.0
_SECONDS_BETWEEN_LOOKS = 2.0
_A_CUT, _EVERYWHERE = 0.4, (0.0, 0.0, 1.0, 1.0)
_FIRST_PAUSE_SECONDS, _PAUSE_GROWTH, _LONGEST_PAUSE_SECONDS = 2.0, 1.15, 300.0
_LONGEST_BUILD_SECONDS = 30.0
_RETURN_SECONDS, _FADING_RETURN_SECONDS = 7200.0, 300.0


@dataclass(frozen=True)
class ArchiveState:
    moments: Sequence[Moment] = ()
    """Oldest first."""
    costs: Sequence[float] = ()
    showing: float | None = None
    """The time of the moment that the last frame belongs to."""
    rested_at: float | None = None
    """When the picture was last seen at rest."""
    last_time: float | None = None
    resting_view: float | None = None
    """The time of the moment that last rested, and was no visit."""


class Archive:
    """Like a selector, it sees an observation and its own state: never a question, a length or a later frame."""

    def __init__(self, size: int, saved: ArchiveState | None = None, fades: bool = False) -> None:
        saved = saved or ArchiveState()
        self.size, self.fades = size, fades
        self._shelves = Shelves(size, saved.moments if size else (), saved.costs if size else ())
        self._showing, self._rested_at, self._last_time = saved.showing, saved.rested_at, saved.last_time
        self._resting_view = saved.resting_view
        self._trim()

    def __len__(self) -> int:
        return len(self._shelves.moments)

    def state(self) -> ArchiveState:
        shelves, order = self._shelves, self._shelves.times.argsort()
        moments = [shelves.moments[place] for place in order.tolist()]
        times = self._showing, self._rested_at, self._last_time, self._resting_view
        return ArchiveState(moments, shelves.costs[order].tolist(), *times)

    def step(self, observation: Observation, clock: float | None, keep: Callable[[], ArchivedPicture]) -> bool:
        """Whether it shows something else than the frame before. `keep` is called if its picture is wanted."""
        before = self._showing
        if observation.change > _A_CUT:
            self._rested_at = None
        if observation.blank or not self.size:
            self._showing = None
        else:
            self._take(observation, clock, keep)
        self._last_time = observation.time
        if observation.held >= _RESTS_SECONDS:
            self._rested_at = observation.time
            if (place := self._place_of(self._showing)) is not None and not self._shelves.moments[place].is_visit:
                self._resting_view = self._showing
        self._trim()
        return self._showing != before

    def interrupt(self) -> None:
        """Nothing is known of the time up to the next frame, so no span may cover it."""
        self._showing = self._rested_at = None

    def expire(self, oldest: float) -> int:
        """Forget the moments whose frames are older. Returns how many."""
        places = np.flatnonzero(self._shelves.times < oldest)
        for place in places[::-1]:
            self._shelves.remove(int(place))
        return len(places)

    def forget(self, time: float) -> bool:
        """Whether it had that moment."""
        if (place := self._place_of(time)) is not None:
            self._shelves.remove(place)
        return place is not None

    def _take(self, observation: Observation, clock: float | None, keep: Callable[[], ArchivedPicture]) -> None:
        time, look, moments = observation.time, Look.of(observation), self._shelves.moments
        place = self._place_of(self._showing)
        rested_at = -math.inf if self._rested_at is None else self._rested_at
        has_just_left_rest = rested_at == self._last_time and observation.change > 0
        is_visit = has_just_left_rest or time - rested_at <= VISIT_SECONDS
        stands = observation.held >= _STANDS_SECONDS
        showing_for = 0 if place is None else time - moments[place].spans[-1][0]
        is_busy = not (stands or is_visit) and showing_for >= self._pause_between_looks(look, time)

        if place is not None:
            shown = moments[place]
            is_due = is_busy or (is_visit and showing_for >= _SECONDS_BETWEEN_LOOKS)
            is_same = is_same_picture if has_just_left_rest else is_same_view if stands or is_due else is_same_scene
            if is_same(look, shown.look):
                self._shelves.prolong(place, (*shown.spans[:-1], (shown.spans[-1][0], time)))
                return
        if (known := self._returning(look, time, in_detail=stands or is_visit or is_busy)) is not None:
            self._shelves.prolong(known, (*moments[known].spans, (time, time)))
            self._showing = moments[known].time
            return

        picture, first = keep(), time
        if is_visit and not is_a_page(look.text):
            look = replace(look, visitor=self._visitor_in(look))
        if place is not None and _is_unfinished(moments[place], time) and adds_to(look, moments[place].look):
            first = moments[place].span[0]
            self._shelves.remove(place)
        self._shelves.add(Moment(time, picture, clock, look, ((first, time),)))
        self._showing = time

    def _pause_between_looks(self, look: Look, time: float) -> float:
        """A busy street is one scene to the encoder, and so is a speaker. Each further look at one waits longer."""
        looks = self._shelves.count_within(look, SAME_SCENE, since=time - _RETURN_SECONDS)
        return min(_FIRST_PAUSE_SECONDS * _PAUSE_GROWTH ** min(looks, 100), _LONGEST_PAUSE_SECONDS)

    def _returning(self, look: Look, time: float, in_detail: bool) -> int | None:
        """A slide, an empty view or a speaker may return. Someone who passes again is a new visit."""
        since = time - (_FADING_RETURN_SECONDS if self.fades else _RETURN_SECONDS)
        for place in self._shelves.likest(look, since).tolist():
            moment = self._shelves.moments[place]
            if in_detail:
                has_stood = any(last - first >= _RESTS_SECONDS for first, last in moment.spans)
                is_same = has_stood and is_same_picture(look, moment.look)
            else:
                is_same = is_same_scene(look, moment.look)
            if is_same and len(moment.spans) < MOST_SPANS:
                return place
        return None

    def _visitor_in(self, look: Look) -> Box | None:
        """None if it is just a view that has rested before, as it is once a visitor has gone."""
        candidates = (self._shelves.moments[place] for place in self._shelves.stand_ins(look, self._last_time or 0))
        views = [moment.look for moment in candidates if not moment.is_visit]
        if any(is_same_view(look, view) for view in views):
            return None
        return place_of_missing(look.marks, min(views, key=look.lacking_in).marks) if views else _EVERYWHERE

    def _place_of(self, time: float | None) -> int | None:
        places = np.flatnonzero(self._shelves.times == (math.nan if time is None else time))
        return int(places[0]) if len(places) else None

    def _trim(self) -> None:
        while len(self) > self.size:
            # Without the view that last rested, a visitor could not be told from that view's return.
            needed = [self._showing, self._resting_view][: self.size]
            self._shelves.remove(self._shelves.most_redundant(self._last_time or 0, self.fades, but=needed))


def _is_unfinished(moment: Moment, time: float) -> bool:
    is_brief = time - moment.time < _SETTLED_SECONDS
    return is_brief and len(moment.spans) == 1 and time - moment.span[0] <= _LONGEST_BUILD_SECONDS
