"""Selectors with faults, for servers to import."""

from pathlib import Path

from svmem import Selector

IMPORTABLE = {"PYTHONPATH": str(Path(__file__).parents[1])}


class Raising(Selector):
    needs_features = False

    def choose(self, observation):
        return None if observation.time >= 100 else 1 // 0


class Unsavable(Selector):
    needs_features, saved, note = False, ("note",), "words"

    def choose(self, observation):
        return None
