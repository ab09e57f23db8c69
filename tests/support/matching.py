"""Stand-ins for the models that match words to frames, for which a picture is its colour and its text is told."""

import zlib

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from svmem.asking import ranking
from svmem.models.matching import description
from svmem.models.vlm.base import Reply, VideoLLM

COLOURS = ["red", "green", "blue", "yellow", "purple", "orange"]


def scene(colour, number=0):
    """Unlike every other number's."""
    blocks = np.random.default_rng(number).integers(0, 256, (6, 10, 3), np.uint8)
    image = Image.fromarray(blocks).resize((160, 96), Image.Resampling.NEAREST)
    ImageDraw.Draw(image).rectangle((0, 0, 15, 15), colour)
    return image


def colour_of(image):
    pixel = np.array(image.getpixel((image.width // 40, image.height // 24)))
    return min([*COLOURS, "grey"], key=lambda name: np.abs(pixel - ImageColor.getrgb(name)).sum())


def stand_in(monkeypatch, texts=None):
    """`texts` has the lines that are read in each colour. Returns the list of the colours that get embedded."""
    embedded = []

    def embed_picture(picture):
        embedded.append(colour_of(picture.render(picture.size)))
        return np.eye(768, dtype=np.float32)[[*COLOURS, "grey"].index(embedded[-1])]

    def embed_caption(text):
        """Like a real one, it stands for one thing."""
        named = [number for number, colour in enumerate(COLOURS) if colour in text]
        return 0.2 * np.eye(768, dtype=np.float32)[named[0] if named else -1]

    def embed_sentence(text):
        vector = np.random.default_rng(zlib.crc32(text.encode())).normal(size=384).astype(np.float32)
        return vector / np.linalg.norm(vector)

    monkeypatch.setattr(description, "embed_picture", embed_picture)
    monkeypatch.setattr(ranking, "embed_caption", embed_caption)
    monkeypatch.setattr(description, "embed_sentence", embed_sentence)
    monkeypatch.setattr(ranking, "embed_sentence", embed_sentence)
    monkeypatch.setattr(description.TextReader, "read", lambda _, image: (texts or {}).get(colour_of(image), []))
    return embedded


class Parrot(VideoLLM):
    """Gives one reply, and remembers what it was sent."""

    def __init__(self, says="Yes.", name="large"):
        self.says, self.name, self.prompts = says, name, []
        self.can_decline = name == "large"

    def log_odds_of_yes(self, parts):
        return 5 if colour_of(parts[1]) in parts[-1] or "homework" in parts[-1] else -5

    def reply(self, parts, max_tokens, on_text=None, stop=None, framing=None):
        self.prompts.append(parts)
        self.framing = framing
        return Reply(self.says)

    @property
    def words(self):
        return "".join(part for part in self.prompts[-1] if isinstance(part, str))
