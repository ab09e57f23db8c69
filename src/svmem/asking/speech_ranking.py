"""How well each passage of a transcript matches a text: by its meaning and its words, and by those around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmem.asking.ranking import Scores, terms_in, typical
from svmem.asking.wording import without_saying, word_count
from svmem.models.matching.passages import embed_question, stacked
from svmem.sound import Passage

# From `python -m benchmarks.fit_speech`, on the training split.
WEIGHTS = {
    "bias": -2.17,
    "meaning": 12.72,
    "meaning_around": 7.17,
    "meaning_nearby": 3.32,
    "words": 0.05,
    "all_words": 7.98,
    "length": 0.18,
}
SUPPORT = {"bias": -26.5, "closeness": 38.35, "words_around": 0.47}

_WORDS_AROUND, _WORDS_NEARBY, _ROWS_AT_ONCE, _PASSAGES_OF_A_TOPIC = 20, 200, 4096, 20


@dataclass(frozen=True)
class SpeechMatches:
    """Each array has an entry for each passage."""

    meaning: Scores
    """The cosine of the two embeddings, less what all passages share. That is the topic, which tells none apart."""
    meaning_around: Scores
    """Its mean over the passage and its neighbours."""
    meaning_nearby: Scores
    """And over a minute or so on either side."""
    words: Scores
    """Of the text's telling words that are said in it or its neighbours, the sum of how rare they are."""
    all_words: Scores
    """The share of them that are said in the passage itself, cubed."""
    length: Scores
    """The logarithm of the number of words."""
    closeness: Scores
    """The plain cosine."""
    words_around: Scores
    """The share of the telling words that are said in the passage or its neighbours."""
    bias = 1.0

    @classmethod
    def of(cls, text: str, passages: Sequence[Passage]) -> Self:
        """They must all be indexed."""
        stored = [passage.meaning or b"" for passage in passages]
        parts = [stored[first : first + _ROWS_AT_ONCE] for first in range(0, len(stored), _ROWS_AT_ONCE)]
        topic = sum(stacked(part).sum(axis=0) for part in parts) / (len(stored) + _PASSAGES_OF_A_TOPIC)
        asked, meanings, cosines = embed_question(text), [], []
        for rows in map(stacked, parts):
            cosines.append(rows @ asked)
            meanings.append((rows - topic) @ (asked - topic) / np.linalg.norm(rows - topic, axis=1))
        meaning = np.concatenate(meanings) / np.linalg.norm(asked - topic)

        lengths = np.array([word_count(passage.text) for passage in passages])
        found = terms_in(without_saying(text), [passage.text for passage in passages])
        rarity, terms = np.log((len(passages) + 1) / (found.sum(axis=0) + 0.5)), max(1, found.shape[1])
        found_around = _sum_around(found, lengths, _WORDS_AROUND) > 0
        return cls(
            meaning,
            _mean_around(meaning, lengths, _WORDS_AROUND),
            _mean_around(meaning, lengths, _WORDS_NEARBY),
            rarity @ found_around.T,
            (found.sum(axis=1) / terms) ** 3,
            np.log(lengths),
            np.concatenate(cosines),
            found_around.sum(axis=1) / terms,
        )

    @cached_property
    def scores(self) -> Scores:
        """On the scale of the frames' scores, less their typical one, so that one softmax serves both."""
        return sum((weight * getattr(self, name) for name, weight in WEIGHTS.items()), np.zeros(len(self.meaning)))

    @property
    def signs(self) -> list[float]:
        """Of whether the best passage is about the text at all."""
        return [1.0, *(float(getattr(self, name)[self.scores.argmax()]) for name in list(SUPPORT)[1:])]

    @property
    def is_supportive(self) -> bool:
        return bool(np.dot(self.signs, list(SUPPORT.values())) >= 0)

    @property
    def is_overrated(self) -> bool:
        """A few passages do not tell what all have in common, so even an unrelated one scores well."""
        return len(self.meaning) < _PASSAGES_OF_A_TOPIC and not self.is_supportive


def chance_of_speech(passage_scores: Scores, frame_scores: Scores) -> float:
    """That what is meant was said, and not shown."""
    said, shown = (np.logaddexp.reduce(scores) for scores in (passage_scores, frame_scores - typical(frame_scores)))
    return float(np.exp(said - np.logaddexp(said, shown)))


def _mean_around(values: Scores, lengths: NDArray[np.int64], reach: int) -> Scores:
    return _sum_around(values * lengths, lengths, reach) / _sum_around(lengths, lengths, reach)


def _sum_around(values: NDArray[np.generic], lengths: NDArray[np.int64], reach: int) -> Scores:
    """Over each passage and those that come within so many words of it."""
    ends = np.cumsum(lengths)
    first = np.searchsorted(ends, ends - lengths - reach, "right")
    last = np.searchsorted(ends - lengths, ends + reach)
    totals = np.insert(np.cumsum(values, axis=0, dtype=np.float64), 0, 0, axis=0)
    return totals[last] - totals[first]
