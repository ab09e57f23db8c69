"""What to compare, and how."""

from dataclasses import dataclass

from svmem.models.speech import DEFAULT_SPEECH_MODEL
from svmem.models.vlm import DEFAULT_TIMEOUT

DEFAULT_SCORER = "google/siglip-base-patch16-224"
DEFAULT_SEEDS = 3
BASELINE = "uniform"
NO_FRAMES = "no-frames"
ORACLE = "oracle"
ARCHIVE = "archive"


@dataclass(frozen=True)
class Plan:
    selectors: tuple[str, ...]
    budgets: tuple[int, ...]
    seeds: int = DEFAULT_SEEDS
    archive: int = 0
    """The size of the archive behind the row `archive`. The other rows have none."""
    subtitles: bool | None = None
    """True gives them to every row, and False to none. By default the row `archive` has those that `watch` finds."""
    speech: bool = True
    """Whether the row `archive` transcribes videos that have no subtitles."""
    speech_model: str = DEFAULT_SPEECH_MODEL
    encoder: str | None = None
    scorer: str = DEFAULT_SCORER
    device: str = "auto"
    model: str | None = None
    base_url: str | None = None
    max_images: int | None = None
    judge_url: str | None = None
    judge_model: str | None = None
    timeout: float = DEFAULT_TIMEOUT

    @property
    def answers(self) -> bool:
        return bool(self.model or self.base_url)

    @property
    def with_baseline(self) -> tuple[str, ...]:
        """Intervals are paired against the baseline, so it runs even if it was not asked for."""
        return tuple(dict.fromkeys([*self.selectors, BASELINE]))
