"""Which source gets the login that is in the environment."""

import os
from collections.abc import Sequence
from dataclasses import replace

from svmem.errors import InputError
from svmem.sources.address import Address

USER_VARIABLE, PASSWORD_VARIABLE, HOST_VARIABLE = "SVMEM_CAMERA_USER", "SVMEM_CAMERA_PASSWORD", "SVMEM_CAMERA_HOST"


def with_shared_login(addresses: Sequence[Address]) -> list[Address]:
    """Any server can ask for a password, so it goes to the hosts that are named for it, or else to only one."""
    named = os.environ.get(HOST_VARIABLE, "").lower().replace(",", " ").split()
    completed = [
        with_login(address, PASSWORD_VARIABLE) if not named or _is_among(address, named) else address
        for address in addresses
    ]
    takers = {
        (address.host, address.port): address.name
        for address, given in zip(completed, addresses, strict=True)
        if address.password != given.password
    }
    if len(takers) > 1 and not named:
        first, second, *_ = takers.values()
        raise InputError(
            f"both {first} and {second} could take {PASSWORD_VARIABLE}; "
            f"list the hosts that it is for in {HOST_VARIABLE}, as HOST or HOST:PORT"
        )
    return completed


def with_login(address: Address, password_variable: str) -> Address:
    """What the URL itself gives comes first. With no user there is no login."""
    user = address.user or os.environ.get(USER_VARIABLE, "")
    if address.scheme in ("", "srt") or not user:
        return address
    return replace(address, user=user, password=address.password or os.environ.get(password_variable, ""))


def _is_among(address: Address, named: Sequence[str]) -> bool:
    spellings = {
        address.host,
        f"[{address.host}]",
        f"{address.host}:{address.port}",
        f"[{address.host}]:{address.port}",
    }
    return any(name.rpartition("://")[2].rstrip("/") in spellings for name in named)
