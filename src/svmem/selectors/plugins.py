"""Selectors in users' own code, named as `package.module:Class`."""

import importlib
import inspect
import os
import re
import sys

from svmem.errors import InputError
from svmem.selectors.base import Selector
from svmem.selectors.offline import OfflineSelector, QuerySelector

AnySelector = Selector | OfflineSelector | QuerySelector


def is_plugin(name: str) -> bool:
    return re.fullmatch(r"[\w.]+:\w+", name) is not None


def import_plugin(name: str) -> type[AnySelector]:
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
