"""A selector of your own. From this folder: svmem watch VIDEO --selector sharpest:Sharpest"""

from svmem import Observation, Selector


class Sharpest(Selector):
    saved = ("sharpness",)  # so that a saved memory can go on
    per_slot = ("sharpness",)  # so that its entry goes when a frame passes the horizon

    def __init__(self, capacity: int, seed: int = 0) -> None:
        super().__init__(capacity, seed)
        self.sharpness: list[float] = []

    def admit(self, observation: Observation) -> bool:
        self.sharpness.append(observation.sharpness)
        return True

    def choose(self, observation: Observation) -> int | None:
        softest = self.sharpness.index(min(self.sharpness))
        if observation.sharpness <= self.sharpness[softest]:
            return None
        self.sharpness[softest] = observation.sharpness
        return softest
