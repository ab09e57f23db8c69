"""A password goes only to the server that it is for, and only once that has shown who it is."""

import json

import pytest
from support.cameras import PASSWORD, USER, RtspCamera, wait_until
from support.cards import INPUTS, read_second
from support.certificates import Certificate
from support.servers import free_port
from support.serving import serving
from support.web import behind_login, file, status, web_server

from svmem import InputError, Memory, Source, VideoError

CLIP = {"/a": behind_login(file((INPUTS / "plain_2997.mp4").read_bytes(), ranges=True), "me", "sesame")}
ADVICE = r"certificate that is not trusted.*--trust-cert"


def seen(source, **options):
    return Memory(4, "fifo").watch(Source(source, **options)).seen


@pytest.fixture
def own(tmp_path):
    return Certificate(tmp_path / "camera.pem")


@pytest.fixture
def login(monkeypatch):
    monkeypatch.setenv("SVMEM_CAMERA_USER", "me")
    monkeypatch.setenv("SVMEM_CAMERA_PASSWORD", "sesame")


def test_a_self_signed_server_is_sent_nothing_until_it_is_named(own, svmem, tmp_path):
    with web_server(CLIP, own.private) as server:
        watch = ["watch", f"https://me:sesame@{server.host}/a", "--selector", "fifo", "--json"]
        (message,) = svmem(*watch, expect=1).stderr.splitlines()
        other = Certificate(tmp_path / "other.pem")
        assert (
            "--trust-cert" in message and "--trust-cert" in svmem(*watch, "--trust-cert", other.public, expect=1).stderr
        )
        assert server.requests == []
        assert json.loads(svmem(*watch, "--trust-cert", own.public).stdout)["seen"] == 20


