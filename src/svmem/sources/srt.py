"""SRT, through the ffmpeg program. PyAV is built without it."""

import re
import shutil
import subprocess
import threading
from collections import deque
from urllib.parse import parse_qs

from svmem.errors import VideoError
from svmem.sources import failures
from svmem.sources.address import Address
from svmem.sources.supply import Chunks, file_chunks

_ARGUMENTS = "-v error -f concat -safe 0 -protocol_whitelist pipe,fd,srt -i pipe:0 -map 0:v -c copy"
_OUTPUT = "-f mpegts -omit_video_pes_length 0 -flush_packets 1 pipe:1"


def srt_chunks(address: Address, timeout: float) -> Chunks:
    """MPEG-TS. The URL may hold a passphrase, so it is on no command line, and ffmpeg's words are never shown."""
    if not (program := shutil.which("ffmpeg")):
        raise VideoError(f"{address.name} needs the ffmpeg program, which is not on the PATH")
    limits = {"timeout": timeout * 1e6, "listen_timeout": timeout * 1e6, "connect_timeout": timeout * 1e3}
    url = address.url
    for name in sorted(limits.keys() - parse_qs(url.partition("?")[2]).keys()):
        url += f"{'&' if '?' in url else '?'}{name}={limits[name]:.0f}"
    quoted = url.replace("'", r"'\''")
    script = f"ffconcat version 1.0\nfile '{quoted}'\noption analyzeduration 500000\noption fpsprobesize 0\n"

    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [program, *_ARGUMENTS.split(), *_OUTPUT.split()]
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:  # type: ignore[call-overload]
        last_words: deque[bytes] = deque(maxlen=20)
        listener = threading.Thread(target=last_words.extend, args=(process.stderr,), daemon=True)
        listener.start()
        try:
            process.stdin.write(script.encode())
            process.stdin.close()
            has_played = False
            for chunk in file_chunks(process.stdout.fileno(), address.name):
                has_played = True
                yield chunk
        finally:
            process.kill()
            listener.join()
    if not has_played:
        raise _explain(address, b"".join(last_words).decode(errors="replace"))


def _explain(address: Address, log: str) -> VideoError:
    if re.search(r"Protocol not found|unknown keyword", log):
        return VideoError(f"{address.name} needs ffmpeg 5 or later, built with libsrt")
    if re.search(r"(?i)BADSECRET|UNSECURE|Incorrect passphrase|Password required|option SRTO_PASSPHRASE", log):
        return VideoError(f"{address.name} refused the passphrase: it is wrong, missing or not wanted")
    if re.search(r"(?i)reject", log):
        return VideoError(f"{address.name} turned the request down; check its streamid and passphrase")
    return failures.unreachable(address, "no SRT stream answered")
