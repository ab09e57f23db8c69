"""Which of a container's tracks is the video."""

from collections.abc import Mapping

from av.codec import CodecContext
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

_MOST_STILLS = 10
# Only libvpx reads the transparency that WebM stores beside the picture.
_DECODERS_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


def video_tracks(container: InputContainer) -> list[VideoStream]:
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    return [track for track in container.streams.video if not track.disposition & stills]


def main_track(frames: Mapping[VideoStream, int], seconds: float) -> VideoStream:
    """From each track's frames in about that many seconds, or 0 for all where they are not known.

    Cover art and a motion photo's stills are often the larger track, and not flagged as what they are.
    """
    most = max(frames.values())

    def rank(track: VideoStream) -> tuple[int, ...]:
        if (codec := track.codec_context) is None:
            return (False,)
        count = frames[track]
        are_stills = count == 1 or (4 * count < most and count <= max(_MOST_STILLS, seconds / 2))
        is_default = Disposition.default in track.disposition
        return (not are_stills, codec.name not in ("mjpeg", "png", "bmp"), is_default, codec.width * codec.height)

    return max(frames, key=rank)


def decoder_of(track: VideoStream) -> VideoCodecContext:
    has_alpha = any((key.lower(), value) == ("alpha_mode", "1") for key, value in track.metadata.items())
    if has_alpha and (name := _DECODERS_WITH_ALPHA.get(track.codec_context.name)):
        decoder = CodecContext.create(name, "r")
        assert isinstance(decoder, VideoCodecContext)
        return decoder
    return track.codec_context
