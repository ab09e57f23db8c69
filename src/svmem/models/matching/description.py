"""All that a search knows of one picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from svmem.frame import Box, Frame
from svmem.models.matching.image_text import PICTURE_WIDTH, embed_picture
from svmem.models.matching.ocr import TextReader
from svmem.models.matching.sentences import MEANING_WIDTH, embed_sentence

# Part of the keys of cached descriptions. Raise it whenever one would come out differently.
DESCRIPTION_VERSION = 2
MEANING_SCALE = 400

_PASSAGE_CHARACTERS, _MOST_PASSAGES, _LEAST_LETTERS = 70, 16, 4


@dataclass(frozen=True)
class Description:
    embeddings: NDArray[np.float16]
    """A row for the whole picture, and perhaps one for a close-up."""
    text: str
    """What OCR read, a passage to a line."""
    meanings: NDArray[np.int8]
    """A row for each passage: its unit vector times `MEANING_SCALE`, or zeros if it has no words."""

    @classmethod
    def of(cls, frame: Frame, reader: TextReader | None) -> Self:
        """Without a reader, the frame is taken to hold no text."""
        passages = list(_passages(reader.read(frame.image))) if reader else []
        meanings = np.zeros((len(passages), MEANING_WIDTH), np.int8)
        for row, passage in zip(meanings, passages, strict=True):
            if sum(map(str.isalpha, passage)) >= _LEAST_LETTERS:
                row[:] = (embed_sentence(passage) * MEANING_SCALE).round().clip(-127, 127)
        return cls(embed_picture(frame.picture)[None].astype(np.float16), "\n".join(passages), meanings)

    def with_close_up(self, frame: Frame, box: Box | None) -> Self:
        """A visitor who is small in the picture hardly shows in its embedding."""
        if (closer := frame.close_up(box)) is frame:
            return self
        return replace(self, embeddings=np.vstack([self.embeddings, embed_picture(closer.picture)], dtype=np.float16))

    def to_bytes(self) -> bytes:
        text = np.frombuffer(self.text.encode(), np.uint8)
        return safetensors.numpy.save({"embedding": self.embeddings, "text": text, "meanings": self.meanings})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = safetensors.numpy.load(data)
        text = arrays["text"].tobytes().decode()
        meanings = arrays["meanings"].reshape(len(text.splitlines()), MEANING_WIDTH)
        return cls(arrays["embedding"].reshape(-1, PICTURE_WIDTH), text, meanings)


def _passages(lines: Sequence[str]) -> Iterator[str]:
    """Short lines are joined, as they mean little alone. A full page gets longer passages, and not more."""
    least, passage = max(_PASSAGE_CHARACTERS, sum(len(line) + 1 for line in lines) // (_MOST_PASSAGES - 1)), ""
    for line in lines:
        if len(passage := f"{passage} {' '.join(line.split())}".lstrip()) >= least:
            yield passage
            passage = ""
    if passage:
        yield passage
