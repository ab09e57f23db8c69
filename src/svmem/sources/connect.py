"""From an address to a feed: which reader suits it, and whether it is live."""

import io
from contextlib import closing
from pathlib import Path

from svmem.sources import failures, signatures, srt, streaming
from svmem.sources.address import Address
from svmem.sources.demuxer import Demuxer
from svmem.sources.feed import Feed
from svmem.sources.sampler import Sampler
from svmem.sources.supply import Supply, file_chunks
from svmem.sources.trust import Trust


def connect(address: Address, trust: Trust, timeout: float, live: bool) -> Feed:
    """`live` says that it is known to be."""
    if address.device:
        kind, device = address.device
        options = {"framerate": "30"} if kind == "avfoundation" else {}  # few cameras offer its default of 29.97
        return Sampler(Demuxer(address, device, format=kind, options=options, timeout=timeout), live=True)
    if address.path and address.path.is_file():
        return _open_file(address, address.path)
    if not address.scheme:
        return _open_pipe(address, live)

    if address.scheme == "srt":
        supply = Supply(srt.srt_chunks(address, timeout))
        return Sampler(Demuxer(address, supply, format="mpegts", timeout=timeout), live=True)
    if address.scheme.startswith("http"):
        from svmem.sources.web_feeds import open_web  # the HTTP client would slow every start

        return open_web(address, trust, timeout, live)
    opener = streaming.open_rtsp if address.scheme.startswith("rtsp") else streaming.open_rtmp
    return opener(address, trust, timeout)


def _open_file(address: Address, path: Path) -> Feed:
    with closing(Supply(file_chunks(path, address.name), path.stat().st_size)) as supply:
        head = supply.peek(signatures.HEAD_BYTES)
        is_photo = head.startswith(signatures.JPEG) and path.suffix.lower() in (".jpg", ".jpeg")
        if is_photo and (video := signatures.video_in_motion_photo(supply.whole(address.name))):
            return Sampler(Demuxer(address, io.BytesIO(video)))
    if address.is_sealed:
        if signatures.names_other_files(head):
            raise failures.unreadable(address, "it is a playlist or a page; send the video itself")
        return Sampler(Demuxer(address, path.open("rb"), format=signatures.forced_format(head)))
    # The prefix keeps a name such as "12:30.mp4" from being read as a protocol.
    options = {"protocol_whitelist": "file,crypto,data"}
    return Sampler(Demuxer(address, f"file:{path}", format=signatures.forced_format(head), options=options))


def _open_pipe(address: Address, live: bool) -> Feed:
    supply = Supply(file_chunks(address.path or 0, address.name))
    head = supply.peek(signatures.HEAD_BYTES)
    return Sampler(Demuxer(address, supply, format=signatures.forced_format(head), hurried=live), live)
