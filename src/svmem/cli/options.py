"""Options that several commands share, and what they open."""

from pathlib import Path
from typing import Annotated

import typer

from svmem.catalog import AGENT, ONLINE_NAMES
from svmem.encoder import DEFAULT_ENCODER
from svmem.errors import InputError
from svmem.hardware import resolve_device
from svmem.hub import canonical_name
from svmem.memory import DEFAULT_CAPACITY, Memory
from svmem.vlm import DEFAULT_MODEL

Capacity = Annotated[
    int | None,
    typer.Option("-k", "--capacity", metavar="K", help=f"Frames to keep. [default: {DEFAULT_CAPACITY}]"),
]
Fps = Annotated[float | None, typer.Option("--fps", metavar="N", help="Samples per second. [default: 1]")]
SelectorName = Annotated[
    str | None,
    typer.Option(
        "--selector",
        metavar="NAME",
        help=f"{', '.join(ONLINE_NAMES)}, a checkpoint, or package.module:Class. [default: {AGENT}]",
    ),
]
EncoderName = Annotated[
    str | None,
    typer.Option("--encoder", metavar="NAME", help=f"A DINOv2 or DINOv3 name or folder. [default: {DEFAULT_ENCODER}]"),
]
Device = Annotated[str, typer.Option("--device", metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
ModelName = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help=f"A name or folder. [default: {DEFAULT_MODEL}]")
]
BaseUrl = Annotated[
    str | None,
    typer.Option("--base-url", metavar="URL", help="An OpenAI-compatible server. Its key goes in SVMEM_API_KEY."),
]
MaxImages = Annotated[
    int | None,
    typer.Option("--max-images", min=1, metavar="N", help="Tile the frames into at most N sheets."),
]
Timeout = Annotated[float, typer.Option("--timeout", metavar="SECONDS", help="How long to wait for the server.")]
Questions = Annotated[
    Path, typer.Argument(metavar="QUESTIONS", help="JSON Lines, CSV, or a published data set's file.")
]
Videos = Annotated[Path, typer.Option("--videos", metavar="DIR", help="The folder that holds the videos.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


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


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
