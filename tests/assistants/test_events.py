"""The log of events, from pixels."""

import json
import math
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance
from skimage import data
from support.cards import write_video
from support.matching import Parrot
from support.scenes import door, porch, visits_to_the_porch

from svmem import Memory, StoreWarning
from svmem.asking import wording
from svmem.frame import StillPicture, thumbnail
from svmem.memory.archive import ArchivedPicture
from svmem.memory.events import EventLog
from svmem.models.encoder.pixel_encoder import PixelEncoder
from svmem.models.encoder.reuse import find_encodings

pytestmark = pytest.mark.long
VISITS = [40, 60, 75, 110]


def watched(pictures, memory=None, first=0, **options):
    memory = memory or Memory(2, "fifo", **options)
    for second, picture in enumerate(pictures, first):
        memory.add(picture, second)
    return memory


def spans(memory):
    return [(event.start, event.end) for event in memory.events]


@pytest.mark.parametrize("background", ["coffee", "wall"])
def test_one_event_for_each_visit_and_none_for_a_clock_clouds_or_leaves(background):
    memory = watched(door(VISITS, 130, background))
    assert spans(memory) == [(start, start + 3) for start in VISITS]
    assert all(event.start <= event.frame.time <= event.end and not event.ongoing for event in memory.events)


def test_a_lamp_and_night_mode_are_no_events_and_hide_no_visitor():
    def dim(picture):
        return ImageEnhance.Brightness(picture).enhance(0.3)

    view = Image.fromarray(data.coffee()).resize((640, 360))
    night = ImageEnhance.Contrast(view.getchannel("R").convert("RGB")).enhance(0.6)
    assert spans(watched(picture for one in (view, dim(view), view, night, view) for picture in [one] * 25)) == []
    lit_by_a_visitor = [dim(porch())] * 20 + [porch("cat", step) for step in range(4)] + [porch()] * 40
    assert len(watched(lit_by_a_visitor).events) == 1


def test_someone_who_fills_the_picture_at_once_is_an_event():
    faces = [Image.fromarray(data.astronaut()[shift : shift + 200, 80:400]).resize((640, 360)) for shift in (0, 30, 60)]
    assert spans(watched([porch()] * 25 + faces + [porch()] * 5)) == [(25, 27)]


def test_what_stays_is_one_event_and_then_part_of_the_view():
    memory = watched([porch()] * 10 + [porch("cat")] * 60)
    assert spans(memory) == [(10, 10)] and not memory.events[0].ongoing


def test_a_moving_camera_gives_none_and_is_not_said_to_have_had_no_visitors():
    wide = Image.fromarray(data.coffee()).resize((1200, 800))
    memory = watched(wide.crop((9 * step, 5 * step, 320 + 9 * step, 180 + 5 * step)) for step in range(60))
    assert memory.events == [] and memory.ask("Did anyone come?", model=Parrot("A barista.")).text == "A barista."


def test_a_view_that_is_never_empty_is_not_said_to_have_had_no_visitors():
    memory = watched(
        porch("cat", second * 7 % 23 - 8).reduce(2).transform((640, 360), 0, (1, 0, 0, 0, 1, 0)) for second in range(10)
    )
    assert memory.events == [] and memory.contents.log.lookout.is_watching
    assert memory.ask("Did anyone come?", model=Parrot("A cat.")).text == "A cat."


@pytest.mark.parametrize("pause", [8, 12])
def test_a_memory_saved_within_or_between_visits_goes_on_as_if_it_had_not_stopped(tmp_path, pause):
    pictures = visits_to_the_porch("cat", "astronaut")
    watched(pictures[:pause]).save(tmp_path)
    resumed, whole = watched(pictures[pause:], Memory.load(tmp_path), pause), watched(pictures)

    def described(memory):
        return [(one.start, one.end, one.frame.look.visitor, one.frame.picture.data) for one in memory.events]

    assert described(resumed) == described(whole) and len(whole.events) == 2


def test_a_short_horizon_leaves_no_blind_seconds():
    log = watched([porch()] * 150, horizon=40).contents.log
    assert log.steady_seconds == 146 and log.lookout.learnt_at >= 109


