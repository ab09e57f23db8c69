"""Training streams, drawn from the videos that have questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from svmem.errors import InputError
from svmem.lab.data.clip import Clip
from svmem.lab.data.question import LabelledQuestion, track_of
from svmem.lab.data.scenario import Ask, Scenario
from svmem.lab.training.recipe import Data
from svmem.models.encoder import Encoder
from svmem.models.observation import Observation

Questions = Mapping[Clip, Sequence[LabelledQuestion]]

_EARLIEST_END = 0.6
_CLIPS_CUT_INTO_IDLE = 5
_TRACK = "track "


@dataclass(frozen=True)
class Episode:
    """A stream up to one moment, and what is asked then."""

    kind: str
    scenario: Scenario
    end: float
    asks: Sequence[Ask]

    def observations(self, encoder: Encoder) -> list[Observation]:
        return [observation for observation in self.scenario.observations(encoder) if observation.time < self.end]


class Episodes:
    def __init__(self, questions: Questions, settings: Data) -> None:
        self.questions = questions
        self._settings = settings
        self._tracks = _by_track(questions)
        self._clips = self._tracks.pop("", [])
        self._long = [clip for clip in self._clips if clip.length >= settings.min_seconds]
        shares = {"single": settings.single * bool(self._long), "joined": settings.joined, "idle": settings.idle}
        tracks = {_TRACK + track: settings.tracks.get(track, 1) for track in self._tracks}
        wanted = {kind: share for kind, share in ((shares if self._clips else {}) | tracks).items() if share}
        self.shares = wanted or dict.fromkeys(tracks, 1.0)
        if not self.shares:
            raise InputError(
                f"no video lasts {settings.min_seconds} s; lower data.min_seconds, or join short ones with data.joined"
            )

    def draw(self, random: np.random.Generator) -> Episode:
        shares = np.array(list(self.shares.values()))
        return self._draw_kind(list(self.shares)[random.choice(len(shares), p=shares / shares.sum())], random)

    def fixed_set(self, count: int) -> list[Episode]:
        """The same on every call, with the kinds in turn."""
        random, kinds = np.random.default_rng(0), list(self.shares)
        return [self._draw_kind(kinds[number % len(kinds)], random) for number in range(count)]

    def _draw_kind(self, kind: str, random: np.random.Generator) -> Episode:
        background = None
        if kind == "single":
            clips = [self._long[random.integers(len(self._long))]]
        elif kind == "joined":
            clips = self._joined(random)
        elif kind == "idle":
            clips, background = self._idle(random)
        else:
            videos = self._tracks[kind.removeprefix(_TRACK)]
            clips = [videos[random.integers(len(videos))]]
        scenario = Scenario(kind, kind, clips)
        asked = [clip for clip in dict.fromkeys(clips) if clip is not background] or clips[:1]

        early = max(self._settings.min_seconds, round(scenario.length * random.uniform(_EARLIEST_END, 1)))
        for end in (min(early, scenario.length), np.inf):
            if asks := [ask for clip in asked for ask in scenario.asks_at(end, clip, self.questions[clip])]:
                break
        return Episode(kind.removeprefix(_TRACK), scenario, end, asks)

    def _joined(self, random: np.random.Generator) -> list[Clip]:
        wanted = max(self._settings.min_seconds, self._settings.joined_seconds * random.uniform(0.5, 1.5))
        clips: list[Clip] = []
        while wanted > 0 and len(clips) < len(self._clips):
            if (clip := self._clips[random.integers(len(self._clips))]) not in clips:
                clips.append(clip)
                wanted -= clip.length
        return clips

    def _idle(self, random: np.random.Generator) -> tuple[list[Clip], Clip]:
        """One short clip on a loop stands in for a fixed camera, and a few others are cut in."""
        short = [clip for clip in self._clips if clip.length < self._settings.min_seconds] or self._clips
        background, *events = (short[index] for index in random.permutation(len(short))[: 1 + _CLIPS_CUT_INTO_IDLE])
        clips = [background] * max(1, self._settings.idle_seconds // background.length)
        for event in events:
            clips.insert(random.integers(len(clips) + 1), event)
        return clips, background


def usable(questions: Questions, settings: Sequence[Data]) -> Questions:
    """Without the short videos, unless streams are built from them."""
    shortest = min(0 if data.joined or data.idle else data.min_seconds for data in settings)
    kept = (clip for clip in questions if clip.length >= shortest or track_of(questions[clip]))
    limit = settings[0].most_videos or len(questions)
    return {clip: questions[clip] for _, clip in zip(range(limit), kept, strict=False)}


def split(questions: Questions, settings: Data) -> tuple[Questions, Questions]:
    """Training and validation videos. Each fold takes every n-th by track and length, so that it gets some of each."""
    by_length = sorted(questions, key=lambda clip: (track_of(questions[clip]) or "", -clip.length, clip.path.name))
    held_out = set(by_length[settings.folds - 1 - settings.validation_fold :: settings.folds] or by_length[-1:])
    training = {clip: asked for clip, asked in questions.items() if clip not in held_out}
    return training or questions, {clip: asked for clip, asked in questions.items() if clip in held_out}


def _by_track(questions: Questions) -> dict[str, list[Clip]]:
    tracks: dict[str, list[Clip]] = {}
    for clip, asked in questions.items():
        tracks.setdefault(track_of(asked) or "", []).append(clip)
    return tracks
