"""How well each archived frame matches a text: by its picture, and by the words in it and their meaning."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmem.asking.wording import as_a_caption, folded, subject_terms
from svmem.memory.archive import Moment
from svmem.models.matching.description import MEANING_SCALE, Description
from svmem.models.matching.image_text import embed_caption
from svmem.models.matching.sentences import embed_sentence

Scores = NDArray[np.float64]

# From `python -m benchmarks.fit_search`, on the training split.
WEIGHTS = {"picture": 71.1, "words": 0.16, "all_words": 9.6, "meaning": 4.1, "likeness_to_all": -11.9, "standing": 0.15}
_UNRELATED_MEANING, _LONG_SECONDS, _CHARACTERS_OF_A_PAGE = 0.2, 60, 60
_MOST_TERMS, _ROWS_AT_ONCE = 64, 256


@dataclass(frozen=True)
class Matches:
    """Each array has an entry for each frame."""

    picture: Scores
    """The cosine of the text's embedding and the picture's, or its close-up's."""
    words: Scores
    """Of the text's telling words that stand in the frame, the sum of how rare they are."""
    all_words: Scores
    """The share of them that do, cubed."""
    meaning: Scores
    """By how much the closest passage beats an unrelated one."""
    likeness_to_all: Scores
    """The picture's mean cosine to the others. People ask about what is unusual."""
    standing: Scores
    """The logarithm of the seconds for which it stood."""
    unwritten: float
    """The share of the telling words that stand in no frame, times the share of the frames that are pages of text."""

    @classmethod
    def of(cls, text: str, moments: Sequence[Moment]) -> Self:
        """They must all be indexed."""
        descriptions = [moment.picture.description for moment in moments if moment.picture.description]
        parts = [descriptions[start : start + _ROWS_AT_ONCE] for start in range(0, len(descriptions), _ROWS_AT_ONCE)]
        caption, centre = embed_caption(as_a_caption(text)), sum(_embeddings(part, 0).sum(axis=0) for part in parts)
        picture = np.concatenate([np.maximum(*(_embeddings(part, row) @ caption for row in (0, -1))) for part in parts])
        likeness = np.concatenate([_embeddings(part, 0) @ centre for part in parts]) / len(descriptions)
        meaning = (np.concatenate([_closest_meanings(text, part) for part in parts]) - _UNRELATED_MEANING).clip(min=0)

        found = terms_in(text, [description.text for description in descriptions])
        rarity = np.log((len(descriptions) + 1) / (found.sum(axis=0) + 0.5))
        all_words = (found.sum(axis=1) / max(1, found.shape[1])) ** 3
        pages = fmean(len(description.text) > _CHARACTERS_OF_A_PAGE for description in descriptions)
        unwritten = pages * int((~found.any(axis=0)).sum()) / max(1, found.shape[1])

        seconds = np.array([sum(last + 1 - first for first, last in moment.spans) for moment in moments])
        standing = np.log(seconds.clip(max=_LONG_SECONDS))
        return cls(picture, rarity @ found.T, all_words, meaning, likeness, standing, unwritten)

    @cached_property
    def scores(self) -> Scores:
        """Their softmax is each frame's chance of being the one that is meant."""
        return np.sum([weight * getattr(self, name) for name, weight in WEIGHTS.items()], axis=0)


def typical(scores: Scores) -> float:
    """That of a frame that does not match. Of two frames, the usual median would be half the match's."""
    return float(np.quantile(scores, 0.5, method="lower"))


def passage_scores(text: str, moment: Moment) -> Scores:
    description = moment.picture.description
    assert description
    words = terms_in(text, description.text.splitlines()).sum(axis=1)
    meaning = description.meanings @ embed_sentence(text) / MEANING_SCALE if description.meanings.any() else 0
    return np.add(words, WEIGHTS["meaning"] * meaning)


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


def _embeddings(descriptions: Sequence[Description], row: int) -> NDArray[np.float32]:
    return np.array([description.embeddings[row] for description in descriptions], np.float32)
