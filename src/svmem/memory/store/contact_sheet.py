"""One picture of a memory: its frames, over a timeline that shows where they lie."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from PIL import Image, ImageDraw

from svmem.common.drawing import BACKGROUND, INK, font, labelled_grid
from svmem.common.images import UNREADABLE
from svmem.common.timecode import format_moment
from svmem.frame import Frame, encode_jpeg
from svmem.memory.snapshot import Snapshot

_SIGNATURE = b"svmem contact sheet"
_END_OF_JPEG = b"\xff\xd9"
_ACCENT, _FAINT = "#5cc8ff", "#8b919e"
_TIMELINE_HEIGHT, _MARGIN, _LEAST_WIDTH = 96, 24, 560


def contact_sheet(frames: Sequence[Frame], start: float, end: float, title: str) -> Image.Image:
    labels = [f"#{number}  {format_moment(frame.time, frame.clock)}" for number, frame in enumerate(frames, 1)]
    tiles = [frame.within(320) for frame in frames]
    grid = labelled_grid(tiles, labels) if frames else Image.new("RGB", (1, 1), BACKGROUND)
    sheet = Image.new("RGB", (max(grid.width, _LEAST_WIDTH), grid.height + _TIMELINE_HEIGHT), BACKGROUND)
    sheet.paste(grid)

    draw, small = ImageDraw.Draw(sheet), font(15)
    left, right, line = _MARGIN, sheet.width - _MARGIN, grid.height + 48
    draw.line((left, line, right, line), _FAINT, 2)
    draw.text((left, line + 16), format_moment(start, _clock_at(start, frames[:1]), 0), _FAINT, small, anchor="la")
    draw.text((sheet.width // 2, line + 16), title, INK, small, anchor="ma")
    draw.text((right, line + 16), format_moment(end, _clock_at(end, frames[-1:]), 0), _FAINT, small, anchor="ra")
    labelled_up_to = 0.0
    for number, frame in enumerate(frames, 1):
        x = left + (right - left) * (frame.time - start) / ((end - start) or 1)
        draw.line((x, line - 10, x, line + 10), _ACCENT, 3)
        half_width = draw.textlength(str(number), small) / 2 + 2
        if x - half_width >= labelled_up_to:
            draw.text((x, line - 14), str(number), INK, small, anchor="md")
            labelled_up_to = x + half_width
    return sheet


def _clock_at(time: float, nearest: Sequence[Frame]) -> float | None:
    return next((max(0, frame.clock + time - frame.time) for frame in nearest if frame.clock is not None), None)


def contact_sheet_jpeg(snapshot: Snapshot) -> bytes:
    start, end = float(snapshot.state["start_time"]), float(snapshot.state["last_time"])
    title = f"{len(snapshot.frames)} of {int(snapshot.state['seen']):,} frames"
    return encode_jpeg(contact_sheet(snapshot.frames, start, end, title), _SIGNATURE)


def sheet_condition(path: Path) -> Literal["absent", "whole", "damaged", "foreign"]:
    """A foreign one is a picture of the user's own under that name."""
    try:
        with Image.open(path) as image:
            if image.info.get("comment") != _SIGNATURE:
                return "foreign"
    except FileNotFoundError:
        return "absent"
    except UNREADABLE:
        return "damaged"
    with path.open("rb") as file:
        file.seek(-len(_END_OF_JPEG), os.SEEK_END)
        return "whole" if file.read() == _END_OF_JPEG else "damaged"
