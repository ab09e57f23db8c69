"""Texts as unit vectors that lie close when they mean the same, in any of fifty languages."""

import json
from functools import lru_cache

from svmem.models.encoder.patches import Floats
from svmem.models.hub import model_file
from svmem.models.matching.parts import Embedder, Vocabulary, loaded_once, weights_of

SENTENCE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEANING_WIDTH = 384

_TABLE, _MOST_TOKENS = "embeddings.word_embeddings.weight", 128


@lru_cache(maxsize=1024)
def embed_sentence(text: str) -> Floats:
    vocabulary, network = _model()
    return network(vocabulary(text))


@loaded_once("sentence model", SENTENCE_MODEL)
def _model() -> tuple[Vocabulary, Embedder]:
    from svmem.models.graphs.bert import build_sentence_bert

    config = json.loads(model_file(SENTENCE_MODEL, "config.json").read_bytes())
    network = Embedder(build_sentence_bert(config, weights_of(SENTENCE_MODEL, but=_TABLE)))
    return Vocabulary(SENTENCE_MODEL, _TABLE, _MOST_TOKENS), network
