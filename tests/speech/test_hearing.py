"""Sound on its way to the transcript, through real files and servers, with a stand-in for Whisper."""

import os
import subprocess
import threading
import time

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.cameras import RtspCamera, wait_until
from support.servers import wait_for_port
from support.speech import ENCODING, beeping_video, beeps, ffmpeg, hear_beeps

from svmem import Memory, ModelError, Source, SpeechWarning
from svmem.lab.batch import Batch, watch_all
from svmem.lab.workers import IN_PROCESS
from svmem.models.speech import decoding
from svmem.models.speech.decoding import Decoded, Phrase
from svmem.models.speech.transcriber import Transcriber
from svmem.sound import SAMPLE_RATE, Sound
from svmem.sources import soundtrack


def new_memory(**options):
    return Memory(4, "fifo", archive=0, **options)


def assert_heard(memory, words, times=None, slack=0.15):
    """Word N is due at 2N + 0.5 s, unless `times` says otherwise."""
    assert [passage.text for passage in memory.transcript] == [f"word{word}" for word in words]
    due = [2 * word + 0.5 for word in words] if times is None else times
    assert [passage.start for passage in memory.transcript] == pytest.approx(due, abs=slack)


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return beeping_video(tmp_path_factory.mktemp("talk") / "talk.mp4", 80, "-movflags", "faststart")


@pytest.fixture
def windows(monkeypatch):
    return hear_beeps(monkeypatch)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(0.4, 20), min_size=1, max_size=9), st.floats(0.3, 3), st.booleans())
def test_each_word_comes_once_wherever_the_windows_fall(windows, pauses, piece, live):
    starts = np.cumsum(np.add(pauses, 0.6))
    time = np.arange(round((starts[-1] + 0.8) * SAMPLE_RATE)) / SAMPLE_RATE
    word = np.searchsorted(starts, time, "right") - 1
    wave = (0.3 * np.sin(2 * np.pi * (300 + 20 * word) * time) * (word >= 0) * (time - starts[word] < 0.6)).astype("f")
    transcriber, step = Transcriber("", live=live), round(piece * SAMPLE_RATE)
    sounds = (Sound(first / SAMPLE_RATE, wave[first : first + step]) for first in range(0, len(wave), step))
    passages = [passage for sound in sounds for passage in transcriber.hear(sound)] + transcriber.finish()
    assert [passage.text for passage in passages] == [f"word{number}" for number in range(len(starts))]
    assert [passage.start for passage in passages] == pytest.approx(starts, abs=0.05) and max(windows) <= 30


def test_what_follows_a_loop_is_still_heard(talk, windows, monkeypatch):
    decode, looped = decoding.decode_window, [Decoded(None, [Phrase(0.5, None, "word0", [0.0])], goes_on=True)]
    monkeypatch.setattr(decoding, "decode_window", lambda *given: looped.pop() if looped else decode(*given))
    assert {f"word{word}" for word in range(2, 40)} <= {one.text for one in new_memory().watch(talk).transcript}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mkv", ["-c:a", "libopus", "-ac", 2]),
        ("a.mov", ["-c:a", "pcm_s24le", "-ac", 6]),
        ("a.avi", ["-c:a", "pcm_u8", "-bf", 0]),
        ("a.ts", ["-output_ts_offset", 3600]),
    ],
)
def test_sound_lies_on_the_frames_timeline(tmp_path, windows, name, options):
    assert_heard(new_memory().watch(beeping_video(tmp_path / name, 6, *options)), range(3), slack=0.25)


def test_through_a_trim_a_playlist_and_jumps_of_the_clock(talk, tmp_path, windows):
    trimmed = ffmpeg("-ss", 6, "-i", talk, "-t", 4, "-c", "copy", tmp_path / "trimmed.mp4")
    assert_heard(new_memory().watch(trimmed, until=4), [3, 4], [0.5, 2.5])
    parts = [
        beeping_video(tmp_path / f"{first}.ts", 6, "-output_ts_offset", clock, "-ar", rate, first=first)
        for first, clock, rate in ((0, 100, 44100), (3, 90, 48000), (6, 5000, 44100))
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    for sources in (parts, tmp_path / "joined.ts"):
        assert_heard(new_memory().watch(sources), range(9), slack=0.3)


def test_a_pipe_waits_for_its_listener_and_loses_nothing(talk, tmp_path, monkeypatch):
    hear_beeps(monkeypatch, before=lambda: time.sleep(0.2))
    monkeypatch.setattr(soundtrack, "_MOST_WAITING", 3)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(talk.read_bytes(),), daemon=True).start()
    assert_heard(new_memory().watch(pipe), range(40))


@pytest.mark.parametrize("sound", ["anullsrc", "sine=220", "anoisesrc=c=brown:a=0.2:r=16000"])
def test_silence_hum_and_hiss_cost_no_model(tmp_path, windows, sound):
    assert new_memory().watch(beeping_video(tmp_path / "a.mp4", 12, sound=sound)).transcript == windows == []


