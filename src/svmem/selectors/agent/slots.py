"""What the agent knows of one or more memories on the same stream."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from svmem.models.observation import Observation
from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.fading import faded_time

Tokens = NDArray[np.float32]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Slots(ABC):
    """Arrays have a row for each memory, and K + 1 columns: the slots, then the incoming frame.

    An action names the column that goes. Column K is "discard"; any other is "replace that slot".
    """

    columns: ClassVar[tuple[str, ...]] = ("times", "features")
    shared: ClassVar[tuple[str, ...]] = ("seen", "filled", "start_time", "now", "feature_sum")

    def __init__(self, config: AgentConfig, capacity: int) -> None:
        self.config = config
        self.capacity = capacity
        self.seen = 0
        """Frames so far, the incoming one included."""
        self.filled = 0
        self.start_time = self.now = 0.0
        self.fades = False
        self.feature_sum = np.zeros(config.feature_width)
        self.times = np.zeros((1, capacity + 1))
        self.features = np.zeros((1, capacity + 1, config.feature_width), np.float32)

    @staticmethod
    @abstractmethod
    def token_widths(config: AgentConfig) -> tuple[int, int]: ...

    @abstractmethod
    def tokens(self) -> tuple[Tokens, Tokens]:
        """Semantic (rows, K + 2, width), the last being the stream's context, and temporal (rows, K + 1, width)."""

    def weigh(self) -> None:  # noqa: B027 (the paper's tokens need nothing)
        """Work out what a decision rests on, once the incoming frame is in column K."""

    def forced(self) -> Rows:
        """For each memory, the column that must go, or -1 where the network is to choose."""
        return np.full(len(self.times), -1)

    def feature_of(self, observation: Observation) -> NDArray[np.float32]:
        return observation.feature

    def seat(self, observation: Observation) -> int:
        """Put the incoming frame in a free slot, or else in column K. Returns the column."""
        column, feature = self.filled, self.feature_of(observation)
        if self.seen == 0:
            self.start_time = observation.time
        self.times[:, column], self.features[:, column] = observation.time, feature
        self.feature_sum += feature
        self.seen, self.filled, self.now = self.seen + 1, min(column + 1, self.capacity), observation.time
        return column

    def drop(self, dropped: Rows) -> None:
        rows = np.flatnonzero(dropped != self.capacity)
        for name in self.columns if len(rows) else ():
            array = getattr(self, name)
            array[rows, dropped[rows]] = array[rows, self.capacity]

    def vacate(self, slot: int) -> None:
        """Free a slot by moving the last filled one into it."""
        self.filled -= 1
        for name in self.columns:
            array = getattr(self, name)
            array[:, slot] = array[:, self.filled]
            array[:, self.filled :] = 0

    def branch(self, count: int) -> None:
        """Turn one memory into `count` equal ones."""
        for name in self.columns:
            setattr(self, name, getattr(self, name).repeat(count, axis=0))

    @property
    def running_mean(self) -> NDArray[np.float64]:
        """Of the frames before the incoming one."""
        return (self.feature_sum - self.features[0, -1]) / (self.seen - 1)

    @property
    def positions(self) -> NDArray[np.float64]:
        """Times as a share of the stream so far. The incoming frame is at 1."""
        times, start = self.times, self.start_time
        if self.fades:
            times, start = faded_time(times, self.now), float(faded_time(start, self.now))
        return (times - start) / (self.now - start)
