"""Pictures and texts as unit vectors of one space, by SigLIP 2."""

from functools import lru_cache

import numpy as np

from svmem.frame import Picture
from svmem.models.encoder.patches import Floats
from svmem.models.matching.parts import Embedder, Vocabulary, loaded_once, weights_of

IMAGE_TEXT_MODEL = "google/siglip2-base-patch16-224"
PICTURE_WIDTH = 768

_SIDE, _TOKENS = 224, 64
_TABLE = "text_model.embeddings.token_embedding.weight"


def embed_picture(picture: Picture) -> Floats:
    return _picture_tower()(np.asarray(picture.render((_SIDE, _SIDE))))


@lru_cache(maxsize=1024)
def embed_caption(text: str) -> Floats:
    vocabulary, tower = _text_tower()
    return tower(vocabulary(text.lower()))  # as it was trained


@loaded_once("image-text model", IMAGE_TEXT_MODEL)
def _picture_tower() -> Embedder:
    from svmem.models.graphs.siglip import build_picture_tower

    return Embedder(build_picture_tower(weights_of(IMAGE_TEXT_MODEL, "vision_model."), _SIDE))


@loaded_once("image-text model", IMAGE_TEXT_MODEL)
def _text_tower() -> tuple[Vocabulary, Embedder]:
    from svmem.models.graphs.siglip import build_text_tower

    tower = Embedder(build_text_tower(weights_of(IMAGE_TEXT_MODEL, "text_model.", but=_TABLE)))
    return Vocabulary(IMAGE_TEXT_MODEL, _TABLE, _TOKENS), tower
