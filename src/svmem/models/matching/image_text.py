"""Pictures and texts as unit vectors of one space, by SigLIP 2."""

from functools import lru_cache
from typing import Any

import numpy as np

from svmem.frame import Picture
from svmem.models import graphs
from svmem.models.encoder.patches import Floats
from svmem.models.matching.parts import Embedder, loaded_once, word_pieces

IMAGE_TEXT_MODEL = "google/siglip2-base-patch16-224"
PICTURE_WIDTH = 768

_SIDE, _TOKENS = 224, 64
_TABLE = "text_model.embeddings.token_embedding.weight"


def embed_picture(picture: Picture) -> Floats:
    return _picture_tower()(np.asarray(picture.render((_SIDE, _SIDE))))


@lru_cache(maxsize=1024)
def embed_caption(text: str) -> Floats:
    pieces, tower = _text_tower()
    ids = [*pieces.encode(text.lower())[: _TOKENS - 1], pieces.eos_id()]  # in lower case, as it was trained
    return tower(tower.weights.rows(_TABLE, ids + [pieces.pad_id()] * (_TOKENS - len(ids))))


@loaded_once("image-text model", IMAGE_TEXT_MODEL)
def _picture_tower() -> Embedder:
    from svmem.models.graphs.arithmetic import InFloats, InIntegers
    from svmem.models.graphs.siglip import build_picture_tower

    arithmetic = InIntegers() if graphs.suit_integers() else InFloats()
    return Embedder(IMAGE_TEXT_MODEL, "picture", lambda weights: build_picture_tower(weights, _SIDE, arithmetic))


@loaded_once("image-text model", IMAGE_TEXT_MODEL)
def _text_tower() -> tuple[Any, Embedder]:
    from svmem.models.graphs.arithmetic import Packed
    from svmem.models.graphs.siglip import build_text_tower

    tower = Embedder(IMAGE_TEXT_MODEL, "text", lambda weights: build_text_tower(weights, Packed()))
    return word_pieces(IMAGE_TEXT_MODEL, "tokenizer.model"), tower
