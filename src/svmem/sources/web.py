"""HTTP for one source. FFmpeg's own would check no certificate, and tell nothing of the response."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import httpx2 as httpx

from svmem.errors import VideoError
from svmem.sources import failures
from svmem.sources.address import Address
from svmem.sources.supply import Chunks, Supply
from svmem.sources.trust import Trust, system_context

_MOST_REDIRECTS = 10
_LONGEST_SKIP_BYTES = 1 << 20

# The library logs each URL, and a camera's may hold its password.
_requesting = threading.local()
logging.getLogger(httpx.__name__).addFilter(lambda _: not getattr(_requesting, "now", False))


class Web:
    """The login goes only to the source's own server, and only once that has asked for it."""

    def __init__(self, address: Address, trust: Trust, timeout: float) -> None:
        self.address, self.timeout = address, timeout
        self._trust = trust
        self._auth: httpx.Auth | None = None
        with self._reporting():
            self._home = httpx.URL(address.url)
            own = trust.context(address, timeout) if address.is_encrypted else system_context()
        headers = {"Accept-Encoding": "identity", "User-Agent": "svmem"}
        self._elsewhere = httpx.Client(verify=system_context(), timeout=timeout, headers=headers)
        self._at_home = httpx.Client(verify=own, timeout=timeout, headers=headers)

    def get(self, url: str, first: int = 0, end: int | None = None) -> httpx.Response:
        """A successful response whose body is still to be read. A server may ignore the range."""
        with self._reporting():
            target = httpx.URL(url).copy_with(userinfo=b"") if self._is_home(httpx.URL(url)) else httpx.URL(url)
            for _ in range(_MOST_REDIRECTS):
                response = self._send(target, {"Range": f"bytes={first}-{'' if end is None else end - 1}"})
                if response.is_success:
                    return response
                response.close()
                if response.next_request is None:
                    break
                target = response.next_request.url
        status = response.status_code
        if status == 401 and not self._is_home(target):
            raise VideoError(f"{self.address.name} leads to {target.host}, which asks for a login of its own")
        raise failures.turned_down(self.address, status, f"{status} {httpx.codes.get_reason_phrase(status)}".strip())

    def body(self, response: httpx.Response) -> Chunks:
        with closing(response), self._reporting(reading=True):
            yield from response.iter_bytes()

    def close(self) -> None:
        self._at_home.close()
        self._elsewhere.close()

    def _is_home(self, url: httpx.URL) -> bool:
        home = self._home
        upgraded = (home.scheme, home.port, url.scheme, url.port) == ("http", None, "https", None)
        return url.host == home.host and (upgraded or (url.scheme, url.port) == (home.scheme, home.port))

    def _send(self, url: httpx.URL, headers: dict[str, str]) -> httpx.Response:
        client = self._at_home if self._is_home(url) else self._elsewhere
        auth = self._auth if self._is_home(url) else None
        _requesting.now = True
        try:
            response = client.send(client.build_request("GET", url, headers=headers), auth=auth, stream=True)
        finally:
            _requesting.now = False
        if response.status_code != 401 or auth or not (self._is_home(url) and self.address.user):
            return response
        response.close()
        offers = response.headers.get("WWW-Authenticate", "")
        scheme = httpx.DigestAuth if re.search(r"(?i)\bdigest ", offers) else httpx.BasicAuth
        self._auth = scheme(self.address.user, self.address.password)
        return self._send(url, headers)

    @contextmanager
    def _reporting(self, reading: bool = False) -> Iterator[None]:
        name = self.address.name
        try:
            yield
        except httpx.TimeoutException, TimeoutError:
            failure = failures.timed_out(self.address, self.timeout)
        except httpx.InvalidURL, UnicodeError:
            failure = VideoError(f"{name} has, or leads to, an address that is not valid")
        except (httpx.HTTPError, OSError, NotImplementedError) as error:
            if "digest" in str(error).lower():
                failure = VideoError(f"{name} asks for a kind of login that svmem lacks ({error})")
            elif reading:
                failure = VideoError(f"{name} broke off the connection")
            elif isinstance(error, httpx.ProtocolError):
                failure = VideoError(f"{name} did not answer in HTTP")
            else:
                reason = re.sub(r"^\[Errno -?\d+\] ", "", str(error))
                failure = self._trust.refusal(name, error) or failures.unreachable(self.address, reason)
        else:
            return
        raise failure from None


class WebFile(Supply):
    """A response's body. Where the server takes ranges it can seek, and goes on after a broken connection."""

    def __init__(self, web: Web, url: str) -> None:
        self.response = web.get(url)
        self.content_type = self.response.headers.get("Content-Type", "").lower()
        self._web, self._position, self._wanted = web, 0, 0
        partial = self.response.status_code == 206
        stated = self.response.headers.get("Content-Range" if partial else "Content-Length", "").rpartition("/")[2]
        size = int(stated) if stated.isdecimal() and "Content-Encoding" not in self.response.headers else None
        self._has_ranges = size is not None and (partial or self.response.headers.get("Accept-Ranges") == "bytes")
        super().__init__(self._from(0, self.response), size)

    def seekable(self) -> bool:
        return self._has_ranges

    def tell(self) -> int:
        return self._wanted

    def seek(self, offset: int, whence: int = 0) -> int:
        """Nothing is requested until it is read, as FFmpeg goes to the end and back just to learn the size."""
        self._wanted = offset + (0, self._wanted, self.size or 0)[whence]
        return self._wanted

    def read(self, count: int) -> bytes:
        if not 0 <= self._wanted - self._position <= _LONGEST_SKIP_BYTES:
            self._chunks.close()
            self._ahead.clear()
            self._chunks, self._position = self._from(self._wanted), self._wanted
        while self._position < self._wanted and (skipped := super().read(self._wanted - self._position)):
            self._position += len(skipped)
        data = super().read(count)
        self._wanted = self._position = self._position + len(data)
        return data

    def close(self) -> None:
        super().close()
        self.response.close()

    def _from(self, position: int, response: httpx.Response | None = None) -> Chunks:
        while response or position < (self.size or 0):
            response, began = response or self._web.get(str(self.response.url), position), position
            if position and response.status_code != 206:
                response.close()
                raise VideoError(f"{self._web.address.name} stopped taking ranges; download the file first")
            try:
                with closing(self._web.body(response)) as body:
                    for chunk in body:
                        position += len(chunk)
                        yield chunk
            except VideoError:
                if not self._has_ranges or position == began:
                    raise
            if not self._has_ranges or position == began:
                return
            response = None
