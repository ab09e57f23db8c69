"""Subtitles as people have them, made into plain passages."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from svmem.common.text_files import read_text
from svmem.common.unicode import counted
from svmem.errors import InputError
from svmem.limits import MAX_PASSAGE_CHARACTERS, MAX_SUBTITLE_BYTES
from svmem.sound import Passage
from svmem.sources.flaws import warn_of
from svmem.sources.listing import VIDEO_SUFFIXES

_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa")
_TAGS_IN_A_NAME = re.compile(r"(?:\.(?:mp4|[a-z]{2,})(?:[-_][a-z0-9]+)*)*")
_ENGLISH = re.compile(r"\.en(?:g|glish)?\b")

_TIMING = r"[ \t]*\d[\d:.,]*[ \t]*-+>"
# pysubs2 would take these for text, and a last line such as "2016" for the next cue's number.
_NO_TEXT = re.compile(r"<\d[\d:.]{4,12}>|\n\n(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*")
_CUE_NAME = re.compile(rf"(?:\n[ \t]*\n(?!{_TIMING}).+|\n *\d+ *)?\n(?={_TIMING})")
_SPEAKER = re.compile(r"<v(?:\.[\w.-]+)? +([^<>]{1,80})>")
_STYLING = re.compile(r"(?i)<rt>[^<]*|</?(?:[ibuscv]|font|lang|ruby|rt|span|br)\b(?:[ ./][^<>]*)?>|\{\\[^{}]*\}")
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u200e\u200f\ufeff]")
_ABUTTING_SECONDS, _FLASH_SECONDS, _WORDS_NOT_SAID_TWICE = 0.25, 0.1, 4


class Captions:
    """Takes cues in the order of their starts. Automatic captions roll, and so show each line two or three times."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._end = 0.0

    def add(self, start: float, end: float, text: str) -> list[Passage]:
        text = unicodedata.normalize("NFC", html.unescape(_STYLING.sub("", _SPEAKER.sub(r"\1: ", text))))
        lines = [" ".join(line.split()) for line in _CONTROLS.sub("", text).splitlines() if line.strip()]
        if not any(map(str.isalnum, text)) or end < start:
            return []
        new = self._without_the_repeat(" ".join(lines), lines, start, end)
        self._lines, self._end = lines, end
        pieces = [new] if len(new) <= MAX_PASSAGE_CHARACTERS else textwrap.wrap(new, MAX_PASSAGE_CHARACTERS)
        step = (end - start) / len(pieces)
        timed = ((start + number * step, piece) for number, piece in enumerate(pieces) if piece)
        return [Passage(round(time, 3), round(time + step, 3), piece) for time, piece in timed]

    def _without_the_repeat(self, text: str, lines: list[str], start: float, end: float) -> str:
        if start > self._end + _ABUTTING_SECONDS:
            return text
        for first in range(max(0, len(self._lines) - _WORDS_NOT_SAID_TWICE), len(self._lines)):
            shown = " ".join(self._lines[first:])
            is_long = len(shown.split()) >= _WORDS_NOT_SAID_TWICE
            if text == shown and (is_long or end - start < _FLASH_SECONDS or start < self._end):
                return ""
            if text.startswith(f"{shown} ") and (is_long or shown == lines[0] or shown[-1].isalnum()):
                return text[len(shown) + 1 :]
        return text


def passages_of(cues: Iterable[tuple[float, float, str]]) -> list[Passage]:
    captions = Captions()
    return [passage for cue in sorted(cues, key=lambda cue: cue[0]) for passage in captions.add(*cue)]


def read_subtitles(path: Path) -> list[Passage]:
    import pysubs2

    text = "\n".join(["", *read_text(path, MAX_SUBTITLE_BYTES, any_language=True).splitlines(), ""])
    text = re.sub("\n{3,}", "\n\n", text)
    is_styled = re.search(r"(?m)^Dialogue:", text) and "[Events]" in text
    text = text if is_styled else _CUE_NAME.sub("\n\n0\n", _NO_TEXT.sub("", text)) + "\n\n0"
    timings = re.findall(rf"(?m)^{'Dialogue:' if is_styled else _TIMING}.*", text)
    try:
        file = pysubs2.SSAFile.from_string(text.lstrip(), keep_html_tags=True)
    except pysubs2.Pysubs2Error, ValueError, LookupError, TypeError:
        raise InputError(f"{path} has no subtitles that can be read as SRT, WebVTT or ASS") from None
    events = [event for event in file if not event.is_comment]
    if len(events) < len(timings):
        raise InputError(f"{path} has {counted(len(timings) - len(events), 'line')} whose times cannot be read")
    cues = ((one.start / 1000, one.end / 1000, plain_dialogue(one.text) if is_styled else one.text) for one in events)
    if not (passages := passages_of((start, end, text.replace("\\N", "\n")) for start, end, text in cues)):
        raise InputError(f"{path} has no subtitles with any text")
    return passages


def plain_dialogue(text: str) -> str:
    """Of a line in ASS, which is also how FFmpeg hands over any text track."""
    import pysubs2

    event = pysubs2.SSAEvent(text=text)
    return "" if event.is_drawing else event.plaintext


def subtitles_beside(video: Path) -> list[Passage] | None:
    """From `NAME.srt`, `NAME.en.vtt` and the like. One that cannot be read is passed over."""
    for path in (paths := _files_beside(video)):
        try:
            passages = read_subtitles(path)
        except (InputError, OSError) as error:
            warn_of(f"{error}; going on without it")
            continue
        if path.stem != video.stem and len({other.stem for other in paths}) > 1:
            message = f"{video} has several subtitle files; using {path.name}. Name another with --subtitles"
            warn_of(message)
        return passages
    return None


def _files_beside(video: Path) -> list[Path]:
    """The plain name first, and then English. Forced subtitles hold only a few foreign lines."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    stem = folded(video.stem)
    try:
        namesakes = [path for path in video.parent.iterdir() if folded(path.name).startswith(f"{stem}.")]
    except PermissionError:
        return []
    other_videos = {folded(path.stem) for path in namesakes if path.suffix[1:].lower() in VIDEO_SUFFIXES} - {stem}
    ranked = []
    for path in namesakes:
        tags = folded(path.stem).removeprefix(stem)
        is_of_another = any(f"{stem}{tags}.".startswith(f"{other}.") for other in other_videos)
        if path.suffix.lower() in _SUFFIXES and _TAGS_IN_A_NAME.fullmatch(tags) and not is_of_another:
            ranked += [(bool(tags), not _ENGLISH.match(tags), path)] * (".forced" not in tags)
    return [path for *_, path in sorted(ranked)]
