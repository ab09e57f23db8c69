"""Sound as Whisper takes it, and where in it anything stirs."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from svmem.sound import SAMPLE_RATE, Wave

WINDOW_SECONDS = 30
_STEP, _SPAN = 160, 400
COLUMNS_IN_A_SECOND = SAMPLE_RATE // _STEP
_VOICE, _SMOOTHING = slice(5, 100), 10
# The first is about 75 dB below full scale.
_INAUDIBLE, _RISE = -30.0, 4.0


def power(wave: Wave) -> NDArray[np.float32]:
    """(columns, frequencies), 40 Hz apart."""
    pieces = sliding_window_view(np.pad(wave, _SPAN // 2, "reflect"), _SPAN)[:-1:_STEP]
    return np.abs(np.fft.rfft(pieces * np.hanning(_SPAN + 1)[:-1].astype(np.float32))) ** 2


def log_mel(wave: Wave, bands: int) -> NDArray[np.float32]:
    """(bands, 3000), with silence after the sound."""
    padded = np.pad(wave, (0, WINDOW_SECONDS * SAMPLE_RATE - len(wave)))
    levels = np.log10((_filters(bands) @ power(padded).T).clip(min=1e-10))
    return (levels.clip(min=levels.max() - 8) + 4) / 4


@cache
def _filters(bands: int) -> NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    frequencies = np.fft.rfftfreq(_SPAN, 1 / SAMPLE_RATE)
    triangles = [np.interp(frequencies, (a, b, c), (0, 2 / (c - a), 0)) for a, b, c in sliding_window_view(edges, 3)]
    return np.array(triangles, np.float32)


def loudness(wave: Wave) -> NDArray[np.float32]:
    """In decibels for each column, over a tenth of a second and the frequencies of a voice."""
    energy = power(np.pad(wave, (0, max(0, _SMOOTHING * _STEP - len(wave)))))[:, _VOICE].sum(axis=1)
    return 10 * np.log10(np.convolve(energy, np.full(_SMOOTHING, 1 / _SMOOTHING, np.float32), "same") + 1e-12)


def stirring(wave: Wave) -> NDArray[np.bool_]:
    """The columns that rise above the background. Silence, hiss and hum have none, and so cost no model."""
    levels = loudness(wave)
    return levels > max(_INAUDIBLE, float(np.percentile(levels, 10)) + _RISE)
