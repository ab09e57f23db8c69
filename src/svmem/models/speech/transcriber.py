"""Sound of any length to passages, with no more than a window of it in hand."""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from svmem.models.speech.spectrogram import COLUMNS_IN_A_SECOND, WINDOW_SECONDS, loudness, stirring
from svmem.sound import SAMPLE_RATE, Passage, Sound

# Part of the keys of cached transcripts. Raise it whenever one would come out differently.
TRANSCRIPT_VERSION = 2

_LIVE_WINDOW_SECONDS, _LEAST_LIVE_SECONDS = 15, 4
# Whisper makes up the end of a shorter stub.
_SHORTEST_STUB_SECONDS = 3
_LONG_PHRASE_SECONDS, _TOKENS_IN_A_SECOND = 8, 3.5
_SENTENCE = re.compile(r"(?s).{30,}?(?:[.?!] |\u3002)(?=.{20})|.+")
_JITTER_SECONDS, _MARGIN_SECONDS, _PAUSE_SECONDS, _SHORTEST_WORD_SECONDS = 0.1, 0.3, 1.0, 0.2


class Transcriber:
    def __init__(
        self, model: str, since: float = -np.inf, live: bool = False, check: Callable[[], None] = lambda: None
    ) -> None:
        """Sound before `since` is passed over. `live` gives words sooner, on one core.

        `check` is called often, and may raise to stop it.
        """
        self._model, self._live, self._check = model, live, check
        self._window = (_LIVE_WINDOW_SECONDS if live else WINDOW_SECONDS) * SAMPLE_RATE
        self._held = Sound(since, np.zeros(0, np.float32))
        self._language: int | None = None

    @property
    def heard(self) -> float:
        """Up to when all has been given. Another transcriber can go on from there."""
        return self._held.time

    def hear(self, sound: Sound) -> list[Passage]:
        passages, gap = [], sound.time - self._held.end
        if gap > _PAUSE_SECONDS:
            passages, self._held = self.finish(), sound
        else:
            slip = round(gap * SAMPLE_RATE) if abs(gap) > _JITTER_SECONDS else 0
            pieces = [self._held.wave, np.zeros(max(0, slip), np.float32), sound.wave[max(0, -slip) :]]
            self._held = Sound(self._held.time, np.concatenate(pieces))
        while len(self._held.wave) >= self._window:
            passages += self._take_a_window(is_last=False)
        if self._live and len(self._held.wave) >= _LEAST_LIVE_SECONDS * SAMPLE_RATE:
            has_paused = not stirring(self._held.wave)[-round(_PAUSE_SECONDS * COLUMNS_IN_A_SECOND) :].any()
            passages += self.finish() if has_paused else []
        return passages

    def finish(self, is_cut: bool = False) -> list[Passage]:
        """What is left. If the sound `is_cut` in mid-speech, that ends between two words, and `heard` says where."""
        time, wave = self._held
        if is_cut and len(wave):
            last = loudness(wave[-round(_PAUSE_SECONDS * SAMPLE_RATE) :])[::-1]
            self._held = Sound(time, wave[: max(0, len(wave) - _quietest(last) * SAMPLE_RATE // COLUMNS_IN_A_SECOND)])
        passages = []
        while len(self._held.wave) > is_cut * _SHORTEST_STUB_SECONDS * SAMPLE_RATE:
            passages += self._take_a_window(is_last=True)
        return passages

    def _take_a_window(self, is_last: bool) -> list[Passage]:
        time, wave = self._held.time, self._held.wave[: self._window]
        length, stirs = len(wave) / SAMPLE_RATE, np.flatnonzero(stirring(wave)) / COLUMNS_IN_A_SECOND
        # A word may be beginning at the very end.
        whole = length if is_last else length - _PAUSE_SECONDS
        is_quiet = len(stirs) < _SHORTEST_WORD_SECONDS * COLUMNS_IN_A_SECOND
        if is_quiet or stirs[0] > _PAUSE_SECONDS:
            self._pass(whole if is_quiet else stirs[0] - _MARGIN_SECONDS)
            return []

        from svmem.models.speech.decoding import decode_window, is_guessed
        from svmem.models.speech.whisper import load_whisper

        decoded = decode_window(load_whisper(self._model, self._live), wave, self._language, self._check)
        phrases, self._language = decoded.phrases, decoded.language
        ended = [phrase for phrase in phrases if phrase.end is not None and phrase.end <= whole]
        ends = [phrase.end or 0 for phrase in ended]
        is_unfinished = decoded.goes_on or len(ended) < len(phrases)
        if is_unfinished and _PAUSE_SECONDS <= max(ends, default=0) < length - _MARGIN_SECONDS:
            phrases, done = ended, ends[-1]
        elif decoded.goes_on and phrases and phrases[-1].end is None:  # stopped in a loop, with more to hear
            guess = phrases[-1].start + len(phrases[-1].chances) / _TOKENS_IN_A_SECOND
            done = min(length, max(guess, _SHORTEST_STUB_SECONDS))
        else:
            done = whole if len(ended) == len(phrases) else length
        self._pass(done)

        passages = []
        for phrase in phrases:
            within = stirs[(phrase.start <= stirs) & (stirs <= (end := min(phrase.end or length, done)))]
            if len(within) and not is_guessed(phrase):
                first, last = max(phrase.start, within[0] - _MARGIN_SECONDS), min(end, within[-1] + _MARGIN_SECONDS)
                passages += _sentences(phrase.text, time + first, min(time + last, self.heard), time + within)
        return passages

    def _pass(self, seconds: float) -> None:
        count = round(seconds * SAMPLE_RATE)
        self._held = Sound(self._held.time + count / SAMPLE_RATE, self._held.wave[count:])


def _sentences(text: str, start: float, end: float, stirs: NDArray[np.float64]) -> list[Passage]:
    """A phrase may last half a minute. Its sentences share out the time in which there was sound, by their lengths."""
    sentences = _SENTENCE.findall(text) if end - start > _LONG_PHRASE_SECONDS else [text]
    shares = np.cumsum([len(sentence) for sentence in sentences])[:-1] / len(text)
    times = [start, *np.quantile(stirs, shares), end]
    return [Passage(float(a), float(b), one.strip()) for one, (a, b) in zip(sentences, pairwise(times), strict=True)]


def _quietest(levels: NDArray[np.float32]) -> int:
    """The smoothing makes both ends seem quiet."""
    edge = round(_JITTER_SECONDS * COLUMNS_IN_A_SECOND / 2)
    return edge + int(levels[edge:-edge].argmin()) if len(levels) > 2 * edge else 0
