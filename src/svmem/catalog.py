"""From what a user typed after `--selector` to an online selector."""

from svmem.errors import InputError
from svmem.selectors import RULES, Selector


def create_selector(name: str, capacity: int, seed: int = 0) -> Selector:
    if name in RULES:
        return RULES[name](capacity, seed)
    raise InputError(f"unknown selector {name!r}; choose from {', '.join(RULES)}")
