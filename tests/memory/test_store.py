import errno
import json
import os
import threading

import pytest
from PIL import Image
from support.cards import card, read_second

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
        (lambda manifest: manifest.update(version=2), "version 2.*upgrade"),
        (lambda manifest: manifest.update(state="AAAA"), "damaged"),
        (lambda manifest: manifest.pop("settings"), "settings"),
        (lambda manifest: manifest["frames"][0].update(time=0.5), "does not match"),
        (lambda manifest: manifest["frames"][0].update(path="../secret.jpg"), "frames.0.path"),
    ],
)
def test_a_changed_manifest_is_reported(tmp_path, change, message):
    filled(range(3)).save(tmp_path)
    edit_manifest(tmp_path, change)
    with pytest.raises(StoreError, match=message):
        Memory.load(tmp_path)


def test_a_manifest_saved_by_a_windows_editor_still_opens(tmp_path):
    filled(range(3)).save(tmp_path)
    (tmp_path / "memory.json").write_text((tmp_path / "memory.json").read_text(), "utf-8-sig", newline="\r\n")
    assert seconds_in(tmp_path) == [0, 1, 2]


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"x")])
def test_a_lost_frame_is_named(tmp_path, harm):
    filled(range(3)).save(tmp_path)
    harm(path := next((tmp_path / "frames").iterdir()))
    with pytest.raises(StoreError, match=path.name):
        Memory.load(tmp_path)