def test_an_event_outlives_its_moment_but_not_the_horizon_its_file_or_the_archive(tmp_path):
    pictures = visits_to_the_porch("cat", "astronaut", "cat")
    (small := watched(pictures, archive=2)).save(tmp_path / "small")
    loaded = Memory.load(tmp_path / "small")
    assert spans(loaded) == [(16, 18), (26, 28)]
    assert loaded.events[0].frame.time not in [moment.time for moment in small.archive]
    loaded.path_of(loaded.events[0].frame).unlink()
    with pytest.warns(StoreWarning, match="missing"):
        assert spans(Memory.load(tmp_path / "small")) == [(26, 28)]

    (brief := watched(pictures, horizon=60)).save(tmp_path / "brief")
    path = brief.path_of(brief.events[0].frame)
    watched([porch()] * 40, brief, len(pictures)).save(tmp_path / "brief")
    assert spans(brief) == [(16, 18), (26, 28)] and not path.exists()
    Memory.load(tmp_path / "brief", archive=0).save(tmp_path / "none")
    assert not (tmp_path / "none/archive").exists() and watched(pictures, archive=0).events == []


@pytest.fixture(scope="module")
def looks():
    pictures = [porch(), porch("cat"), porch("cat", 3), porch("astronaut"), Image.new("RGB", (64, 36))]
    return [thumbnail(StillPicture(picture)) for picture in pictures]


@given(
    stretches=st.lists(st.tuples(st.integers(0, 4), st.integers(1, 7)), min_size=3, max_size=10),
    size=st.integers(1, 3),
    horizon=st.sampled_from([10, math.inf]),
)
def test_the_log_is_bounded_and_in_order_whatever_comes(looks, stretches, size, horizon):
    thumbnails = [looks[0]] * 6 + [looks[one] for look, seconds in stretches for one in [look] * seconds + [0] * look]
    log = EventLog()
    for second, encoding in enumerate(find_encodings(PixelEncoder(), range(len(thumbnails)), thumbnails, None)):
        log = log.then(encoding.at(second), None, lambda: ArchivedPicture("", bytes)).within(size, second - horizon)
        bounds = [time for event in log.events for time in (event.start, event.frame.time, event.end)]
        assert len(log.events) <= size and bounds == sorted(bounds)
        assert all(frame.time >= second - horizon for frame in log.frames)
        assert [event for event in log.events if event.ongoing] == list(log.events[-1:]) * bool(log.lookout.peak)


def test_visits_are_counted_from_the_log_which_says_what_it_missed():
    memory, model = Memory(2, "fifo"), Parrot()
    noon = datetime.now().replace(hour=12, minute=0, second=0, microsecond=0).timestamp() - 86400
    for second, picture in enumerate(visits_to_the_porch("cat", "cat") + [porch()] * 20):
        memory.add(picture, second, clock=noon + second)

    def reply(question, **options):
        return memory.ask(question, model=model, **options).text

    assert reply("How many visits yesterday?").startswith("There were 2 visits: at 12:00:06 and 12:00:16 on")
    assert "There is no record for" in reply("How many visits yesterday?")
    assert reply("Did anything come?", since=20, until=40) == "No: nothing came into view or changed."
    assert reply("How many visits?", until=12).startswith("There was 1 visit: ") and model.prompts == []
    assert reply("How many visits today?").startswith("Not found")


@pytest.mark.parametrize(
    ("question", "is_so"),
    [
        *[
            (one, True)
            for one in ("did anyone come", "Has anybody been at the front door?", "Were there any visitors?")
        ],
        *[(one, True) for one in ("How many people came by?", "how many visits", "How many times did someone come?")],
        *[(one, False) for one in ("Did anyone come up with a plan?", "How many people are there?", "Did a dog come?")],
    ],
)
def test_which_questions_the_log_answers(question, is_so):
    assert wording.asks_about_visits(question) == is_so


def test_the_command_lists_events_and_tells_a_person_from_a_cat(svmem, tmp_path):
    write_video(tmp_path / "porch.mp4", visits_to_the_porch("cat", "astronaut"), fps=1)
    events = json.loads(svmem("watch", "porch.mp4", "-o", "porch", "--json", archive=True).stdout)["events"]
    assert [(event["start"], event["end"]) for event in events] == [(6, 8), (16, 18)]
    seen = np.asarray(Image.open(tmp_path / events[1]["path"]), int)
    assert np.abs(seen - np.asarray(porch("astronaut", round(events[1]["time"]) - 10))).mean() < 4
    memory = Memory.load(tmp_path / "porch")
    said = memory.ask("Did anyone come?", model=Parrot()).text
    assert said == "Yes. There were 2 visits, of which 1 seems to be by a person: at 00:16."
    assert memory.ask("Did anyone come?", model=Parrot(), until=12).text.startswith("It seems not.")
    assert memory.ask("Who came?", model=Parrot()).frames[0].time == events[1]["time"]
