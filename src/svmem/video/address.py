"""Where FFmpeg finds a source, apart from the name under which it may be shown."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from svmem.errors import VideoError

USER_VARIABLE, PASSWORD_VARIABLE = "SVMEM_CAMERA_USER", "SVMEM_CAMERA_PASSWORD"

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_NETWORK_PROTOCOLS = "http,https,httpproxy,tcp,tls,rtp,srtp,udp,crypto,data"
_WEBCAM = re.compile(r"webcam(?::(.+))?|(/dev/video\d+|/dev/v4l/.+)")
_HOST = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?(?=[/?#]|$)")


@dataclass(frozen=True)
class Address:
    name: str
    """Safe to show. A URL keeps only its host, as cameras also take passwords in the path and the query."""
    target: str = field(repr=False)
    protocols: str
    path: Path | None = field(default=None, repr=False)
    device_format: str | None = None

    @property
    def is_remote(self) -> bool:
        """Whether it can be opened afresh after it fails: a URL or a webcam."""
        return self.protocols == _NETWORK_PROTOCOLS or self.device_format is not None

    @property
    def is_camera(self) -> bool:
        return self.target.startswith("rtsp") or self.device_format is not None


def parse_address(source: str, password_variable: str = PASSWORD_VARIABLE) -> Address:
    if source == "-":
        return Address("standard input", "pipe:0", "pipe")
    if url := re.fullmatch(r"\s*([a-zA-Z][a-zA-Z0-9+.-]+)://(.*?)\s*", source, re.DOTALL):
        return _url(url[1].lower(), url[2], password_variable)
    if (webcam := _WEBCAM.fullmatch(source)) and (webcam[2] or not Path(source).exists()):
        return _webcam(source, webcam[1] or webcam[2] or "0")
    path = Path(source).expanduser()
    # A URL with its scheme mistyped ends up here, password and all.
    name = re.sub(r":.*@", ":***@", source, flags=re.DOTALL) if not os.path.lexists(path) else source
    # The prefix keeps a name such as "12:30.mp4" from being read as a protocol.
    return Address(name, f"file:{path}", "file,crypto,data", path)


def _url(scheme: str, rest: str, password_variable: str) -> Address:
    if scheme not in _SCHEMES:
        raise VideoError(f"{scheme}:// sources are not supported; use {', '.join(_SCHEMES)}, or pipe the stream in")
    # People paste passwords as they are, so the last @ ends the password, whatever else it holds.
    credentials, _, location = rest.rpartition("@")
    if "/" in credentials.partition(":")[0]:
        credentials, location = "", rest
    elif re.match(r"[^:]*:\d+[/?#]", credentials):
        raise VideoError(
            f"the @ in this {scheme}:// URL may end a password or belong to the path; "
            f"write a path's @ as %40, or put the password in {password_variable}"
        )
    if not (host := _HOST.match(location)):
        raise VideoError(f"this {scheme}:// URL names no valid host")

    user, _, password = credentials.partition(":")
    user = unquote(user) or os.environ.get(USER_VARIABLE, "")
    password = unquote(password) or os.environ.get(password_variable, "")
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    return Address(f"{scheme}://{host[0]}", f"{scheme}://{login}{location}", _NETWORK_PROTOCOLS)


def _webcam(name: str, device: str) -> Address:
    if sys.platform == "darwin":
        return Address(name, f"{device}:none", "file", device_format="avfoundation")
    if sys.platform == "win32":
        return Address(name, f"video={device}", "file", device_format="dshow")
    return Address(name, f"/dev/video{device}" if device.isdigit() else device, "file", device_format="v4l2")
