"""Deciding whether a server's certificate is to be trusted, before it is sent anything."""

import re
import socket
import ssl
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from svmem.errors import InputError, VideoError
from svmem.sources.address import Address

_LARGEST_FILE_BYTES = 1 << 20
_PEM = re.compile(rb"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_IGNORE_DATES = 0x200000  # OpenSSL's X509_V_FLAG_NO_CHECK_TIME, for which Python has no name


@dataclass(frozen=True)
class Trust:
    """The system's authorities, and the certificates that the user has named."""

    certificates: tuple[bytes, ...] = ()

    @classmethod
    def from_file(cls, path: Path) -> Trust:
        """In PEM, or in DER as Windows and many cameras export it."""
        try:
            with path.expanduser().open("rb") as file:
                data = file.read(_LARGEST_FILE_BYTES)
            certificates = [ssl.PEM_cert_to_DER_cert(block.decode()) for block in _PEM.findall(data)] or [data]
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=b"".join(certificates))
        except ssl.SSLError, ValueError:
            raise InputError(f"{path} is not a certificate in PEM or DER") from None
        except OSError as error:
            raise InputError(f"cannot read the certificate {path}: {error.strerror}") from None
        return cls(tuple(certificates))

    def context(self, address: Address, timeout: float) -> ssl.SSLContext:
        """A certificate that is itself named holds whatever its name and dates say, which a camera seldom has right.

        One that a named authority has signed must be right in both. The context is for this server alone.
        """
        if not self.certificates:
            return system_context()
        unchecked = _lenient_context()
        unchecked.verify_mode = ssl.CERT_NONE
        if (shown := handshake(address, unchecked, timeout)[0]) in self.certificates:
            context = _lenient_context()
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _IGNORE_DATES
            context.load_verify_locations(cadata=shown)
        else:
            context = _strict_context()
            context.load_verify_locations(cadata=b"".join(self.certificates))
        return context

    def refusal(self, name: str, error: BaseException) -> VideoError | None:
        """What to say, if TLS is at the root of the error."""
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "it is not the one" if self.certificates else "if it is your camera's own, save it and name it"
            reason = cause.verify_message.rstrip(".")
            return VideoError(f"{name} has a certificate that is not trusted ({reason}); {advice} with --trust-cert")
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            return VideoError(f"{name} could not set up TLS ({cause.reason or cause.strerror})")
        return None


def authorities_file() -> str:
    """The system's, or `SSL_CERT_FILE`. Python for macOS and Windows has none."""
    import certifi

    return ssl.get_default_verify_paths().cafile or certifi.where()


@cache
def system_context() -> ssl.SSLContext:
    return _strict_context()


def handshake(address: Address, context: ssl.SSLContext, timeout: float) -> tuple[bytes, dict[str, Any]]:
    """The server's certificate, and its fields if the context has checked it."""
    with (
        socket.create_connection((address.host, address.port), timeout) as plain,
        context.wrap_socket(plain, server_hostname=address.host) as secured,
    ):
        return secured.getpeercert(binary_form=True) or b"", dict(secured.getpeercert() or {})


def _strict_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.load_verify_locations(authorities_file())
    return context


def _lenient_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.set_ciphers("DEFAULT:@SECLEVEL=1")  # older cameras have short keys
    return context
