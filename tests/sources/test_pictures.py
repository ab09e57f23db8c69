"""Transparency, deep greys, animations, and videos that share a file with stills."""

import subprocess

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.cards import card, cards, is_upright, pixel, read_second, write_video

from svmem import Memory, VideoWarning
from svmem.frame import StillPicture, encode_jpeg

pytestmark = pytest.mark.filterwarnings("error::svmem.VideoWarning")


def seconds_in(source, **options):
    return [read_second(frame.image) for frame in Memory(64, "fifo").watch(source, **options).frames]


def shown(image):
    return StillPicture(image).render(image.size)


def cut_out(second):
    """A card whose white is transparent, and stored as black."""
    pixels = np.array(card(second).convert("RGBA"))
    pixels[pixels.min(axis=2) == 255] = 0
    return Image.fromarray(pixels)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mov", "qtrle"),
        ("a.mov", "prores_ks -pix_fmt yuva444p10le"),
        ("a.mkv", "ffv1 -pix_fmt yuva420p"),
        ("a.mkv", "png -pix_fmt ya8"),
        ("a.webm", "libvpx-vp9 -pix_fmt yuva420p"),
        ("a.webm", "libvpx -pix_fmt yuva420p -auto-alt-ref 0"),
        ("a.gif", "gif -filter_complex split[a][b];[a]palettegen[p];[b][p]paletteuse"),
    ],
)
def test_transparent_video_is_shown_on_white(tool, tmp_path, name, codec):
    for second in range(4):
        cut_out(second).save(tmp_path / f"{second}.png")
    command = f"-v error -framerate 1 -i %d.png -r 5 -c:v {codec} {name}"
    subprocess.run([tool("ffmpeg"), *command.split()], cwd=tmp_path, check=True)
    assert seconds_in(tmp_path / name) == [0, 1, 2, 3]


def test_white_titles_are_shown_on_black_and_an_unused_channel_is_ignored():
    title = Image.new("RGBA", (100, 50))
    ImageDraw.Draw(title).rectangle((0, 0, 40, 50), "white")
    assert (pixel(shown(title), 0.1, 0.5)[0], pixel(shown(title), 0.9, 0.5)[0]) == (255, 0)
    unused = card(7)
    unused.putalpha(0)
    assert read_second(shown(unused)) == 7


@pytest.mark.parametrize(
    ("suffix", "kind", "white"),
    [
        ("png", "<u2", 65535),
        ("tif", ">u2", 65535),
        ("pgm", "<u2", 65535),
        ("png", "<u2", 4095),
        ("tif", "<u2", 1023),
        ("tif", "<i4", 65535),
        ("tif", "<f4", 1),
        ("tif", "<f4", 255),
    ],
)
def test_deep_greys_keep_their_levels(tmp_path, suffix, kind, white):
    grey = np.asarray(card(5).convert("L"))
    Image.fromarray((grey / 255 * white).astype(kind)).save(tmp_path / f"1.{suffix}")
    (frame,) = Memory(1, "fifo").watch(tmp_path).frames
    assert np.abs(np.asarray(frame.image.convert("L"), int) - grey).max() <= 1


def test_a_bad_exif_tag_costs_neither_the_picture_nor_its_turn(tmp_path):
    def tag(number, kind, value):
        return number.to_bytes(2) + kind.to_bytes(2) + (1).to_bytes(4) + value

    # The resolution, which should be a fraction, is text.
    tags = tag(0x0112, 3, b"\0\6\0\0") + tag(0x011A, 2, b"x\0\0\0")
    exifs = [b"Exif\0\0MM\0*\0\0\0\x08\0\2" + tags + bytes(4), b"Exif\0\0nonsense", b"Exif\0\0MM\0*\0\0\0"]
    for second, exif in enumerate(exifs):
        card(second).rotate(90 * (second == 0), expand=True).save(tmp_path / f"{second}.webp", exif=exif, lossless=True)
    frames = Memory(4, "fifo").watch(tmp_path).frames
    assert [(read_second(frame.image), is_upright(frame.image)) for frame in frames] == [(n, True) for n in range(3)]


def test_an_animated_webp_keeps_its_own_timing_and_resumes(tmp_path):
    images = [cut_out(second) for second in (0, 200, 1, 4)]
    images[0].save(
        tmp_path / "a.webp", save_all=True, append_images=images[1:], duration=[600, 650, 3000, 40], lossless=True
    )
    memory = Memory(8, "fifo").watch(tmp_path / "a.webp", until=1).watch(tmp_path / "a.webp", resume=True)
    assert [(frame.time, read_second(frame.image)) for frame in memory.frames] == [(0, 0), (1.25, 1), (4.25, 4)]
    (tmp_path / "b.webp").write_bytes((tmp_path / "a.webp").read_bytes()[:-30])
    with pytest.warns(VideoWarning, match="ends early"):
        assert seconds_in(tmp_path / "b.webp") == [0, 1]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(("seconds", "stills"), [(3, 3), (40, 8)])
def test_a_larger_track_of_stills_is_not_the_video(tmp_path, name, seconds, stills):
    with av.open(tmp_path / name, "w") as output:
        tracks = []
        for size, step, first in (((640, 360), 10 * seconds // stills, 200), ((160, 90), 1, 0)):
            stream = output.add_stream("libx264", rate=10, options={"tune": "zerolatency"})
            stream.codec_context.width, stream.codec_context.height = size
            tracks.append((stream, size, step, first))
        for number in range(10 * seconds):
            for stream, size, step, first in tracks:
                if number % step == 0:
                    frame = av.VideoFrame.from_image(card(first + number // 10, size))
                    frame.pts = number
                    output.mux(stream.encode(frame))
    assert seconds_in(tmp_path / name) == list(range(seconds))


def test_a_motion_photo_gives_the_video_behind_its_jpeg(tmp_path):
    video = write_video(tmp_path / "a.mp4", cards(3)).read_bytes()
    (tmp_path / "PXL_1.MP.jpg").write_bytes(encode_jpeg(card(200)) + video)
    assert seconds_in(tmp_path / "PXL_1.MP.jpg") == [0, 1, 2]


@pytest.mark.parametrize("first", [b"", b"\r\n--frame\r\n"])
def test_saved_mjpeg_with_or_without_its_first_boundary(tmp_path, first):
    parts = (b"Content-Type: image/jpeg\r\n\r\n" + encode_jpeg(image) + b"\r\n--frame\r\n" for image in cards(3, 25))
    (tmp_path / "dump").write_bytes(first + b"".join(parts))
    with pytest.warns(match="assuming 25 fps"):
        assert seconds_in(tmp_path / "dump") == [0, 1, 2]
