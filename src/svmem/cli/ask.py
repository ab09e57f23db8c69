"""`svmem ask`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from svmem.asking import Question
from svmem.asking.replies import NOT_FOUND
from svmem.asking.timeline import check_time
from svmem.cli import options
from svmem.cli.output import note, passage_rows, path_text, say_answer, say_json
from svmem.common.text_files import read_json
from svmem.common.timecode import parse_clock, parse_time
from svmem.errors import InputError
from svmem.memory import Memory, Settings, store
from svmem.models.hardware import resolve_device
from svmem.models.vlm import DEFAULT_MAX_TOKENS, DEFAULT_TIMEOUT, load_model
from svmem.sources import Source, open_sources
from svmem.sources.address import parse_address
from svmem.sources.soundtrack import given_subtitles
from svmem.sources.source import addresses_of


def ask(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE|DIR", help="What `watch` takes, or a saved memory.")],
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In quotes.")],
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Ask at this time, such as 1:30.")] = None,
    since: options.Since = None,
    until: options.Until = None,
    max_frames: Annotated[int | None, typer.Option(metavar="N", help="Show the model at most N frames.")] = None,
    system: Annotated[str | None, typer.Option(metavar="TEXT", help="A system prompt.")] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="Answer in JSON, by this JSON Schema.")] = None,
    start: options.Start = None,
    subtitles: options.SubtitleFile = None,
    no_subtitles: options.NoSubtitles = False,
    speech: options.Speech = None,
    speech_model: options.SpeechModel = None,
    capacity: options.Capacity = None,
    archive: options.ArchiveSize = None,
    fps: options.Fps = None,
    keyframes: options.Keyframes = False,
    selector: options.SelectorName = None,
    trust_cert: options.TrustCert = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    max_images: options.MaxImages = None,
    max_tokens: Annotated[int, typer.Option(min=1, metavar="N", help="The longest answer.")] = DEFAULT_MAX_TOKENS,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    encoder: options.EncoderName = None,
    device: options.Device = "auto",
    as_json: options.AsJson = False,
) -> None:
    """Answer a question about a video or a saved memory."""
    shape = read_json(schema.expanduser()) if schema else None
    Question.of(question, system, None, shape, max_frames=max_frames)
    for bound in filter(None, (since, until)):
        check_time(bound)
    clock = None if start is None else parse_clock(start)
    end = math.inf if at is None else math.nextafter(parse_time(at), math.inf)
    saved = _saved_memory(sources)
    if saved and at is not None:
        raise InputError(f"--at needs the video: the saved memory in {saved} has no past states")
    if saved and fps is not None:
        raise InputError(f"--fps needs the video: the saved memory in {saved} has been sampled already")
    if saved and start is not None:
        raise InputError(f"--start needs the video: the saved memory in {saved} has its times already")
    if saved and keyframes:
        raise InputError(f"--keyframes needs the video: the saved memory in {saved} has been sampled already")
    cues = options.chosen_subtitles(subtitles, no_subtitles)
    if saved and (cues is not True or speech is not None or speech_model):
        raise InputError(f"the options for subtitles and speech need the video: {saved} has its transcript already")
    wanted = Settings.of(capacity=capacity, archive=archive, selector=selector, encoder=encoder, fps=fps)
    memory = Memory.open(saved, wanted, resolve_device(device))
    if not saved:  # say what is wrong with the input before the model takes its time to load
        addresses = addresses_of(sources)
        checked = [one if one.is_remote else Source(one, keyframes=keyframes) for one in addresses]
        given_subtitles(cues)

    answerer = load_model(model, base_url=base_url, device=device, timeout=timeout)
    if not saved:
        opened = open_sources(checked, keyframes=keyframes, trust_cert=trust_cert)
        if at is None and (endless := next((source for source in opened if source.is_live), None)):
            raise InputError(
                f"{endless.name} is live: say when to ask with --at, or use `svmem watch -o DIR` and ask DIR"
            )
        memory.watch(opened, fps=fps, until=end, start=clock, subtitles=cues, speech=speech, speech_model=speech_model)
    answer = memory.ask(
        question,
        since=since,
        until=until,
        max_frames=max_frames,
        system=system,
        schema=shape,
        model=answerer,
        max_images=max_images,
        max_tokens=max_tokens,
    )
    if as_json:
        frames = [
            {"time": frame.time, "clock": frame.clock, "path": path_text(memory.path_of(frame))}
            for frame in answer.frames
        ]
        say_json(
            {
                "answer": answer.text,
                "found": answer.found,
                "data": answer.data,
                "cut": answer.cut,
                "frames": frames,
                "transcript": passage_rows(answer.transcript),
                "seen": memory.seen,
                "model": answerer.name,
            }
        )
    elif schema:
        say_json(answer.data)
        if not answer.found:
            note(f"{NOT_FOUND}: nothing that was kept seems to show that, so the values are empty where they may be")
        if answer.cut:
            note("A value was cut short; allow more with --max-tokens")
    else:
        say_answer(answer, memory)


def _saved_memory(sources: list[str]) -> Path | None:
    path = Path(sources[0]).expanduser()
    folder = path.parent if path.name == store.MANIFEST else path
    if not sources[0] or parse_address(sources[0]).is_remote or not store.is_memory(folder):
        return None
    if len(sources) > 1:
        raise InputError("a saved memory is asked on its own; is the question in quotes?")
    return folder
