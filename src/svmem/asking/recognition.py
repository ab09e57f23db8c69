"""Whether an event's frame shows what some words name, or what a question asks."""

import re

import numpy as np
from PIL import Image

from svmem.asking.prompt import as_sent
from svmem.errors import NoAnswer
from svmem.frame import StillPicture
from svmem.memory.archive import Moment
from svmem.models.encoder.patches import Floats
from svmem.models.matching.description import Description
from svmem.models.matching.image_text import embed_caption, embed_picture
from svmem.models.vlm.base import VideoLLM

A_PERSON = "a person"

# A cosine alone says little: it is higher for any picture with some words than for the right one with others.
_RIVALS = (A_PERSON, "an animal", "a vehicle", "a toy", "a parcel", "a plant", "a shadow", "an empty scene", "text")
# From the training doors. It leans to a false alarm over a missed visitor.
_NEARLY_AS_GOOD = 0.015
_TOKENS_OF_A_VERDICT = 16


def shows(frame: Moment, words: str) -> bool:
    description = frame.picture.description or Description.of(frame, None).with_close_up(frame, frame.look.visitor)
    cosines = _captions(words) @ description.embeddings[-1].astype(np.float32)
    return bool(cosines[0] >= cosines.max() - _NEARLY_AS_GOOD)


def warm_up(words: str) -> None:
    _captions(words)
    embed_picture(StillPicture(Image.new("RGB", (8, 8))))


def affirms(model: VideoLLM, frame: Moment, question: str) -> bool:
    """A small model is shown only the visitor, whom it would otherwise overlook."""
    closer, asked = frame.close_up(frame.look.visitor), f"{question} Answer yes or no."
    if not model.can_decline:
        return model.log_odds_of_yes([as_sent(closer), asked]) > 0
    reply = model.reply([*map(as_sent, dict.fromkeys([frame, closer])), asked], _TOKENS_OF_A_VERDICT).text
    if not (verdict := re.search(r"(?i)\b(yes|no)\b", reply)):
        raise NoAnswer(f"{model.name} answered neither yes nor no")
    return verdict[1].lower() == "yes"


def _captions(words: str) -> Floats:
    return np.array([embed_caption(f"a photo of {one}.") for one in (words, *_RIVALS)])
