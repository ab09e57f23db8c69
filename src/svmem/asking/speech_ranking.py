"""How well each passage of a transcript matches a text: by its meaning and its words, and by those around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from svmem.asking.ranking import Scores, terms_in
from svmem.asking.wording import without_saying, word_count
from svmem.models.matching.sentences import MEANING_SCALE, MEANING_WIDTH, embed_sentence
from svmem.sound import Passage

# From `python -m benchmarks.fit_speech`, on the training split.
WEIGHTS = {"bias": -3.26, "meaning": 6.02, "meaning_around": 13.74, "words": 0.12, "all_words": 9.53, "length": 0.61}
SUPPORT = {"bias": -3.97, "closeness": 7.79, "words_around": 2.38}

_WORDS_AROUND, _ROWS_AT_ONCE, _PASSAGES_OF_A_TOPIC = 20, 4096, 20


@dataclass(frozen=True)
class SpeechMatches:
    """Each array has an entry for each passage."""

    meaning: Scores
    """The cosine of the two embeddings, less what all passages share. That is the topic, which tells none apart."""
    meaning_around: Scores
    """Its mean over the passage and its neighbours."""
    words: Scores
    """Of the text's telling words that are said, the sum of how rare they are."""
    all_words: Scores
    """The share of them that are, cubed."""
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
        stored = np.frombuffer(b"".join(one.meaning or b"" for one in passages), np.int8).reshape(-1, MEANING_WIDTH)
        topic = stored.sum(axis=0, dtype=np.float32) / MEANING_SCALE / (len(stored) + _PASSAGES_OF_A_TOPIC)
        asked, meanings, cosines = embed_sentence(text), [], []
        for first in range(0, len(stored), _ROWS_AT_ONCE):
            rows = stored[first : first + _ROWS_AT_ONCE] / np.float32(MEANING_SCALE)
            cosines.append(rows @ asked)
            meanings.append((rows - topic) @ (asked - topic) / np.linalg.norm(rows - topic, axis=1))
        meaning = np.concatenate(meanings) / np.linalg.norm(asked - topic)

        lengths = np.array([word_count(passage.text) for passage in passages])
        found = terms_in(without_saying(text), [passage.text for passage in passages])
        rarity, terms = np.log((len(passages) + 1) / (found.sum(axis=0) + 0.5)), max(1, found.shape[1])
        return cls(
            meaning,
            _sum_around(meaning * lengths, lengths) / _sum_around(lengths, lengths),
            found @ rarity,
            (found.sum(axis=1) / terms) ** 3,
            np.log(lengths),
            np.concatenate(cosines),
            (_sum_around(found, lengths) > 0).sum(axis=1) / terms,
        )

    @cached_property
    def scores(self) -> Scores:
        """On the scale of the frames' scores, less their median, so that one softmax serves both."""
        return sum((weight * getattr(self, name) for name, weight in WEIGHTS.items()), np.zeros(len(self.meaning)))

    @property
    def signs(self) -> list[float]:
        """Of whether the best passage is about the text at all."""
        return [1.0, *(float(getattr(self, name)[self.scores.argmax()]) for name in list(SUPPORT)[1:])]

    @property
    def is_supportive(self) -> bool:
        return bool(np.dot(self.signs, list(SUPPORT.values())) >= 0)


def chance_of_speech(passage_scores: Scores, frame_scores: Scores) -> float:
    """That what is meant was said, and not shown."""
    said, shown = (np.logaddexp.reduce(scores) for scores in (passage_scores, frame_scores - np.median(frame_scores)))
    return float(np.exp(said - np.logaddexp(said, shown)))


def _sum_around(values: np.typing.NDArray[np.generic], lengths: np.typing.NDArray[np.int64]) -> Scores:
    """Over each passage and those that reach to within some words of it."""
    ends = np.cumsum(lengths)
    first = np.searchsorted(ends, ends - lengths - _WORDS_AROUND, "right")
    last = np.searchsorted(ends - lengths, ends + _WORDS_AROUND)
    totals = np.insert(np.cumsum(values, axis=0, dtype=np.float64), 0, 0, axis=0)
    return totals[last] - totals[first]
