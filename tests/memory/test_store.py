import errno
import hashlib
import json
import os
import shutil
import threading

import psutil
import pytest
from PIL import Image, ImageFile
from support.cards import card, cards, read_second, write_video

from svmem import Memory, StoreError


def filled(seconds, memory=None):
    memory = memory or Memory(3, "fifo")
    for second in seconds:
        memory.add(card(second), second)
    return memory


def seconds_in(folder):
    return [read_second(frame.image) for frame in Memory.load(folder).frames]


def edit_manifest(folder, change):
    manifest = json.loads((folder / "memory.json").read_text())
    change(manifest)
    (folder / "memory.json").write_text(json.dumps(manifest))


def test_the_folder_is_plain_files(tmp_path):
    filled(range(20), Memory(4, "coverage")).save(tmp_path)
    manifest = json.loads((tmp_path / "memory.json").read_text())
    assert (manifest["version"], manifest["seen"]) == (1, 20)
    entries = [*manifest["frames"], manifest["newest"]]
    assert [read_second(Image.open(tmp_path / entry["path"])) for entry in entries] == [1, 5, 10, 14, 19]
    assert [entry["time"] for entry in entries] == [1, 5, 10, 14, 19]
    assert Image.open(tmp_path / "contact-sheet.jpg").width > 600


def test_an_empty_memory_saves_and_loads(tmp_path):
    Memory(3).save(tmp_path)
    assert len(filled(range(5), Memory.load(tmp_path)).frames) == 3


def test_another_memory_is_replaced_only_on_request(tmp_path):
    filled(range(3)).save(tmp_path)
    with pytest.raises(StoreError, match="already holds a memory"):
        filled([7]).save(tmp_path)
    assert seconds_in(tmp_path) == [0, 1, 2]
    filled([7]).save(tmp_path, overwrite=True)
    assert seconds_in(tmp_path) == [7]


def test_a_stale_copy_cannot_undo_a_newer_save(tmp_path):
    filled(range(3)).save(tmp_path)
    stale = Memory.load(tmp_path)
    filled([3], Memory.load(tmp_path)).save(tmp_path)
    with pytest.raises(StoreError, match="has changed the memory"):
        stale.save(tmp_path)


def test_only_its_own_old_frames_are_removed_and_none_rewritten(tmp_path):
    memory = filled(range(3))
    memory.save(tmp_path)
    inodes = {path: path.stat().st_ino for path in (tmp_path / "frames").iterdir()}
    foreign = [tmp_path / "notes.txt", tmp_path / "frames/1.jpg", tmp_path / "frames/000009.000s-0123456789ab.jpg"]
    for path in foreign:
        path.write_text("mine")
    filled([3, 4], memory).save(tmp_path)
    assert [path.read_text() for path in foreign] == ["mine"] * 3
    assert [path.stat().st_ino == inode for path, inode in inodes.items() if path.exists()] == [True]


def test_a_users_own_contact_sheet_is_not_overwritten(tmp_path):
    card(0).save(tmp_path / "contact-sheet.jpg")
    with pytest.raises(StoreError, match="not written by svmem"):
        filled([1]).save(tmp_path, overwrite=True)


