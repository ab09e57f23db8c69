"""A local VideoLLM over a stream's frames, with visual tokens and scores cached on disk."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from svmem.asking.prompt import LONGEST_SIDE, as_sent, frame_captions, interleave
from svmem.lab.data.question import LabelledQuestion
from svmem.lab.data.scenario import Scenario
from svmem.models.hub import model_version
from svmem.models.vlm.chat_format import VisualTokens
from svmem.models.vlm.local import LocalModel
from svmem.models.vlm.scoring import Query, Scorer


class CachedModel:
    def __init__(self, model: LocalModel) -> None:
        self.model = model
        self.version = [model_version(model.name), model.runtime, LONGEST_SIDE]
        self._scorer = Scorer(model)

    def prepare(self, scenario: Scenario, times: Iterable[float]) -> Callable[[float], VisualTokens]:
        """Encode the frames that are new, in one pass over each clip. Returns a reader."""
        readers = {
            clip: clip.derive(
                "visual-tokens",
                self.version,
                seconds,
                lambda frame: self.model.arrays.save(self.model.visual_tokens(as_sent(frame))),
            )
            for clip, seconds in scenario.seconds_by_clip(times).items()
        }

        def read(time: float) -> VisualTokens:
            clip, second = scenario.locate(time)
            return self.model.arrays.load(readers[clip](second))

        return read

    def log_probabilities(
        self, scenario: Scenario, times: Sequence[float], queries: Sequence[Query]
    ) -> list[list[float]]:
        cache, frames = scenario.clips[0].cache, scenario.frames_key(times)
        keys = {query: [self.version, frames, query.question, query.answers] for query in queries}
        if new := [query for query, key in keys.items() if not cache.has("scores", key)]:
            tokens = list(map(self.prepare(scenario, times), times))
            message = partial(interleave, frame_captions(times), tokens)
            for query, scores in zip(new, self._scorer.log_probabilities(message, new), strict=True):
                cache.put("scores", keys[query], json.dumps(scores).encode())
        return [json.loads(cache.read("scores", keys[query])) for query in queries]


def letter_query(question: LabelledQuestion) -> Query:
    """Small models put these words before the letter, and are judged unfairly without them."""
    return Query(question.prompt, tuple(f"Answer: {letter}" for letter in question.letters))
