from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cards import card, read_second

from svmem import Memory, VideoError, VideoWarning
from svmem.sources.folder import numbered_images
from svmem.sources.names import in_order

pytestmark = pytest.mark.filterwarnings("error::svmem.VideoWarning")


def ordered(names):
    return [str(path) for path in in_order(Path("in"), {Path(name): name for name in sorted(names, reverse=True)})]


def folder_of(root, names):
    for second, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        card(second, (160, 90)).save(root / name)
    return root


@pytest.mark.parametrize(
    "spelling",
    [
        "%d-%m-%Y_%H-%M-%S",
        "%m-%d-%Y %I.%M.%S %p",
        "door %d.%m.%Y %Hh%M",
        "%H-%M-%S_%d_%m_%Y",
        "cam2_%d%m%Y_%H%M%S",
        "%m%d%Y%H%M%S",
        "%a %d %b %Y %H.%M",
        "%B %d, %Y at %I.%M %p",
        "%d-%b-%y %H-%M",
        "Screenshot %Y-%m-%d at %I.%M.%S\u202f%p",
        "IMG_%Y%m%d_%H%M%S",
        "%Y-%m-%dT%H-%M-%S",
    ],
)
@given(st.dates(datetime(2015, 1, 1).date(), datetime(2025, 1, 1).date()), st.integers(400, 900))
def test_three_weeks_of_pictures_play_in_the_order_of_time(spelling, day, minutes):
    start = datetime.combine(day, datetime.min.time())
    names = [(start + step * timedelta(minutes=minutes)).strftime(spelling) for step in range(80)]
    assert ordered(names) == names


@pytest.mark.parametrize(
    "names",
    [
        "cam2.9 cam2.10 cam2.11",
        "cam2.5 cam2.15 cam2.25",
        "take1.9 take1.10 take2.1",
        "2.9 2.10",
        "0.25 0.5 0.75 1.0",
        "1.25 1.5",
        "t1.05 t1.5",
        "1719302700.25 1719302700.5 1719302701.125",
        "08-05-03 08-06-01 09-01-02",
        "23-06-25 23-06-26 23-07-01",
        "28-06-24 30-06-24 01-07-24",
        "11.30AM 12.05PM 1.00PM",
        "person_25-06-2024 car_26-06-2024 person_01-07-2024 logo1",
        "2024-06-25_9 2024-06-25_10 2024-06-25_0999 2024-06-25_1300",
        "cam1_01_15 cam1_02_03 cam2_01_01",
        "June July August",
    ],
)
def test_names_that_are_in_order(names):
    assert ordered(names.split()) == names.split()


def test_dates_that_read_two_ways_are_not_guessed_in_silence():
    assert ordered(["01-07-2024", "02-07-2024"]) == ["01-07-2024", "02-07-2024"]
    with pytest.warns(VideoWarning, match="took them as day first"):
        assert ordered(["12-06-2024", "01-07-2024", "11-06-2024"]) == ["11-06-2024", "12-06-2024", "01-07-2024"]
    with pytest.raises(VideoError, match=r"may be \w+ first or \w+ first.*2024-06-25"):
        ordered(["01-02-2024", "02-01-2024"])


@pytest.mark.parametrize(
    "names",
    [
        "30-06-2024/9.jpg 30-06-2024/10.jpg 01-07-2024/1.jpg",
        "2024/12/31/23-59.jpg 2025/1/2/00-01.jpg 2025/1/10/00-00.jpg",
        "door/day9/jpg/1.jpg door/day10/jpg/1.jpg door/day10/jpg/2.jpg",
    ],
)
def test_a_subfolder_for_each_day(tmp_path, names):
    memory = Memory(8, "fifo").watch(folder_of(tmp_path, names.split()))
    assert [(frame.time, read_second(frame.image)) for frame in memory.frames] == [(0, 0), (1, 1), (2, 2)]


def test_what_is_left_out_of_a_folder_is_said(tmp_path):
    days = folder_of(tmp_path / "days", ["day1/1.jpg", "day1/thumbs/1.jpg", "@eaDir/1.jpg", "best/1.jpg"])
    (days / "day1/loop1").symlink_to(days)
    with pytest.warns(VideoWarning, match="left out 1 subfolder.*best"):
        assert numbered_images(days) == [days / "day1/1.jpg"]
    with pytest.raises(VideoError, match="back and front, whose names give no order"):
        numbered_images(folder_of(tmp_path / "doors", ["front/1.jpg", "back/1.jpg"]))
