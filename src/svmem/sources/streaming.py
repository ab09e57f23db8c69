"""RTSP and RTMP, which FFmpeg speaks itself."""

import re
import socket
import ssl
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from svmem.errors import VideoError
from svmem.sources import failures
from svmem.sources.address import Address
from svmem.sources.demuxer import Demuxer
from svmem.sources.pyav import KNOWS_SHA_256_DIGEST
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
        # FFmpeg does not say why. The camera's answer to a request without a login does.
        reply = _describe(address, trust, min(timeout, _PROBE_SECONDS))
        if status == 401 and address.password:
            raise _unknown_login(address, reply) or failure
        if not reply or address.is_encrypted or status in (401, 403, 404):
            raise failure
        # Some cameras turn TCP down, and some accept it and then send nothing.
        return _open(address, timeout, {"rtsp_transport": "udp", "buffer_size": str(4 << 20)})


def _open(address: Address, timeout: float, options: dict[str, str]) -> Sampler:
    options = options | {"protocol_whitelist": _PROTOCOLS}
    return Sampler(Demuxer(address, address.url_with_login, options=options, timeout=timeout), live=True)


def _describe(address: Address, trust: Trust, timeout: float) -> str:
    reply = b""
    with suppress(OSError), ExitStack() as stack:
        link = stack.enter_context(socket.create_connection((address.host, address.port), timeout))
        if address.is_encrypted:
            link = stack.enter_context(trust.context(address, timeout).wrap_socket(link, server_hostname=address.host))
        link.sendall(f"DESCRIBE {address.url} RTSP/1.0\r\nCSeq: 1\r\nAccept: application/sdp\r\n\r\n".encode())
        while b"\r\n\r\n" not in reply and len(reply) < 1 << 14 and (more := link.recv(4096)):
            reply += more
    return reply.decode("latin-1") if reply.startswith(b"RTSP/") else ""


def _unknown_login(address: Address, reply: str) -> VideoError | None:
    """FFmpeg answers the last digest that is offered."""
    offers = re.findall(r"(?im)^www-authenticate: *digest (.*)", reply)
    named = re.search(r'(?i)algorithm="?([\w-]+)', offers[-1]) if offers else None
    if named and not KNOWS_SHA_256_DIGEST and not named[1].upper().startswith("MD5"):
        return VideoError(
            f"{address.name} asks for a {named[1]} login, which needs PyAV 19 and so Python 3.12 or later; "
            "or set the camera's digest to MD5"
        )
    return None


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
