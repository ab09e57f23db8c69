"""`svmem serve`."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from svmem.cli import options
from svmem.cli.allocator import return_freed_pictures
from svmem.cli.output import note
from svmem.cli.signals import deferred_interrupts
from svmem.errors import needs_extra
from svmem.memory import Indexer, Memory
from svmem.models.encoder import load_encoder
from svmem.models.hardware import resolve_device
from svmem.models.vlm import DEFAULT_TIMEOUT, load_model
from svmem.sources.source import DEFAULT_TIMEOUT as DEFAULT_SOURCE_TIMEOUT


def serve(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[[NAME=]SOURCE...]", help="One for each stream.")
    ] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of streams.")] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Keep each stream's memory in DIR/NAME.")
    ] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token in SVMEM_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this certificate.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
    capacity: options.Capacity = None,
    archive: options.ArchiveSize = None,
    fps: options.Fps = None,
    selector: options.SelectorName = None,
    realtime: options.Realtime = False,
    live: options.Live = False,
    keyframes: options.Keyframes = False,
    source_timeout: options.SourceTimeout = DEFAULT_SOURCE_TIMEOUT,
    trust_cert: options.TrustCert = None,
    fade: options.Fade = None,
    horizon: options.Horizon = None,
    notify: options.Notify = None,
    speech: options.Speech = None,
    speech_model: options.SpeechModel = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    max_images: options.MaxImages = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
) -> None:
    """Hold several streams, and answer about them over HTTP and on a web page."""
    with needs_extra("serve"):
        from svmem.server.listener import Listener
        from svmem.service.answering import Answerer
        from svmem.service.config import StreamConfig, configured_streams
        from svmem.service.registry import Registry

    return_freed_pictures()
    defaults = StreamConfig.of(
        capacity=capacity,
        archive=archive,
        selector=selector,
        encoder=encoder,
        fps=fps,
        fade=fade,
        horizon=horizon,
        speech=speech,
        speech_model=speech_model,
        realtime=realtime,
        live=live,
        keyframes=keyframes,
        source_timeout=source_timeout,
        trust_cert=trust_cert,
        notify=notify or None,
    )
    streams = configured_streams(sources or [], config, defaults)
    # Bad settings are found now, and not when a client first pushes a frame.
    example = Memory.open(None, defaults, resolve_device(device))
    if defaults.notify:
        from svmem.service.notifying.notifier import Notifier

        Notifier("--notify", example.contents, defaults.notify, load_model)
    listener = Listener(host, port, tls_cert, tls_key)
    if example.settings.encoder:
        load_encoder(example.settings.encoder, example.device)

    answerer = Answerer(partial(load_model, model, base_url=base_url, device=device, timeout=timeout), max_images)
    registry = Registry(output and output.expanduser(), defaults, example.device, answerer)
    indexer = Indexer(lambda: (stream.memory.contents for stream in registry if not answerer.is_busy))
    with deferred_interrupts() as interruption, indexer, closing(registry):
        registry.start(streams)
        note(f"Serving on {listener.url}" + ("" if output else "; nothing is saved without -o DIR"))
        listener.serve(registry, interruption)
    is_checking = any(stream.notifier and stream.notifier.is_busy for stream in registry)
    # All is saved, and a model's native threads would crash an ordinary exit.
    if answerer.close() or indexer.is_busy or is_checking:
        os._exit(0)
