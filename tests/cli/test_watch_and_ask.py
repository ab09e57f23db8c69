import json
import re
import resource
import signal
import subprocess
import sys
import time
from datetime import datetime

import pytest
from PIL import Image, ImageDraw
from support.cards import INPUTS, card, read_second, write_video
from support.servers import completion, scripted_server

from svmem import Memory
from svmem.lab.sample_video import gate_sign

PLAIN = INPUTS / "plain_2997.mp4"


def test_watch_lists_the_files_that_it_saved(svmem, tmp_path):
    result = json.loads(svmem("watch", PLAIN, "-o", "out", "-k", 4, "--json").stdout)
    assert (result["seen"], len(result["frames"])) == (20, 4)
    for frame in result["frames"]:
        assert read_second(Image.open(tmp_path / frame["path"])) == int(frame["time"])


def test_resume_starts_continues_and_appends(svmem):
    def seen(*arguments):
        return json.loads(svmem("watch", *arguments, "-o", "out", "--resume", "--json").stdout)["seen"]

    assert seen(PLAIN, "--until", "0:08", "-k", 4, "--selector", "coverage") == 8
    assert seen(PLAIN) == 20
    assert seen(PLAIN, INPUTS / "av1_download.mp4") == 32
    assert "-k 4" in svmem("watch", PLAIN, "-o", "out", "--resume", "-k", 5, expect=1).stderr
    assert "--resume" in svmem("watch", PLAIN, "-o", "out", expect=1).stderr
    assert "no past states" in svmem("ask", "out", "What?", "--at", 3, expect=1).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["watch", "missing.mp4"], "missing.mp4 does not exist"),
        (["watch", "."], "no numbered images"),
        (["watch", "-"], "standard input"),
        (["watch", PLAIN, "-k", 0], "from 1 to 256"),
        (["watch", PLAIN, "--selector", "best"], "unknown selector"),
        (["watch", PLAIN, "--until", "soon"], "not a time"),
        (["watch", PLAIN, "--archive", 10_001], "from 0 to 10,000"),
        (["watch", PLAIN, "--start", "teatime"], "not a clock time"),
        (["search", ".", "a bus"], "holds no memory"),
        (["search", PLAIN, "a bus"], "svmem watch FILE -o DIR"),
        (["search", ".", "a bus", "-n", 0], "from 1 to 100"),
        (["ask", PLAIN, "What?", "--since", "soon"], "not a time"),
        (["ask", PLAIN, "What?", "--max-frames", 0], "from 1 to 256"),
        (["watch", PLAIN, "--resume"], "-o DIR"),
        (["watch", PLAIN, "-o", PLAIN], "is a file"),
        (["ask", INPUTS / "podcast_with_cover.m4a", "What?"], "has no video"),
        (["ask", PLAIN, " "], "question is empty"),
    ],
)
def test_bad_input_gets_one_line(svmem, tmp_path, arguments, cause):
    result = svmem(*arguments, expect=1)
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_even_while_the_pipe_is_silent(tmp_path, number):
    command = [sys.executable, "-m", "svmem", "watch", "-", "-o", tmp_path, "--selector", "fifo"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # More than a pipe holds, so the write ends only once the command is reading.
        process.stdin.write((INPUTS / "starts_at_one_hour.ts").read_bytes() * 8)
        process.stdin.flush()
        time.sleep(1)
        process.send_signal(number)
        assert process.wait(30) == 128 + number
        assert b"--resume" in process.stderr.read()
    assert Memory.load(tmp_path).seen > 20


def test_a_write_that_really_fails_leaves_the_memory(svmem, tmp_path):
    svmem("watch", PLAIN, "-o", "out", "--until", 5, "--selector", "fifo")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "cannot save" in svmem("watch", PLAIN, "-o", "out", "--resume", expect=1, preexec_fn=limit_file_size).stderr
    assert Memory.load(tmp_path / "out").seen == 5


def test_at_reads_nothing_later_and_the_answer_stays_text(svmem):
    with scripted_server(lambda body: completion("[bold]Hi\x1b[2J")) as (url, _):
        result = svmem("ask", INPUTS / "download_cut_short.mp4", "What?", "--at", "0:04", "--base-url", url)
    assert result.stdout == "[bold]Hi[2J\n\nFrom 5 frames: 00:00 00:01 00:02 00:03 00:04\n"
    assert result.stderr == ""


def test_help_loads_no_torch(svmem):
    imports = svmem("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "svmem.memory.memory" in imports and " torch\n" not in imports


@pytest.mark.plain
def test_a_number_shown_for_three_seconds_in_a_minute_of_footage(svmem, tmp_path, footage):
    images = []
    Memory(1, "fifo").watch(
        footage / "ego-garden-at-dusk.mp4", until=60, on_frame=lambda frame: images.append(frame.image)
    )
    images[32:35] = [gate_sign("58", images[0].size)] * 3
    write_video(tmp_path / "walk.mp4", images, fps=1, options={"preset": "veryfast"})
    result = json.loads(svmem("ask", "walk.mp4", "What was the gate number?", "--json").stdout)
    assert "58" in result["answer"] and result["found"]
    assert any(32 <= frame["time"] < 35 for frame in result["frames"])


@pytest.mark.plain
def test_the_demo(svmem, tmp_path):
    printed = svmem("demo").stdout
    found, absent = re.findall(r"svmem: (.*)", printed)
    assert re.search(r"gives gate (\d+)", printed)[1] in found and "not among those frames" in printed
    assert absent.startswith("Not found")
    assert Memory.load(tmp_path / "demo-output/run-1/memory").seen == 180


@pytest.mark.plain
def test_the_demo_on_a_video_of_ones_own_gives_both_answers(svmem, tmp_path):
    write_video(tmp_path / "own.mp4", [gate_sign("58", (320, 180))], fps=1)
    printed = svmem("demo", "--video", "own.mp4", "--question", "What was the gate number?").stdout
    assert re.search(r"svmem: .*58", printed) and re.search(r"From the evenly spaced frames: .*58", printed)


def test_frames_are_shown_by_their_clock_times(svmem, tmp_path, monkeypatch):
    drawn, draw = [], ImageDraw.ImageDraw.text
    monkeypatch.setattr(
        ImageDraw.ImageDraw, "text", lambda *given, **named: drawn.append(given[2]) or draw(*given, **named)
    )
    memory, start = Memory(4, "fifo"), datetime(2026, 3, 2, 10).timestamp()
    for minutes in (0, 453, 454, 900):
        memory.add(card(0), 60 * minutes, clock=start + 60 * minutes)
    memory.save(tmp_path / "out")
    with scripted_server(lambda body: completion("Yes")) as (url, _):
        memory.ask("Who?", base_url=url, max_images=1)
        listed = svmem("ask", "out", "Who?", "--base-url", url).stdout
    assert {"#2  Mon 02 Mar 17:33:00", "Mon 02 Mar 17:33:00"} <= set(drawn)
    assert all("Mar" in text for text in drawn if ":" in text)
    heading, *paths = listed.splitlines()[2:]
    assert heading == "From 4 frames: Mon 02 Mar 10:00:00 17:33:00 17:34:00 Tue 03 Mar 01:00:00"
    assert [(tmp_path / path.strip()).is_file() for path in paths] == [True] * 4
