"""From what a user typed after `--selector` to a selector."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from svmem.errors import InputError, SvmemError
from svmem.models.encoder import DEFAULT_ENCODER
from svmem.models.hub import canonical_name
from svmem.models.observation import Observation
from svmem.selectors import RULES, Selector
from svmem.selectors.agent.checkpoint import DESCRIPTION, PACKAGED, WEIGHTS, load_agent
from svmem.selectors.agent.selector import Agent
from svmem.selectors.base import State
from svmem.selectors.offline import OFFLINE_RULES, OfflineSelector, QuerySelector

AGENT = "agent"
ONLINE_NAMES = [AGENT, *RULES]

AnySelector = Selector | OfflineSelector | QuerySelector


def default_selector(encoder: str | None) -> str:
    """The shipped agent knows only the default encoder's features."""
    return AGENT if encoder in (None, DEFAULT_ENCODER) else "merge"


def create_any_selector(given: str | type[Selector], capacity: int, seed: int = 0) -> AnySelector:
    if isinstance(given, type):
        return given(capacity, seed)
    if not isinstance(given, str):
        raise InputError(f"a selector is given by its name or its class, not as {type(given).__name__}")
    if known := RULES.get(given) or OFFLINE_RULES.get(given):
        return known(capacity, seed)
    if _is_plugin(given):
        return _import_class(given)(capacity, seed)
    if checkpoint := str(PACKAGED) if given == AGENT else _checkpoint(given):
        return Agent(load_agent(checkpoint), capacity, seed)
    raise InputError(
        f"unknown selector {given!r}; choose from {', '.join(ONLINE_NAMES)}, a checkpoint or package.module:Class "
        f"(for eval, also {', '.join(OFFLINE_RULES)})"
    )


def create_selector(given: str | type[Selector], capacity: int, seed: int = 0) -> Selector:
    selector = create_any_selector(given, capacity, seed)
    if not isinstance(selector, Selector):
        raise InputError(f"{given} needs the whole video or the question, so it is for `svmem eval` only")
    return selector


def reopen_selector(stored: str, given: str | type[Selector] | None, capacity: int) -> Selector:
    """The selector of a saved memory. Code is imported only if the caller has named it too."""
    if given is not None and selector_name(given) != stored:
        raise InputError(f"the memory was made with --selector {stored}, and cannot change to {selector_name(given)}")
    if given is not None:
        return create_selector(given, capacity)
    if not _is_plugin(stored):
        with suppress(SvmemError):  # a checkpoint may be gone, and the frames are still worth asking
            return create_selector(stored, capacity)
    return _Dormant(stored, capacity)


def selector_name(given: str | type[Selector]) -> str:
    if isinstance(given, str):
        return given if given in ONLINE_NAMES or _is_plugin(given) else _checkpoint(given) or given
    built_in = (name for name, rule in RULES.items() if rule is given)
    return next(built_in, f"{given.__module__}:{given.__name__}")


def encoder_for(selector: AnySelector, given: str | None) -> str | None:
    if not selector.needs_features:
        return None
    if given and selector.encoder and canonical_name(given) != selector.encoder:
        raise InputError(f"this selector was trained on features of {selector.encoder}, and cannot use {given}")
    return selector.encoder or canonical_name(given or DEFAULT_ENCODER)


class _Dormant(Selector):
    """Carries a saved state, so that the memory can be asked and saved without its selector."""

    def __init__(self, name: str, capacity: int) -> None:
        super().__init__(capacity)
        self._name = name

    def choose(self, observation: Observation) -> int | None:
        raise InputError(f"to go on with this memory, name its selector again: --selector {self._name}")

    def admit(self, observation: Observation) -> bool:
        return self.choose(observation) is not None

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        super().restore(state)
        self._state = dict(state)

    def state(self) -> State:
        return self._state


def _checkpoint(name: str) -> str | None:
    """A folder's absolute path, or a name on the Hub."""
    path = Path(name).expanduser()
    if path.is_file() and path.name in (DESCRIPTION, WEIGHTS):
        path = path.parent
    if name and path.is_dir():
        return str(path.resolve())
    return name if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not path.parent.is_dir() else None


def _is_plugin(name: str) -> bool:
    return re.fullmatch(r"[\w.]+:\w+", name) is not None


def _import_class(name: str) -> type[AnySelector]:
    module, _, attribute = name.partition(":")
    if os.curdir not in sys.path:  # a console script, unlike `python`, does not look in the current folder
        sys.path.append(os.curdir)
    try:
        found = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InputError(f"cannot import the selector {name}: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, AnySelector)) or inspect.isabstract(found):
        raise InputError(f"{name} must be a subclass of svmem.Selector that defines `choose`")
    return found
