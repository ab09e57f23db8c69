"""Playing a stream to a selector, and noting what it holds at each question."""

import bisect
import itertools
import zlib
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from svmem.asking import Evidence
from svmem.errors import InputError, needs_extra
from svmem.lab.data.scenario import Ask, Scenario
from svmem.lab.data.transcripts import passages_of_stream
from svmem.lab.evaluation.archive_replay import ArchiveReplay, passages_for
from svmem.lab.evaluation.oracle import greedy_evidence
from svmem.lab.evaluation.plan import ARCHIVE, NO_FRAMES, ORACLE, Plan
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder
from svmem.models.hub import canonical_name
from svmem.models.observation import Observation
from svmem.selectors import Selector
from svmem.selectors.catalog import create_any_selector, default_selector, encoder_for
from svmem.selectors.offline import OfflineSelector, QuerySelector
from svmem.sound import Passage

Times = tuple[float, ...]

ONLINE = "Strictly online"
OFFLINE = "Sees the whole video"
QUERY = "Sees the question"
OFFLINE_QUERY = "Sees the whole video and the question"
WITH_ARCHIVE = "Stores online; the question picks"
CONTROL = "Controls"
GROUPS = (ONLINE, OFFLINE, QUERY, OFFLINE_QUERY, WITH_ARCHIVE, CONTROL)


def group_of(name: str) -> str:
    """What a method may see, which its interface settles."""
    if name in (NO_FRAMES, ORACLE):
        return CONTROL
    if name == ARCHIVE:
        return WITH_ARCHIVE
    selector = create_any_selector(name, 1)
    if isinstance(selector, QuerySelector):
        return OFFLINE_QUERY if selector.knows_duration else QUERY
    return ONLINE if isinstance(selector, Selector) else OFFLINE


def seeds_of(name: str, plan: Plan) -> range:
    is_random = name not in (NO_FRAMES, ORACLE, ARCHIVE) and create_any_selector(name, 1).is_random
    return range(plan.seeds if is_random else 1)


class Replay:
    def __init__(self, scenario: Scenario, plan: Plan) -> None:
        self._scenario, self._plan = scenario, plan
        self._observations = cache(self._observe)
        self._embeddings: Any = None

    def memories(self, name: str, capacity: int, seed: int) -> Iterator[tuple[Ask, Times]]:
        """Each ask, with the times of the frames held for it. Asks come in the order of time."""
        # Streams get different draws, or their errors would not average out.
        seed = zlib.crc32(f"{self._scenario.id}:{seed}".encode())
        selector = None if name in (NO_FRAMES, ORACLE) else create_any_selector(name, capacity, seed)
        observations = self._observations(selector and encoder_for(selector, self._plan.encoder))
        times = [observation.time for observation in observations]
        in_order = sorted(self._scenario.asks, key=lambda ask: ask.time)
        for time, group in itertools.groupby(in_order, key=lambda ask: ask.time):
            asks, past = list(group), observations[: bisect.bisect_left(times, time)]
            if isinstance(selector, Selector):
                for observation in past[selector.seen :]:
                    selector.step(observation)
                yield from ((ask, tuple(sorted(selector.times))) for ask in asks)
                continue
            for ask, indices in zip(asks, self._select(name, selector, capacity, past, asks), strict=True):
                if len(set(indices)) > capacity or not all(0 <= index < len(past) for index in indices):
                    raise InputError(f"{name} must return at most {capacity} indices of its frames, not {indices}")
                yield ask, tuple(times[index] for index in sorted(set(indices)))

    def evidence(self, capacity: int) -> Iterator[tuple[Ask, Times, Evidence]]:
        """Each ask of a default memory with an archive: the times of all that it stores, and what it shows."""
        for ask, kept in self.memories(default_selector(self._plan.encoder), capacity, 0):
            stored = tuple(moment.time for moment in self._archive.states[ask.time].moments)
            yield ask, stored, self._archive.evidence(ask, kept, capacity)

    def passages(self, ask: Ask) -> Sequence[Passage]:
        """What a row without an archive is sent of the subtitles."""
        return passages_for(ask, self._subtitles)

    @cached_property
    def _archive(self) -> ArchiveReplay:
        encoder = canonical_name(self._plan.encoder or DEFAULT_ENCODER)
        plan = self._plan
        passages = passages_of_stream(self._scenario, plan.subtitles, plan.speech_model if plan.speech else None)
        return ArchiveReplay(self._scenario, self._observations(encoder), plan.archive, encoder, passages)

    @cached_property
    def _subtitles(self) -> list[Passage]:
        return passages_of_stream(self._scenario, True, None)

    def _select(
        self,
        name: str,
        selector: OfflineSelector | QuerySelector | None,
        capacity: int,
        past: Sequence[Observation],
        asks: Sequence[Ask],
    ) -> list[list[int]]:
        if name == NO_FRAMES:
            indices = []
        elif len(past) <= capacity:
            indices = list(range(len(past)))
        elif selector is None:
            indices = greedy_evidence([observation.time for observation in past], asks, capacity)
        elif isinstance(selector, OfflineSelector):
            indices = selector.select(past)
        else:
            texts = [ask.question.text for ask in asks]
            return [selector.select(past, text, self._relevance(text)[: len(past)]) for text in texts]
        return [indices] * len(asks)

    def _observe(self, encoder: str | None) -> list[Observation]:
        return self._scenario.observations(load_encoder(encoder, self._plan.device) if encoder else None)

    def _relevance(self, text: str) -> Any:
        with needs_extra("eval"):
            from svmem.lab.evaluation.relevance import load_relevance

        scorer = load_relevance(self._plan.scorer, self._plan.device)
        if self._embeddings is None:
            self._embeddings = scorer.of_frames(self._scenario)
        return self._embeddings @ scorer.of_text(self._scenario, text)
