"""Jobs on long-lived Ray actors, one for each CPU or GPU, so that each loads a model once."""

import os
import socket
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from svmem.errors import SvmemError
from svmem.lab.workers.base import Failure, Job, Result, Workers, attempt

_MOST_TRIES = 3
_LOOK_FOR_NODES_SECONDS = 5


class Pool(Workers):
    """A job goes only to an actor that has started, so none waits on a node that is gone."""

    def __init__(self, resource: str, marker: Path) -> None:
        self._resource, self._marker = resource, marker
        self._starting: dict[Any, Any] = {}
        self._idle: list[Any] = []
        self._failed_starts = 0

    @property
    def count(self) -> int:
        return max(1, int(ray.cluster_resources().get(self._resource, 0)))

    def attempts(
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        waiting, deaths = deque(range(len(jobs))), Counter[int]()
        running: dict[Any, tuple[Any, int]] = {}
        while waiting or running:
            while waiting and self._idle:
                actor, index = self._idle.pop(), waiting.popleft()
                running[actor.run.remote(function, jobs[index])] = actor, index
            self._hire(min(len(waiting), self.count - len(running)) - len(self._starting))
            for reply in ray.wait([*running, *self._starting], timeout=_LOOK_FOR_NODES_SECONDS)[0]:
                if reply in self._starting:
                    self._welcome(reply)
                    continue
                actor, index = running.pop(reply)
                try:
                    outcome = _received(reply)
                except RayError:  # killed, out of memory, or its node is gone
                    ray.kill(actor)
                    self._idle = list(filter(_is_alive, self._idle))  # or its node's others would use up the tries
                    deaths[index] += 1
                    if deaths[index] < _MOST_TRIES:
                        waiting.append(index)
                    else:
                        yield index, Failure(f"{_MOST_TRIES} workers died on {jobs[index]}; is there enough memory?")
                else:
                    self._idle.append(actor)
                    yield index, outcome

    def _hire(self, count: int) -> None:
        for _ in range(count):
            actor = ray.remote(_Actor).options(num_cpus=1, num_gpus=int(self._resource == "GPU")).remote()
            self._starting[actor.run.remote(_settle_in, (Path.cwd(), self._marker))] = actor

    def _welcome(self, reply: Any) -> None:
        actor = self._starting.pop(reply)
        try:
            _received(reply)
        except RayError as error:
            self._failed_starts += 1
            if self._failed_starts > _MOST_TRIES * self.count:
                reason = str(error).strip().rpartition("\n")[2]
                raise SvmemError(f"Ray's workers do not start; is svmem installed on every node? ({reason})") from None
        else:
            self._failed_starts = 0
            self._idle.append(actor)


class _Actor:
    def run(self, function: Callable[[Any], Any], job: Any) -> tuple[Any, list[tuple[str, type[Warning]]]]:
        with warnings.catch_warnings(record=True) as caught:
            outcome = attempt(function, job)
        return outcome, [(str(warning.message), warning.category) for warning in caught]


def _settle_in(places: tuple[Path, Path]) -> None:
    working_folder, marker = places
    if not marker.exists():  # results would be left on that node's own disk
        raise SvmemError(
            f"the node {socket.gethostname()} does not share {marker.parent}; all must have it at that path"
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    with suppress(OSError):  # for models, checkpoints and plugins that were named from there
        os.chdir(working_folder)


def _is_alive(actor: Any) -> bool:
    try:
        ray.get(actor.run.remote(bool, None))
    except RayError:
        return False
    return True


def _received(reply: Any) -> Any:
    """The outcome. The job's warnings and error are raised here, as if it had run here."""
    try:
        outcome, caught = ray.get(reply)
    except RayTaskError as error:
        if isinstance(error.cause, SvmemError | OSError):
            raise error.cause from None
        raise SvmemError(f"a Ray worker failed with {type(error.cause).__name__}: {error.cause}") from error
    for message, category in caught:
        warnings.warn(message, category, stacklevel=1)
    return outcome
