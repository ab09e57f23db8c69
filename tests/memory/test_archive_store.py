import json
import shutil
import stat
import threading
import time
from pathlib import Path

import pytest
from support.matching import COLOURS, colour_of, scene, stand_in

from svmem import Memory, Recorder, StoreError, StoreWarning
from svmem.memory import recorder, store
from svmem.memory.store import writing

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TEXTS = {colour: [f"The secret of {colour} is kept here"] for colour in COLOURS}


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    return stand_in(monkeypatch, TEXTS)


def filled(memory=None, colours=COLOURS[:4], start=0, **options):
    memory = memory or Memory(1, "fifo", **options)
    for second in range(3 * len(colours)):
        colour = colours[second // 3]
        memory.add(scene(colour, COLOURS.index(colour)), start + second)
    return memory


def held(memory):
    return [(moment.time, moment.spans, colour_of(moment.image), moment.text) for moment in memory.archive]


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_it_comes_back_whole_and_indexed_and_loading_opens_no_picture(tmp_path, embedded, monkeypatch):
    (memory := filled().index()).save(tmp_path)
    opened, read = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path.parent.name) or read(path))
    loaded = Memory.load(tmp_path)
    assert "archive" not in opened
    assert held(loaded) == held(memory) and len(loaded.archive) == 4
    assert loaded.path_of(loaded.search("green")[0].frame).read_bytes() == memory.archive[1].compress().data
    assert embedded == COLOURS[:4]
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("archive/*")} == {0o600}


def test_a_loaded_memory_goes_on_alike_and_can_be_saved_elsewhere(tmp_path):
    (unbroken := filled(archive=3)).save(tmp_path / "a")
    filled(Memory.load(tmp_path / "a"), ["purple", "yellow", "orange"], 12).save(tmp_path / "b")
    shutil.rmtree(tmp_path / "a")
    assert held(Memory.load(tmp_path / "b")) == held(filled(unbroken, ["purple", "yellow", "orange"], 12))
    assert len(list(tmp_path.glob("b/archive/*.jpg"))) == 3


def test_the_horizon_leaves_no_picture_text_or_embedding_on_disk(tmp_path):
    (memory := filled(horizon=20).index()).save(tmp_path)
    red = memory.archive[0]
    traces = [
        b"secret of red",
        red.compress().data,
        red.picture.description.meanings.tobytes(),
        red.look.layout.tobytes(),
    ]
    assert all(trace in all_bytes(tmp_path) for trace in traces)
    memory.add(scene("purple", 4), 21)
    memory.save(tmp_path)
    assert [trace for trace in traces if trace in all_bytes(tmp_path)] == []
    assert b"secret of green" in all_bytes(tmp_path) and len(Memory.load(tmp_path).archive) == 4


def test_erasing_or_a_size_of_nought_removes_it_all(tmp_path):
    filled().index().save(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    store.erase(tmp_path / "a")
    Memory.load(tmp_path / "b", archive=0).save(tmp_path / "b")
    assert [path.name for path in tmp_path.iterdir()] == ["b"] and not (tmp_path / "b/archive").exists()


def test_a_save_that_stops_before_its_commit_leaves_the_archive_before(tmp_path, monkeypatch):
    (memory := filled(archive=4)).save(tmp_path)
    before, write = held(memory), writing.write_atomically

    def die_at_the_manifest(path, *rest):
        if path.name == store.MANIFEST:
            raise KeyboardInterrupt
        write(path, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "write_atomically", die_at_the_manifest)
        filled(memory, COLOURS[4:], 12).save(tmp_path)
    assert held(Memory.load(tmp_path)) == before != held(memory)


def test_a_reader_sees_whole_saves_while_a_writer_replaces_the_archive(tmp_path):
    (memory := filled(archive=3)).save(tmp_path)

    def write():
        for second in range(12, 60):
            memory.add(scene("red", second), second)
            memory.save(tmp_path)

    (writer := threading.Thread(target=write)).start()
    while writer.is_alive():
        loaded = Memory.load(tmp_path)
        assert len(loaded.archive) == 3 and loaded.archive[-1].span[1] == loaded.newest.time


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(b""), lambda path: path.write_bytes(b"x" * 9999)]
)
def test_without_its_database_the_pictures_go_on(tmp_path, damage):
    filled().index().save(tmp_path)
    damage(tmp_path / "archive/svmem.sqlite")
    with pytest.warns(StoreWarning, match="spans and clock times are lost"):
        memory = Memory.load(tmp_path)
    memory.save(tmp_path)
    assert [colour for _, _, colour, _ in held(Memory.load(tmp_path))] == COLOURS[:4]
    assert Memory.load(tmp_path).search("blue")[0].time == 6


def test_a_lost_picture_costs_only_itself(tmp_path):
    filled().index().save(tmp_path)
    red, green, *_ = sorted(tmp_path.glob("archive/*.jpg"))
    red.unlink()
    green.write_bytes(b"not a picture")
    with pytest.warns(StoreWarning, match="is missing"):
        memory = Memory.load(tmp_path)
    with pytest.raises(StoreError, match="gone or damaged"):
        memory.archive[0].within(10)
    with pytest.warns(StoreWarning, match="gone or damaged"):
        assert [hit.time for hit in memory.search("green")] == [6, 9]


def test_watching_goes_on_while_the_temporary_disk_is_full():
    memory = filled(colours=["red"])
    (database := memory.contents._spool._database).execute("PRAGMA max_page_count = 1")
    with pytest.warns(StoreWarning, match="disk is full.*still watching") as warned:
        filled(memory, ["green", "blue"], 3)
    database.execute("PRAGMA max_page_count = 1000")
    spans = [moment.span for moment in filled(memory, ["yellow"], 9).archive]
    assert len(warned) == 1 and spans[-1] == (9, 11) and spans[-2][1] < 6


def test_it_outlives_memory_json_and_its_spare(tmp_path):
    (memory := filled().index()).save(tmp_path)
    (tmp_path / ".memory.json.spare").unlink()
    (tmp_path / "memory.json").write_text("")
    with pytest.warns(StoreWarning, match="going on with the 1 pictures"):
        Memory.load(tmp_path).save(tmp_path)
    assert held(Memory.load(tmp_path)) == held(memory)


def test_a_quiet_view_is_saved_ever_more_seldom_and_a_change_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "_TICK_SECONDS", 0.01)
    memory, saves, save = Memory(1, "fifo"), [], store.save
    monkeypatch.setattr(
        store, "save", lambda snapshot, *rest: saves.append(snapshot.position.time) or save(snapshot, *rest)
    )
    with Recorder(memory, tmp_path, every=0.02):
        for step in range(100):
            memory.add(scene("red"), step)
            time.sleep(0.02)
        quiet = len(saves)
        memory.add(scene("blue", 1), 100)
        while json.loads((tmp_path / "memory.json").read_text())["seen"] < 101:
            time.sleep(0.01)
    assert 2 <= quiet <= 12
