"""What is said when a camera or server fails, the same for every protocol. None of it repeats a URL."""

from svmem.errors import VideoError
from svmem.sources.address import Address


class TurnedDown(VideoError):
    status = 0


def timed_out(address: Address, seconds: float) -> VideoError:
    return VideoError(f"{address.name} timed out: it sent no picture for {seconds:g} s")


def unreachable(address: Address, reason: str | None) -> VideoError:
    return VideoError(f"{address.name} is unreachable ({reason})")


def turned_down(address: Address, status: int, reason: str | None) -> TurnedDown:
    if status == 401 and not address.password:
        problem = "asks for a login; give it in the URL, or in SVMEM_CAMERA_PASSWORD if SVMEM_CAMERA_HOST allows"
    elif status == 401 or (status == 403 and address.password):
        problem = f"refused the credentials: wrong user name or password ({reason})"
    else:
        problem = f"has no stream at that path ({reason})" if status == 404 else f"turned the request down ({reason})"
    error = TurnedDown(f"{address.name} {problem}")
    error.status = status
    return error


def unreadable(address: Address, reason: object) -> VideoError:
    return VideoError(f"{address.name} is incomplete or not a readable video ({reason})")