def test_frames_do_not_wait_and_a_later_run_hears_what_is_owed(talk, tmp_path, monkeypatch):
    other, memory, stop = beeping_video(tmp_path / "other.mp4", 6, first=40), new_memory(), threading.Event()

    def stop_at_the_second_window():
        if windows:
            wait_until(lambda: memory.seen == 86 and memory.transcript)
            stop.set()
            time.sleep(0.5)

    windows = hear_beeps(monkeypatch, stop_at_the_second_window)
    memory.watch([talk, other], stop=stop).save(tmp_path / "out")
    assert memory.seen == 86 and 10 < len(memory.transcript) < 35
    hear_beeps(monkeypatch)
    for _ in range(2):
        assert_heard(Memory.load(tmp_path / "out").watch([talk, other], resume=True), range(43))


@pytest.mark.parametrize("until", [12.8, 31.5, 60.7])
def test_until_lets_nothing_later_in_and_the_rest_may_follow_another_file(talk, tmp_path, windows, until):
    memory = new_memory().watch(talk, until=until)
    assert until - 5 < memory.transcript[-1].end <= until
    memory.watch(beeping_video(tmp_path / "silent.mp4", 10, "-an")).watch(talk, resume=True)
    assert_heard(memory, range(40), [2 * word + 0.5 + 10 * (2 * word + 0.5 > int(until) + 1) for word in range(40)])


def test_no_speech_lasts_until_it_is_lifted(talk, tmp_path, windows):
    new_memory().watch(talk, until=9, speech=False).save(tmp_path / "out")
    memory = Memory.load(tmp_path / "out").watch(talk, resume=True)
    assert memory.transcript == windows == []
    assert_heard(memory.watch(talk, resume=True, speech=True), range(40))


def test_without_the_model_the_frames_are_kept_and_a_batch_is_not_done(talk, tmp_path, monkeypatch):
    def fail():
        raise ModelError("no network")

    def outcome():
        settings = new_memory().settings
        ((_, result),) = watch_all(Batch(talk.parent, tmp_path, settings, "cpu"), [talk], IN_PROCESS)
        return result

    hear_beeps(monkeypatch, fail)
    with pytest.warns(SpeechWarning, match="no network"):
        assert new_memory().watch(talk).seen == 80 and "--no-speech" in outcome().error
    hear_beeps(monkeypatch)
    monkeypatch.setattr("svmem.memory.indexing.meaning_of_passage", lambda _: bytes(768))
    assert outcome().status == "watched"
    assert_heard(Memory.load(tmp_path / talk.name), range(40))


def test_a_camera_listens_only_in_a_run_that_tells_it_to(tool, tmp_path, windows):
    camera = RtspCamera(tool("mediamtx"), tmp_path, open_to_all=True)
    url, memory, states = f"rtsp://127.0.0.1:{camera.port}/cam", new_memory(), []
    inputs = ["-re", "-f", "lavfi", "-i", "testsrc=s=96x64:r=20", "-re", "-f", "lavfi", "-i", beeps(rate=8000)]
    options = [*ENCODING, "-tune", "zerolatency", "-c:a", "pcm_mulaw", "-f", "rtsp", "-rtsp_transport", "tcp"]
    with subprocess.Popen(camera._command) as server:
        try:
            wait_for_port(camera.port, server)
            publisher = subprocess.Popen(["ffmpeg", "-nostdin", "-v", "quiet", *inputs, *options, url])
            for seconds, speech in ((7, True), (3, None)):
                stop, goal = threading.Event(), memory.seen + seconds

                def note(_, stop=stop, goal=goal):
                    states.append(memory.health.is_listening)
                    return memory.seen >= goal and stop.set()

                heard, calls = memory.transcript, len(windows)
                memory.watch(Source(url, wait=True), speech=speech, stop=stop, on_frame=note)
        finally:
            server.kill()
    publisher.kill()
    words = [int(passage.text[4:]) for passage in heard]
    assert len(words) >= 2 and words == list(range(words[0], words[-1] + 1)) and states == [True] * 7 + [False] * 3
    assert (memory.transcript, len(windows)) == (heard, calls) and abs(heard[0].clock - time.time()) < 60


def test_a_listener_that_falls_behind_skips_and_counts_and_drops_no_frame(tmp_path, monkeypatch):
    memory = new_memory()
    hear_beeps(monkeypatch, lambda: wait_until(lambda: memory.seen == 8))
    monkeypatch.setattr(soundtrack, "_MOST_WAITING_LIVE", 3)
    monkeypatch.setattr("svmem.models.speech.transcriber._LIVE_WINDOW_SECONDS", 2)
    memory.watch(Source(beeping_video(tmp_path / "a.mp4", 8), realtime=True), speech=True)
    assert (memory.seen, memory.health.dropped) == (8, 0) and 1 <= memory.health.speech_skipped < 5
    assert memory.transcript[0].text == "word0" and len(memory.transcript) < 4


def test_sound_past_until_does_not_count_as_skipped(tmp_path):
    source = Source(beeping_video(tmp_path / "a.mp4", 8), realtime=True)
    with source.opened() as feed:
        track, skipped = soundtrack.Soundtrack(source, feed, False, True, 0), []
        track.on_skip = skipped.append
        for _ in feed.skim():
            pass
    track.abandon(until=2.5)
    assert skipped == [pytest.approx(2.5, abs=0.1)]
