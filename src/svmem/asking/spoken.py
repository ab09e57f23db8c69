"""What a search of the transcript found for a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from svmem.asking.quoting import as_one, best_passages, surroundings, whole_sentence
from svmem.asking.ranking import Scores
from svmem.asking.speech_ranking import SpeechMatches, chance_of_speech
from svmem.asking.wording import asks_what_was_said
from svmem.limits import MAX_WORDS_SENT
from svmem.memory.archive import Moment
from svmem.sound import Passage

# Words cost time, and distract a small model from a frame that plainly answers.
_UNLIKELY, _WORDS_IF_UNLIKELY = 0.05, 150
_WORDS_QUOTED, _PASSAGES_PICTURED, _PLAIN = 20, 3, 0.9
_PLACES_FOR_EACH, _PLACES_FOR_A_LONG_SHOT = 5, 8


@dataclass(frozen=True)
class Spoken:
    passages: Sequence[Passage] = ()
    """To be sent, oldest first."""
    best: Sequence[Passage] = ()
    """The few whose frames are worth showing, best first."""
    quote: Passage | None = None
    """The very best, from the start of its sentence, and what follows if it is short."""
    is_supportive: bool = False
    """Whether that is about the question at all."""
    leads: bool = False
    """Whether the answer was more likely said than shown."""
    is_plain: bool = False
    """Whether there is little doubt of that."""

    def best_among(self, places: int) -> Sequence[Passage]:
        """Those whose frames are worth some of so many places."""
        return self.best[: max(self.is_plain, places // (_PLACES_FOR_EACH if self.leads else _PLACES_FOR_A_LONG_SHOT))]

    @classmethod
    def of(
        cls,
        subject: str,
        passages: Sequence[Passage],
        moments: Sequence[Moment],
        frame_scores: Scores,
        most_words: int = MAX_WORDS_SENT,
    ) -> Self:
        matches = SpeechMatches.of(subject, passages)
        chance = chance_of_speech(matches.scores, frame_scores) if moments else 1.0
        chance = max(chance, 0.5 * asks_what_was_said(subject))
        spans = moments[int(frame_scores.argmax())].spans if moments else ()
        starts, ends = np.array([(passage.start, passage.end) for passage in passages]).T
        comments = sorted(
            {int(at) for first, last in spans for at in np.flatnonzero((starts < last + 1) & (ends > first))}
        )
        most_words = most_words if chance > _UNLIKELY else _WORDS_IF_UNLIKELY

        ranked = (-matches.scores).argsort(kind="stable")[: _PASSAGES_PICTURED if chance >= 0.5 else 1].tolist()
        sentence = whole_sentence(passages, ranked[0])
        around = (passages[place] for place in sorted(surroundings(passages, ranked[0], _WORDS_QUOTED)))
        return cls(
            best_passages(passages, matches.scores, most_words, comments),
            [passages[place] for place in ranked] if chance > _UNLIKELY else [],
            as_one([sentence, *(one for one in around if one.start > sentence.start and one.end > sentence.end)]),
            matches.is_supportive,
            chance >= 0.5,
            chance >= _PLAIN or asks_what_was_said(subject),
        )


def shown_during(passage: Passage, moments: Sequence[Moment]) -> Moment:
    """The one that stood at its middle, or else the last to have begun by then, or else the first."""
    middle = (passage.start + passage.end) / 2
    spans = ((first, last, moment) for moment in moments for first, last in moment.spans)
    return max(spans, key=lambda span: (span[0] <= middle < span[1] + 1, span[0] <= middle, -abs(span[0] - middle)))[2]
