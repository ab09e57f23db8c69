"""One message to one address, through Apprise. Any part of an address may be a secret, so none is ever shown."""

import base64
import json
import logging
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from svmem.errors import InputError, needs_extra

with needs_extra("notify", "sending notifications"):
    import apprise
    from apprise.attachment.memory import AttachMemory

logging.getLogger("apprise").propagate = False


@dataclass(frozen=True)
class Notice:
    stream: str
    text: str
    start: float
    clock: float | None
    jpeg: bytes


class Service:
    def __init__(self, address: str, place: str) -> None:
        """`place` says where the address was given."""
        variable = re.fullmatch(r"env:(\w+)", address := address.strip())
        if variable and not (address := os.environ.get(variable[1], "").strip()):
            raise InputError(f"{place} names the variable {variable[1]}, which is not set")
        try:
            plugin: Any = apprise.Apprise.instantiate(address) or apprise.Apprise.instantiate(_as_webhook(address))
        except ValueError:
            plugin = None
        if not plugin:
            raise InputError(f"{place} is not one that Apprise can send to, such as ntfy://TOPIC or mqtt://HOST/TOPIC")
        self.name = f"{place} ({plugin.service_name})"
        self._plugin, self._apprise = plugin, apprise.Apprise(plugin, apprise.AppriseAsset(async_mode=False))
        self._topics: list[str] = plugin.topics if address.lower().startswith("mqtt") else []
        if self._topics:
            plugin.request_rate_per_sec = 0  # or the second of each pair would wait

    def send(self, notice: Notice) -> str | None:
        """Why it failed, if it did."""
        if not self._topics:
            picture = AttachMemory(notice.jpeg, name="event.jpg", mimetype="image/jpeg")
            return self._notify(notice.text, notice.stream, picture if self._plugin.attachment_support else None)
        # MQTT takes no attachment. The picture goes first, so that it is there when the event sets something off.
        self._plugin.topics = [f"{topic}/picture" for topic in self._topics]
        problem = self._notify(base64.b64encode(notice.jpeg).decode())
        self._plugin.topics = self._topics
        return problem or self._notify(json.dumps({key: one for key, one in vars(notice).items() if key != "jpeg"}))

    def _notify(self, body: str, title: str = "", picture: AttachMemory | None = None) -> str | None:
        logged: list[str] = []
        options: Any = {"body_format": "text", "attach": picture, "log_level": logging.WARNING}
        if self._apprise.notify(body, title, log_callback=lambda entry, _: logged.append(entry.message), **options):
            return None
        status = re.search(r"\berror=(\d{3})\b", " ".join(logged))
        return f"it answered {status[1]}" if status else "it cannot be reached"


def _as_webhook(address: str) -> str:
    """Apprise calls a plain one json://, and passes on only those parameters that begin with a minus."""
    url = urlsplit(address)
    if url.scheme not in ("http", "https"):
        return ""
    query = "&".join(f"-{pair}" for pair in url.query.split("&") if pair)
    return url._replace(scheme=url.scheme.replace("http", "json"), query=query).geturl()
