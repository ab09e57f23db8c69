"""The message to a VideoLLM: each frame as a still image behind its true time, then the question.

Video inputs are avoided on purpose. Their processors resample frames, blend them in pairs or
drop their times, each in its own way.
"""

import math
from collections.abc import Sequence

from PIL import Image

from svmem.common.drawing import labelled_grid
from svmem.common.timecode import format_clock, time_labels
from svmem.frame import Frame, fit_within, frame_labels
from svmem.models.vlm.base import Part

LONGEST_SIDE = 1024
_SHEET_SIDE = 2048
# The words that SmolVLM2 was trained on, which other models read as well.
_CAPTION = "Frame from {}"
_INTRODUCTION = "Here are frames of a video, from the oldest to the newest.\n"


def build_prompt(frames: Sequence[Frame], question: str, max_images: int | None = None) -> list[Part]:
    labels = time_labels([frame.time for frame in frames])
    clocks = ["" if frame.clock is None else f" (clock time {format_clock(frame.clock)})" for frame in frames]
    full_labels = [label + clock for label, clock in zip(labels, clocks, strict=True)]
    if max_images is None or len(frames) <= max_images:
        return interleave(list(map(_CAPTION.format, full_labels)), [as_sent(frame) for frame in frames], question)

    captions, sheets = [], []
    for number in range(max_images):
        span = slice(number * len(frames) // max_images, (number + 1) * len(frames) // max_images)
        cell_side = min(LONGEST_SIDE, _SHEET_SIDE // math.ceil(math.sqrt(len(labels[span]))))
        captions.append(f"Frames from {', '.join(full_labels[span])}, left to right, each under its time")
        sheets.append(labelled_grid([frame.within(cell_side) for frame in frames[span]], frame_labels(frames)[span]))
    return interleave(captions, sheets, question)


def interleave[T](captions: Sequence[str], images: Sequence[T], question: str) -> list[str | T]:
    parts: list[str | T] = []
    for caption, image in zip(captions, images, strict=True):
        parts += [f"{'' if parts else _INTRODUCTION}\n{caption}:", image]
    return [*parts, f"\n\n{question}" if parts else question]


def frame_captions(times: Sequence[float]) -> list[str]:
    return list(map(_CAPTION.format, time_labels(times)))


def as_sent(frame: Frame) -> Image.Image:
    return frame.image.resize(fit_within(frame.image.size, LONGEST_SIDE), Image.Resampling.LANCZOS)
