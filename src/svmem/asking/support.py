"""Whether anything supports an answer, for a model that would rather make one up than say no."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from svmem.asking.prompt import build_prompt
from svmem.asking.ranking import Matches
from svmem.asking.wording import as_a_caption
from svmem.frame import Frame
from svmem.models.vlm.base import VideoLLM

# From `python -m benchmarks.support`, on the training split.
WEIGHTS = {"bias": -1.45, "picture": 25.58, "unwritten": -2.3, "is_shown": 0.77, "is_answerable": 0.6}


@dataclass(frozen=True)
class Lead:
    """What a search came up with."""

    subject: str
    picture: float
    """The best cosine of any."""
    unwritten: float

    @classmethod
    def of(cls, subject: str, matches: Matches) -> Self:
        return cls(subject, float(matches.picture.max()), matches.unwritten)

    @property
    def checks(self) -> list[str]:
        """Put as yes or no about one frame, the model's leaning does tell something."""
        return [
            f"Is this in the image: {as_a_caption(self.subject).lower()}? Answer yes or no.",
            f'Can the question "{self.subject}" be answered from the image? Answer yes or no.',
        ]

    def assents(self, frame: Frame, model: VideoLLM) -> list[float]:
        return [model.log_odds_of_yes(build_prompt([frame], check)) for check in self.checks]

    def signs(self, assents: Sequence[float]) -> dict[str, float]:
        return dict(zip(WEIGHTS, [1, self.picture, self.unwritten, *assents], strict=True))

    def holds(self, assents: Sequence[float]) -> bool:
        return sum(WEIGHTS[name] * value for name, value in self.signs(assents).items()) >= 0
