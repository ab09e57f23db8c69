"""What a memory would still hold without each of its frames: by labelled questions, and by imagined ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from svmem.lab.data.scenario import Ask
from svmem.lab.training.episodes import Episode
from svmem.models.observation import Observation

Floats = NDArray[np.float64]

# A stream's first few questions would otherwise count for more than all its later ones.
_FEWEST_QUESTIONS = 8
_IMAGINED_QUESTIONS = 256
# Two regressions on the training clips' questions, which scripts/fit_question_model.py makes. Each ends in a constant.
HOLDING = (-1.1, -0.96, -0.34, -1.05)
ASKING = (-0.44, -0.63, 0.46, 0.17, 0.3, 0.2, 0.25, -1.69)


class Labelled:
    def __init__(self, asks: Sequence[Ask]) -> None:
        groups = [group for ask in asks for group in ask.evidence]
        self._spans = np.array([span for group in groups for span in group])
        self._first_spans = np.cumsum([0, *map(len, groups)])[:-1]
        self._first_groups = np.cumsum([0, *(len(ask.evidence) for ask in asks)])[:-1]
        self._begins = np.array([max(min(first for first, _ in group) for group in ask.evidence) for ask in asks])

    def recall_without_each(self, times: Floats) -> Floats:
        """Of the questions that could be asked at the last of these times."""
        within = (self._spans[:, :1] <= times) & (times <= self._spans[:, 1:])
        holds = np.logical_or.reduceat(within, self._first_spans)
        held = np.logical_and.reduceat(holds.sum(axis=1, keepdims=True) > holds, self._first_groups)
        asked = self._begins <= times[-1]
        return held[asked].sum(axis=0) / max(asked.sum(), _FEWEST_QUESTIONS)


class Imagined:
    """Questions about moments of a stream, drawn as people's are. A frame holds one by chance, the more if alike.

    A policy learns a few hundred labelled questions by heart. These are new in every stream.
    """

    def __init__(self, episode: Episode, observations: Sequence[Observation], random: np.random.Generator) -> None:
        self._frames = Frames(observations)
        self._clips = np.searchsorted(episode.scenario.starts, self._frames.times, side="right") - 1
        asked, rates = {ask.clip for ask in episode.asks}, np.zeros(len(observations))
        for number in np.unique(self._clips).tolist():
            if (clip := episode.scenario.clips[number]) in asked:
                rows = np.flatnonzero(self._clips == number)
                rates[rows] = np.exp(self._frames.asking_terms(rows, clip.length) @ ASKING)
        self._moments = random.choice(len(rates), _IMAGINED_QUESTIONS, p=rates / rates.sum())
        self._weight = rates.sum() / _IMAGINED_QUESTIONS

    def recall_without_each(self, times: Floats) -> Floats:
        """Moments that are yet to come count too, or the first frame of a new scene would seem worthless."""
        rows, moments = self._frames.times.searchsorted(times), self._moments
        chances = 1 / (1 + np.exp(-self._frames.holding_terms(moments, rows) @ HOLDING))
        chances *= self._clips[moments, None] == self._clips[rows]
        second, best = np.partition(chances, -2, axis=1)[:, -2:].T
        held = best.sum() - np.bincount(chances.argmax(axis=1), best - second, len(rows))
        return held * self._weight / max((moments <= rows[-1]).sum() * self._weight, _FEWEST_QUESTIONS)


class Frames:
    """The terms of the two regressions."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        self.times, self._layouts, self._features, self._text, self._sharpness = (
            np.array([getattr(observation, name) for observation in observations])
            for name in ("time", "layout", "feature", "text", "sharpness")
        )

    def holding_terms(self, moments: NDArray[np.intp], rows: NDArray[np.intp]) -> Floats:
        """For each pair: how far apart they are in layout, in the class token and in time."""
        apart = [2.1 - 2 * vectors[moments] @ vectors[rows].T for vectors in (self._layouts, self._features)]
        seconds = np.abs(self.times[moments, None] - self.times[rows]).clip(min=1)
        return np.stack([*np.log([*apart, seconds]), np.ones(seconds.shape)], axis=-1)

    def asking_terms(self, rows: NDArray[np.intp], length: int) -> Floats:
        """For each frame of one video: its length, how many frames are like this one, text, sharpness and stillness."""
        layouts, stride = self._layouts[rows], 1 + len(rows) // 500
        likeness = layouts @ layouts[::stride].T
        crowds = [np.log(1 + stride * np.exp(sharply * (likeness - 1)).sum(axis=1)) for sharply in (10, 3)]
        to_next = (layouts[1:] * layouts[:-1]).sum(axis=1)
        terms = [np.log(length), *crowds, self._text[rows], np.log1p(self._sharpness[rows])]
        return np.stack(np.broadcast_arrays(*terms, np.append(1, to_next), np.append(to_next, 1), 1), axis=-1)
