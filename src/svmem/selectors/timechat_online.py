"""TimeChat-Online's change detection, read for whole frames."""

import numpy as np

from svmem.models.observation import Observation
from svmem.selectors.base import Selector


class TimeChatOnline(Selector):
    """Keeps a frame that differs enough from the last one kept, in place of the oldest.

    Still video leaves it with fewer than K frames, as the method has it.
    """

    saved = ("last_kept", "threshold")

    def __init__(self, capacity: int, seed: int = 0, threshold: float = 0.5) -> None:
        super().__init__(capacity, seed)
        self.threshold = threshold
        self.last_kept = np.zeros(0, np.float32)

    def admit(self, observation: Observation) -> bool:
        if self.times and observation.feature @ self.last_kept > self.threshold:
            return False
        self.last_kept = observation.feature
        return True

    def choose(self, observation: Observation) -> int | None:
        return self.times.index(min(self.times)) if self.admit(observation) else None
