"""Holding each event against a stream's rules. It only reads the log, so nothing here can stall watching."""

import math
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Self

from svmem.asking import recognition
from svmem.asking.prompt import as_sent
from svmem.common.priority import yield_to_watching
from svmem.common.timecode import format_moment
from svmem.errors import InputError, NotifyWarning, described
from svmem.frame import encode_jpeg
from svmem.memory.archive import Moment
from svmem.memory.contents import Contents
from svmem.memory.events import Event
from svmem.models.vlm import VideoLLM
from svmem.service.notifying.apprising import Notice, Service
from svmem.service.notifying.outbox import Outbox
from svmem.service.notifying.rules import Rule

# A visitor's first frame has them half out of the picture, so one more sample is waited for.
_SECONDS_FOR_A_BETTER_FRAME = 1.2
_TICK_SECONDS, _LEAVING_SECONDS = 0.1, 10.0


class Notifier:
    def __init__(self, name: str, contents: Contents, rules: Sequence[Rule], model: Callable[[], VideoLLM]) -> None:
        """The addresses are checked now. It tells of events from when it is entered."""
        if not contents.settings.archive:
            raise InputError(f"{name} has no archive, and so no events to notify of; give it --archive 512")
        self._closing, self._is_dropped = threading.Event(), False
        self._outboxes: list[Outbox] = []
        self._threads = []
        for rule in rules:
            places = (f"address {len(self._outboxes) + number} for {name}" for number in range(1, len(rule.to) + 1))
            outboxes = [Outbox(Service(to.get_secret_value(), at)) for to, at in zip(rule.to, places, strict=True)]
            self._outboxes += outboxes
            follower = _Follower(name, contents, rule, outboxes, model)
            self._threads.append(threading.Thread(target=self._run, args=[follower], name="svmem-rule", daemon=True))

    @property
    def problem(self) -> str | None:
        return next((outbox.problem for outbox in self._outboxes if outbox.problem), None)

    @property
    def is_busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def __enter__(self) -> Self:
        for outbox in self._outboxes:
            outbox.start()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        deadline = time.monotonic() + _LEAVING_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        for outbox in self._outboxes:
            outbox.close(drop=False)
        deadline = time.monotonic() + _LEAVING_SECONDS
        for outbox in self._outboxes:
            outbox.wait(deadline)

    def drop(self) -> None:
        """Stop, and send nothing more."""
        self._is_dropped = True
        self._closing.set()
        for outbox in self._outboxes:
            outbox.close(drop=True)

    def _run(self, follower: _Follower) -> None:
        follower.prepare()
        while not self._closing.wait(_TICK_SECONDS):
            follower.catch_up(is_final=False)
        if not self._is_dropped:
            follower.catch_up(is_final=True)


class _Follower:
    """One rule's way through the log."""

    def __init__(
        self, name: str, contents: Contents, rule: Rule, outboxes: Sequence[Outbox], model: Callable[[], VideoLLM]
    ) -> None:
        self._name, self._contents, self._rule, self._outboxes, self._model = name, contents, rule, outboxes, model
        self._settled = max((event.start for event in contents.log.events), default=-math.inf)
        self._told = self._last_checked = -math.inf
        self._noticed: float | None = None

    def prepare(self) -> None:
        """Or the first visitor would wait for a model to load."""
        if self._rule.when:
            yield_to_watching()
            words = self._rule.when
            self._checked(lambda: self._model().warm_up() if self._rule.asks_a_model else recognition.warm_up(words))

    def catch_up(self, is_final: bool) -> None:
        for event in self._contents.log.begun_after(self._settled):
            self._noticed = self._noticed or time.monotonic()
            may_improve = event.ongoing and not is_final
            if event.start - self._told >= self._rule.quiet:
                if may_improve and time.monotonic() - self._noticed < _SECONDS_FOR_A_BETTER_FRAME:
                    return
                if not self._tell(event) and may_improve:
                    return
            self._settled, self._noticed = event.start, None

    def _tell(self, event: Event) -> bool:
        """Whether it met the rule. One that cannot be checked is told, as a missed visitor is the worse mistake."""
        if event.frame.time == self._last_checked:
            return False
        self._last_checked = event.frame.time
        if not (frame := self._contents.fetch(event.frame)):
            return False
        if (fits := self._checked(lambda: self._fits(frame))) is False:
            return False
        text = f"Something came or changed at {format_moment(event.start, event.clock, 0)}"
        if self._rule.when:
            verdict = "not checked" if fits is None else "yes" if self._rule.asks_a_model else ""
            text += f": {self._rule.when}" + f" ({verdict})" * bool(verdict)
        notice = Notice(self._name, text, event.start, event.clock, encode_jpeg(as_sent(frame)))
        self._told = event.start
        for outbox in self._outboxes:
            outbox.put(notice)
        return True

    def _fits(self, frame: Moment) -> bool:
        if self._rule.asks_a_model:
            return recognition.affirms(self._model(), frame, self._rule.when)
        return not self._rule.when or recognition.shows(frame, self._rule.when)

    def _checked(self, check: Callable[[], bool | None]) -> bool | None:
        try:
            return check()
        except Exception as error:  # noqa: BLE001 (the next event may fare better)
            warnings.warn(f"a rule of {self._name} cannot be checked: {described(error)}", NotifyWarning, stacklevel=1)
            return None
