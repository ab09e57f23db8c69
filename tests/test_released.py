import base64
import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from support.cards import INPUTS, card, read_second
from support.features import kept, random_observations
from support.scenes import slide

from examples.sharpest import Sharpest
from svmem import Memory
from svmem.errors import StoreWarning
from svmem.selectors.catalog import create_selector

RELEASED = Path(__file__).with_name("released")
VIDEO = INPUTS / "plain_2997.mp4"

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def copy_of(tmp_path):
    return lambda name: shutil.copytree(RELEASED / name, tmp_path / name)


@pytest.mark.parametrize("name", [path.name for path in RELEASED.glob("memory-*")])
def test_a_released_memory_opens_whole_and_is_saved_as_it_was(copy_of, name):
    stored = json.loads(((folder := copy_of(name)) / "memory.json").read_text())
    pictures = {path: path.read_bytes() for path in folder.glob("frames/*")}
    memory = Memory.load(folder)
    assert [(frame.time, frame.clock, frame.compress().data) for frame in [*memory.frames, memory.newest]] == [
        (entry["time"], entry["clock"], pictures[folder / entry["path"]])
        for entry in [*stored["frames"], stored["newest"]]
    ]
    memory.save(folder)
    saved = json.loads((folder / "memory.json").read_text())
    # The agent's state gains its senses, and the last encoding, which had none, is made again.
    stored["settings"] |= {"archive": 0, "speech": False, "speech_model": "openai/whisper-base"}
    assert all(saved[key] == value for key, value in stored.items() if key not in ("state", "reference"))
    before, after = (safetensors.numpy.load(base64.b64decode(document["state"])) for document in (stored, saved))
    assert all(np.array_equal(array, after[key]) for key, array in before.items())
    assert {path: path.read_bytes() for path in folder.glob("frames/*")} == pictures


@pytest.mark.parametrize(
    ("name", "sources", "seen"),
    [("memory-1", [VIDEO], 20), ("memory-1-two-files", [INPUTS / "av1_download.mp4", VIDEO], 32)],
)
def test_files_go_on_where_they_were(copy_of, name, sources, seen):
    Memory.load(folder := copy_of(name)).watch(sources, resume=True).save(folder)
    memory = Memory.load(folder)
    assert (memory.seen, read_second(memory.newest.image)) == (seen, 19)


@pytest.mark.parametrize("loses_a_frame", [False, True])
def test_slides_kept_by_the_released_agent_are_known_again(copy_of, loses_a_frame):
    folder = copy_of("memory-1-slides")
    if loses_a_frame:
        min(folder.glob("frames/*")).unlink()
    with pytest.warns(StoreWarning) if loses_a_frame else nullcontext():
        memory = Memory.load(folder)
    earlier = {frame.time for frame in memory.frames}
    slots = memory.contents.selector.slots
    assert (slots.claimed[0, : len(earlier)] > 500).all()

    # The third is finished, which costs only its own half-built frame. All the others come round again.
    for second, step in enumerate([(3, 4)] * 8 + [(2, 2)] * 4 + [(4, 2)] * 4):
        memory.add(slide(*step, 0), 100 + second)
    memory.save(folder)
    times = [frame.time for frame in Memory.load(folder).frames]
    slides = [time // 5 + 1 if time < 100 else 3 if time < 108 else 2 if time < 112 else 4 for time in times]
    assert set(slides) == {1, 2, 3, 4} - ({1} if loses_a_frame else set())
    assert any(100 <= time < 108 for time in times) and (loses_a_frame or not any(10 <= time < 15 for time in times))


def test_a_released_memory_gets_an_archive_only_when_its_owner_says_so(copy_of):
    Memory.load(folder := copy_of("memory-1")).watch(VIDEO, resume=True, until=15).save(folder)
    assert (Memory.load(folder).archive, (folder / "archive").exists()) == ([], False)

    memory = Memory.load(folder, archive=50)
    earlier = [frame.time for frame in memory.frames]
    memory.watch(VIDEO, resume=True).save(folder)
    archive = Memory.load(folder).archive
    assert [moment.time for moment in archive][: len(earlier)] == earlier and archive[-1].time > 15
    assert all(read_second(moment.image) == int(moment.time) for moment in archive)


def test_a_live_memory_goes_on_with_its_settings(copy_of):
    memory = Memory.load(copy_of("memory-1-live"))
    memory.add(card(7), 5000)
    assert (memory.seen, len(memory.frames), memory.settings.fade, memory.settings.horizon) == (6, 3, True, 3.2e9)


def test_a_selector_that_says_nothing_of_its_lists_goes_on_past_the_horizon(copy_of, monkeypatch):
    monkeypatch.setattr(Sharpest, "per_slot", None)
    memory = Memory.load(copy_of("memory-1-own-selector"), selector=Sharpest)
    memory.add(card(20), 20)
    assert [frame.time for frame in memory.frames] == [20] and len(memory.contents.selector.sharpness) == 1


def test_a_released_checkpoint_selects_as_it_did():
    assert kept(create_selector(str(RELEASED / "agent-1"), 4), random_observations(40, width=384)) == [13, 29, 33, 39]
    assert len(Memory(3, str(RELEASED / "agent-1")).watch(VIDEO, until=6).frames) == 3
