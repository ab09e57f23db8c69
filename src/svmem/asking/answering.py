"""From a question and its evidence to an answer."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from svmem.asking import wording
from svmem.asking.briefing import excerpt
from svmem.asking.conversation import recap
from svmem.asking.evidence import Evidence
from svmem.asking.prompt import build_prompt
from svmem.asking.question import Question
from svmem.asking.replies import NOT_FOUND, declines, figures_in, figures_of_times
from svmem.asking.schema import Schema
from svmem.asking.spoken import shown_during
from svmem.common.timecode import format_moment
from svmem.errors import InputError, NoAnswer
from svmem.frame import Frame
from svmem.memory.archive import Moment
from svmem.models.vlm.base import OnText, Part, Usage, VideoLLM
from svmem.sound import Passage

_LEAVE_TO_DECLINE = f'If {{}}, reply "{NOT_FOUND}" and say what is missing. Never guess a time.\n'
_FRAMES_CITED, _WORDS_OF_A_DOCUMENT, _CHARACTERS_QUOTED = 3, 6, 250


@dataclass(frozen=True)
class Answer:
    text: str
    frames: list[Frame]
    """Those that it rests on or, if nothing was found, the closest. Oldest first."""
    cut: bool = False
    """Whether the model ran out of tokens before it had finished."""
    found: bool = True
    """False when nothing supports an answer. The text then says so."""
    transcript: list[Passage] = field(default_factory=list)
    """The passages that the model was sent or that the text quotes from, oldest first."""
    quote: Passage | None = None
    """The best of them, to check the model's words against."""
    data: Any = None
    """With a schema, the value of the text, or the pydantic class's instance."""
    usage: Usage = field(default_factory=Usage)

    def __str__(self) -> str:
        return self.text + " [cut off]" * self.cut


def answer(
    question: Question,
    evidence: Evidence,
    model: VideoLLM,
    on_text: OnText | None = None,
    stop: threading.Event | None = None,
) -> Answer:
    if question.schema:
        given = _as_data(question, question.schema, evidence, model, stop)
    elif evidence.lack:
        given = Answer(f"{NOT_FOUND}: {evidence.lack}.", [], found=False)
    elif evidence.report and not (question.system and model.can_decline):
        given = Answer(evidence.report, list(evidence.frames))
    elif not _is_supported(evidence, model):
        given = _unsupported(question, evidence)
    elif wording.asks_when(question.text):
        given = _when(question, evidence, model, stop)
    else:
        return reply_to(question, evidence, model, on_text, stop)
    if on_text:
        on_text(given.text)
    return replace(given, transcript=list(evidence.spoken.passages))


def reply_to(
    question: Question,
    evidence: Evidence,
    model: VideoLLM,
    on_text: OnText | None = None,
    stop: threading.Event | None = None,
) -> Answer:
    """The model's own words, unchecked."""
    frames = sorted(evidence.frames, key=lambda frame: frame.time)
    spoken = evidence.spoken
    question = _as_put_to(question, model)
    parts = message_for(question, evidence, may_decline=model.can_decline and not question.schema)
    reply = model.reply(parts, question.max_tokens, on_text and _without_leading_space(on_text), stop, question.framing)
    reply = reply.checked(model.name)
    found = not declines(reply.text, bool(spoken.passages))
    quote = spoken.quote if spoken.is_supportive or spoken.leads else None
    return Answer(reply.text, frames, reply.cut, found, list(spoken.passages), quote, usage=reply.usage)


def message_for(question: Question, evidence: Evidence, may_decline: bool) -> list[Part]:
    has_speech = evidence.spoken.passages
    lack = "neither the frames nor the words give the answer" if has_speech else "they do not show the answer"
    leave = _LEAVE_TO_DECLINE.format(lack) if may_decline and not evidence.report else ""
    briefing = evidence.briefing and evidence.briefing + leave
    if evidence.lack:
        briefing = f"You have no frames of the video for this question: {evidence.lack}. Say so.\n"
    asked = question.recap + question.text + (question.schema.request if question.schema else "")
    frames = sorted(evidence.frames, key=lambda frame: frame.time)
    return build_prompt(frames, with_briefing(briefing, asked), question.max_images)


def read_ahead(question: Question, frames: Sequence[Frame], model: VideoLLM, stop: threading.Event) -> None:
    """So that a question whose frames begin with these is answered sooner."""
    question = _as_put_to(question, model)
    model.read_ahead(build_prompt(frames, question.text, question.max_images), stop, question.framing)


