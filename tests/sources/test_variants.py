"""Other members of each kind of quirk, made on the spot."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageOps
from support.cards import card, cards, is_upright, pixel, read_second, squareness, write_video

from svmem import InputError, Memory, VideoError, VideoWarning
from svmem.sources import Sampling, Source
from svmem.sources.decoder import Decoder
from svmem.sources.hdr import tone_map
from svmem.sources.picture import Geometry

pytestmark = pytest.mark.filterwarnings("error::svmem.VideoWarning")
NO_B_FRAMES = {"bf": "0", "g": "10"}


def watch(source, **options):
    return Memory(256, "fifo").watch(source, **options).frames


def assert_seconds(frames, seconds, times=None):
    assert [read_second(frame.image) for frame in frames] == list(seconds)
    assert [frame.time for frame in frames] == pytest.approx(list(times or seconds), abs=0.11)


CODINGS = {
    "pyramid.mp4": ("libx264", {"x264-params": "keyint=25:bframes=5:b-adapt=0:scenecut=0"}),
    "open-gop.mkv": ("libx264", {"x264-params": "keyint=21:bframes=3:b-adapt=0:open-gop=1:scenecut=0"}),
    "refresh.ts": ("libx264", {"x264-params": "keyint=25:intra-refresh=1:scenecut=0"}),
    "open-gop.mp4": ("libx265", {"x265-params": "keyint=21:bframes=4:b-adapt=0:log-level=none"}),
    "layers.mp4": ("libx265", {"x265-params": "keyint=32:temporal-layers=3:log-level=none"}),
    "vp9.webm": ("libvpx-vp9", {"g": "25", "deadline": "realtime"}),
    "dvd.mpg": ("mpeg2video", {"g": "12", "bf": "2", "b": "1M"}),
    "b-frames.avi": ("libx264", {"x264-params": "keyint=25:bframes=3:b-adapt=0"}),
    "xvid.avi": ("mpeg4", {"bf": "2", "b": "1M"}),
    "b-frames.h264": ("libx264", {"x264-params": "keyint=25:bframes=3:b-adapt=0"}),
    "b-frames.hevc": ("libx265", {"x265-params": "keyint=25:log-level=none"}),
    "live.flv": ("libx264", {"g": "25"}),
}


@pytest.mark.parametrize("name", CODINGS)
@pytest.mark.parametrize("fps", [1, 2, 0.4])
def test_skipping_gives_the_same_pixels_as_decoding_everything(tmp_path, name, fps):
    codec, options = CODINGS[name]
    path = write_video(tmp_path / name, cards(9, size=(160, 96)), codec=codec, options=options)
    with av.open(path) as container:
        everything = list(container.decode(video=0))
    frames = watch(path, fps=fps)

    numbers = list(range(0, 90, round(10 / fps)))
    assert [frame.time for frame in frames] == pytest.approx([number / 10 for number in numbers], abs=0.01)
    for frame, number in zip(frames, numbers, strict=True):
        assert np.array_equal(frame.picture._frame.to_ndarray(), everything[number].to_ndarray())


def test_most_frames_are_never_decoded(tmp_path, monkeypatch):
    options = {"x264-params": "keyint=60:bframes=3:b-adapt=0:scenecut=0"}
    path = write_video(tmp_path / "a.mp4", cards(10, fps=30, size=(160, 96)), fps=30, options=options)
    decoded = []
    decode = Decoder._decode
    monkeypatch.setattr(Decoder, "_decode", lambda *args: decoded.extend(frames := decode(*args)) or frames)
    assert_seconds(watch(path), range(10))
    assert len(decoded) < 300 * 0.4


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_turned_and_mirrored(tmp_path, degrees, mirrored):
    stored = (ImageOps.mirror(card(5)) if mirrored else card(5)).rotate(-degrees, expand=True)
    path = write_video(
        tmp_path / "a.mp4", [stored] * 3, prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)
    )
    (frame,) = watch(path)
    assert (frame.image.size, is_upright(frame.image), read_second(frame.image)) == ((320, 180), True, 5)


def test_turned_with_narrow_pixels(tmp_path):
    def prepare(stream):
        stream.set_display_rotation(90)
        stream.codec_context.sample_aspect_ratio = Fraction(1, 2)

    stored = card(3).rotate(-90, expand=True).resize((360, 320))
    (frame,) = watch(write_video(tmp_path / "a.mp4", [stored] * 3, prepare=prepare))
    assert is_upright(frame.image)
    assert squareness(frame.image) == pytest.approx(1, abs=0.08)


def shifted(from_packet, frames):
    def retime(number, packet):
        packet.pts += frames * (number >= from_packet)
        packet.dts += frames * (number >= from_packet)

    return retime


@pytest.mark.parametrize(
    ("name", "pause", "kept"), [("a.ts", 90, True), ("a.ts", 7200, False), ("a.mkv", 7200, True), ("a.mp4", 900, True)]
)
def test_a_leap_is_a_pause_unless_a_broadcast_clock_was_reset(tmp_path, name, pause, kept):
    path = write_video(tmp_path / name, cards(6), options=NO_B_FRAMES, retime=shifted(30, pause * 10))
    assert_seconds(watch(path), range(6), [0, 1, 2, *(second + pause * kept for second in (3, 4, 5))])


def test_recordings_with_b_frames_joined_end_to_end(tmp_path):
    parts = [write_video(tmp_path / f"{n}.ts", cards(3, first=3 * n)).read_bytes() for n in range(3)]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert_seconds(watch(tmp_path / "joined.ts"), range(9))


def test_one_wild_timestamp_does_not_shift_the_rest(tmp_path):
    def retime(number, packet):
        packet.pts += 1000 * (number == 14)

    assert_seconds(watch(write_video(tmp_path / "a.ts", cards(8), options=NO_B_FRAMES, retime=retime)), range(8))


def test_b_frames_stamped_in_the_order_of_decoding(tmp_path):
    def retime(number, packet):
        packet.pts = packet.dts = number

    options = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    assert_seconds(watch(write_video(tmp_path / "a.mkv", cards(8), options=options, retime=retime)), range(8))


def test_interlaced_fields_are_not_woven(tmp_path):
    woven = np.array(card(1, (320, 176)))
    woven[1::2] = np.array(card(254, (320, 176)))[1::2]
    options = {"x264-params": "tff=1:qp=5"}
    (frame,) = watch(write_video(tmp_path / "a.ts", [Image.fromarray(woven)] * 4, options=options))
    bar = np.asarray(frame.image.convert("L"), int)[42:60, 48]
    assert (frame.image.size, read_second(frame.image)) == ((320, 176), 1)
    assert np.ptp(bar) < 30


def test_pq_reference_white_is_near_white_and_highlights_stay_brighter():
    codes = np.array([[[round(signal * 65535)] * 3 for signal in (0, 0.38, 0.58, 0.75)]], np.uint16)
    black, grey, white, highlight = tone_map(codes, 16)[0, :, 0]
    assert black == 0 and 90 < grey < 125 and 235 < white < highlight


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.avi", "a.flv"])
def test_a_cut_off_end_keeps_what_was_read(tmp_path, name):
    path = write_video(tmp_path / name, cards(12), options=NO_B_FRAMES)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3 | 1])
    with pytest.warns(VideoWarning, match=f"{name} ends early"):
        frames = watch(path)
    assert 5 <= len(frames) < 12
    assert_seconds(frames, range(len(frames)))


def test_damage_in_the_middle_is_passed(tmp_path):
    path = write_video(tmp_path / "a.mp4", cards(12), options=NO_B_FRAMES)
    with av.open(path) as container:
        start, size = next((packet.pos, packet.size) for n, packet in enumerate(container.demux()) if n == 50)
    data = bytearray(path.read_bytes())
    data[start : start + size] = b"\xff" * size
    path.write_bytes(data)
    with pytest.warns(VideoWarning, match="damaged"):
        frames = watch(path)
    assert_seconds(frames[-6:], range(6, 12))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", b"Some notes.\n" * 400, "not a readable video"),
        ("page.mp4", b"<html>Not found</html>", "not a readable video"),
        ("empty.mp4", b"", "is empty"),
    ],
)
def test_files_that_are_no_video(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=f"{name}.*{cause}"):
        watch(tmp_path / name)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_photo_is_no_video(tmp_path, name):
    card(0).save(tmp_path / name)
    with pytest.raises(VideoError, match="still picture"):
        watch(tmp_path / name)


def test_a_url_is_refused_without_repeating_its_password():
    with pytest.raises(VideoError) as refusal:
        Source("gopher://user:hunter2@127.0.0.1/")
    assert "hunter2" not in str(refusal.value)


def test_odd_file_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.mp4", cards(2)).rename("cam:12 ü %03d.mp4")
    assert_seconds(watch("cam:12 ü %03d.mp4"), range(2))


def test_large_pictures_are_capped_and_huge_ones_refused(tmp_path):
    (frame,) = watch(write_video(tmp_path / "a.mp4", [card(7, (3840, 2160))], options={"preset": "ultrafast"}))
    assert (frame.image.size, read_second(frame.image)) == ((1920, 1080), 7)
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W9000 H8000 F25:1 Ip A1:1 C420\nFRAME\n")
    with pytest.raises(VideoError, match=r"a\.y4m.*9000x8000.*64,000,000 pixels"):
        watch(tmp_path / "a.y4m")
    with pytest.raises(InputError, match="64,000,000 pixels"):
        Memory(1, "fifo").add(Image.new("1", (9000, 9000)), 0)


def test_a_damaged_last_sample_is_kept_like_any_other(tmp_path, monkeypatch):
    frames = Decoder.__iter__

    class Corrupt:
        is_corrupt = True

        def __init__(self, frame):
            self.frame = frame

    picture = Geometry.picture
    monkeypatch.setattr(Geometry, "picture", lambda self, frame: picture(self, getattr(frame, "frame", frame)))
    monkeypatch.setattr(Decoder, "__iter__", lambda self: ((t, Corrupt(f) if t >= 1 else f) for t, f in frames(self)))
    assert_seconds(watch(write_video(tmp_path / "a.mp4", cards(3))), range(3))


def test_a_folder_plays_in_the_order_of_its_numbers(tmp_path):
    for number in range(12):
        card(number).save(tmp_path / f"shot{number + 1}.{'PNG' if number % 2 else 'jpg'}")
    (tmp_path / "._shot1.jpg").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("x")
    assert_seconds(watch(tmp_path), range(12))
    assert_seconds(watch(tmp_path, fps=2), range(12), [number / 2 for number in range(12)])


def test_a_folder_honours_exif_and_survives_a_bad_image(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    card(0).rotate(90, expand=True).save(tmp_path / "1.jpg", exif=exif)
    (tmp_path / "2.jpg").write_bytes(b"broken")
    Image.fromarray(np.asarray(card(2).convert("L")).astype(np.uint16) * 257).save(tmp_path / "3.png")
    with pytest.warns(VideoWarning, match=r"2\.jpg"):
        frames = watch(tmp_path)
    assert_seconds(frames, [0, 2])
    assert is_upright(frames[0].image) and pixel(frames[1].image, 0.3, 0.9)[0] == 48


def test_files_play_back_to_back_from_the_next_whole_second(tmp_path):
    first = write_video(tmp_path / "a.mp4", cards(3)[:23])
    second = write_video(tmp_path / "b.mp4", cards(2, first=3))
    assert_seconds(watch([first, second, second]), [0, 1, 2, 3, 4, 3, 4], range(7))


@pytest.mark.parametrize("fps", [0, -1, float("nan"), 1000])
def test_rates_beyond_the_limits(fps):
    with pytest.raises(InputError, match="fps must be"):
        Sampling(fps)
