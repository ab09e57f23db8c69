"""What was said, as unit vectors that lie close to the questions which it answers, in any of a dozen languages."""

from functools import lru_cache

import numpy as np

from svmem.models.encoder.patches import Floats
from svmem.models.matching.parts import SentenceModel, loaded_once

PASSAGE_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
PASSAGE_WIDTH = 384


@lru_cache(maxsize=16)
def embed_question(text: str) -> Floats:
    return _model()(text)


def meaning_of_passage(text: str) -> bytes:
    """As it is stored. These vectors all lie close together, and 8 bits would blur what tells them apart."""
    return _model()(text).astype("<f2").tobytes()


def stacked(meanings: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(meanings), "<f2").reshape(-1, PASSAGE_WIDTH).astype(np.float32)


@loaded_once("passage model", PASSAGE_MODEL)
def _model() -> SentenceModel:
    return SentenceModel(PASSAGE_MODEL, most_tokens=256, takes_the_mean=False)
