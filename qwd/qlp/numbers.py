"""The two kinds of number that programs are solved in: float64, and FLINT's rationals."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpz
from numpy.typing import NDArray

from ..errors import InputError

Array = NDArray[Any]  # float64, or objects that are rationals
Number = Any  # one entry of an Array

PARTS = ("1", "i", "j", "k")
ROUNDING = 2.0**-48  # a relative change of 16 units in the last place
TOLERANCE = 1e-9  # the largest relative residual or error of a floating-point result


class TooClose(Exception):
    """Floating point cannot settle a question. The message says which."""


def is_exact(array: Array) -> bool:
    return array.dtype == object


def like(array: Array, integers: Any) -> Array:
    """`integers` in the number type of `array`."""
    integers = np.asarray(integers, dtype=np.int64)
    return integers.astype(object) + fmpq(0) if is_exact(array) else integers.astype(float)


def rational(number: Number) -> fmpq:
    """The exact value of a float, an integer or a Fraction."""
    return number if isinstance(number, fmpq) else fmpq(*number.as_integer_ratio())


def rationals(vector: Iterable[Number]) -> Array:
    return np.array([rational(number) for number in vector])


def fraction(number: Number) -> Fraction:
    return Fraction(int(number.numerator), int(number.denominator))


def floats(array: Any) -> NDArray[np.float64]:
    try:
        return np.asarray(array, dtype=float)
    except OverflowError:
        raise InputError("A result exceeds 1e308. Rescale A, b or C towards 1.") from None


def common_denominator(numbers: Iterable[Number]) -> fmpz:
    denominator = fmpz(1)
    for other in {number.denominator for number in numbers}:
        denominator = denominator.lcm(other)
    return denominator


def squared_norm(vector: Iterable[Number]) -> fmpq:
    """Σx², with no rounding."""
    return sum((rational(x) ** 2 for x in vector), fmpq(0))


def modulus(vector: Any) -> float:
    return math.hypot(*floats(vector))
