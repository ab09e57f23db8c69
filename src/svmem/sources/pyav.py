"""Where PyAV 18, the last for Python 3.11, differs from PyAV 19."""

from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer

_IS_18 = av.__version__.startswith("18.")

KNOWS_SHA_256_DIGEST = not _IS_18


def open_input(target: object, **options: Any) -> InputContainer:
    """Version 18 must be told to bear a title that is not UTF-8. Version 19 does so, and has no such option."""
    if _IS_18:
        options["metadata_errors"] = "replace"
    return av.open(target, "r", **options)


def exact(ratio: Any) -> Fraction:
    """Version 19 has a type of its own for ratios, whose terms are limited to 32 bits."""
    return Fraction(ratio.numerator, ratio.denominator)
