import json
import shutil
from pathlib import Path

from support.cards import INPUTS, read_second

from svmem import Memory

RELEASED = Path(__file__).with_name("released")
VIDEO = INPUTS / "plain_2997.mp4"


def test_a_released_memory_opens_whole_and_goes_on(tmp_path):
    folder = shutil.copytree(RELEASED / "memory-1", tmp_path / "memory")
    stored = json.loads((folder / "memory.json").read_text())
    memory = Memory.load(folder)
    assert [read_second(frame.image) for frame in memory.frames] == [int(frame["time"]) for frame in stored["frames"]]
    memory.save(folder)
    assert stored.items() <= json.loads((folder / "memory.json").read_text()).items()

    memory.watch(VIDEO, resume=True, until=15).save(folder)
    assert (Memory.load(folder).seen, read_second(memory.newest.image)) == (15, 14)


def test_a_released_checkpoint_selects():
    assert len(Memory(3, str(RELEASED / "agent-1")).watch(VIDEO, until=6).frames) == 3
