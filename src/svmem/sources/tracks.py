"""Which of a container's tracks is the video, which the sound, and which the subtitles."""

from collections.abc import Mapping

from av.audio.stream import AudioStream
from av.codec import CodecContext
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.subtitles.stream import SubtitleStream
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

_MOST_STILLS = 10
# Only libvpx reads the transparency that WebM stores beside the picture.
_DECODERS_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_TEXT_CODECS = {"ass", "ssa", "srt", "subrip", "mov_text", "webvtt", "text"}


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
        return (
            not are_stills,
            codec.name not in ("mjpeg", "png", "bmp"),
            _is_default(track),
            codec.width * codec.height,
        )

    return max(frames, key=rank)


def sound_track(container: InputContainer) -> AudioStream | None:
    asides = Disposition.comment | Disposition.visual_impaired
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    return min(tracks, key=lambda one: (bool(one.disposition & asides), not _is_default(one)), default=None)


def subtitle_track(container: InputContainer) -> SubtitleStream | None:
    """At best in the language spoken. Forced subtitles hold only a few foreign lines."""
    spoken = (sound := sound_track(container)) and sound.language
    tracks = [
        track
        for track in container.streams.subtitles
        if track.codec_context is not None and track.codec_context.name in _TEXT_CODECS
        if not track.disposition & (Disposition.forced | Disposition.comment)
    ]
    return min(tracks, key=lambda one: (not (spoken and one.language == spoken), not _is_default(one)), default=None)


def _is_default(track: Stream) -> bool:
    return Disposition.default in track.disposition


def decoder_of(track: VideoStream) -> VideoCodecContext:
    has_alpha = any((key.lower(), value) == ("alpha_mode", "1") for key, value in track.metadata.items())
    if has_alpha and (name := _DECODERS_WITH_ALPHA.get(track.codec_context.name)):
        decoder = CodecContext.create(name, "r")
        assert isinstance(decoder, VideoCodecContext)
        return decoder
    return track.codec_context
