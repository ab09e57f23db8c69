"""RTSP and RTMP, which FFmpeg speaks itself."""

import socket
import ssl
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from svmem.errors import VideoError
from svmem.sources import failures
from svmem.sources.address import Address
from svmem.sources.demuxer import Demuxer
from svmem.sources.sampler import Sampler
from svmem.sources.trust import Trust, authorities_file, handshake

_PROTOCOLS = "tcp,tls,rtp,srtp,udp,rtmp,rtmps,httpproxy"
_PROBE_SECONDS = 3.0


def open_rtmp(address: Address, trust: Trust, timeout: float) -> Sampler:
    with _tls_options(address, trust, timeout) as options:
        return _open(address, timeout, options)


def open_rtsp(address: Address, trust: Trust, timeout: float) -> Sampler:
    """Over TCP, which loses no packets and passes firewalls, or else over UDP."""
    with _tls_options(address, trust, timeout) as options:
        try:
            return _open(address, timeout, options | {"rtsp_transport": "tcp"})
        except VideoError as error:
            failure = error
        status = failure.status if isinstance(failure, failures.TurnedDown) else None
        if address.is_encrypted or status in (401, 403, 404) or not _answers(address, min(timeout, _PROBE_SECONDS)):
            raise failure
        # Some cameras turn TCP down, and some accept it and then send nothing.
        return _open(address, timeout, {"rtsp_transport": "udp", "buffer_size": str(4 << 20)})


def _open(address: Address, timeout: float, options: dict[str, str]) -> Sampler:
    options = options | {"protocol_whitelist": _PROTOCOLS}
    return Sampler(Demuxer(address, address.url_with_login, options=options, timeout=timeout), live=True)


def _answers(address: Address, timeout: float) -> bool:
    """Whether a camera is there at all, which FFmpeg's failure does not say."""
    with suppress(OSError), socket.create_connection((address.host, address.port), timeout) as link:
        link.sendall(f"DESCRIBE {address.url} RTSP/1.0\r\nCSeq: 1\r\nAccept: application/sdp\r\n\r\n".encode())
        with link.makefile("rb") as reply:
            return reply.read(5) == b"RTSP/"
    return False


@contextmanager
def _tls_options(address: Address, trust: Trust, timeout: float) -> Iterator[dict[str, str]]:
    """The certificate is judged here, where a refusal has a reason. FFmpeg then holds the server to the same."""
    if not address.is_encrypted:
        yield {}
        return
    try:
        context = trust.context(address, timeout)
        certificate, fields = handshake(address, context, timeout)
    except TimeoutError:
        raise failures.timed_out(address, timeout) from None
    except OSError as error:
        raise trust.refusal(address.name, error) or failures.unreachable(address, error.strerror) from None
    if not trust.certificates:
        yield {"tls_verify": "1", "ca_file": authorities_file()}
        return
    name = address.host if context.check_hostname else _name_in(address, fields)
    with tempfile.TemporaryDirectory(prefix="svmem-") as folder:
        (pinned := Path(folder, "server.pem")).write_text(ssl.DER_cert_to_PEM_cert(certificate))
        yield {"tls_verify": "1", "ca_file": str(pinned), "verifyhost": name}


def _name_in(address: Address, fields: dict[str, Any]) -> str:
    """FFmpeg cannot be told to overlook a certificate's name or dates, but takes any name that it is given."""
    if not ssl.cert_time_to_seconds(fields["notBefore"]) <= time.time() <= ssl.cert_time_to_seconds(fields["notAfter"]):
        period = f"{fields['notBefore']} to {fields['notAfter']}"
        raise VideoError(f"{address.name} has a certificate for {period}; have the camera make a new one")
    names = [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for entry in fields["subject"] for kind, name in entry if kind == "commonName"]
    return names[0].replace("*", "any") if names else address.host
