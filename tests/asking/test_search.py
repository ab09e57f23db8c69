"""With the real models, none of which needs PyTorch."""

import io
import json
import time

import pytest
from PIL import Image, ImageDraw
from skimage import data
from support.cards import write_video
from support.servers import completion, scripted_server
from support.serving import serving

from svmem import Memory
from svmem.common.drawing import font
from svmem.frame import encode_jpeg

SIZE = (640, 360)
SLIDES = [
    ("Doctors and nurses", "Hospitals treat more patients each winter"),
    ("Homework", "Hand it in by 9 February"),
    ("Money", "Prices rose, and wages fell behind"),
]


def page(title, line):
    draw = ImageDraw.Draw(picture := Image.new("RGB", SIZE, "white"))
    draw.text((30, 30), title, "navy", font(48))
    draw.text((30, 150), line, "black", font(28))
    return picture


def photo(name):
    return Image.fromarray(getattr(data, name)()).resize(SIZE)


def write(path, pictures):
    path.parent.mkdir(exist_ok=True)
    # A B-frame would carry a ghost of the next slide, and so be another picture.
    write_video(path, [picture for picture in pictures for _ in range(5)], fps=1, options={"bf": "0"})


def test_a_watched_file_is_ready_to_search_by_picture_words_and_meaning(svmem, tmp_path):
    write(tmp_path / "talk.mp4", [photo("chelsea"), *(page(*slide) for slide in SLIDES), photo("rocket")])
    options = {"archive": True, "env": {"PYTHONPROFILEIMPORTTIME": "1"}}
    watched = svmem("watch", "talk.mp4", "-o", "out", "-k", 1, "--start", "2026-03-02 14:00", "--json", **options)
    assert " torch\n" not in watched.stderr and "openvino_telemetry" not in watched.stderr
    archive = json.loads(watched.stdout)["archive"]
    assert [entry["span"] for entry in archive] == [[start, start + 4] for start in range(0, 25, 5)]

    memory = Memory.load(tmp_path / "out")
    assert memory.archive[2].text == "Homework Hand it in by 9 February"
    wanted = {
        "a cat": 0,
        "medical care": 5,
        "Wann muss ich die Hausaufgaben abgeben?": 10,
        "inflation": 15,
        "cohete": 20,
    }
    assert {text: memory.search(text)[0].time for text in wanted} == wanted

    found = svmem("search", "out", "a cat", "--since", "14:00:12", "-n", 9, "--json")
    hits = {hit["time"]: hit for hit in json.loads(found.stdout)["hits"]}
    assert set(hits) == {12, 15, 20} and hits[12]["path"] == archive[2]["path"] and "February" in hits[12]["text"]


@pytest.mark.long
def test_the_output_of_batch_is_searched_as_one(svmem, tmp_path):
    write(tmp_path / "videos/pets.mp4", [photo("coffee"), photo("chelsea")])
    write(tmp_path / "videos/space.mp4", [photo("rocket")])
    svmem("batch", "videos", "-o", "out", "--selector", "fifo", archive=True)
    assert all(moment.picture.description for moment in Memory.load(tmp_path / "out/space.mp4").archive)
    first, *others = svmem("search", "out", "a cat").stdout.splitlines()
    name, moment, path = first.split()
    assert (name, moment) == ("pets.mp4", "00:05") and (tmp_path / path).is_file()
    assert any(line.startswith("space.mp4") for line in others)


@pytest.mark.long
def test_a_server_indexes_by_itself_searches_cites_and_deletes(tmp_path):
    with (
        scripted_server(lambda body: completion("A cat.")) as (url, _),
        serving("-k", 1, "--selector", "fifo", "-o", tmp_path, "--base-url", url, archive=True) as client,
    ):
        for second, picture in enumerate([photo("chelsea"), page(*SLIDES[1]), photo("coffee")]):
            client.post("/streams/hall/frames", content=encode_jpeg(picture), params={"time": second})
        deadline, database = time.monotonic() + 120, tmp_path / "hall/archive/svmem.sqlite"
        while not (database.exists() and b"9 February" in database.read_bytes()):
            assert time.monotonic() < deadline
            time.sleep(0.2)

        (hit,) = client.get("/streams/hall/search", params={"text": "a cat", "limit": 1}).json()["hits"]
        assert hit["time"] == 0 and Image.open(io.BytesIO(client.get(hit["url"]).content)).size == SIZE
        late = client.get("/streams/hall/search", params={"text": "a cat", "since": "0:01"}).json()["hits"]
        assert {hit["time"] for hit in late} == {1, 2}
        assert client.get("/streams/hall/search", params={"text": " "}).status_code == 400

        answer = client.post("/streams/hall/ask", json={"question": "Which animal was it?", "max_frames": 1}).json()
        assert answer["found"] and answer["frames"] == [{"time": 0, "clock": None, "url": hit["url"]}]
        assert not client.post("/streams/hall/ask", json={"question": "Who came?", "since": 9}).json()["found"]
        client.delete("/streams/hall")
        assert list(tmp_path.iterdir()) == []


def test_a_model_that_cannot_be_had_leaves_the_memory_saved(svmem, tmp_path):
    write(tmp_path / "talk.mp4", [photo("coffee")])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    watched = svmem("watch", "talk.mp4", "-o", "out", "--selector", "fifo", archive=True, env=offline)
    assert "the memory is saved" in watched.stderr and len(Memory.load(tmp_path / "out").archive) == 1
    assert "cannot load the" in svmem("search", "out", "a cup", env=offline, expect=1).stderr
