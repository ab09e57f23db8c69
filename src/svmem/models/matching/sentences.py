"""Texts as unit vectors that lie close when they mean the same, in any of fifty languages."""

from functools import lru_cache

from svmem.models.encoder.patches import Floats
from svmem.models.matching.parts import SentenceModel, loaded_once

SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEANING_WIDTH = 384


@lru_cache(maxsize=1024)
def embed_sentence(text: str) -> Floats:
    return _model()(text)


@loaded_once("sentence model", SENTENCE_MODEL)
def _model() -> SentenceModel:
    return SentenceModel(SENTENCE_MODEL, most_tokens=128, takes_the_mean=True)
