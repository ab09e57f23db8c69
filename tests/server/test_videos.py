import socket

import pytest
from support.cameras import wait_until
from support.cards import INPUTS, cards, write_video
from support.serving import FIFO, push, serving

from svmem import Memory


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with serving(*FIFO, "--realtime", "-o", folder := tmp_path_factory.mktemp("streams")) as client:
        client.folder = folder
        yield client


def send(client, content, name):
    return client.post("/videos", params={"name": name}, content=content)


def ended(client, name):
    return wait_until(lambda: (stream := client.get(f"/streams/{name}").json())["state"] == "ended" and stream)


def begun(client, length):
    """An upload whose body never comes."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    connection.sendall(f"POST /videos HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode())
    return connection


def test_a_video_gets_a_memory_of_its_own_and_its_file_goes(client):
    push(client, "Trip", 0)
    (client.folder / "trip-2").mkdir()
    reply = send(client, (INPUTS / "download_cut_short.mp4").read_bytes(), "../../trip\x1b.mp4")
    stream = ended(client, "trip-3")
    assert (reply.status_code, stream["seen"], stream["configured"], stream["fades"]) == (201, 13, False, False)
    assert stream["warnings"][0].startswith("trip.mp4 ends early") and round(stream["duration"]) == 20
    assert Memory.load(client.folder / "trip-3").seen == 13 and not list((client.folder / ".uploads").iterdir())


@pytest.mark.parametrize("name", ["phone_portrait.mp4", "camera_dump_15fps.h264", "browser_recording.webm"])
def test_it_is_read_as_the_file_itself_would_be(client, name):
    stream = ended(client, send(client, (INPUTS / name).read_bytes(), name).json()["name"])
    memory = Memory(3, "fifo", archive=0).watch(INPUTS / name, speech=False)
    assert client.get(stream["frames"][0]["url"]).content == memory.frames[0].compress().data


@pytest.mark.parametrize(
    "content", ["", "Milk, eggs", "#EXTM3U\n#EXTINF:9,\nother\n", "ffconcat version 1.0\nfile other\n"]
)
def test_what_is_no_video_or_names_another_file_is_refused(client, content):
    (uploads := client.folder / ".uploads").mkdir(exist_ok=True)
    other = write_video(uploads / "other", cards(2), format="mp4")
    reply = send(client, content, "list.m3u8")
    other.unlink()
    assert reply.status_code == 400 and reply.json()["error"]["message"].startswith("list.m3u8 ")
    assert client.get("/streams/list").status_code == 404 and not list(uploads.iterdir())


def test_size_and_number_are_limited_before_the_body_comes(client):
    with begun(client, (4 << 30) + 1) as huge:
        assert b" 413 " in huge.recv(100)
    slow = [begun(client, 100) for _ in range(4)]
    wait_until(lambda: len(list(client.folder.glob(".uploads/*"))) == 4)
    assert send(client, b"more", "fifth").status_code == 429
    for connection in slow:
        connection.close()
    wait_until(lambda: not list(client.folder.glob(".uploads/*")))


def test_one_that_a_stop_cut_short_is_finished_at_the_next_start(tmp_path):
    video = write_video(tmp_path / "talk.mp4", cards(6))
    Memory(3, "fifo", archive=0).watch(video, until=2).save(tmp_path / "streams/talk")
    (uploads := tmp_path / "streams/.uploads").mkdir()
    video.rename(uploads / "talk")
    (uploads / ".svmem-partial-half").write_bytes(b"half")
    with serving("-o", tmp_path / "streams") as client:
        assert [frame["time"] for frame in ended(client, "talk")["frames"]] == [3, 4, 5]
    assert not uploads.exists()


def test_a_stop_during_an_upload_is_quiet_and_leaves_no_file(tmp_path):
    with serving(*FIFO, env={"TMPDIR": str(tmp_path)}) as client:
        connection = begun(client, 100)
        wait_until(lambda: list(tmp_path.glob("svmem-uploads-*/*")))
    connection.close()
    assert client.log.count("\n") == 1 and not list(tmp_path.iterdir())
