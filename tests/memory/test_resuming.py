"""A source that has changed since it was watched goes on where it was."""

import subprocess
import time

import pytest
from support.cameras import wait_until
from support.cards import INPUTS, card, cards, read_second, write_video
from support.serving import serving
from support.web import file, web_server

from svmem import Memory, Source

pytestmark = pytest.mark.filterwarnings("ignore::svmem.VideoWarning")


def seconds(memory):
    return [read_second(frame.image) for frame in memory.frames]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", "-cluster_time_limit 500"),
        ("a.mkv", "-cluster_time_limit 500 -cues_to_front 1"),
        ("a.flv", ""),
        ("a.flv", "-flvflags add_keyframe_index"),
        ("a.avi", ""),
        ("a.mp4", "-movflags frag_keyframe+empty_moov"),
    ],
)
def test_a_recording_that_is_closed_after_it_was_watched(tool, tmp_path, name, options):
    whole = write_video(tmp_path / "whole.h264", cards(60, fps=5), fps=5, options={"g": "5", "bf": "0"}).read_bytes()
    command = f"-v error -probesize 2000 -f h264 -r 5 -i - -c copy -flush_packets 1 {options}"
    path = tmp_path / name
    with subprocess.Popen([tool("ffmpeg"), *command.split(), path], stdin=subprocess.PIPE) as recorder:
        recorder.stdin.write(whole[: len(whole) * 2 // 3])
        recorder.stdin.flush()
        wait_until(lambda: path.exists() and path.stat().st_size > len(whole) // 2)
        Memory(100, "fifo").watch(path).save(tmp_path / "out")
        recorder.stdin.write(whole[len(whole) * 2 // 3 :])
    memory = Memory.load(tmp_path / "out")
    assert 20 < memory.seen < 45
    assert seconds(memory.watch(path, resume=True)) == list(range(60))


def test_another_recording_with_the_same_beginning_is_another(tmp_path):
    first, second = (write_video(tmp_path / f"{n}.mkv", cards(6) + cards(2, first=n)) for n in (10, 20))
    assert Memory(64, "fifo").watch(first).watch(second, resume=True).seen == 16


def write_images(folder, numbers, shown=lambda number: number):
    folder.mkdir(exist_ok=True)
    for number in numbers:
        card(shown(number)).save(folder / f"{number}.png")


@pytest.mark.parametrize("deleted", [[0], range(7), [4], [9], [0, 8, 9], range(10)])
def test_a_folder_that_loses_images_as_it_gains_others(tmp_path, deleted):
    write_images(images := tmp_path / "images", range(10))
    Memory(64, "fifo").watch(images).save(tmp_path / "out")
    for number in deleted:
        (images / f"{number}.png").unlink()
    write_images(images, range(10, 13))
    memory = Memory.load(tmp_path / "out").watch(images, resume=True).watch(images, resume=True)
    assert seconds(memory) == [frame.time for frame in memory.frames] == list(range(13))


def test_another_folder_with_the_same_names_and_ending_is_another(tmp_path):
    for name, first in (("a", 100), ("b", 200)):
        write_images(tmp_path / name, range(8), lambda number, first=first: 0 if number > 2 else first + number)
    assert Memory(64, "fifo").watch(tmp_path / "a").watch(tmp_path / "b", resume=True).seen == 16


def test_a_server_does_not_play_a_file_again_into_its_own_memory(tmp_path):
    video = write_video(tmp_path / "a.mp4", cards(3))
    with web_server({"/": file(video.read_bytes())}) as web:
        for sources in ([f"paced={video}", "--realtime"], [f"web={web.url}"]):
            for _ in range(2):
                with serving(*sources, "--selector", "fifo", "-o", tmp_path / "s") as client:
                    name = sources[0].partition("=")[0]
                    wait_until(lambda name=name: client.get(f"/streams/{name}").json()["state"] == "ended")
            assert seconds(Memory.load(tmp_path / "s" / name)) == [0, 1, 2]


def test_another_video_at_the_same_address_is_added(tmp_path):
    memory = Memory(64, "fifo")
    with web_server({}) as web:
        for first in (0, 2, 2):
            if not (video := tmp_path / f"{first}.mp4").exists():
                write_video(video, cards(2, first=first))
            web.routes["/"] = file(video.read_bytes())
            memory.watch(web.url, resume=True)
    assert seconds(memory) == [0, 1, 2, 3]


@pytest.mark.parametrize(("name", "stop", "end"), [("plain_2997.mp4", 17, 20), ("sources/animation.webp", 10, 12)])
def test_a_file_at_its_own_pace_goes_on_at_once(name, stop, end):
    memory, began = Memory(64, "fifo").watch(INPUTS / name, until=stop), time.time()
    memory.watch(Source(INPUTS / name, realtime=True), resume=True)
    assert seconds(memory) == [int(frame.time) for frame in memory.frames] == list(range(end))
    assert memory.frames[stop].clock - began < stop / 2 and memory.health.dropped == 0