def test_a_named_certificate_holds_as_it_was_exported_and_past_its_date(tmp_path):
    expired = Certificate(tmp_path / "camera.pem", days_left=-1)
    text = expired.public.read_bytes()
    exports = [expired.der, b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"), b"CONNECTED\n" + text + b"---\n"]
    with web_server(CLIP, expired.private) as server:
        for export in exports:
            (tmp_path / "export.cer").write_bytes(export)
            assert seen(f"https://me:sesame@{server.host}/a", trust_cert=tmp_path / "export.cer") == 20


def test_a_named_authority_vouches_only_for_the_right_name(tmp_path):
    authority = Certificate(tmp_path / "authority.pem", "Home", is_authority=True)
    with web_server(CLIP, Certificate(tmp_path / "right.pem", "localhost", authority).private) as server:
        url = f"https://me:sesame@localhost:{server.server_port}/a"
        assert seen(url, trust_cert=authority.public) == 20
        server.show(Certificate(tmp_path / "wrong.pem", "other.invalid", authority).private)
        with pytest.raises(VideoError, match=ADVICE):
            Source(url, trust_cert=authority.public)


def test_each_segment_of_a_playlist_is_checked_too(own, tmp_path):
    folder = INPUTS / "hls_ad_break"
    routes = {f"/{path.name}": behind_login(file(path.read_bytes()), "me", "sesame") for path in folder.iterdir()}
    impostor = Certificate(tmp_path / "impostor.pem")

    def be_replaced(request):
        request.server.show(impostor.private)
        file((folder / "part0.ts").read_bytes())(request)

    with web_server(routes | {"/part0.ts": be_replaced}, own.private) as server, pytest.warns(match="kept what"):
        assert seen(f"https://me:sesame@{server.host}/index.m3u8", trust_cert=own.public) == 6
    assert server.requests[-1][0] == "/part0.ts"


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "cannot read"), (b"", "not a certificate"), (b"x", "not a cert")]
)
def test_a_file_that_is_no_certificate(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.pem").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Source("https://127.0.0.1:1/", trust_cert=tmp_path / "a.pem")


@pytest.fixture
def encrypted_camera(tool, tmp_path, own):
    ports, key = {"rtsps": free_port(), "rtmps": free_port()}, str(own.private)
    settings = {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{ports['rtsps']}"}
    settings |= {"rtmp": True, "rtmpEncryption": "strict", "rtmpsAddress": f"127.0.0.1:{ports['rtmps']}"}
    settings |= {f"{protocol}Server{part}": key for protocol in ("rtsp", "rtmp") for part in ("Key", "Cert")}
    camera = RtspCamera(tool("mediamtx"), tmp_path, open_to_all=True, **settings)
    camera.start()
    yield {scheme: f"{scheme}://{USER}:{PASSWORD}@127.0.0.1:{port}/cam" for scheme, port in ports.items()}
    camera.stop()


@pytest.mark.parametrize("scheme", ["rtsps", "rtmps"])
def test_what_ffmpeg_speaks_is_verified_too(encrypted_camera, own, tmp_path, monkeypatch, scheme):
    url = encrypted_camera[scheme]
    with pytest.raises(VideoError, match=ADVICE):
        Source(url)
    first, second = Memory(4, "fifo").watch(Source(url, trust_cert=own.public), until=2).frames
    assert read_second(second.image) - read_second(first.image) in (0, 1, 2)

    # As if the right server had answered the first handshake, and another one FFmpeg's.
    other = Certificate(tmp_path / "other.pem")
    fields = {"notBefore": "Jan  1 00:00:00 2020 GMT", "notAfter": "Jan  1 00:00:00 2999 GMT"}
    fields["subject"] = [[("commonName", "camera.invalid")]]
    monkeypatch.setattr("svmem.sources.streaming.handshake", lambda *_: (other.der, fields))
    for options in ({}, {"trust_cert": own.public}):
        with pytest.raises(VideoError):
            Source(url, **options)


def test_the_password_in_the_environment_goes_to_one_server(login, monkeypatch, svmem):
    with web_server(CLIP) as camera, web_server(CLIP) as stranger:
        urls = [f"{camera.url}/a", f"{stranger.url}/a"]
        for command in (["watch", *urls], ["ask", *urls, "What?"], ["serve", *urls, "--port", 0]):
            assert "SVMEM_CAMERA_HOST" in svmem(*command, "--selector", "fifo", expect=1).stderr
        with pytest.raises(InputError, match="could take SVMEM_CAMERA_PASSWORD"):
            Memory(4, "fifo").watch(urls)
        assert camera.requests == stranger.requests == []

        assert Memory(4, "fifo").watch([urls[0], urls[0]]).seen == 40
        monkeypatch.setenv("SVMEM_CAMERA_HOST", f"door.invalid, {camera.host}")
        with pytest.raises(VideoError, match=f"{stranger.host} asks for a login"):
            Memory(4, "fifo").watch(urls)
        assert stranger.requests and stranger.logins == []


def test_a_redirect_or_a_playlist_takes_no_password_elsewhere(login):
    with web_server(CLIP | {"/a.ts": CLIP["/a"]}) as stranger:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{stranger.url}/a.ts\n#EXT-X-ENDLIST\n".encode()
        routes = {"/moved": status(302, Location=f"{stranger.url}/a"), "/list": file(playlist)}
        with web_server({path: behind_login(route, "me", "sesame") for path, route in routes.items()}) as camera:
            for path in routes:
                with pytest.raises(VideoError, match="asks for a login of its own"):
                    Source(camera.url + path)
    assert camera.logins and stranger.requests and stranger.logins == []


def test_a_served_stream_has_its_own_password_and_certificate(own, tmp_path):
    with web_server(CLIP, own.private) as door, web_server(CLIP) as yard:
        (tmp_path / "streams.toml").write_text(
            f"[streams.door]\nsource = 'https://me@{door.host}/a'\npassword_env = 'DOOR'\ntrust_cert = '{own.public}'\n"
            f"[streams.yard]\nsource = 'http://me@{yard.host}/a'\n"
        )
        passwords = {"DOOR": "sesame", "SVMEM_CAMERA_PASSWORD": "sesame"}
        with serving("--config", tmp_path / "streams.toml", "--selector", "fifo", env=passwords) as client:
            wait_until(lambda: [stream["seen"] for stream in client.get("/streams").json()] == [20, 20])
