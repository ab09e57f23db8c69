"""What was said, as unit vectors that lie close to the questions which it answers, in any of a dozen languages."""

import json
from functools import lru_cache

import numpy as np

from svmem.models.encoder.patches import Floats
from svmem.models.hub import model_file
from svmem.models.matching.parts import Embedder, Vocabulary, loaded_once, weights_of

PASSAGE_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
PASSAGE_WIDTH = 384

_TABLE, _MOST_TOKENS = "embeddings.word_embeddings.weight", 256


@lru_cache(maxsize=16)
def embed_question(text: str) -> Floats:
    return _embed(text)


def meaning_of_passage(text: str) -> bytes:
    """As it is stored. These vectors all lie close together, and 8 bits would blur what tells them apart."""
    return _embed(text).astype("<f2").tobytes()


def stacked(meanings: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(meanings), "<f2").reshape(-1, PASSAGE_WIDTH).astype(np.float32)


def _embed(text: str) -> Floats:
    vocabulary, network = _model()
    return network(vocabulary(text))


@loaded_once("passage model", PASSAGE_MODEL)
def _model() -> tuple[Vocabulary, Embedder]:
    import ml_dtypes  # noqa: F401 (its weights are bfloat16, which NumPy learns from this)

    from svmem.models.graphs.bert import build_sentence_bert

    config = json.loads(model_file(PASSAGE_MODEL, "config.json").read_bytes())
    network = Embedder(build_sentence_bert(config, weights_of(PASSAGE_MODEL, but=_TABLE), takes_the_mean=False))
    return Vocabulary(PASSAGE_MODEL, _TABLE, _MOST_TOKENS), network
