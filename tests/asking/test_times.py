import itertools
import math
from datetime import datetime

import pytest
from support.cards import INPUTS

from svmem import InputError, Memory
from svmem.asking.time_phrases import named_times
from svmem.asking.timeline import ALWAYS, Timeline

INF = math.inf
RECORDING = Timeline(now=3600)
# From noon on Sunday to 16:00 on Monday.
NOON = datetime(2026, 3, 1, 12)
CAMERA = Timeline(28 * 3600, ((0, NOON.timestamp()),))
LECTURE = Timeline(3600, ((0, datetime(2026, 3, 2, 14).timestamp()),))


def at(day, hour, minute=0, second=0):
    return (datetime(2026, 3, day, hour, minute, second) - NOON).total_seconds()


@pytest.mark.parametrize(
    ("timeline", "phrase", "since", "until"),
    [
        (RECORDING, "at 1:30", 88, 92),
        (RECORDING, "at 14:05", 843, 847),
        (RECORDING, "AT 1m30s", 88, 92),
        (RECORDING, "between 1:00 and 0:02:30", 60, 150),
        (RECORDING, "in the last ten minutes", 3000, INF),
        (RECORDING, "during the past half hour", 1800, INF),
        (RECORDING, "in the last minute", 3540, INF),
        (RECORDING, "in the first 90 seconds", -INF, 90),
        (RECORDING, "before 10:00", -INF, 600),
        (RECORDING, "5 minutes in", 285, 315),
        (RECORDING, "ten minutes ago", 2880, 3120),
        (RECORDING, "at the start", -INF, 720),
        (CAMERA, "at 14:05", at(2, 14, 4, 30), at(2, 14, 6, 30)),
        (CAMERA, "at 2:05 p.m.", at(2, 14, 4, 30), at(2, 14, 6, 30)),
        (CAMERA, "at 17:00", at(1, 16, 59, 30), at(1, 17, 1, 30)),
        (CAMERA, "between 2 and 3 pm", at(2, 14), at(2, 15)),
        (CAMERA, "between 11 and 1 pm", at(2, 11), at(2, 13)),
        (CAMERA, "from 3 pm to 5 pm", at(2, 15), at(2, 17)),
        (CAMERA, "between 11 pm and 1 am", at(1, 23), at(2, 1)),
        (CAMERA, "yesterday between 2 and 3 pm", at(1, 14), at(1, 15)),
        (CAMERA, "since noon", at(2, 12), INF),
        (CAMERA, "this morning", at(2, 4), at(2, 12)),
        (CAMERA, "last night", at(1, 18), at(2, 6)),
        (CAMERA, "on Sunday evening", at(1, 17), at(2, 0)),
        (CAMERA, "in the last 2 hours", at(2, 14), INF),
        (LECTURE, "at 14:05", 270, 390),
        (LECTURE, "at 2:05", 270, 390),
        (LECTURE, "at 1:30", 88, 92),
    ],
)
def test_times_in_a_question(timeline, phrase, since, until):
    period, rest = named_times(f"Who came {phrase}?", timeline)
    assert period == pytest.approx((since, until), abs=0.01) and rest == "Who came?"


@pytest.mark.parametrize(
    ("timeline", "question"),
    [
        (RECORDING, "Which talk is scheduled at 2 pm?"),
        (RECORDING, "What is due on Monday?"),
        (RECORDING, "What hangs at the end of the rope?"),
        (RECORDING, "Which number lies between 2 and 3?"),
        (RECORDING, "What does he add after 10 minutes in the oven?"),
        (LECTURE, "What is due on Friday?"),
        (LECTURE, "What is today's topic?"),
    ],
)
def test_what_is_no_time_of_the_stream_stays_in_the_question(timeline, question):
    assert named_times(question, timeline) == (ALWAYS, question)


def test_no_phrase_raises():
    odd = [
        "0",
        "12",
        "99",
        "25:61",
        "1:30",
        "0:00:00",
        "9999:59",
        "0 am",
        "13 pm",
        "99 pm",
        "noon",
        "7 o'clock",
        "9h99m",
    ]
    phrases = [f"{word} {one}" for word in ("at", "around", "since", "before") for one in odd]
    phrases += [f"between {one} and {other}" for one in odd for other in odd]
    phrases += [form.format(count) for form in ("the last {} weeks", "{} days ago") for count in (0, 999_999, "half")]
    for phrase, day, timeline in itertools.product(phrases, ["", "\u0130 last night"], [RECORDING, CAMERA]):
        assert not any(map(math.isnan, named_times(f"{day} {phrase}", timeline).period))


def test_a_range_is_given_in_seconds_or_by_the_clock():
    assert RECORDING.period("1:30", 200) == (90, 200)
    assert CAMERA.period("2026-03-01 14:00", datetime(2026, 3, 1, 15)) == (at(1, 14), at(1, 15))
    assert CAMERA.period("15:00", "1 pm") == (at(1, 15), at(2, 13))
    assert LECTURE.period("13:00", "14:30")[1] == 1800
    with pytest.raises(InputError, match="--start"):
        RECORDING.period("2 pm", None)
    with pytest.raises(InputError, match="range is empty"):
        RECORDING.period(20, 10)


def test_the_clock_leaps_between_two_recordings():
    timeline = Timeline(200, ((0, 1000), (100, 5000)))
    assert [round(timeline.time_at(clock)) for clock in (1050, 3000, 5050)] == [50, 100, 150]
    assert timeline.time_at(3000) < 100 and timeline.clock_at(150) == 5050


def test_a_recording_keeps_its_start_through_resuming_and_does_not_fade(tmp_path):
    videos, start = [INPUTS / "plain_2997.mp4", INPUTS / "av1_download.mp4"], NOON.timestamp()
    Memory(40, "fifo").watch(videos, start="2026-03-01 12:00", until=5).save(tmp_path)
    memory = Memory.load(tmp_path).watch(videos, resume=True)
    assert len(memory.frames) == 32 and not memory.settings.fade
    assert all(frame.clock == pytest.approx(start + frame.time, abs=1e-3) for frame in memory.frames + memory.archive)
    with pytest.raises(InputError, match="was begun with --start at 12:00:00"):
        Memory.load(tmp_path).watch(videos, resume=True, start="2026-03-01 1 pm")
