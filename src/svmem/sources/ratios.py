"""PyAV has a type of its own for ratios, whose terms are limited to 32 bits."""

from fractions import Fraction
from typing import Any


def exact(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)
