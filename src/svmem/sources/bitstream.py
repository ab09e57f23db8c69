"""What a packet's headers say about skipping it, or starting from it."""

from collections.abc import Iterator
from typing import Any

from av.packet import Packet
from av.video.codeccontext import VideoCodecContext

_H264_IDR = 5
_HEVC_RANDOM_ACCESS = range(16, 22)
_HEVC_FIRST_NON_PICTURE = 32
# Codecs whose keyframe flag always marks a whole picture that needs no earlier packet.
_TRUE_KEYFRAMES = {"vp8", "vp9", "av1", "mpeg1video", "mpeg2video", "mjpeg", "prores", "dnxhd", "rawvideo"}


class Bitstream:
    def __init__(self, codec: VideoCodecContext) -> None:
        self._codec = codec.codec.canonical_name
        self._top_temporal_layer = 0
        # MP4 and Matroska put a length before each NAL unit; other containers put a start code.
        header = codec.extradata or b""
        position = {"h264": 4, "hevc": 21}.get(self._codec, len(header))
        self._length_size = (header[position] & 3) + 1 if len(header) > position and header[0] == 1 else 0

    def starts_afresh(self, packet: Packet[Any]) -> bool:
        """Whether decoding can begin here. H.264 also flags points that only begin a slow refresh."""
        if not packet.is_keyframe:
            return False
        if self._codec == "h264":
            return any(header[0] & 31 == _H264_IDR for header in self._nal_headers(packet))
        if self._codec == "hevc":
            return any(header[0] >> 1 in _HEVC_RANDOM_ACCESS for header in self._nal_headers(packet))
        return self._codec in _TRUE_KEYFRAMES

    def may_skip_if_unreferenced(self, packet: Packet[Any]) -> bool:
        """Whether to trust the decoder's idea of a frame that no other frame needs."""
        if self._codec != "hevc":
            return self._codec in ("h264", "mpeg1video", "mpeg2video")
        # In HEVC, "unreferenced" only means within the frame's own temporal layer.
        pictures = (header for header in self._nal_headers(packet) if header[0] >> 1 < _HEVC_FIRST_NON_PICTURE)
        layer = next(pictures, b"\0\0")[1] & 7
        self._top_temporal_layer = max(layer, self._top_temporal_layer)
        return layer == self._top_temporal_layer

    def _nal_headers(self, packet: Packet[Any]) -> Iterator[bytes]:
        data = bytes(packet)
        position = 0
        while True:
            if self._length_size:
                start = position + self._length_size
                position = start + int.from_bytes(data[position:start])
            elif (found := data.find(b"\0\0\1", position)) >= 0:
                position = start = found + 3
            else:
                return
            if start + 2 > len(data):
                return
            yield data[start : start + 2]
