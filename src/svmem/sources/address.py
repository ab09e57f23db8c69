"""Where a source is, apart from the name under which it may be shown."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from svmem.errors import VideoError

_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443, "rtmp": 1935, "rtmps": 443, "srt": 0}
_WEBCAM = re.compile(r"webcam(?::(.+))?|(/dev/video\d+|/dev/v4l/.+)")
_HOST = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::(\d{1,5}))?(?=[/?#]|$)")


@dataclass(frozen=True)
class Address:
    """Standard input, unless it has a path, a scheme or a device."""

    name: str
    """Safe to show. A URL keeps only its host, as cameras also take passwords in the path and the query."""
    path: Path | None = field(default=None, repr=False)
    is_sealed: bool = False
    """A file from someone else, which may not name further files, as a playlist does."""
    device: tuple[str, str] | None = None
    """FFmpeg's name for this system's webcams, and for this one."""
    scheme: str = ""
    host: str = ""
    port: int = 0
    location: str = field(default="", repr=False)
    """A URL from its host on."""
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @property
    def is_remote(self) -> bool:
        """Whether it can be opened afresh after it fails: a URL or a webcam."""
        return bool(self.scheme or self.device)

    @property
    def is_encrypted(self) -> bool:
        return self.scheme in ("https", "rtsps", "rtmps")

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.location}"

    @property
    def url_with_login(self) -> str:
        login = f"{quote(self.user, safe='')}:{quote(self.password, safe='')}@" if self.user else ""
        return f"{self.scheme}://{login}{self.location}"


def parse_address(source: str) -> Address:
    if source == "-":
        return Address("standard input")
    if url := re.fullmatch(r"\s*([a-zA-Z][a-zA-Z0-9+.-]+)://(.*?)\s*", source, re.DOTALL):
        return _url(url[1].lower(), url[2])
    if (webcam := _WEBCAM.fullmatch(source)) and (webcam[2] or not Path(source).exists()):
        return Address(source, device=_device(webcam[1] or webcam[2] or "0"))
    path = Path(source).expanduser()
    # A URL with its scheme mistyped ends up here, password and all.
    return Address(re.sub(r":.*@", ":***@", source, flags=re.DOTALL) if not os.path.lexists(path) else source, path)


def _url(scheme: str, rest: str) -> Address:
    if scheme not in _PORTS:
        raise VideoError(f"{scheme}:// sources are not supported; use {', '.join(_PORTS)}, or pipe the stream in")
    # People paste passwords as they are, so the last @ ends the password, whatever else it holds.
    credentials, _, location = rest.rpartition("@")
    if "/" in credentials.partition(":")[0] or scheme == "srt":
        credentials, location = "", rest
    elif re.match(r"[^:]*:\d+[/?#]", credentials):
        raise VideoError(
            f"the @ in this {scheme}:// URL may end a password or belong to the path; "
            "write a path's @ as %40, or put the password in SVMEM_CAMERA_PASSWORD"
        )
    if not (host := _HOST.match(location)) or not 0 < (port := int(host[2] or _PORTS[scheme])) < 1 << 16:
        raise VideoError(f"this {scheme}:// URL names no valid host and port")
    if not location.isprintable():
        raise VideoError(f"this {scheme}:// URL holds a line break or another character that cannot be sent")
    user, _, password = credentials.partition(":")
    return Address(
        f"{scheme}://{host[0]}",
        scheme=scheme,
        host=host[1].strip("[]").lower(),
        port=port,
        location=location,
        user=unquote(user),
        password=unquote(password),
    )


def _device(name: str) -> tuple[str, str]:
    if sys.platform == "darwin":
        return "avfoundation", f"{name}:none"
    if sys.platform == "win32":
        return "dshow", f"video={name}"
    return "v4l2", f"/dev/video{name}" if name.isdigit() else name
