"""From Whisper's logits to timed phrases, without those that it makes up."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from svmem.models.speech.whisper import MOST_TOKENS, Decode, Logits, Whisper
from svmem.sound import Wave

_TICK_SECONDS = 0.02
# An accent or a few quoted words may look like another language for a window.
_LOYALTY = 0.6
# Of music, Whisper suspects that it is no speech, cannot name the language, and is unsure of its words.
_LIKELY_NO_SPEECH, _PERHAPS_NO_SPEECH, _SURE_OF_THE_LANGUAGE = 0.5, 0.2, 0.8
_UNSURE, _GUESSING = -1.0, -1.5
_LONGEST_LOOP, _FEWEST_REPEATS, _FEWEST_LOOPED_TOKENS = 40, 3, 20


@dataclass(frozen=True)
class Phrase:
    start: float
    end: float | None
    """In seconds of the window. None if it goes on beyond that."""
    text: str
    chances: list[float]
    """The logarithms of its tokens' probabilities."""


@dataclass(frozen=True)
class Decoded:
    language: int | None
    phrases: list[Phrase] = field(default_factory=list)
    goes_on: bool = False
    """Whether more is said in the window after the last phrase."""


def decode_window(whisper: Whisper, wave: Wave, language: int | None, check: Callable[[], None]) -> Decoded:
    """`language` is that of the speech before. `check` is called for each token, and may raise."""
    with whisper.hearing(wave) as decode:
        logits, spoken = decode(whisper.start), None
        no_speech = np.exp(_log_softmax(logits)[whisper.no_speech])
        if whisper.transcribe is not None:
            chances = np.exp(_log_softmax(logits[whisper.languages]))
            if no_speech > _LIKELY_NO_SPEECH and chances.max() < _SURE_OF_THE_LANGUAGE:
                return Decoded(language)
            chances += [_LOYALTY * (one == language) for one in whisper.languages]
            decode(spoken := whisper.languages[int(chances.argmax())])
            logits = decode(whisper.transcribe)
        phrases, goes_on = _phrases(whisper, decode, logits, check)

    confidence = fmean([chance for phrase in phrases for chance in phrase.chances] or [-np.inf])
    if confidence < (_UNSURE if no_speech > _PERHAPS_NO_SPEECH else _GUESSING):
        return Decoded(language)
    return Decoded(spoken, phrases, goes_on)


def is_guessed(phrase: Phrase) -> bool:
    return fmean(phrase.chances) < _GUESSING or not any(map(str.isalnum, phrase.text))


def _phrases(whisper: Whisper, decode: Decode, logits: Logits, check: Callable[[], None]) -> tuple[list[Phrase], bool]:
    tokens, chances, goes_on = list[int](), list[float](), True
    while len(tokens) < MOST_TOKENS - 4:
        check()
        allowed = _allowed(whisper, logits, tokens)
        if (token := int(allowed.argmax())) == whisper.end:
            goes_on = min(tokens[-2:]) >= whisper.time_zero  # it began a phrase that the window cuts
            break
        tokens, chances = [*tokens, token], [*chances, float(allowed[token])]
        words = [place for place, one in enumerate(tokens) if one < whisper.end]
        if looped := _looped([tokens[place] for place in words]):
            del tokens[words[-looped] :]
            break
        logits = decode(token)

    times = [place for place, token in enumerate(tokens) if token >= whisper.time_zero]
    seconds = {place: (tokens[place] - whisper.time_zero) * _TICK_SECONDS for place in times}
    phrases = []
    for first, last in zip(times, [*times[1:], len(tokens)], strict=True):
        if text := whisper.tokenizer.decode(tokens[first + 1 : last]).replace("\ufffd", "").strip():
            phrases.append(Phrase(seconds[first], seconds.get(last), text, chances[first + 1 : last]))
    return phrases, goes_on


def _allowed(whisper: Whisper, logits: Logits, tokens: list[int]) -> Logits:
    """Log probabilities under the grammar of Whisper's training: each phrase stands between two rising times."""
    zero = whisper.time_zero
    logits[whisper.never] = -np.inf
    times = [token for token in tokens if token >= zero]
    if not tokens:
        logits[:zero] = -np.inf
    elif tokens[-1] < zero:
        logits[zero : times[-1] + 1] = -np.inf
    elif len(times) % 2:
        logits[zero:] = -np.inf
    else:
        logits[: whisper.end] = logits[zero : times[-1]] = -np.inf
    chances = _log_softmax(logits)
    if np.exp(chances[zero:]).sum() > np.exp(chances[:zero].max()):  # the chance of a time is spread over many
        chances[:zero] = -np.inf
    return chances


def _looped(words: list[int]) -> int:
    """How many of the last tokens only repeat what came before them, if that has become a loop."""
    for length in range(1, _LONGEST_LOOP + 1):
        count = length * max(_FEWEST_REPEATS, -(-_FEWEST_LOOPED_TOKENS // length))
        if len(words) >= count + length and words[-count:] == words[-count - length : -length]:
            return count
    return 0


def _log_softmax(logits: Logits) -> Logits:
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())
