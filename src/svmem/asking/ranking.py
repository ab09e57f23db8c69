"""How well each archived frame matches a text: by its picture, and by the words in it and their meaning."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmem.asking.wording import folded, subject_terms
from svmem.memory.archive import Moment
from svmem.models.matching.description import MEANING_SCALE, Description
from svmem.models.matching.image_text import embed_caption
from svmem.models.matching.sentences import embed_sentence

Scores = NDArray[np.float64]

# From `python -m benchmarks.fit_search`, on the training split.
PICTURE_WEIGHT, WORDS_WEIGHT, MEANING_WEIGHT = 100.0, 1.0, 5.0
_UNRELATED_MEANING = 0.2
_MOST_TERMS, _ROWS_AT_ONCE = 64, 256


@dataclass(frozen=True)
class Matches:
    """Each has an entry for each frame."""

    picture: Scores
    """The cosine of the two embeddings."""
    words: Scores
    """Of the text's telling words that stand in the frame, the sum of how rare they are."""
    share_of_words: Scores
    meaning: Scores
    """By how much the closest passage beats an unrelated one."""

    @classmethod
    def of(cls, text: str, moments: Sequence[Moment]) -> Self:
        """They must all be indexed."""
        descriptions = [moment.picture.description for moment in moments if moment.picture.description]
        picture, meaning = np.zeros((2, len(descriptions)))
        for start in range(0, len(descriptions), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            picture[part] = np.stack([one.embedding for one in descriptions[part]], dtype=np.float32) @ embed_caption(
                text
            )
            meaning[part] = _closest_meanings(text, descriptions[part])
        found = terms_in(text, [description.text for description in descriptions])
        rarity = np.log((len(descriptions) + 1) / (found.sum(axis=0) + 0.5))
        share = found.sum(axis=1) / max(1, found.shape[1])
        return cls(picture, found @ rarity, share, (meaning - _UNRELATED_MEANING).clip(min=0))

    @property
    def scores(self) -> Scores:
        """Their softmax is each frame's chance of being the one that is meant."""
        return PICTURE_WEIGHT * self.picture + WORDS_WEIGHT * self.words + MEANING_WEIGHT * self.meaning


def passage_scores(text: str, moment: Moment) -> Scores:
    description = moment.picture.description
    assert description
    words = terms_in(text, description.text.splitlines()).sum(axis=1)
    meaning = description.meanings @ embed_sentence(text) / MEANING_SCALE if description.meanings.any() else 0
    return WORDS_WEIGHT * words + MEANING_WEIGHT * meaning


def terms_in(question: str, texts: Sequence[str]) -> NDArray[np.bool_]:
    """(texts, terms). A long term is found anywhere, since OCR and code both run words together."""
    terms = subject_terms(question)[:_MOST_TERMS]
    patterns = [re.compile(_pattern(term)) for term in terms]
    found = np.zeros((len(texts), len(terms)), bool)
    for row, text in zip(found, map(folded, texts), strict=True):
        row[:] = [term in text and bool(pattern.search(text)) for term, pattern in zip(terms, patterns, strict=True)]
    return found


def _pattern(term: str) -> str:
    if term[0].isdigit():
        return rf"(?<!\d){re.escape(term)}(?!\d)"
    return rf"(?<![a-z]){term}s?(?![a-z])" if term.isascii() and len(term) < 4 else re.escape(term)


def _closest_meanings(text: str, descriptions: Sequence[Description]) -> list[float]:
    passages = np.concatenate([one.meanings for one in descriptions], dtype=np.float32)
    if not passages.any():  # a video without text needs no sentence model
        return [0.0] * len(descriptions)
    cosines = iter((passages @ embed_sentence(text) / MEANING_SCALE).tolist())
    return [max(itertools.islice(cosines, len(one.meanings)), default=0.0) for one in descriptions]