@pytest.mark.parametrize("writes_that_succeed", range(6))
def test_a_full_disk_at_any_write_leaves_the_last_good_memory(tmp_path, monkeypatch, writes_that_succeed):
    memory = filled(range(3))
    memory.save(tmp_path)
    before = set(tmp_path.rglob("*"))
    remaining = iter(range(writes_that_succeed))

    def fsync(_):
        if next(remaining, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left"):
        patch.setattr(os, "fsync", fsync)
        filled([3, 4, 5], memory).save(tmp_path)
    assert (seconds_in(tmp_path), set(tmp_path.rglob("*"))) == ([0, 1, 2], before)
    memory.save(tmp_path)
    assert seconds_in(tmp_path) == [3, 4, 5]


def test_loading_while_another_saves(tmp_path):
    memory = filled(range(3))
    memory.save(tmp_path)
    writer = threading.Thread(target=lambda: [filled([n], memory).save(tmp_path) for n in range(3, 40)])
    writer.start()
    while writer.is_alive():
        first, *rest = seconds_in(tmp_path)
        assert rest == [first + 1, first + 2]
    assert seconds_in(tmp_path) == [37, 38, 39]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(state="AAAA"), "state cannot be read"),
        (lambda manifest: manifest.pop("settings"), "settings"),
        (lambda manifest: manifest["frames"][0].update(time=0.5), "does not match"),
        (lambda manifest: manifest["frames"][0].update(path="../secret.jpg"), "frames.0.path"),
    ],
)
def test_a_changed_manifest_is_reported_and_not_believed(tmp_path, change, message):
    filled(range(3)).save(tmp_path)
    edit_manifest(tmp_path, change)
    with pytest.warns(UserWarning, match=message):
        assert [frame.time for frame in Memory.load(tmp_path).frames] == [0, 1, 2]


def test_a_later_format_is_refused(tmp_path):
    filled(range(3)).save(tmp_path)
    edit_manifest(tmp_path, lambda manifest: manifest.update(version=2))
    with pytest.raises(StoreError, match=r"version 2.*upgrade"):
        Memory.load(tmp_path)


def test_a_manifest_saved_by_a_windows_editor_still_opens(tmp_path):
    filled(range(3)).save(tmp_path)
    (tmp_path / "memory.json").write_text((tmp_path / "memory.json").read_text(), "utf-8-sig", newline="\r\n")
    assert seconds_in(tmp_path) == [0, 1, 2]


def test_a_save_reads_and_writes_only_what_changed(tmp_path, monkeypatch):
    memory = filled(range(8), Memory(8, "fifo"))
    memory.save(tmp_path)
    hashed, sha256 = [], hashlib.sha256
    monkeypatch.setattr(hashlib, "sha256", lambda data=b"": hashed.append(data[:2]) or sha256(data))
    filled([8], memory).save(tmp_path)
    assert hashed.count(b"\xff\xd8") == 2  # the new frame, as kept and as archived

    written = {path: path.stat().st_ino for path in tmp_path.rglob("*") if path.name != ".svmem.lock"}
    memory.save(tmp_path)
    assert all(path.stat().st_ino == inode for path, inode in written.items())


def test_loading_decodes_no_picture_and_outlives_the_files(tmp_path, monkeypatch):
    filled(range(3)).save(tmp_path / "out")
    with monkeypatch.context() as patch:
        patch.setattr(ImageFile.ImageFile, "load", None)
        memory = Memory.load(tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert [read_second(frame.image) for frame in memory.frames] == [0, 1, 2]


@pytest.mark.parametrize(("clock", "most_megabytes"), [(None, 250), (1e9, 100)])
def test_a_large_memory_holds_its_frames_compressed(clock, most_megabytes):
    memory, picture, process = Memory(80, "fifo"), card(0, (1920, 1080)), psutil.Process()
    before = process.memory_info().rss
    for second in range(80):
        memory.add(picture, second, clock=clock)
    assert process.memory_info().rss - before < most_megabytes * 1e6  # as pixels, they are 660


def test_new_memories_and_the_cache_are_private(svmem, tmp_path):
    options = {"env": {"SVMEM_CACHE": "own/cache"}, "umask": 0o022}
    (tmp_path / "videos").mkdir()
    svmem("watch", write_video(tmp_path / "videos/a.mp4", cards(2)), "-o", "new/memory", **options)
    svmem("batch", "videos", "-o", "all", "--selector", "fifo", **options)
    made = [path for path in tmp_path.rglob("*") if "videos" not in path.parts]
    assert {"memory.json", "graphs"} <= {path.name for path in made}
    assert [path for path in made if path.stat().st_mode & 0o077] == []


def test_a_memory_that_was_opened_to_others_stays_so(tmp_path):
    (memory := filled(range(3))).save(tmp_path)
    for path in tmp_path.rglob("*.j*"):
        path.chmod(0o640)
    filled(range(3, 6), memory).save(tmp_path)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.j*")} == {0o640}
