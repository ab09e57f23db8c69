import shutil
import threading

import numpy as np
import pytest
from support.cards import INPUTS, card, cards, read_second, write_video

from svmem import InputError, Memory, VideoError

PLAIN = INPUTS / "plain_2997.mp4"


def times(memory):
    return [frame.time for frame in memory.frames]


def test_frames_are_real_and_outlive_the_callers_buffer():
    memory, buffer = Memory(3), np.empty((180, 320, 3), np.uint8)
    for second in range(10):
        buffer[:] = card(second)
        memory.add(buffer, time=second)
    assert (memory.seen, len(memory.frames), memory.newest.time) == (10, 3, 9)
    assert all(np.array_equal(frame.image, card(int(frame.time))) for frame in memory.frames)


def test_a_still_video_still_gives_k_frames(tmp_path):
    assert len(Memory(4).watch(write_video(tmp_path / "a.mp4", [card(0)] * 100)).frames) == 4


@pytest.mark.parametrize("time", [5, 4.9, -1, float("nan"), float("inf"), "6", None])
def test_a_bad_time_changes_nothing(time):
    memory = Memory(2, "fifo")
    memory.add(card(0), time=5)
    with pytest.raises(InputError, match="time"):
        memory.add(card(1), time=time)
    assert (memory.seen, times(memory)) == (1, [5])


@pytest.mark.parametrize("image", ["a.jpg", np.zeros((4, 4, 3)), np.zeros((3, 4, 4), np.uint8), None])
def test_what_is_no_frame(image):
    with pytest.raises(InputError, match="RGB uint8"):
        Memory(2, "fifo").add(image, time=0)


@pytest.mark.parametrize("capacity", [0, -1, 257, 2.5, "4", True])
def test_capacity_limits(capacity):
    with pytest.raises(InputError, match="from 1 to 256"):
        Memory(capacity)


def test_an_empty_memory_cannot_answer():
    with pytest.raises(InputError, match="empty"):
        Memory().ask("What?")


def test_every_source_is_checked_before_any_is_watched():
    memory = Memory(2, "fifo")
    with pytest.raises(VideoError, match=r"missing\.mp4 does not exist"):
        memory.watch([PLAIN, "missing.mp4"])
    assert memory.seen == 0


def test_stopping_ends_the_decoding_thread():
    stop, before, during = threading.Event(), set(threading.enumerate()), set()
    memory = Memory(2, "fifo")
    memory.watch([PLAIN] * 50, stop=stop, on_frame=lambda frame: during.update(threading.enumerate()) or stop.set())
    assert memory.seen == 1
    assert during - before and not any(thread.is_alive() for thread in during - before)


@pytest.mark.parametrize(
    ("selector", "fps", "cut"), [("agent", 1, 13), ("merge", 1, 7), ("reservoir", 3, 24.5), ("coverage", 0.3, 20)]
)
def test_a_resumed_memory_equals_an_uninterrupted_one(tmp_path, selector, fps, cut):
    sources = [PLAIN, INPUTS / "screen_recording_idle.mp4", PLAIN]
    Memory(5, selector).watch(sources, fps=fps).save(tmp_path / "whole")
    Memory(5, selector).watch(sources, fps=fps, until=cut).save(tmp_path / "resumed")
    renamed = [shutil.copy(source, tmp_path / f"{number}.mp4") for number, source in enumerate(sources)]
    Memory.load(tmp_path / "resumed").watch(renamed, resume=True).save(tmp_path / "copy")
    assert (tmp_path / "copy/memory.json").read_text() == (tmp_path / "whole/memory.json").read_text()


def test_resume_knows_content_not_names(tmp_path):
    path = write_video(tmp_path / "a.mp4", cards(3))
    memory = Memory(16, "fifo").watch(path).watch(path, resume=True)
    assert memory.seen == 3
    memory.watch(write_video(path, cards(2, first=3)), resume=True)
    assert [(frame.time, read_second(frame.image)) for frame in memory.frames] == [(n, n) for n in range(5)]


def test_resume_follows_a_growing_recording_and_a_growing_folder(tmp_path):
    recording = (INPUTS / "starts_at_one_hour.ts").read_bytes()
    (tmp_path / "a.ts").write_bytes(recording[: 188 * 150])
    memory = Memory(64, "fifo").watch(tmp_path / "a.ts")
    assert memory.seen < 20
    (tmp_path / "a.ts").write_bytes(recording)
    memory.watch(tmp_path / "a.ts", resume=True)
    for second in range(20, 24):
        card(second).save(tmp_path / f"{second}.png")
        memory.watch(tmp_path, resume=True)
    assert [read_second(frame.image) for frame in memory.frames] == times(memory) == list(range(24))


def test_a_file_cannot_go_on_at_another_rate():
    with pytest.raises(InputError, match="begun at 1 fps"):
        Memory(2, "fifo").watch(PLAIN, until=3).watch(PLAIN, fps=2, resume=True)
