"""What a browser holds in place of the token."""

import hashlib
import hmac
import re
import time

from starlette.requests import Request
from starlette.responses import Response

_LIFE_SECONDS = 30 * 86400


class Sessions:
    """A cookie is its own end, signed. So it outlasts a restart, and no cookie outlasts a new token."""

    def __init__(self, token: str) -> None:
        self._key = hashlib.pbkdf2_hmac("sha256", token.encode(), b"svmem session key", 100_000)

    def open(self, request: Request, response: Response) -> None:
        self._set(request, response, self._signed(int(time.time()) + _LIFE_SECONDS), _LIFE_SECONDS)

    def close(self, request: Request, response: Response) -> None:
        self._set(request, response, "", 0)

    def admits(self, request: Request) -> bool:
        cookie = request.cookies.get(_cookie_name(request), "")
        end = int(found[0]) if (found := re.match(r"[0-9]{1,12}", cookie)) else 0
        return end > time.time() and hmac.compare_digest(cookie.encode(), self._signed(end).encode())

    def _signed(self, end: int) -> str:
        return f"{end}.{hmac.new(self._key, str(end).encode(), 'sha256').hexdigest()}"

    def _set(self, request: Request, response: Response, value: str, seconds: int) -> None:
        secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")  # also behind a proxy
        response.set_cookie(_cookie_name(request), value, seconds, secure=secure, httponly=True, samesite="strict")


def _cookie_name(request: Request) -> str:
    """A browser shares a host's cookies among its ports."""
    port = re.search(r":([0-9]+)$", request.headers.get("host", ""))
    return f"svmem-{port[1]}" if port else "svmem"
