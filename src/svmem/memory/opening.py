"""A saved memory, or else a new one, from settings that a user may have left out."""

from pathlib import Path

from svmem.errors import InputError
from svmem.memory.memory import DEFAULT_CAPACITY, Memory
from svmem.models.hardware import resolve_device
from svmem.models.hub import canonical_name


def open_memory(
    saved: Path | None, capacity: int | None, selector: str | None, encoder: str | None, device: str
) -> Memory:
    """The memory saved in a folder, which the options given must agree with, or else a new one."""
    device = resolve_device(device)
    if saved is None:
        capacity = DEFAULT_CAPACITY if capacity is None else capacity
        return Memory(capacity, selector, encoder=encoder, device=device)

    memory = Memory.load(saved, selector=selector, device=device)
    for option, given, stored in (
        ("-k", capacity, memory.capacity),
        ("--encoder", encoder and canonical_name(encoder), memory.settings.encoder),
    ):
        if None not in (given, stored) and given != stored:
            raise InputError(f"the memory in {saved} was made with {option} {stored}, and cannot change to {given}")
    return memory
