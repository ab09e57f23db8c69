"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from svmem.errors import InputError
from svmem.memory.settings import DEFAULT_ARCHIVE, DEFAULT_CAPACITY
from svmem.models.encoder import DEFAULT_ENCODER
from svmem.models.speech import DEFAULT_SPEECH_MODEL
from svmem.models.vlm import DEFAULT_MODEL
from svmem.selectors.catalog import AGENT, ONLINE_NAMES

Capacity = Annotated[
    int | None,
    typer.Option("-k", "--capacity", metavar="K", help=f"Frames to keep. [default: {DEFAULT_CAPACITY}]"),
]
ArchiveSize = Annotated[
    int | None,
    typer.Option("--archive", metavar="N", help=f"Distinct moments to keep beside them. [default: {DEFAULT_ARCHIVE}]"),
]
Start = Annotated[
    str | None, typer.Option("--start", metavar="CLOCK", help="When the recording began, such as '2026-03-01 14:00'.")
]
Since = Annotated[str | None, typer.Option("--since", metavar="TIME", help="Only from then on: 1:30, or a clock time.")]
Until = Annotated[str | None, typer.Option("--until", metavar="TIME", help="Only up to then.")]
SubtitleFile = Annotated[
    Path | None,
    typer.Option("--subtitles", metavar="FILE", help="SRT, WebVTT or ASS. [default: beside or in the video]"),
]
NoSubtitles = Annotated[bool, typer.Option("--no-subtitles", help="Look for none.")]
Speech = Annotated[
    bool | None,
    typer.Option("--speech/--no-speech", help="Without subtitles, transcribe the sound. [default: unless live]"),
]
SpeechModel = Annotated[
    str | None, typer.Option("--speech-model", metavar="NAME", help=f"A Whisper. [default: {DEFAULT_SPEECH_MODEL}]")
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
Realtime = Annotated[bool, typer.Option("--realtime", help="Play a file at its own pace, as if it were live.")]
Live = Annotated[bool, typer.Option("--live", help="The pipe or HTTP stream is a camera: never fall behind it.")]
Keyframes = Annotated[bool, typer.Option("--keyframes", help="Decode keyframes alone: quicker, but it sees less.")]
SourceTimeout = Annotated[
    float,
    typer.Option("--source-timeout", metavar="SECONDS", help="Reconnect to a source that is quiet for this long."),
]
TrustCert = Annotated[
    Path | None,
    typer.Option(
        "--trust-cert", metavar="FILE", help="Also trust this certificate: a camera's own, or its authority's."
    ),
]
Fade = Annotated[bool | None, typer.Option("--fade/--no-fade", help="Favour the recent past. [default: when live]")]
Horizon = Annotated[
    str | None, typer.Option("--horizon", metavar="TIME", help="Delete frames older than this, such as 2h; or none.")
]
Notify = Annotated[
    list[str] | None,
    typer.Option("--notify", metavar="URL", help="Send each event to a webhook or an Apprise address, or env:NAME."),
]
RayAddress = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Spread the work over this Ray cluster: HOST:PORT or auto."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def chosen_subtitles(file: Path | None, none: bool) -> Path | bool:
    """As `Memory.watch` takes them."""
    if file and none:
        raise InputError("choose one of --subtitles and --no-subtitles")
    return file or not none


def listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
