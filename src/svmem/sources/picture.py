"""A decoded frame as a player would show it: upright, square-pixelled, progressive and in sRGB."""

import struct
import threading
from fractions import Fraction
from typing import Any

import av.filter
from av.sidedata.sidedata import Type
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.reformatter import Interpolation, VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray
from PIL import Image

from svmem.common.images import flattened
from svmem.errors import VideoError
from svmem.frame import Size
from svmem.sources.hdr import HDR_TRANSFERS, tone_map
from svmem.sources.ratios import exact

Turn = Image.Transpose | None

# By the signs of the display matrix's (a, b, c, d).
_TURNS: dict[tuple[int, ...], Turn] = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
_QUARTER_TURNS = {turn for (a, *_), turn in _TURNS.items() if a == 0}
_FILTER = Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT


class DecodedPicture:
    def __init__(self, frame: VideoFrame, pixel_aspect: Fraction, turn: Turn) -> None:
        self._frame = frame
        self._turn = turn
        self._lock = threading.Lock()  # PyAV changes a frame's colour tags while converting it
        self.size = self._turned((max(1, round(frame.width * pixel_aspect)), frame.height))

    def render(self, size: Size) -> Image.Image:
        stored_size = self._turned(size)
        with self._lock:
            frame = _top_field(self._frame) if self._frame.interlaced_frame else self._frame
            if frame.color_trc in HDR_TRANSFERS:
                image = Image.fromarray(tone_map(_converted(frame, stored_size, "rgb48le"), frame.color_trc))
            elif frame.format.has_palette or any(component.is_alpha for component in frame.format.components):
                # Scaling first would blend in the colours that lie hidden under the transparent parts.
                whole = Image.fromarray(_converted(frame, (frame.width, frame.height), "rgba"))
                image = flattened(whole).resize(stored_size, Image.Resampling.BICUBIC)
            else:
                image = Image.fromarray(_converted(frame, stored_size, "rgb24"))
        return image if self._turn is None else image.transpose(self._turn)

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if self._turn in _QUARTER_TURNS else size


class Geometry:
    """A stream's pixel shape and orientation, which may change on the way."""

    def __init__(self, stream: VideoStream, codec: VideoCodecContext) -> None:
        self._codec = codec
        self._first_codec_aspect = self._codec.sample_aspect_ratio
        # The container's word overrides the codec's, until the codec says something new.
        self._first_aspect = self._aspect = stream.sample_aspect_ratio
        self._turn: Turn = None

    def picture(self, frame: VideoFrame) -> DecodedPicture:
        if (self._codec.width, self._codec.height) == (frame.width, frame.height):
            aspect = self._codec.sample_aspect_ratio
            self._aspect = self._first_aspect if aspect == self._first_codec_aspect else aspect
        if (matrix := frame.side_data.get(Type.DISPLAYMATRIX)) is not None:
            self._turn = _nearest_turn(bytes(matrix))
        return DecodedPicture(frame, exact(self._aspect or 1), self._turn)


def _converted(frame: VideoFrame, size: Size, colours: str) -> NDArray[Any]:
    try:
        return VideoReformatter().reformat(frame, *size, colours, interpolation=_FILTER, threads=1).to_ndarray()
    except av.FFmpegError as error:
        raise VideoError(f"the video's {frame.format.name} colours cannot be converted ({error.strerror})") from None


def _nearest_turn(matrix: bytes) -> Turn:
    a, b, _, c, d = struct.unpack_from("=5i", matrix)
    main = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return _TURNS.get(tuple((value > 0) - (value < 0) for value in main))


def _top_field(frame: VideoFrame) -> VideoFrame:
    """One moment of an interlaced frame, as its neighbours are not at hand to do better."""
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/1",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()
