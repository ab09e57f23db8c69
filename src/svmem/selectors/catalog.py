"""From what a user gave as `--selector` to a selector.

A class or a name first becomes the one name under which a memory stores it: a rule's, `agent`,
a checkpoint's absolute folder or Hub name, or `package.module:Class`.
"""

from contextlib import suppress

from svmem.errors import InputError, SvmemError
from svmem.models.encoder import DEFAULT_ENCODER
from svmem.models.hub import canonical_name
from svmem.selectors import RULES, Selector
from svmem.selectors.agent.checkpoint import PACKAGED, find_checkpoint, load_agent
from svmem.selectors.agent.selector import Agent
from svmem.selectors.dormant import Dormant
from svmem.selectors.offline import OFFLINE_RULES
from svmem.selectors.plugins import AnySelector, import_plugin, is_plugin

AGENT = "agent"
ONLINE_NAMES = [AGENT, *RULES]

SelectorLike = str | type[Selector]


def default_selector(encoder: str | None) -> str:
    """The shipped agent knows only the default encoder's features."""
    return AGENT if encoder in (None, DEFAULT_ENCODER) else "merge"


def selector_name(given: SelectorLike) -> str:
    if isinstance(given, type):
        return next((name for name, rule in RULES.items() if rule is given), f"{given.__module__}:{given.__name__}")
    if not isinstance(given, str):
        raise InputError(f"a selector is given by its name or its class, not as {type(given).__name__}")
    if given in (*ONLINE_NAMES, *OFFLINE_RULES) or is_plugin(given):
        return given
    if checkpoint := find_checkpoint(given):
        return checkpoint
    raise InputError(
        f"unknown selector {given!r}; choose from {', '.join(ONLINE_NAMES)}, a checkpoint or package.module:Class "
        f"(for eval, also {', '.join(OFFLINE_RULES)})"
    )


def create_any_selector(given: SelectorLike, capacity: int, seed: int = 0) -> AnySelector:
    if isinstance(given, type):
        return given(capacity, seed)
    name = selector_name(given)
    if rule := RULES.get(name) or OFFLINE_RULES.get(name):
        return rule(capacity, seed)
    if is_plugin(name):
        return import_plugin(name)(capacity, seed)
    return Agent(load_agent(str(PACKAGED) if name == AGENT else name), capacity, seed)


def create_selector(given: SelectorLike, capacity: int, seed: int = 0) -> Selector:
    selector = create_any_selector(given, capacity, seed)
    if not isinstance(selector, Selector):
        raise InputError(f"{given} needs the whole video or the question, so it is for `svmem eval` only")
    return selector


def reopen_selector(stored: str, given: SelectorLike | None, capacity: int) -> Selector:
    """The selector of a saved memory. Code is imported only if the caller has named it too."""
    if given is not None:
        if (name := selector_name(given)) != stored:
            raise InputError(f"the memory was made with --selector {stored}, and cannot change to {name}")
        return create_selector(given, capacity)
    if not is_plugin(stored):
        with suppress(SvmemError):  # a checkpoint may be gone, and the frames are still worth asking
            return create_selector(stored, capacity)
    return Dormant(stored, capacity)


def encoder_for(selector: AnySelector, given: str | None) -> str | None:
    if not selector.needs_features:
        return None
    if given and selector.encoder and canonical_name(given) != selector.encoder:
        raise InputError(f"this selector was trained on features of {selector.encoder}, and cannot use {given}")
    return selector.encoder or canonical_name(given or DEFAULT_ENCODER)
