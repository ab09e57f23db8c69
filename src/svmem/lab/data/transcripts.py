"""What is said in a data set's videos: from subtitles as a benchmark publishes them, or as `watch` gets it."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from svmem.common.text_files import read_text
from svmem.common.timecode import parse_time
from svmem.errors import InputError, first_problem
from svmem.lab.data.clip import Clip
from svmem.lab.data.question import PublishedSubtitles
from svmem.lab.data.scenario import Scenario
from svmem.limits import MAX_SUBTITLE_BYTES
from svmem.models.hub import model_version
from svmem.models.speech.transcriber import TRANSCRIPT_VERSION, Transcriber
from svmem.sound import Passage, Sound
from svmem.sources.soundtrack import Soundtrack, Subtitles
from svmem.sources.subtitles import passages_of, read_subtitles


class _Caption(BaseModel):
    start: str
    end: str
    line: str


class _Recognised(BaseModel):
    timestamp: tuple[float, float | None]
    text: str


def passages_of_stream(scenario: Scenario, subtitles: bool | None, speech_model: str | None) -> list[Passage]:
    """With None for `subtitles`, only those that `watch` would find."""
    by_clip = {}
    for clip in set(scenario.clips):
        found = _published(scenario, clip) if subtitles else None
        published = _read_published(*found, clip.length) if found else None
        by_clip[clip] = _heard(clip, subtitles is not False, speech_model) if published is None else published
    return [
        Passage(start + max(0, one.start), start + min(one.end, clip.length), one.text)
        for start, clip in zip(scenario.starts, scenario.clips, strict=True)
        for one in by_clip[clip]
        if one.end > 0 and one.start < clip.length
    ]


def check_subtitles(scenarios: Sequence[Scenario]) -> None:
    """Some of a benchmark's videos have none. If all lack them, they have not been unpacked."""
    played = [(scenario, clip) for scenario in scenarios for clip in scenario.clips]
    if not any(_published(scenario, clip) or _soundtrack(clip, True, False) for scenario, clip in played):
        named = next((ask.question.subtitles for one in scenarios for ask in one.asks if ask.question.subtitles), None)
        where = f"such as {named.path} under the data set's folder" if named else "beside it or in it"
        raise InputError(f"--subtitles was given, but no video has any, {where}")


def _published(scenario: Scenario, clip: Clip) -> tuple[Path, PublishedSubtitles] | None:
    """The videos lie in a folder of their own, or in the root."""
    named = next((ask.question.subtitles for ask in scenario.asks if ask.clip is clip), None)
    paths = (folder / named.path for folder in clip.path.absolute().parents[:2]) if named else ()
    return next(((path, named) for path in paths if named and path.is_file()), None)


def _read_published(path: Path, named: PublishedSubtitles, length: int) -> list[Passage]:
    if path.suffix != ".json":
        return read_subtitles(path) if path.stat().st_size else []
    try:  # LongVideoBench has two forms
        rows = TypeAdapter(list[_Caption | _Recognised]).validate_json(read_text(path, MAX_SUBTITLE_BYTES))
    except ValidationError as error:
        raise InputError(f"{path} does not hold LongVideoBench's subtitles ({first_problem(error)})") from None
    cues = (
        (parse_time(row.start), parse_time(row.end), row.line)
        if isinstance(row, _Caption)
        else (row.timestamp[0], row.timestamp[1] or named.start + length, row.text)
        for row in rows
    )
    return passages_of((start - named.start, end - named.start, text) for start, end, text in cues)


def _soundtrack(clip: Clip, subtitles: Subtitles, speech: bool) -> Soundtrack:
    with clip.source.opened() as feed:
        return Soundtrack(clip.source, feed, subtitles, speech, -math.inf)


def _heard(clip: Clip, subtitles: bool, speech_model: str | None) -> list[Passage]:
    soundtrack = _soundtrack(clip, subtitles, bool(speech_model))
    if soundtrack.has_subtitles:
        return [cue for cues in soundtrack.heard() if not isinstance(cues, Sound) for cue in cues]
    if not (soundtrack and speech_model):
        return []

    def transcribe() -> bytes:
        transcriber = Transcriber(speech_model)
        sounds = (one for one in soundtrack.heard() if isinstance(one, Sound))
        passages = [passage for sound in sounds for passage in transcriber.hear(sound)] + transcriber.finish()
        return json.dumps([(one.start, one.end, one.text) for one in passages]).encode()

    key = [clip.key, model_version(speech_model), TRANSCRIPT_VERSION]
    return [Passage(*row) for row in json.loads(clip.cache.remember("transcripts", key, transcribe))]
