"""The answer to "When?", from the times of the frames that match."""

import re
from collections.abc import Sequence
from itertools import compress

from svmem.asking.ranking import Scores
from svmem.asking.timeline import Period, Timeline
from svmem.memory.archive import Moment, Span

_AS_GOOD, _MOST_NAMED = 0.5, 4
_ONE_OCCASION_SECONDS, _AN_INSTANT_SECONDS = 10, 10


def sightings(subject: str, moments: Sequence[Moment], scores: Scores, period: Period, timeline: Timeline) -> str:
    """Such as "at 01:50 and from 07:30 to 08:10"."""
    matching = compress(zip(scores, moments, strict=True), scores >= scores.max() - _AS_GOOD)
    occasions: list[tuple[Span, float]] = []
    for span, score in sorted((span, score) for score, moment in matching for span in moment.within_period(*period)):
        if occasions and span[0] - occasions[-1][0][1] <= _ONE_OCCASION_SECONDS:
            (first, last), best = occasions.pop()
            span, score = (first, max(last, span[1])), max(best, score)
        occasions.append((span, score))

    if which := re.search(r"(?i)\b(first|last)\b", subject):
        occasions = occasions[:1] if which[1].lower() == "first" else occasions[-1:]
    named = sorted(sorted(occasions, key=lambda occasion: -occasion[1])[:_MOST_NAMED])
    *earlier, latest = (_worded(span, timeline) for span, _ in named)
    more = ", among other times" * (len(occasions) > len(named))
    return f"{', '.join(earlier)} and {latest}{more}" if earlier else latest


def _worded(span: Span, timeline: Timeline) -> str:
    first, last = map(timeline.label, span)
    return f"at {first}" if span[1] - span[0] < _AN_INSTANT_SECONDS else f"from {first} to {last}"
