"""What is left of a memory folder is used, and nothing more is lost."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.cameras import wait_until
from support.cards import INPUTS, card, cards, read_second, write_video
from support.servers import completion, scripted_server
from support.serving import push, serving

from svmem import Memory, Recorder, StoreError

PLAIN = INPUTS / "plain_2997.mp4"
RELEASED = Path(__file__).parents[1] / "released"


def second_frame(folder):
    return sorted(folder.glob("frames/*.jpg"))[1]


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


HARMS = {
    "a frame deleted": (lambda folder: second_frame(folder).unlink(), [0, 2, 3]),
    "a frame emptied": (lambda folder: cut(second_frame(folder), 0), [0, 2, 3]),
    "a frame changed": (lambda folder: flip_a_byte(second_frame(folder)), [0, 2, 3]),
    "the manifest emptied": (lambda folder: cut(folder / "memory.json", 0), [0, 1, 2, 3]),
    "the manifest cut": (lambda folder: cut(folder / "memory.json", 300), [0, 1, 2, 3]),
    "the sheet emptied": (lambda folder: cut(folder / "contact-sheet.jpg", 0), [0, 1, 2, 3]),
    "the sheet cut": (lambda folder: cut(folder / "contact-sheet.jpg", 2000), [0, 1, 2, 3]),
}
every_harm = pytest.mark.parametrize(("harm", "left"), HARMS.values(), ids=HARMS)


def seconds(memory):
    return [read_second(frame.image) for frame in memory.frames]


@every_harm
@pytest.mark.filterwarnings("error")
def test_asking_and_resuming_use_what_is_left(svmem, tmp_path, harm, left):
    Memory(16, "coverage").watch(PLAIN, until=4).save(tmp_path / "out")
    harm(tmp_path / "out")
    with scripted_server(lambda body: completion("Yes")) as (url, _):
        asked = svmem("ask", "out", "What?", "--base-url", url, "--json")
    assert [int(frame["time"]) for frame in json.loads(asked.stdout)["frames"]] == left
    assert asked.stderr.startswith("warning: out/") and asked.stderr.count("\n") == 1

    assert "warning" in svmem("watch", PLAIN, "-o", "out", "--resume", "--until", 6).stderr
    assert seconds(Memory.load(tmp_path / "out")) == [*left, 4, 5]
    Image.open(tmp_path / "out/contact-sheet.jpg").load()


@every_harm
@pytest.mark.filterwarnings("error")
def test_batch_watches_a_damaged_memorys_video_again(svmem, tmp_path, harm, left):
    (tmp_path / "videos").mkdir()
    write_video(tmp_path / "videos/a.mp4", cards(4))
    command = ("batch", "videos", "-o", "out", "--selector", "fifo")
    svmem(*command)
    harm(tmp_path / "out/a.mp4")
    again = svmem(*command)
    assert "1 watched, 0 done before" in again.stdout and "damaged" in again.stderr
    assert seconds(Memory.load(tmp_path / "out/a.mp4")) == [0, 1, 2, 3]


def test_a_server_starts_with_every_kind_of_damage_and_keeps_what_it_cannot_read(tmp_path):
    for number, (harm, _) in enumerate([*HARMS.values(), (lambda folder: None, [])]):
        Memory(16, "fifo").watch(PLAIN, until=4).save(tmp_path / f"s{number}")
        harm(tmp_path / f"s{number}")
    for name in ("later", "named"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "memory.json").write_text(later := '{"format": "svmem-memory", "version": 2}')

    with serving("--selector", "fifo", "-o", tmp_path, f"named={PLAIN}") as client:
        streams = {stream["name"]: stream for stream in client.get("/streams").json()}
        assert [len(streams[f"s{number}"]["frames"]) for number in range(8)] == [3, 3, 3, 4, 4, 4, 4, 4]
        assert streams["later"]["state"] == streams["named"]["state"] == "failed"
        assert "upgrade" in streams["later"]["problem"] and client.get("/health").json() == {"status": "degraded"}
        assert push(client, "later", 0).status_code == 409
    assert client.log.count("warning") == 9
    assert (tmp_path / "later/memory.json").read_text() == (tmp_path / "named/memory.json").read_text() == later


def test_the_pictures_of_a_released_memory_outlive_its_only_manifest(tmp_path):
    folder = shutil.copytree(RELEASED / "memory-1", tmp_path / "memory")
    mistyped = (folder / "memory.json").read_text().replace('"horizon": null', '"horizon": 48h')
    (folder / "memory.json").write_text(mistyped)
    with pytest.warns(UserWarning, match="going on with the 4 pictures"):
        memory = Memory.load(folder)
    memory.add(card(10), 10)
    memory.save(folder)
    assert seconds(Memory.load(folder)) == [0, 1, 5, 9, 10]
    assert (folder / "memory.json.damaged").read_text() == mistyped


@pytest.mark.parametrize("text", ['{"notes": []}', '{"format": "notes", "version": 2}'])
def test_another_programs_file_is_no_memory(tmp_path, text):
    (tmp_path / "memory.json").write_text(text)
    with pytest.raises(StoreError, match="not an svmem memory"):
        Memory.load(tmp_path)
    with pytest.raises(StoreError):
        Memory(4, "fifo").watch(PLAIN, until=1).save(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"memory.json": text}


@pytest.mark.parametrize("damage", ["", "{", '{"format": "svmem-memory", "version": 1}'])
def test_a_live_overwrite_saves_over_a_damaged_manifest(tmp_path, damage):
    (tmp_path / "memory.json").write_text(damage)
    memory = Memory(4, "fifo")
    with Recorder(memory, tmp_path, overwrite=True, every=0) as recorder:
        memory.add(card(7), 0)
        wait_until(lambda: recorder.problem or (tmp_path / "memory.json").read_text() != damage)
        assert seconds(Memory.load(tmp_path)) == [7]


@every_harm
@pytest.mark.filterwarnings("error")
def test_a_running_memory_mends_its_folder(tmp_path, harm, left):
    memory = Memory(16, "fifo").watch(PLAIN, until=4)
    memory.save(tmp_path)
    harm(tmp_path)
    memory.add(card(4), 4)
    memory.save(tmp_path)
    assert seconds(Memory.load(tmp_path)) == [0, 1, 2, 3, 4]


def test_a_users_own_sheet_in_a_memory_stops_no_save(tmp_path):
    (memory := Memory(4, "fifo").watch(PLAIN, until=2)).save(tmp_path)
    card(99).save(tmp_path / "contact-sheet.jpg")
    memory.add(card(2), 2)
    with pytest.warns(UserWarning, match="left as it is"):
        memory.save(tmp_path)
    assert (Memory.load(tmp_path).seen, read_second(Image.open(tmp_path / "contact-sheet.jpg"))) == (3, 99)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_altered_frame_stays_until_the_horizon_passes_it(tmp_path):
    Memory(4, "fifo", horizon=10).watch(PLAIN, until=4).save(tmp_path)
    flip_a_byte(altered := second_frame(tmp_path))
    memory = Memory.load(tmp_path)
    for second, is_there in ((5, True), (12, False)):
        memory.add(card(second), second)
        memory.save(tmp_path)
        assert altered.exists() == is_there
