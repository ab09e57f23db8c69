"""A stage's folder: its checkpoint, its TensorBoard log, and the state that a killed run goes on from."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch.utils.tensorboard import SummaryWriter

from svmem.common.files import write_atomically
from svmem.common.progress import activity
from svmem.lab.training.policy import Policy
from svmem.selectors.agent.checkpoint import DESCRIPTION, save_agent

_STATE = "resume.safetensors"
_SECONDS_BETWEEN_SAVES = 10


class Stage:
    """Every step draws from its own generator, so the weights, the optimiser and the notes are all the state."""

    def __init__(self, folder: Path, policy: Policy, learning_rate: float, seed: list[int]) -> None:
        self.policy = policy
        self.optimiser = torch.optim.Adam(policy.weights.values(), learning_rate)
        self.notes: dict[str, Any] = {"step": 0}
        self._folder, self._seed = folder, seed
        self._best: dict[str, torch.Tensor] = {}
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / _STATE).exists():
            self._restore()

    @staticmethod
    def is_finished(folder: Path) -> bool:
        return (folder / DESCRIPTION).exists()

    def steps(self, count: int, unit: str) -> Iterator[tuple[int, np.random.Generator]]:
        """The steps still to do, counted from 1."""
        first, saved_at = self.notes["step"] + 1, time.monotonic()
        log = SummaryWriter(str(self._folder / "log"), purge_step=first, flush_secs=_SECONDS_BETWEEN_SAVES)
        with log as self._log, activity(self._folder.name) as update:
            for step in range(first, count + 1):
                best = f", best validation {self.notes['validation']:.3f}" if "validation" in self.notes else ""
                update(f"{unit} {step} of {count}{best}")
                self.notes["step"] = step
                yield step, np.random.default_rng([*self._seed, step])
                if time.monotonic() - saved_at >= _SECONDS_BETWEEN_SAVES or step == count:
                    self._save()
                    saved_at = time.monotonic()

    def log(self, measures: dict[str, float]) -> None:
        for name, value in measures.items():
            self._log.add_scalar(name, value, self.notes["step"])

    def offer(self, validation: float) -> None:
        """Keep these weights if none has validated better."""
        if validation >= self.notes.get("validation", -np.inf):
            self.notes |= {"validation": validation, "chosen_step": self.notes["step"]}
            self._best = {name: weight.detach().cpu().clone() for name, weight in self.policy.weights.items()}

    def best(self) -> Policy:
        return Policy(self.policy.config, self._best, self.policy.device)

    def finish(self, policy: Policy, summary: dict[str, Any]) -> None:
        save_agent(self._folder, policy.as_numpy(), summary)
        (self._folder / _STATE).unlink(missing_ok=True)

    def _save(self) -> None:
        self._log.flush()
        tensors = {f"best/{name}": weight for name, weight in self._best.items()}
        for name, weight in self.policy.weights.items():
            tensors[f"weight/{name}"] = weight.detach().cpu()
            tensors |= {f"{key}/{name}": value.cpu() for key, value in self.optimiser.state.get(weight, {}).items()}
        write_atomically(self._folder / _STATE, safetensors.torch.save(tensors, {"notes": json.dumps(self.notes)}))

    def _restore(self) -> None:
        with safetensors.safe_open(self._folder / _STATE, "pt") as file, torch.no_grad():
            self.notes = json.loads(file.metadata()["notes"])
            for key in file.keys():  # noqa: SIM118 (the file is not a mapping)
                kind, _, name = key.partition("/")
                tensor, weight = file.get_tensor(key).clone(), self.policy.weights[name]
                if kind == "best":
                    self._best[name] = tensor
                elif kind == "weight":
                    weight.copy_(tensor)
                else:
                    self.optimiser.state[weight][kind] = tensor if kind == "step" else tensor.to(weight.device)