def with_briefing(briefing: str, question: str) -> str:
    return f"{briefing}\n{question}" if briefing else question


def _as_put_to(question: Question, model: VideoLLM) -> Question:
    """A small model answers better with the last turns in the message, and its frames are then not read again."""
    if model.can_decline or not question.history:
        return question
    return replace(question, history=(), recap=recap(question.text, question.history))


def _as_data(
    question: Question, schema: Schema, evidence: Evidence, model: VideoLLM, stop: threading.Event | None
) -> Answer:
    """Where nothing was found, a model that cannot decline is left only what the schema will not have empty."""
    if evidence.lack:
        raise InputError(evidence.lack)
    is_supported = _is_supported(evidence, model)
    given = reply_to(replace(question, schema=schema if is_supported else schema.emptied()), evidence, model, stop=stop)
    try:
        text, data = schema.checked(given.text, model.name)
    except NoAnswer:
        if given.cut:
            raise InputError(f"the JSON did not end within {question.max_tokens} tokens; allow more") from None
        raise
    return replace(given, text=text, data=data, found=is_supported)


def _is_supported(evidence: Evidence, model: VideoLLM) -> bool:
    """A model that can decline decides for itself."""
    if model.can_decline or not (lead := evidence.lead) or evidence.spoken.is_supportive:
        return True
    return lead.holds(lead.assents(_closest(evidence, 1)[0].close_up(evidence.best[0].look.visitor), model))


def _unsupported(question: Question, evidence: Evidence) -> Answer:
    """The check is often wrong about small print, which the user can judge at a glance."""
    text, best = f"{NOT_FOUND}: no frame that was kept seems to show that.", evidence.best[0]
    if evidence.spoken.quote:
        text = f"{NOT_FOUND}: nothing that was kept seems to show or say that."
    if evidence.spoken.quote and evidence.spoken.leads:
        text += f" The closest was said {_cited(evidence.spoken.quote)}"
    elif _is_a_document(best):
        text += f' The closest reads: "{excerpt(question.text, best, _CHARACTERS_QUOTED)}"'
    return Answer(text, _closest(evidence), found=False)


def _is_a_document(moment: Moment) -> bool:
    return len(moment.text.split()) >= _WORDS_OF_A_DOCUMENT


def _when(question: Question, evidence: Evidence, model: VideoLLM, stop: threading.Event | None) -> Answer:
    """A reply stands only if each figure in it is the evidence's time, or is written or said, as a date may be."""
    spoken = evidence.spoken
    seen = Answer(f"Seen {evidence.sightings}.", _closest(evidence, 1)) if evidence.sightings else None
    said = _said(spoken.quote, evidence) if spoken.quote and spoken.is_supportive else None
    seen = said if said and (spoken.leads or not seen) else seen
    has_words = said or any(map(_is_a_document, evidence.best[:1]))
    if seen and not model.can_decline and (wording.asks_for_a_sighting(question.text) or not has_words):
        return seen

    given = reply_to(question, evidence, model, stop=stop)
    named, times = figures_in([given.text]), figures_of_times(given.frames, spoken.passages)
    written = figures_in([question.text, *(one.text for one in evidence.best), *(one.text for one in spoken.passages)])
    if seen and said and seen is not said:  # a speaker may have put the slide right
        seen = replace(seen, text=f"{seen.text} {said.text}")
    if not given.found or (named & times and named <= times | written and (model.can_decline or not seen)):
        return given
    if named <= written and (named or model.can_decline):
        return replace(given, text=f"{given.text} ({seen.text})", quote=None) if seen else given
    instead = seen or Answer(f"{NOT_FOUND}: the frames do not tell when.", given.frames, found=False)
    return replace(instead, usage=given.usage)


def _said(quote: Passage, evidence: Evidence) -> Answer:
    moments = [frame for frame in evidence.frames if isinstance(frame, Moment)]
    return Answer(f"Said {_cited(quote)}", [shown_during(quote, moments)] if moments else [])


def _cited(passage: Passage) -> str:
    return f'at {format_moment(passage.start, passage.clock, 0)}: "{passage.text}"'


def _closest(evidence: Evidence, count: int = _FRAMES_CITED) -> list[Frame]:
    times = {moment.time for moment in evidence.best[:count]}
    return [frame for frame in evidence.frames if frame.time in times]


def _without_leading_space(on_text: OnText) -> OnText:
    has_begun = False

    def pass_on(piece: str) -> None:
        nonlocal has_begun
        if piece := piece if has_begun else piece.lstrip():
            has_begun = True
            on_text(piece)

    return pass_on
